/* A small record log that survives power cuts. Each key holds its latest value.
 *
 * A change that returned SUNSIGN_OK is durable. One that lost power happened wholly or not at all,
 * and boots may differ on which until the next change. Records are checksummed, not encrypted. */
#ifndef SUNSIGN_LOG_H
#define SUNSIGN_LOG_H

#include "sunsign/flash.h"

SUNSIGN_BEGIN_DECLS

#define SUNSIGN_LOG_MAX_BYTES 4096

/* Each user of a shared log has 4,096 keys, from one of these up. */
#define SUNSIGN_LOG_KEYS_SECRET 0x0000
#define SUNSIGN_LOG_KEYS_ENERGY 0x1000
#define SUNSIGN_LOG_KEYS_FRAME 0x2000
#define SUNSIGN_LOG_KEYS_BROADCAST 0x3000
#define SUNSIGN_LOG_KEYS_APPLICATION 0x8000

/* Private. Never copy one. */
typedef struct {
    uint16_t erased_sectors;
    uint8_t step;
    bool mounted;
    bool closed;
    bool anchored;
    const sunsign_flash *flash;
    uint32_t bank_bytes;
    uint32_t bank;
    uint32_t end;
    uint32_t moved_end;
    uint32_t sequence;
    uint32_t serial;
    uint32_t from;
    uint32_t to;
} sunsign_log;

/* Find the log in a region of two or more sectors with write units of up to 64 bytes; only reads.
 * Live records must fit in half the region. Each takes its length and 16 bytes, both rounded up to
 * write units, and two more units. flash must outlive the log.
 * SUNSIGN_ERR_CORRUPT: records were lost to damage, or the geometry changed. Every call then fails
 * alike until sunsign_log_clear. After SUNSIGN_ERR_FLASH, any call tries the mount again. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_log_mount(sunsign_log *log, const sunsign_flash *flash);

/* Make data the only record of key. SUNSIGN_ERR_FULL, with nothing lost, unless it fits beside the
 * live records, those it replaces included. Any change may have to compact, which erases. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_log_set(sunsign_log *log, uint16_t key,
                                                  const uint8_t *data, size_t len);

/* Read the newest record of key. SUNSIGN_ERR_MISS: there is none. SUNSIGN_ERR_LENGTH: *len is more
 * than capacity. SUNSIGN_ERR_CORRUPT: its data is damaged. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_log_get(sunsign_log *log, uint8_t *out, size_t capacity,
                                                  size_t *len, uint16_t key);

/* Erase the whole region, a stored key included. If power fails, clear it again. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_log_clear(sunsign_log *log);

SUNSIGN_END_DECLS

#endif
