/* Dividing the partition, and finding the same regions at every later boot.
 *
 * The key region comes first and its size depends on the part alone, so it is found without the
 * plan. Its log holds the place of every other region. A later plan can add regions that the
 * layout lacks, and move the outbox and the progress to larger places. The others never move. */
#include "sensor/sensor.h"

#define LAYOUT_KEY (SUNSIGN_LOG_KEYS_SECRET + 0x200)
#define LAYOUT_VERSION 2
#define LAYOUT_WINDOWS 10 /* kept for repair, room permitting: a week, at 96 in 16 hours */

/* Offsets in the record. */
enum {
    LAYOUT_AT_FIRM = 1,
    LAYOUT_AT_BY_HAND = 2,
    LAYOUT_AT_KEY_ID = 4,
    LAYOUT_AT_SIGNATURES = 8,
    LAYOUT_AT_EXTENTS = 12,
    LAYOUT_AT_KEY_CHECK = SUNSIGN_LAYOUT_RECORD_BYTES, /* version 1 ends before this */
    LAYOUT_BYTES = LAYOUT_AT_KEY_CHECK + 4
};

static uint32_t layout_end(sunsign_extent extent)
{
    return extent.offset + extent.bytes;
}

static bool layout_overlaps(sunsign_extent a, sunsign_extent b)
{
    return a.bytes != 0 && b.bytes != 0 && a.offset < layout_end(b) && b.offset < layout_end(a);
}

static bool layout_same(sunsign_extent a, sunsign_extent b)
{
    return a.offset == b.offset && a.bytes == b.bytes;
}

/* One log may hold both the key and the rest, as the guides for hand-made layouts allow. */
static bool layout_is_sound(const sunsign_layout *layout)
{
    const sunsign_extent *region = layout->region;
    for (int i = 0; i < SUNSIGN_REGIONS; i++) {
        if (layout_end(region[i]) < region[i].offset || layout_end(region[i]) > INT32_MAX / 2) {
            return false;
        }
        for (int j = 0; j < i; j++) {
            bool shared = j == SUNSIGN_REGION_KEY && i == SUNSIGN_REGION_LOG &&
                          layout_same(region[i], region[j]);
            if (layout_overlaps(region[i], region[j]) && !shared) {
                return false;
            }
        }
    }
    return true;
}

/* The lowest place of this size that is free. */
static sunsign_extent layout_free_place(const sunsign_layout *layout, uint32_t bytes)
{
    sunsign_extent place = {0, bytes};
    for (int i = 0; i < SUNSIGN_REGIONS; i++) {
        if (layout_overlaps(place, layout->region[i])) {
            place.offset = layout_end(layout->region[i]);
            i = -1;
        }
    }
    return place;
}

/* Of the first count regions, place those that the plan needs and the layout lacks. Returns where
 * the last ends, or 0 if no size would do. */
static uint32_t layout_place(sunsign_layout *layout, int count, const sunsign_sensor_plan *plan,
                             const sunsign_board *board, uint8_t windows)
{
    uint32_t end = 0;
    for (int i = 0; i < count; i++) {
        sunsign_extent *extent = &layout->region[i];
        if (extent->bytes == 0 && sunsign_plan_needs(plan, board, (sunsign_region)i)) {
            *extent = layout_free_place(
                layout, sunsign_plan_region_bytes(plan, board, (sunsign_region)i, windows));
            if (extent->bytes == 0) {
                return 0;
            }
        }
        end = layout_end(*extent) > end ? layout_end(*extent) : end;
    }
    return end;
}

sunsign_status sunsign_sensor_lay_out(sunsign_layout *layout, uint32_t *bytes,
                                      const sunsign_sensor_plan *plan, const sunsign_board *board)
{
    const bool sound = layout_is_sound(layout);
    *bytes = sound ? layout_place(layout, SUNSIGN_REGIONS, plan, board, LAYOUT_WINDOWS) : 0;
    return !sound ? SUNSIGN_ERR_LAYOUT : *bytes == 0 ? SUNSIGN_ERR_GEOMETRY : SUNSIGN_OK;
}

static uint32_t layout_partition_bytes(const sunsign_sensor *sensor)
{
    const sunsign_flash_geometry *part = &sensor->own.board->flash->geometry;
    return part->sector_count * part->sector_bytes;
}

/* A counter or log that was placed by hand keeps the sectors that it was written with. */
static sunsign_status layout_cut(sunsign_sensor *sensor, sunsign_region region)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_extent extent = sensor->layout.region[region];
    sunsign_slice_use use =
        (own->by_hand >> region & 1) != 0 ? SUNSIGN_SLICE_PLAIN : sunsign_region_use(region);
    return extent.bytes == 0 ? SUNSIGN_OK
                             : sunsign_slice_cut(&own->regions[region], own->board->flash,
                                                 extent.offset, extent.bytes, use);
}

/* Start from the board's regions. A log that it names is also where the key is. */
static bool layout_take_the_boards(sunsign_sensor *sensor)
{
    sunsign_extent *region = sensor->layout.region;
    sensor->layout = *sensor->own.board->layout;
    if (region[SUNSIGN_REGION_KEY].bytes == 0) {
        region[SUNSIGN_REGION_KEY] = region[SUNSIGN_REGION_LOG];
    }
    sensor->own.by_hand =
        (uint8_t)((region[SUNSIGN_REGION_KEY].bytes != 0) << SUNSIGN_REGION_KEY |
                  (region[SUNSIGN_REGION_COUNTER].bytes != 0) << SUNSIGN_REGION_COUNTER |
                  (region[SUNSIGN_REGION_LOG].bytes != 0) << SUNSIGN_REGION_LOG);
    return layout_is_sound(&sensor->layout);
}

/* SUNSIGN_ERR_MISS: the partition has not been divided. */
static sunsign_status layout_read(sunsign_sensor *sensor, bool *firm)
{
    sunsign_sensor_state *own = &sensor->own;
    uint8_t record[LAYOUT_BYTES] = {0};
    size_t len;
    sunsign_status status = sunsign_log_mount(&own->log, &own->regions[SUNSIGN_REGION_KEY].flash);
    if (status == SUNSIGN_OK) {
        status = sunsign_log_get(&own->log, record, sizeof record, &len, LAYOUT_KEY);
    }
    if (status == SUNSIGN_ERR_LENGTH ||
        (status == SUNSIGN_OK && (len < LAYOUT_AT_KEY_CHECK || record[0] > LAYOUT_VERSION))) {
        return SUNSIGN_ERR_VERSION;
    }
    if (status != SUNSIGN_OK) {
        return status;
    }
    *firm = record[LAYOUT_AT_FIRM] != 0;
    own->key_check = sunsign_load_le32(record + LAYOUT_AT_KEY_CHECK);
    sunsign_copy(own->own_key_id, record + LAYOUT_AT_KEY_ID, sizeof own->own_key_id);
    own->first_signatures_left = sunsign_load_le32(record + LAYOUT_AT_SIGNATURES);
    for (int i = 0; i < SUNSIGN_REGIONS; i++) {
        const uint8_t *field = record + LAYOUT_AT_EXTENTS + 8 * i;
        sunsign_extent recorded = {sunsign_load_le32(field), sunsign_load_le32(field + 4)};
        sunsign_extent *extent = &sensor->layout.region[i];
        if (recorded.bytes == 0) {
            *firm &= extent->bytes == 0;
            continue;
        }
        if (extent->bytes != 0 && !layout_same(*extent, recorded)) {
            return SUNSIGN_ERR_LAYOUT;
        }
        *extent = recorded;
        own->by_hand =
            (uint8_t)((own->by_hand & ~(1u << i)) | (record[LAYOUT_AT_BY_HAND] & 1u << i));
    }
    /* The board may name a place that the record gives to another region. */
    return own->board->layout == NULL || layout_is_sound(&sensor->layout) ? SUNSIGN_OK
                                                                          : SUNSIGN_ERR_LAYOUT;
}

static bool layout_covers(const sunsign_sensor *sensor, sunsign_region region, uint32_t offset)
{
    return layout_overlaps(sensor->layout.region[region], (sunsign_extent){offset, 1});
}

/* Refuse to write over a counter, or a log that may hold a key, which firmware left elsewhere. */
static sunsign_status layout_check_unclaimed(const sunsign_sensor *sensor)
{
    const sunsign_flash *flash = sensor->own.board->flash;
    for (uint16_t sector = 0; sector < flash->geometry.sector_count; sector++) {
        uint32_t offset = sector * flash->geometry.sector_bytes;
        uint8_t letters[3];
        sunsign_status status = sunsign_region_read(flash, offset, letters, sizeof letters);
        if (status != SUNSIGN_OK && status != SUNSIGN_ERR_CORRUPT) {
            return status;
        }
        bool ours = status == SUNSIGN_OK && letters[0] == 'S' && letters[1] == 'S';
        bool counter = ours && letters[2] == 'C', log = ours && letters[2] == 'L';
        bool named_log = (sensor->own.by_hand >> SUNSIGN_REGION_LOG & 1) != 0 &&
                         layout_covers(sensor, SUNSIGN_REGION_LOG, offset);
        if ((counter && !layout_covers(sensor, SUNSIGN_REGION_COUNTER, offset)) ||
            (log && !layout_covers(sensor, SUNSIGN_REGION_KEY, offset) && !named_log)) {
            return SUNSIGN_ERR_LAYOUT;
        }
    }
    return SUNSIGN_OK;
}

sunsign_status sunsign_layout_open(sunsign_sensor *sensor, bool *changed)
{
    const sunsign_sensor_state *own = &sensor->own;
    sunsign_layout *layout = &sensor->layout;
    if (own->board->layout != NULL && !layout_take_the_boards(sensor)) {
        return SUNSIGN_ERR_LAYOUT;
    }
    bool firm = false;
    sunsign_status found = SUNSIGN_ERR_GEOMETRY;
    if (layout_place(layout, SUNSIGN_REGION_KEY + 1, own->plan, own->board, 1) != 0 &&
        layout_cut(sensor, SUNSIGN_REGION_KEY) == SUNSIGN_OK) {
        found = layout_read(sensor, &firm);
        if (found != SUNSIGN_OK && found != SUNSIGN_ERR_MISS && found != SUNSIGN_ERR_CORRUPT) {
            return found;
        }
    }
    const sunsign_layout before = *layout;
    const uint32_t bytes = layout_partition_bytes(sensor);
    uint32_t end;
    for (uint8_t windows = LAYOUT_WINDOWS;
         (end = layout_place(layout, SUNSIGN_REGIONS, own->plan, own->board, windows)) > bytes &&
         windows > 1;
         windows--) {
        *layout = before;
    }
    *changed =
        !firm || !sunsign_equal((const uint8_t *)&before, (const uint8_t *)layout, sizeof before);
    sensor->needed_bytes = end > bytes ? end : 0;
    sunsign_status status = end == 0 || end > bytes ? SUNSIGN_ERR_GEOMETRY : SUNSIGN_OK;
    for (int i = SUNSIGN_REGION_KEY + 1; i < SUNSIGN_REGIONS && status == SUNSIGN_OK; i++) {
        status = layout_cut(sensor, (sunsign_region)i);
    }
    return status != SUNSIGN_OK        ? status
           : found == SUNSIGN_ERR_MISS ? layout_check_unclaimed(sensor)
                                       : found;
}

/* The log's last record may be torn and yet read as whole, so the layout is written twice. The
 * second says that the first is firm. */
sunsign_status sunsign_layout_record(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    uint8_t record[LAYOUT_BYTES] = {LAYOUT_VERSION};
    record[LAYOUT_AT_BY_HAND] = own->by_hand;
    sunsign_store_le32(record + LAYOUT_AT_KEY_CHECK, own->key_check);
    sunsign_copy(record + LAYOUT_AT_KEY_ID, own->own_key_id, sizeof own->own_key_id);
    sunsign_store_le32(record + LAYOUT_AT_SIGNATURES, own->first_signatures_left);
    sunsign_copy_le32(record + LAYOUT_AT_EXTENTS, &sensor->layout, sizeof sensor->layout);
    sunsign_status status = sunsign_log_set(&own->log, LAYOUT_KEY, record, sizeof record);
    record[LAYOUT_AT_FIRM] = 1;
    return status == SUNSIGN_OK ? sunsign_log_set(&own->log, LAYOUT_KEY, record, sizeof record)
                                : status;
}

/* The ring is copied, and only then does the layout name the copy. The old layout is first written
 * again, so that no torn record of an earlier attempt can name a copy that is being made. */
sunsign_status sunsign_layout_grow(sunsign_sensor *sensor, sunsign_region region)
{
    sunsign_sensor_state *own = &sensor->own;
    const sunsign_board *board = own->board;
    sunsign_extent *extent = &sensor->layout.region[region];
    if (!sunsign_plan_needs(own->plan, board, region) ||
        (board->layout != NULL && board->layout->region[region].bytes != 0)) {
        return SUNSIGN_OK;
    }
    sunsign_extent place = {0, UINT32_MAX};
    for (uint8_t windows = LAYOUT_WINDOWS;
         windows != 0 && layout_end(place) > layout_partition_bytes(sensor); windows--) {
        place = layout_free_place(&sensor->layout,
                                  sunsign_plan_region_bytes(own->plan, board, region, windows));
    }
    sunsign_slice copy;
    if (place.bytes <= extent->bytes ||
        sunsign_slice_cut(&copy, board->flash, place.offset, place.bytes, SUNSIGN_SLICE_RECORDS) !=
            SUNSIGN_OK) {
        return SUNSIGN_OK;
    }
    sunsign_ring ring;
    sunsign_status status = sunsign_ring_mount(&ring, &own->regions[region].flash);
    if (status == SUNSIGN_OK) {
        status = sunsign_layout_record(sensor);
    }
    if (status == SUNSIGN_OK) {
        status = sunsign_ring_copy(&ring, &copy.flash);
    }
    if (status != SUNSIGN_OK) {
        return status == SUNSIGN_ERR_FULL ? SUNSIGN_OK : status;
    }
    *extent = place;
    status = sunsign_layout_record(sensor);
    /* A region that is placed here later must not find the old ring. */
    status = status == SUNSIGN_OK ? sunsign_region_erase_all(ring.flash) : status;
    return status == SUNSIGN_OK ? layout_cut(sensor, region) : status;
}

sunsign_status sunsign_sensor_log(sunsign_sensor *sensor, sunsign_log **log)
{
    sunsign_sensor_state *own = &sensor->own;
    *log = &own->log;
    if (!sunsign_sensor_has(sensor, SUNSIGN_REGION_LOG)) {
        return SUNSIGN_ERR_STATE;
    }
    sunsign_status status = own->log_mounted
                                ? SUNSIGN_OK
                                : sunsign_log_mount(*log, &own->regions[SUNSIGN_REGION_LOG].flash);
    own->log_mounted = status == SUNSIGN_OK;
    return status;
}
