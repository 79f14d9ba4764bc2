/* Where things lie in a sector of the counter, and its header. */
#include "base/bytes.h"
#include "store/counter_parts.h"

#define COUNTER_LETTERS 0x435353u /* "SSC" */
#define COUNTER_TAG (COUNTER_LETTERS | (uint32_t)COUNTER_VERSION << 24)
#define COUNTER_MAX_CELLS 8192u /* so that a sector covers at most 2^23 indices */
#define COUNTER_MAX_BASE 0xFF000000u
#define COUNTER_STRETCH_BYTES 256u /* less is not worth a reach mark */

void sunsign_counter_lay_out(sunsign_counter_layout *layout, const sunsign_flash_geometry *geometry,
                             uint8_t version)
{
    uint32_t room = sunsign_region_units(geometry, geometry->sector_bytes - COUNTER_HEADER_BYTES) -
                    COUNTER_CELLS;
    room = room < COUNTER_MAX_CELLS ? room : COUNTER_MAX_CELLS;
    /* A mount reads the reach marks and one stretch, so a stretch near the square root is best.
     * Version 1 has no reach marks: all of its cells are one stretch. */
    uint32_t stretch = 4;
    uint32_t marks = (room - 1) / 4; /* stays (room - 1) / stretch, at most 63 in the end */
    while (marks > 0 && (version == 1 || stretch <= 2 * marks ||
                         stretch * geometry->write_bytes < COUNTER_STRETCH_BYTES)) {
        stretch *= 2;
        marks /= 2;
    }
    layout->cells = (uint16_t)(room - marks);
    layout->stretch = (uint16_t)stretch;
    layout->reach_marks = (uint8_t)marks;
}

static uint32_t counter_shape(const sunsign_flash_geometry *geometry)
{
    return geometry->sector_count | (uint32_t)geometry->write_bytes << 16 |
           (uint32_t)geometry->erased_value << 24;
}

sunsign_status sunsign_counter_read_header(const sunsign_flash *flash,
                                           sunsign_counter_header *header, uint32_t sector)
{
    const sunsign_flash_geometry *geometry = &flash->geometry;
    uint8_t bytes[COUNTER_HEADER_BYTES];
    sunsign_status status =
        sunsign_region_read_header(flash, sector, bytes, sizeof bytes, COUNTER_TAG);
    if (status != SUNSIGN_OK) {
        return status;
    }
    header->sector = sector;
    header->version = bytes[COUNTER_AT_VERSION];
    header->sequence = sunsign_load_le32(bytes + COUNTER_AT_SEQUENCE);
    header->base = sunsign_load_le32(bytes + COUNTER_AT_BASE);
    header->lease = (uint16_t)sunsign_load_le32(bytes + COUNTER_AT_LEASE);
    header->has_salt = bytes[COUNTER_AT_SALTED] != 0;
    header->foreign =
        sunsign_load_le32(bytes + COUNTER_AT_SECTOR_BYTES) != geometry->sector_bytes ||
        sunsign_load_le32(bytes + COUNTER_AT_SHAPE) != counter_shape(geometry);
    sunsign_copy(header->salt, bytes + COUNTER_AT_SALT, SUNSIGN_SALT_BYTES);
    header->crc = sunsign_load_le32(bytes + COUNTER_AT_CRC);
    return header->lease - 1u < SUNSIGN_COUNTER_MAX_LEASE && header->base <= COUNTER_MAX_BASE
               ? SUNSIGN_OK
               : SUNSIGN_ERR_CORRUPT;
}

sunsign_status sunsign_counter_put_header(const sunsign_counter *counter)
{
    const sunsign_flash *flash = counter->flash;
    uint8_t bytes[SUNSIGN_REGION_MAX_UNIT];
    sunsign_fill(bytes, flash->geometry.erased_value, sizeof bytes);
    const uint32_t words[COUNTER_AT_SALT / 4] = {
        COUNTER_TAG,
        counter->sequence + 1,
        counter->base + (uint32_t)counter->layout.cells * counter->lease,
        counter->wanted_lease | (uint32_t)counter->has_salt << 16,
        flash->geometry.sector_bytes,
        counter_shape(&flash->geometry)};
    sunsign_copy_le32(bytes, words, sizeof words);
    sunsign_copy(bytes + COUNTER_AT_SALT, counter->salt, SUNSIGN_SALT_BYTES);
    sunsign_region_finish_header(bytes, COUNTER_HEADER_BYTES);
    return sunsign_region_put(flash, counter_after(flash, counter->sector), bytes,
                              (size_t)sunsign_region_round(flash, COUNTER_HEADER_BYTES));
}
