/* The counter that hands out each index at most once under a salt, whenever power fails.
 *
 * It believes flash, not RAM. Every call that may write first checks that flash is as this object
 * left it, so a stale copy of the object, or a second one, catches up and repeats nothing. A copy
 * of the region that is put back under a running counter starts a new epoch. One that is put back
 * while the counter is off cannot be detected, so keep the region on the chip. */
#ifndef SUNSIGN_COUNTER_H
#define SUNSIGN_COUNTER_H

#include "sunsign/flash.h"

SUNSIGN_BEGIN_DECLS

#define SUNSIGN_SALT_BYTES 16
#define SUNSIGN_COUNTER_MAX_LEASE 1024

/* Private: how the units of a sector after its flags are divided. */
typedef struct {
    uint16_t cells;   /* for lease marks */
    uint16_t stretch; /* how many more cells each reach mark opens; a power of two */
    uint8_t reach_marks;
} sunsign_counter_layout;

/* Callers may read the first group of fields, and salt; the rest is private. */
typedef struct {
    uint32_t next;     /* the lowest index that may still be handed out; below 2^32 - 2^23 */
    uint32_t epoch;    /* 31 bits of the salt; a frame's counter is epoch * 2^32 + index */
    bool has_salt;     /* if false, indices still count but must not select coupons */
    bool history_lost; /* damage, another geometry or a restored copy forced a new epoch */
    /* 0 until those are known. It then changes whenever the salt does, and whenever
     * flash turns out to have overtaken this object: coupons in RAM must then be discarded. */
    uint8_t generation;

    /* Preparing the next sector. */
    uint8_t step;
    bool settled;      /* the current sector may hand out indices */
    bool formatting;   /* the salt is new, and there is no current sector yet */
    bool entering;     /* this object knows that the next sector is complete, and wants to use it */
    bool renewing;     /* a new epoch is owed */
    bool erase_failed; /* the last erase left a sector that is not blank */

    /* The current sector. */
    bool wrote_last; /* this object marked the cell before the next, so that mark is firm */
    uint8_t failed_marks;
    uint16_t cell;  /* the next to be marked */
    uint16_t used;  /* the cells up to the last that it saw marked; any after were passed over */
    uint16_t reach; /* a mount is sure to look at the cells below this one */
    uint16_t lease;
    uint16_t wanted_lease;
    sunsign_counter_layout layout;
    uint32_t lease_end; /* indices from next up to here are under a mark of this object's */
    uint32_t sector;    /* its offset */
    uint32_t erasing;   /* the offset of the sector that is being erased */
    uint32_t base;
    uint32_t sequence;
    uint32_t header_crc;
    const sunsign_flash *flash;
    const sunsign_entropy *entropy;
    uint8_t salt[SUNSIGN_SALT_BYTES];
} sunsign_counter;

/* Find the counter in a region of two or more sectors with write units of up to 64 bytes. flash
 * and entropy (NULL if the board has none) must outlive it. One write reserves lease indices (0
 * means 1), and a reboot burns the rest. Flash is checked only when a lease opens. A changed lease
 * applies from the next sector prepared.
 *
 * Mounting a sound counter only reads. A blank region, or one whose history is in doubt, is
 * formatted under a new salt from entropy. So is a counter that has no salt yet, and with renew,
 * any counter; nothing more is then handed out under the old salt. If entropy is
 * missing, fails or gives the stored salt again, the counter runs with has_salt false, in the
 * epoch after the last one known.
 *
 * After SUNSIGN_ERR_ARGUMENT or SUNSIGN_ERR_GEOMETRY the counter is unusable. After any other
 * error, each call below first carries on with the mount.
 * SUNSIGN_ERR_CORRUPT: no epoch can be read and there is no salt to start another.
 * SUNSIGN_ERR_VERSION: a later release wrote the region, which is left as it is. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_counter_mount(sunsign_counter *counter,
                                                        const sunsign_flash *flash,
                                                        const sunsign_entropy *entropy,
                                                        uint16_t lease, bool renew);

/* Give a salt to a counter that has none, on a board with no entropy source. The bytes must be
 * random, arrive at run time and never be sent again: no firmware image or file may hold them.
 *
 * Once taken, salt is zeroed, and generation changes; after a flash error,
 * later calls finish storing it. With salt zeroed too, SUNSIGN_ERR_STATE: the counter has a salt
 * and keeps it; SUNSIGN_ERR_ENTROPY: this is the salt that it had last. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_counter_add_salt(sunsign_counter *counter,
                                                           uint8_t salt[SUNSIGN_SALT_BYTES]);

/* Name the index to spend next. It spends nothing, and touches flash only to finish a mount or to
 * change sector, which may change generation. It has the errors of sunsign_counter_spend, but for
 * SUNSIGN_ERR_STALE. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_counter_peek(sunsign_counter *counter, uint32_t *index);

/* Durably take the index that sunsign_counter_peek named. It writes one unit, and two at the start
 * of a stretch. It erases nothing if sunsign_counter_maintain has returned SUNSIGN_OK since the
 * last change of sector.
 *
 * Only SUNSIGN_OK hands the index out. SUNSIGN_ERR_STALE: flash has moved on, or a cell was bad;
 * peek again. Eight tries are enough unless the part is failing. After any other error the call
 * may be repeated: SUNSIGN_ERR_FLASH, SUNSIGN_ERR_WORN, SUNSIGN_ERR_EXHAUSTED, or those of
 * mounting. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_counter_spend(sunsign_counter *counter, uint32_t index);

/* Prepare the next sector, with at most one erase or write a call: SUNSIGN_MORE until it is
 * ready, then SUNSIGN_OK without touching flash. Indices may be spent between calls. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_counter_maintain(sunsign_counter *counter);

/* Whether sunsign_counter_maintain has work to do: one erase and five small writes. */
bool sunsign_counter_needs_maintenance(const sunsign_counter *counter);

/* Indices left within the part's rated endurance, if every lease is used up. */
uint32_t sunsign_counter_remaining(const sunsign_counter *counter);

SUNSIGN_END_DECLS

#endif
