/* A sector is a header and cells. A cell is a mark and then a body. The mark comes first because a
 * torn body may read blank, and must not be written over. It also shows that the header is firm.
 *
 * A torn mark may read blank too, which would leave holes among the used cells. So a cell is used
 * only if one of the RING_GROUP before it has a firm mark; otherwise the rest of the sector is
 * given up. Every whole group of cells before the head then reads as marked, and the head can be
 * found by bisection. */
#include "sunsign/internal/ring.h"

#include "base/bytes.h"
#include "store/region.h"

#define RING_TAG 0x01525353UL /* "SSR", version 1 */
#define RING_HEADER_BYTES 12u /* tag, sequence, CRC */
#define RING_BODY_BYTES 32u   /* flags and length, data, CRC */
#define RING_GROUP 4u
#define RING_LEAST_CELLS 2u
#define RING_FIRST 0x40u
#define RING_LAST 0x80u
#define RING_LENGTH 0x1Fu
#define RING_ATTEMPTS 3 /* a part may refuse a cell whose torn mark read as blank */

static uint32_t ring_header_bytes(const sunsign_flash_geometry *geometry)
{
    return sunsign_round_to(RING_HEADER_BYTES, geometry->write_bytes);
}

static uint32_t ring_cell_bytes(const sunsign_flash_geometry *geometry)
{
    return geometry->write_bytes + sunsign_round_to(RING_BODY_BYTES, geometry->write_bytes);
}

uint16_t sunsign_ring_sector_cells(const sunsign_flash_geometry *geometry)
{
    uint32_t cell = ring_cell_bytes(geometry);
    uint32_t first = ring_header_bytes(geometry);
    if (geometry->sector_bytes < first + RING_LEAST_CELLS * cell) {
        return 0;
    }
    uint32_t cells = (geometry->sector_bytes - first) / cell;
    return (uint16_t)(cells < UINT16_MAX ? cells : UINT16_MAX);
}

uint32_t sunsign_ring_ram_sector_bytes(uint32_t cells)
{
    return RING_HEADER_BYTES +
           (cells > RING_LEAST_CELLS ? cells : RING_LEAST_CELLS) * (RING_BODY_BYTES + 1);
}

uint16_t sunsign_ring_record_cells(size_t len)
{
    return (uint16_t)((len + SUNSIGN_RING_CELL_DATA_BYTES - 1) / SUNSIGN_RING_CELL_DATA_BYTES);
}

static uint32_t ring_unit(const sunsign_ring *ring)
{
    return ring->flash->geometry.write_bytes;
}

/* The sector that is prepared nth lies at n modulo their number. */
static uint32_t ring_sector_offset(const sunsign_ring *ring, uint32_t sequence)
{
    const sunsign_flash_geometry *geometry = &ring->flash->geometry;
    return sequence % geometry->sector_count * geometry->sector_bytes;
}

static uint32_t ring_mark_offset(const sunsign_ring *ring, uint32_t position)
{
    const sunsign_flash_geometry *geometry = &ring->flash->geometry;
    return ring_sector_offset(ring, position / ring->cells) + ring_header_bytes(geometry) +
           position % ring->cells * ring_cell_bytes(geometry);
}

uint32_t sunsign_ring_oldest(const sunsign_ring *ring)
{
    uint32_t sectors = ring->flash->geometry.sector_count;
    return ring->prepared > sectors ? (ring->prepared - sectors) * ring->cells : 0;
}

uint32_t sunsign_ring_remaining(const sunsign_ring *ring)
{
    const sunsign_flash_geometry *geometry = &ring->flash->geometry;
    uint32_t round = (uint32_t)ring->cells * geometry->sector_count;
    if (geometry->endurance == 0) {
        return UINT32_MAX;
    }
    uint32_t life =
        geometry->endurance < UINT32_MAX / round ? geometry->endurance * round : UINT32_MAX;
    return life > ring->head ? life - ring->head : 0;
}

/* ---- Mounting ---- */

/* Set *end just past the last marked cell of a group, or to 0 if it has none. The first mark of
 * its sector lies at marks. */
static sunsign_status ring_survey_group(const sunsign_ring *ring, uint32_t *end, uint32_t marks,
                                        uint32_t group)
{
    uint32_t first = group * RING_GROUP;
    uint32_t cell = first + RING_GROUP < ring->cells ? first + RING_GROUP : ring->cells;
    uint32_t stride = ring_cell_bytes(&ring->flash->geometry);
    for (*end = 0; cell > first; cell--) {
        uint32_t len = ring_unit(ring);
        sunsign_status status = sunsign_region_trim(ring->flash, marks + (cell - 1) * stride, &len);
        if (status != SUNSIGN_OK || len > 0) {
            *end = cell;
            return status;
        }
    }
    return SUNSIGN_OK;
}

/* The same for a whole sector, as a position. */
static sunsign_status ring_survey_sector(const sunsign_ring *ring, uint32_t *end, uint32_t sequence)
{
    uint32_t marks = ring_mark_offset(ring, sequence * ring->cells);
    uint32_t marked = 0;
    uint32_t unmarked = (ring->cells + RING_GROUP - 1u) / RING_GROUP;
    sunsign_status status = ring_survey_group(ring, end, marks, 0);
    while (status == SUNSIGN_OK && *end != 0 && unmarked - marked > 1) {
        uint32_t middle = (marked + unmarked) / 2;
        uint32_t found;
        status = ring_survey_group(ring, &found, marks, middle);
        if (found != 0) {
            marked = middle;
            *end = found;
        } else {
            unmarked = middle;
        }
    }
    *end += *end != 0 ? sequence * ring->cells : 0;
    return status;
}

/* Set *count to one more than the highest sequence that has a sound header, or to 0. */
static sunsign_status ring_survey_headers(const sunsign_ring *ring, uint32_t *count)
{
    const sunsign_flash_geometry *geometry = &ring->flash->geometry;
    *count = 0;
    for (uint16_t sector = 0; sector < geometry->sector_count; sector++) {
        uint8_t header[RING_HEADER_BYTES];
        sunsign_status status = sunsign_region_read_header(
            ring->flash, sector * geometry->sector_bytes, header, sizeof header, RING_TAG);
        if (status == SUNSIGN_OK) {
            uint32_t sequence = sunsign_load_le32(header + 4);
            if (sequence >= *count && sequence < UINT32_MAX / ring->cells &&
                sequence % geometry->sector_count == sector) {
                *count = sequence + 1;
            }
        } else if (status != SUNSIGN_ERR_MISS && status != SUNSIGN_ERR_CORRUPT) {
            return status;
        }
    }
    return SUNSIGN_OK;
}

sunsign_status sunsign_ring_mount(sunsign_ring *ring, const sunsign_flash *flash)
{
    *ring = (sunsign_ring){.flash = flash, .cells = sunsign_ring_sector_cells(&flash->geometry)};
    if (ring->cells == 0 || flash->geometry.sector_count < 2) {
        return SUNSIGN_ERR_GEOMETRY;
    }
    sunsign_status status = ring_survey_headers(ring, &ring->prepared);
    if (status != SUNSIGN_OK || ring->prepared == 0) {
        return status;
    }
    uint32_t newest = ring->prepared - 1;
    status = ring_survey_sector(ring, &ring->head, newest);
    if (status != SUNSIGN_OK || ring->head != 0) {
        return status;
    }
    /* The newest sector is unused, and will be erased again: a torn erase can spare a header. */
    ring->prepared = newest;
    if (newest > 0) {
        status = ring_survey_sector(ring, &ring->head, newest - 1);
        ring->head = ring->head != 0 ? ring->head : newest * ring->cells;
    }
    return status;
}

/* ---- Reading ---- */

/* SUNSIGN_ERR_MISS: the cell is blank, torn or damaged. */
static sunsign_status ring_read_cell(const sunsign_ring *ring, uint8_t body[RING_BODY_BYTES],
                                     uint32_t position)
{
    sunsign_status status = sunsign_region_read(
        ring->flash, ring_mark_offset(ring, position) + ring_unit(ring), body, RING_BODY_BYTES);
    if (status != SUNSIGN_OK) {
        return status == SUNSIGN_ERR_CORRUPT ? SUNSIGN_ERR_MISS : status;
    }
    /* The position is in the check, so that no cell of an earlier round passes for a later one. */
    size_t len = body[0] & RING_LENGTH;
    bool sound = len != 0 && len <= SUNSIGN_RING_CELL_DATA_BYTES &&
                 (sunsign_region_crc(body, 1 + len) ^ position) ==
                     sunsign_load_le32(body + RING_BODY_BYTES - 4);
    return sound ? SUNSIGN_OK : SUNSIGN_ERR_MISS;
}

static void ring_scatter(sunsign_ring_record *record, size_t done, const uint8_t *data, size_t len)
{
    size_t early = done < record->head_len ? record->head_len - done : 0;
    early = early < len ? early : len;
    if (early > 0) {
        sunsign_copy_short(record->head + done, data, early);
    }
    size_t at = done + early - record->head_len;
    if (early < len && at < record->capacity) {
        size_t room = record->capacity - at;
        sunsign_copy_short(record->rest + at, data + early,
                           len - early < room ? len - early : room);
    }
}

/* SUNSIGN_ERR_MISS: no whole record starts at this position. */
static sunsign_status ring_read_at(const sunsign_ring *ring, sunsign_ring_record *record,
                                   uint32_t at)
{
    size_t done = 0;
    for (uint32_t position = at; position < ring->head; position++) {
        uint8_t body[RING_BODY_BYTES];
        sunsign_status status = ring_read_cell(ring, body, position);
        if (status != SUNSIGN_OK) {
            return status;
        }
        if (((body[0] & RING_FIRST) != 0) != (position == at)) {
            break;
        }
        ring_scatter(record, done, body + 1, body[0] & RING_LENGTH);
        done += body[0] & RING_LENGTH;
        if ((body[0] & RING_LAST) != 0) {
            record->at = at;
            record->end = position + 1;
            record->rest_len = done - record->head_len;
            return done >= record->head_len ? SUNSIGN_OK : SUNSIGN_ERR_MISS;
        }
    }
    return SUNSIGN_ERR_MISS;
}

sunsign_status sunsign_ring_next(const sunsign_ring *ring, sunsign_ring_record *record,
                                 uint32_t from)
{
    uint32_t oldest = sunsign_ring_oldest(ring);
    sunsign_status status = SUNSIGN_ERR_MISS;
    for (uint32_t at = from > oldest ? from : oldest; at < ring->head && status == SUNSIGN_ERR_MISS;
         at++) {
        status = ring_read_at(ring, record, at);
    }
    return status;
}

sunsign_status sunsign_ring_newest(const sunsign_ring *ring, sunsign_ring_record *record)
{
    uint32_t oldest = sunsign_ring_oldest(ring);
    sunsign_status status = SUNSIGN_ERR_MISS;
    for (uint32_t end = ring->head; end > oldest && status == SUNSIGN_ERR_MISS; end--) {
        status = ring_read_at(ring, record, end - 1);
    }
    return status;
}

/* ---- Writing ---- */

static sunsign_status ring_prepare(sunsign_ring *ring)
{
    const sunsign_flash *flash = ring->flash;
    if (ring->prepared >= UINT32_MAX / ring->cells) {
        return SUNSIGN_ERR_EXHAUSTED;
    }
    uint8_t header[SUNSIGN_REGION_MAX_UNIT] = {0};
    sunsign_store_le32(header, RING_TAG);
    sunsign_store_le32(header + 4, ring->prepared);
    sunsign_region_finish_header(header, RING_HEADER_BYTES);
    uint32_t offset = ring_sector_offset(ring, ring->prepared);
    uint32_t header_bytes = sunsign_region_round(flash, RING_HEADER_BYTES);
    sunsign_status status = sunsign_region_erase(flash, offset);
    if (status == SUNSIGN_OK) {
        status = sunsign_region_put(flash, offset, header, (size_t)header_bytes);
    }
    ring->prepared += status == SUNSIGN_OK;
    return status;
}

/* Give up the head's sector unless one of the last cells has a body, which proves its mark firm. */
static sunsign_status ring_anchor(sunsign_ring *ring)
{
    uint32_t used = ring->head % ring->cells;
    bool firm = used < RING_GROUP;
    for (uint32_t back = 1; back <= RING_GROUP && !firm; back++) {
        uint32_t body = ring_mark_offset(ring, ring->head - back) + ring_unit(ring);
        sunsign_status status = sunsign_region_marked(ring->flash, &firm, body, RING_BODY_BYTES);
        if (status != SUNSIGN_OK) {
            return status;
        }
    }
    ring->head += firm ? 0 : ring->cells - used;
    return SUNSIGN_OK;
}

static sunsign_status ring_write_cell(sunsign_ring *ring, uint8_t body[SUNSIGN_REGION_MAX_UNIT])
{
    sunsign_status status =
        ring->head / ring->cells >= ring->prepared ? ring_prepare(ring) : SUNSIGN_OK;
    if (status != SUNSIGN_OK) {
        return status;
    }
    uint32_t crc = sunsign_region_crc(body, 1u + (body[0] & RING_LENGTH));
    sunsign_store_le32(body + RING_BODY_BYTES - 4, crc ^ ring->head);
    ring->entered |= ring->head % ring->cells == 0;
    uint32_t offset = ring_mark_offset(ring, ring->head++);
    status = sunsign_region_mark(ring->flash, offset);
    if (status == SUNSIGN_OK) {
        status = sunsign_region_put(ring->flash, offset + ring_unit(ring), body,
                                    (size_t)sunsign_region_round(ring->flash, RING_BODY_BYTES));
        ring->in_doubt = status == SUNSIGN_ERR_FLASH && (body[0] & RING_LAST) != 0;
    }
    ring->anchored = status == SUNSIGN_OK;
    return status;
}

static sunsign_status ring_write_record(sunsign_ring *ring, sunsign_bytes head, sunsign_bytes rest)
{
    size_t len = head.len + rest.len;
    sunsign_status status = SUNSIGN_OK;
    for (size_t done = 0; done < len && status == SUNSIGN_OK;) {
        uint8_t body[SUNSIGN_REGION_MAX_UNIT] = {0};
        const unsigned first = done == 0 ? RING_FIRST : 0;
        size_t take = 0;
        for (; take < SUNSIGN_RING_CELL_DATA_BYTES && done < len; done++) {
            body[++take] = done < head.len ? head.data[done] : rest.data[done - head.len];
        }
        body[0] = (uint8_t)(first | take | (done == len ? RING_LAST : 0));
        status = ring_write_cell(ring, body);
    }
    return status;
}

sunsign_status sunsign_ring_append(sunsign_ring *ring, uint32_t *at, sunsign_bytes head,
                                   sunsign_bytes rest)
{
    sunsign_status status = SUNSIGN_ERR_FLASH;
    ring->in_doubt = false;
    for (int attempt = 0; attempt < RING_ATTEMPTS && status != SUNSIGN_OK && !ring->in_doubt;
         attempt++) {
        status = ring->anchored ? SUNSIGN_OK : ring_anchor(ring);
        *at = ring->head;
        if (status == SUNSIGN_OK) {
            status = ring_write_record(ring, head, rest);
        }
    }
    return status;
}

static uint32_t ring_sectors_for(const sunsign_ring *ring, uint32_t cells)
{
    return (cells + ring->cells - 1) / ring->cells;
}

/* Erase the sectors after whole_end if any has been used, the newest first. */
static sunsign_status ring_rewind(sunsign_ring *ring, uint32_t whole_end)
{
    uint32_t kept = ring_sectors_for(ring, whole_end);
    uint32_t oldest = sunsign_ring_oldest(ring) / ring->cells;
    kept = kept > oldest ? kept : oldest;
    if (ring->head <= kept * ring->cells) {
        return SUNSIGN_OK;
    }
    for (; ring->prepared > kept; ring->prepared--) {
        sunsign_status status =
            sunsign_region_erase(ring->flash, ring_sector_offset(ring, ring->prepared - 1));
        if (status != SUNSIGN_OK) {
            return status;
        }
    }
    ring->head = kept * ring->cells;
    return SUNSIGN_OK;
}

sunsign_status sunsign_ring_supersede(sunsign_ring *ring, uint32_t *at, sunsign_bytes head,
                                      sunsign_bytes rest, uint32_t whole_end)
{
    uint32_t cells = sunsign_ring_record_cells(head.len + rest.len);
    sunsign_status status = SUNSIGN_ERR_FLASH;
    for (int attempt = 0; attempt < RING_ATTEMPTS && status != SUNSIGN_OK; attempt++) {
        status = ring_rewind(ring, whole_end);
        if (status == SUNSIGN_OK && !ring->anchored) {
            status = ring_anchor(ring);
        }
        uint32_t used = ring->head % ring->cells;
        if (ring_sectors_for(ring, used + cells) > ring_sectors_for(ring, cells)) {
            ring->head += ring->cells - used;
        }
        *at = ring->head;
        if (status == SUNSIGN_OK) {
            status = ring_write_record(ring, head, rest);
        }
    }
    return status;
}

sunsign_status sunsign_ring_copy(const sunsign_ring *from, const sunsign_flash *to)
{
    const sunsign_flash_geometry *geometry = &to->geometry;
    sunsign_ring copy = {.flash = to, .cells = sunsign_ring_sector_cells(geometry)};
    if (copy.cells == 0 || geometry->sector_count == 0) {
        return SUNSIGN_ERR_GEOMETRY;
    }
    uint32_t oldest = sunsign_ring_oldest(from);
    copy.prepared = oldest / copy.cells;
    copy.head = copy.prepared * copy.cells;
    sunsign_status status = ring_sectors_for(&copy, from->head - copy.head) > geometry->sector_count
                                ? SUNSIGN_ERR_FULL
                                : sunsign_region_erase_all(to);
    while (copy.head < from->head && status == SUNSIGN_OK) {
        uint8_t body[SUNSIGN_REGION_MAX_UNIT] = {0};
        status = copy.head < oldest ? SUNSIGN_ERR_MISS : ring_read_cell(from, body, copy.head);
        if (status == SUNSIGN_ERR_MISS) {
            body[0] = 0; /* an empty cell, so that the marks have no holes */
            status = SUNSIGN_OK;
        }
        if (status == SUNSIGN_OK) {
            status = ring_write_cell(&copy, body);
        }
    }
    return status;
}

/* A reboot wastes the erase, so it waits until this boot has lasted for half a sector. */
sunsign_status sunsign_ring_maintain(sunsign_ring *ring, uint32_t keep)
{
    if (!ring->anchored || !ring->entered) {
        return SUNSIGN_OK;
    }
    uint32_t begun = ring_sectors_for(ring, ring->head);
    uint32_t sectors = ring->flash->geometry.sector_count;
    if (ring->prepared > begun || begun * ring->cells - ring->head > ring->cells / 2u ||
        (begun >= sectors && keep < (begun - sectors + 1) * ring->cells)) {
        return SUNSIGN_OK;
    }
    sunsign_status status = ring_prepare(ring);
    return status == SUNSIGN_OK ? SUNSIGN_MORE : status;
}
