#include "store/region.h"

#include "base/bytes.h"
#include "base/stack.h"

#define REGION_CHUNK_BYTES (SIZE_MAX > 0xFFFF ? 128u : 64u) /* on the stack */
#define REGION_ECC_READS 3

/* The checks that need no division, which small cores would link a routine for. */
static sunsign_status region_check(const sunsign_flash *flash)
{
    if (flash == NULL || flash->read == NULL || flash->write == NULL ||
        (flash->erase == NULL && flash->geometry.kind != SUNSIGN_FLASH_FRAM)) {
        return SUNSIGN_ERR_ARGUMENT;
    }
    const sunsign_flash_geometry *geometry = &flash->geometry;
    uint8_t erased = geometry->erased_value;
    /* The last condition keeps the region within 2 GiB. */
    bool sound = geometry->kind <= SUNSIGN_FLASH_FRAM && (erased == 0 || erased == 0xFF) &&
                 geometry->write_bytes != 0 && geometry->sector_bytes != 0 &&
                 ((geometry->sector_bytes >> 16) + 1) * geometry->sector_count <= 0x8000u;
    return sound ? SUNSIGN_OK : SUNSIGN_ERR_GEOMETRY;
}

static bool region_unit_is_small(const sunsign_flash_geometry *geometry)
{
    uint32_t mask = geometry->write_bytes - 1u;
    return ((SUNSIGN_REGION_MAX_UNIT | geometry->write_bytes | geometry->sector_bytes) & mask) == 0;
}

sunsign_status sunsign_region_check(const sunsign_flash *flash)
{
    sunsign_status status = region_check(flash);
    if (status == SUNSIGN_OK && !region_unit_is_small(&flash->geometry) &&
        (flash->geometry.kind == SUNSIGN_FLASH_FRAM ||
         flash->geometry.sector_bytes % flash->geometry.write_bytes != 0)) {
        return SUNSIGN_ERR_GEOMETRY;
    }
    return status;
}

sunsign_status sunsign_region_check_marks(const sunsign_flash *flash)
{
    sunsign_status status = region_check(flash);
    if (status == SUNSIGN_OK &&
        (flash->geometry.sector_count < 2 || !region_unit_is_small(&flash->geometry))) {
        return SUNSIGN_ERR_GEOMETRY;
    }
    return status;
}

/* Units are powers of two, and a division would cost small cores a library routine. */
uint32_t sunsign_region_units(const sunsign_flash_geometry *geometry, uint32_t bytes)
{
    for (unsigned unit = geometry->write_bytes; unit > 1; unit >>= 1) {
        bytes >>= 1;
    }
    return bytes;
}

/* ---- The callbacks. Only these three know that a part may answer busy. ---- */

sunsign_status sunsign_flash_read_mapped(void *context, uint32_t offset, uint8_t *out, size_t len)
{
    sunsign_copy(out, (const uint8_t *)context + offset, len);
    return SUNSIGN_OK;
}

sunsign_status sunsign_region_read_mapped(void *slice, uint32_t offset, uint8_t *out, size_t len)
{
    sunsign_copy(out, ((const sunsign_slice *)slice)->mapped + offset, len);
    return SUNSIGN_OK;
}

/* On ECC memory a read may fail on a torn word, which may read the next time. */
sunsign_status sunsign_region_read(const sunsign_flash *flash, uint32_t offset, uint8_t *out,
                                   size_t len)
{
    unsigned failures = 0;
    do {
        sunsign_status status = flash->read(flash->context, offset, out, len);
        if (status == SUNSIGN_OK) {
            return status;
        }
        if (status != SUNSIGN_ERR_BUSY && flash->geometry.kind != SUNSIGN_FLASH_ECC) {
            return SUNSIGN_ERR_FLASH;
        }
        failures += status != SUNSIGN_ERR_BUSY;
    } while (failures < REGION_ECC_READS);
    return SUNSIGN_ERR_CORRUPT;
}

sunsign_status sunsign_region_write(const sunsign_flash *flash, uint32_t offset,
                                    const uint8_t *data, size_t len)
{
    sunsign_status status;
    while ((status = flash->write(flash->context, offset, data, len)) == SUNSIGN_ERR_BUSY) {
    }
    return status == SUNSIGN_OK ? status : SUNSIGN_ERR_FLASH;
}

sunsign_status sunsign_region_erase(const sunsign_flash *flash, uint32_t offset)
{
    sunsign_status status = SUNSIGN_OK;
    if (flash->geometry.kind != SUNSIGN_FLASH_FRAM) {
        while ((status = flash->erase(flash->context, offset)) == SUNSIGN_ERR_BUSY) {
        }
        return status == SUNSIGN_OK ? status : SUNSIGN_ERR_FLASH;
    }
    /* What is blank is passed over, for the sake of an EEPROM that stands in for FRAM. */
    uint8_t blank[SUNSIGN_REGION_MAX_UNIT];
    sunsign_fill(blank, flash->geometry.erased_value, sizeof blank);
    for (uint32_t left = flash->geometry.sector_bytes; left > 0 && status == SUNSIGN_OK;) {
        size_t take = left < sizeof blank ? (size_t)left : sizeof blank;
        bool marked;
        status = sunsign_region_marked(flash, &marked, offset, (uint32_t)take);
        if (status == SUNSIGN_OK && marked) {
            status = sunsign_region_write(flash, offset, blank, take);
        }
        offset += (uint32_t)take;
        left -= (uint32_t)take;
    }
    return status;
}

sunsign_status sunsign_region_erase_all(const sunsign_flash *flash)
{
    sunsign_status status = SUNSIGN_OK;
    for (uint16_t i = 0; i < flash->geometry.sector_count && status == SUNSIGN_OK; i++) {
        status = sunsign_region_erase(flash, i * flash->geometry.sector_bytes);
    }
    return status;
}

/* ---- Marks ---- */

/* How many of len bytes remain when the blank ones at their end are left out. */
static inline __attribute__((always_inline)) size_t region_trim_bytes(const uint8_t *bytes,
                                                                      size_t len, uint8_t erased)
{
    typedef uint32_t __attribute__((may_alias)) any_word;
    const uint8_t *end = bytes + len;
    if (((uintptr_t)bytes | len) % 4 == 0) {
        uint32_t blank = erased * 0x01010101u;
        while (end != bytes && *(const any_word *)(const void *)(end - 4) == blank) {
            end -= 4;
        }
    }
    while (end != bytes && end[-1] == erased) {
        end--;
    }
    return (size_t)(end - bytes);
}

static SUNSIGN_OWN_FRAME sunsign_status region_trim_by_chunks(const sunsign_flash *flash,
                                                              uint32_t offset, uint32_t *len)
{
    uint32_t chunk[REGION_CHUNK_BYTES / 4];
    size_t stride = sizeof chunk;
    while (*len > 0) {
        size_t take = *len < stride ? (size_t)*len : stride;
        uint32_t start = *len - (uint32_t)take;
        sunsign_status status = sunsign_region_read(flash, offset + start, (uint8_t *)chunk, take);
        if (status == SUNSIGN_OK) {
            size_t used = region_trim_bytes((uint8_t *)chunk, take, flash->geometry.erased_value);
            *len = start + (uint32_t)used;
            if (used > 0) {
                break;
            }
        } else if (status != SUNSIGN_ERR_CORRUPT) {
            return status;
        } else if (take <= flash->geometry.write_bytes) {
            break; /* a unit that ECC memory cannot read is marked */
        } else {
            stride = flash->geometry.write_bytes; /* look for that unit */
        }
    }
    *len = sunsign_region_round(flash, *len);
    return SUNSIGN_OK;
}

/* Torn marks leave holes, so this looks at every unit from the end: no bisection is safe. */
sunsign_status sunsign_region_trim(const sunsign_flash *flash, uint32_t offset, uint32_t *len)
{
    const uint8_t *bytes = flash->context;
    if (flash->read == sunsign_region_read_mapped) {
        bytes = ((const sunsign_slice *)flash->context)->mapped;
    } else if (flash->read != sunsign_flash_read_mapped) {
        return region_trim_by_chunks(flash, offset, len);
    }
    bytes += offset;
    *len = sunsign_region_round(
        flash, (uint32_t)region_trim_bytes(bytes, (size_t)*len, flash->geometry.erased_value));
    return SUNSIGN_OK;
}

sunsign_status sunsign_region_marked(const sunsign_flash *flash, bool *marked, uint32_t offset,
                                     uint32_t len)
{
    /* A pool's units may be of any size. The rounding is then wrong, but never gives 0. */
    sunsign_status status = sunsign_region_trim(flash, offset, &len);
    *marked = len > 0;
    return status;
}

/* Write data, and read the same units into back. */
static inline __attribute__((always_inline)) sunsign_status region_write_and_read(
    const sunsign_flash *flash, uint8_t *back, uint32_t offset, const uint8_t *data, size_t len)
{
    sunsign_status status = sunsign_region_write(flash, offset, data, len);
    if (status == SUNSIGN_OK) {
        status = sunsign_region_read(flash, offset, back, len);
    }
    return status == SUNSIGN_ERR_CORRUPT ? SUNSIGN_ERR_WORN : status;
}

sunsign_status sunsign_region_put(const sunsign_flash *flash, uint32_t offset, const uint8_t *data,
                                  size_t len)
{
    uint32_t back[SUNSIGN_REGION_MAX_UNIT / 4];
    sunsign_status status = region_write_and_read(flash, (uint8_t *)back, offset, data, len);
    if (status == SUNSIGN_OK && !sunsign_equal((uint8_t *)back, data, len)) {
        status = SUNSIGN_ERR_WORN;
    }
    sunsign_wipe(back, len);
    return status;
}

/* A mark is no secret, so it is compared by words and not wiped. */
sunsign_status sunsign_region_mark(const sunsign_flash *flash, uint32_t offset)
{
    uint32_t words[SUNSIGN_REGION_MAX_UNIT / 4];
    uint32_t programmed = flash->geometry.erased_value != 0 ? 0 : UINT32_MAX;
    size_t unit = flash->geometry.write_bytes;
    size_t last = (unit - 1) / 4;
    size_t i = 0;
    do {
        words[i] = programmed;
    } while (i++ < last);
    sunsign_status status =
        region_write_and_read(flash, (uint8_t *)words, offset, (uint8_t *)words, unit);
    while (status == SUNSIGN_OK && i > 0) {
        status = words[--i] == programmed ? SUNSIGN_OK : SUNSIGN_ERR_WORN;
    }
    return status;
}

sunsign_status sunsign_region_mark_next(const sunsign_flash *flash, uint32_t offset, uint8_t marks)
{
    uint32_t unit = flash->geometry.write_bytes;
    uint32_t used = marks * unit;
    sunsign_status status = sunsign_region_trim(flash, offset, &used);
    if (status != SUNSIGN_OK) {
        return status;
    }
    /* A part may refuse a torn mark that read as blank a moment ago, so go on to the next. */
    for (status = SUNSIGN_ERR_FULL; used < marks * unit; used += unit) {
        status = sunsign_region_mark(flash, offset + used);
        if (status != SUNSIGN_ERR_FLASH) {
            break;
        }
    }
    return status;
}

sunsign_status sunsign_region_raise(const sunsign_flash *flash, uint32_t offset, uint8_t marks)
{
    sunsign_status status = sunsign_region_mark_next(flash, offset, marks);
    return status == SUNSIGN_ERR_FULL ? SUNSIGN_OK : status;
}

/* ---- Headers ---- */

/* The low 32 bits of value times x^7 + x^5 + x^3 + x^2 + x + 1 = (x^2 + 1)(x^5 + x + 1), which is
 * what x^32 comes to modulo the CRC's polynomial. */
static uint32_t region_crc_fold(uint32_t value)
{
    value ^= value << 2;
    return value ^ value << 1 ^ value << 5;
}

uint32_t sunsign_region_crc(const uint8_t *data, size_t len)
{
    uint32_t crc = UINT32_MAX;
    /* A word at a time, except on small cores, where long shifts are slow. */
    for (; SIZE_MAX > 0xFFFF && len >= 4; len -= 4, data += 4) {
        uint32_t word = crc ^ sunsign_load_be32(data);
        /* The seven bits of the product that lie beyond x^31 are folded in once more. */
        crc =
            region_crc_fold(word ^ word >> 25 ^ word >> 27 ^ word >> 29 ^ word >> 30 ^ word >> 31);
    }
    for (; len > 0; len--, data++) {
        crc = crc << 8 ^ region_crc_fold(crc >> 24 ^ *data);
    }
    return crc;
}

void sunsign_region_finish_header(uint8_t *header, size_t len)
{
    sunsign_store_le32(header + len - 4, sunsign_region_crc(header, len - 4));
}

sunsign_status sunsign_region_read_header(const sunsign_flash *flash, uint32_t offset,
                                          uint8_t *header, size_t len, uint32_t tag)
{
    sunsign_status status = sunsign_region_read(flash, offset, header, len);
    if (status != SUNSIGN_OK) {
        return status;
    }
    uint32_t found = sunsign_load_le32(header);
    if ((found ^ tag) << 8 != 0) {
        return SUNSIGN_ERR_MISS;
    }
    if (sunsign_region_crc(header, len - 4) != sunsign_load_le32(header + len - 4)) {
        return SUNSIGN_ERR_CORRUPT;
    }
    return found <= tag ? SUNSIGN_OK : SUNSIGN_ERR_VERSION;
}
