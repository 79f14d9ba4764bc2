/* What every structure in flash does to its region. flash-formats.md has the terms.
 *
 * A mark is one write unit with every bit programmed, and a unit that is not blank counts as
 * marked. A mark whose write completed is firm: it never reads blank. A torn one may read either
 * way each time, so seeing a mark proves only that what was written before it is firm. */
#ifndef SUNSIGN_REGION_H
#define SUNSIGN_REGION_H

#include "sunsign/slice.h"

/* The largest write unit of a region that holds marks. A slice pads larger ones down to this. */
#define SUNSIGN_REGION_MAX_UNIT 64

/* A flag is a row of marks, of which each attempt to raise it writes the next. */
#define SUNSIGN_REGION_FLAG_MARKS 4

/* Whether the callbacks are there and the geometry makes sense. */
sunsign_status sunsign_region_check(const sunsign_flash *flash);

/* The same for a region of marks: two or more sectors, and units that divide the largest. */
sunsign_status sunsign_region_check_marks(const sunsign_flash *flash);

/* len rounded up to whole units of unit bytes, a power of two. */
static inline uint32_t sunsign_round_to(uint32_t len, uint32_t unit)
{
    return (len + unit - 1u) & ~(unit - 1u);
}

/* len rounded up to whole units, in a region of marks. */
static inline uint32_t sunsign_region_round(const sunsign_flash *flash, uint32_t len)
{
    return sunsign_round_to(len, flash->geometry.write_bytes);
}

/* How many whole units lie in bytes, in a region of marks. */
uint32_t sunsign_region_units(const sunsign_flash_geometry *geometry, uint32_t bytes);

/* The read callback of a slice that is mapped. The calls below go straight to its bytes. */
sunsign_status sunsign_region_read_mapped(void *slice, uint32_t offset, uint8_t *out, size_t len);

/* All calls here block: they ask a part that answers busy again until it does not.
 * Read data that should be there. SUNSIGN_ERR_CORRUPT: ECC memory failed to, several times. */
sunsign_status sunsign_region_read(const sunsign_flash *flash, uint32_t offset, uint8_t *out,
                                   size_t len);

/* Write whole units without reading them back. The part may still be at work until the next call.
 */
sunsign_status sunsign_region_write(const sunsign_flash *flash, uint32_t offset,
                                    const uint8_t *data, size_t len);

/* Shorten *len, a whole number of units, until it ends with a marked unit or is 0. */
sunsign_status sunsign_region_trim(const sunsign_flash *flash, uint32_t offset, uint32_t *len);

/* Whether any of these units is marked. *marked means nothing after an error. */
sunsign_status sunsign_region_marked(const sunsign_flash *flash, bool *marked, uint32_t offset,
                                     uint32_t len);

/* Write whole units, at most SUNSIGN_REGION_MAX_UNIT bytes, then read them back. data may be
 * secret. SUNSIGN_ERR_WORN: they read back wrong. */
sunsign_status sunsign_region_put(const sunsign_flash *flash, uint32_t offset, const uint8_t *data,
                                  size_t len);

/* Put one mark. */
sunsign_status sunsign_region_mark(const sunsign_flash *flash, uint32_t offset);

/* Put the first mark of a row that follows all those seen. SUNSIGN_ERR_FULL: none is left. */
sunsign_status sunsign_region_mark_next(const sunsign_flash *flash, uint32_t offset, uint8_t marks);

/* Make a flag firm by putting its next mark. If none is left, one of them is taken to be firm. */
sunsign_status sunsign_region_raise(const sunsign_flash *flash, uint32_t offset, uint8_t marks);

/* Erase the sector at offset, or on FRAM overwrite it. */
sunsign_status sunsign_region_erase(const sunsign_flash *flash, uint32_t offset);

/* The same for each sector, from the first. */
sunsign_status sunsign_region_erase_all(const sunsign_flash *flash);

/* CRC-32/XFER, started from all ones. It needs no table, so data may be secret. */
uint32_t sunsign_region_crc(const uint8_t *data, size_t len);

/* End a header of len bytes with the CRC of the rest. */
void sunsign_region_finish_header(uint8_t *header, size_t len);

/* Read a header that starts with three letters and a version, and ends with its CRC. tag holds the
 * letters and the latest version known. SUNSIGN_ERR_MISS: other letters. SUNSIGN_ERR_CORRUPT: a
 * wrong CRC, or unreadable. SUNSIGN_ERR_VERSION: a later version. */
sunsign_status sunsign_region_read_header(const sunsign_flash *flash, uint32_t offset,
                                          uint8_t *header, size_t len, uint32_t tag);

#endif
