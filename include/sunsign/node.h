/* A signing node: one scheme, a counter, and coupons in RAM and, if wanted, in flash.
 *
 * No coupon signs twice, whenever power fails; security.md says what else it survives. Calls
 * on one node must not overlap. They wait for flash that is busy.
 *
 * Each call first checks the node. If RAM has damaged it, the call returns SUNSIGN_ERR_FAULT and
 * the node is stopped, with node->scheme NULL: start it again. */
#ifndef SUNSIGN_NODE_H
#define SUNSIGN_NODE_H

#include "sunsign/batch.h"
#include "sunsign/frame.h"
#include "sunsign/internal/counter.h"
#include "sunsign/internal/signer.h"
#include "sunsign/scheme.h"

SUNSIGN_BEGIN_DECLS

/* Fields left zero take their defaults. The two ids are copied; all else must outlive the node. */
typedef struct {
    const sunsign_scheme *scheme; /* such as &sunsign_p256 */
    const void *key;              /* that scheme's private key */
    const uint8_t *key_id;        /* 1 to 8 bytes by which a gateway finds the public key */
    size_t key_id_len;
    const sunsign_flash *counter_flash; /* on-chip, two or more sectors, this node's alone */
    const sunsign_entropy *entropy;     /* NULL if the board has none; see sunsign_node_add_salt */
    void *memory;      /* secret from now on: the workspace, then as many coupons as fit */
    size_t memory_len; /* see sunsign_node_memory_bytes */
    uint16_t lease;    /* indices reserved by one write; default 1. A reboot burns the rest */
    uint8_t batch;     /* coupons made together; default: the scheme's, or as many as fit */
    /* What the board knows of itself. security.md says which mistakes these make harmless. */
    sunsign_bytes chip_id; /* unique to this chip; up to 255 bytes */
    /* After a debugger or an update, the node starts a new epoch. Keep that cause through resets
     * until a start has returned SUNSIGN_OK. */
    sunsign_boot_cause boot;
} sunsign_node_config;

/* Counts since the node started. */
typedef struct {
    uint32_t from_ram;   /* signatures from a coupon in RAM */
    uint32_t from_flash; /* signatures from an encrypted coupon */
    uint32_t misses;     /* signatures with no coupon */
    uint32_t coupons_made;
    uint32_t faults; /* batches and coupons that failed a self-check and were discarded */
} sunsign_node_counts;

struct sunsign_node_pool_ops;

/* Secret. Callers may read counts, counter, ram_coupons, scheme, ram_capacity, batch and format,
 * and may change only counts. The node and its memory may be saved and put back between calls, as a
 * checkpoint does: if it has signed since, its stock in RAM is dropped. */
typedef struct {
    /* What calls change */
    bool reserved; /* reserved_index has been named */
    bool keyed;    /* signer has this boot's nonce key */
    bool pool_keyed;
    bool entropy_failed;
    bool entropy_repeats;
    bool batch_ready;
    bool resting;       /* work_check is the checksum of the unfinished batch */
    uint8_t generation; /* of the counter, to which keys and stock belong */
    uint8_t batch_count;
    uint16_t ram_coupons; /* in a ring, whose oldest is at head */
    uint16_t head;
    uint16_t spilled; /* this many of the oldest have a twin in the flash pool */
    sunsign_counter counter;
    uint32_t reserved_index; /* of the next signature */
    uint32_t ahead;          /* refills have dealt with every index below this */
    uint32_t batch_first;

    /* What the start fixes, up to the signer's secrets */
    const sunsign_scheme *scheme;                 /* NULL unless started */
    const struct sunsign_node_pool_ops *pool_ops; /* NULL with no flash pool */
    uint16_t ram_capacity;
    uint8_t batch;
    sunsign_frame_format format;
    const sunsign_entropy *entropy;
    size_t stride;
    uint8_t *coupons;
    uint32_t *checks;
    uint8_t *staging;
    void *work;
    struct sunsign_pool *pool;
    sunsign_signer signer;

    sunsign_chacha_key chip_key;
    uint32_t work_check;
    uint32_t sum;       /* of the two groups above */
    uint32_t fixed_sum; /* of the second, which the end of a call need not read again */
    uint32_t pool_sum;
    sunsign_node_counts counts;
} sunsign_node;

/* The memory for a batch (0 for the default) and this many coupons in RAM: a fixed part, and the
 * same number of bytes for each coupon. pool_geometry is NULL if there is no flash pool; a batch
 * that you name must then be at most ram_coupons. With no coupons and no pool, the node signs
 * only cold. */
size_t sunsign_node_memory_bytes(const sunsign_scheme *scheme, uint8_t batch, uint16_t ram_coupons,
                                 const sunsign_flash_geometry *pool_geometry);

/* Start a node whose coupons live in RAM. Call it once at every boot. It writes to flash only to
 * begin an epoch. After SUNSIGN_ERR_ARGUMENT, _MEMORY, _GEOMETRY or _KEY (a damaged key, or one of
 * another scheme) the node is not started. After any other error,
 * node->scheme shows whether it is: if so, later calls finish mounting the counter. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_start(sunsign_node *node,
                                                     const sunsign_node_config *config);

/* The same, with a second region, on-chip or external, for encrypted coupons that outlast the RAM.
 * SUNSIGN_ERR_ARGUMENT if the regions overlap, or the counter's is off the chip. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_start_with_pool(sunsign_node *node,
                                                               const sunsign_node_config *config,
                                                               const sunsign_flash *pool_flash);

/* Sign one reading into a COSE_Sign1 frame, with a coupon if its index has one and otherwise cold.
 * The index is durably spent first. frame must not overlap reading; with P-256 it is 87 to 91 bytes
 * longer than the reading and the key id. SUNSIGN_ERR_LENGTH, with nothing spent, sets *frame_len
 * to the size needed. After any other error *frame_len is 0 and frame holds no signature. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_sign(sunsign_node *node, uint8_t *frame,
                                                    size_t capacity, size_t *frame_len,
                                                    const uint8_t *reading, size_t reading_len);

/* Sign a batch and empty it; frame lies in its buffer until the next reading is added.
 * After any error the batch is as it was. With nothing spent: SUNSIGN_ERR_MISS if it is empty,
 * SUNSIGN_ERR_LENGTH if link, which may be NULL, cannot carry the frame. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_sign_batch(sunsign_node *node, sunsign_batch *batch,
                                                          sunsign_bytes *frame,
                                                          const sunsign_link *link, uint32_t now_s);

/* A reserved index turns out stale this many times in a row only if flash is failing. */
#define SUNSIGN_NODE_ATTEMPTS 8

/* For messages of another shape: learn the counter to put in the message. Nothing is spent yet, and
 * until a signature uses it, calling again gives the same one. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_reserve(sunsign_node *node, uint32_t *epoch,
                                                       uint32_t *index);

/* Durably spend the reserved index, and write scheme->signature_bytes for the concatenation of
 * count parts. SUNSIGN_ERR_STATE if none is reserved. After other failures signature is zeroed.
 * SUNSIGN_ERR_STALE, which is rare: reserve again, and write the message around the new counter. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_sign_parts(sunsign_node *node, uint8_t *signature,
                                                          const sunsign_bytes *parts, size_t count);

/* Sign a SHA-256 digest that the caller made, as TLS, JWT and X.509 code needs, with the job key of
 * sunsign/jobs.h. It spends an index and a coupon as any signature does. signature is r then s.
 * SUNSIGN_ERR_ARGUMENT, with nothing spent, unless the node has a P-256 key that it can read. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_sign_digest(sunsign_node *node, uint8_t *signature,
                                                           const uint8_t digest[32]);

/* What a refill works toward. Both stocks are cut down to what the node can hold. */
typedef struct {
    uint32_t stock;    /* coupons in all */
    uint16_t in_ram;   /* coupons go to RAM while it holds fewer than this, then to flash */
    uint8_t min_batch; /* start no batch while fewer are missing: small batches cost more each */
} sunsign_refill_goal;

/* Make coupons for at most *steps bounded steps, and subtract those taken. The node may sign
 * between calls. A batch that is left unfinished gets a checksum, which the next call tests.
 * SUNSIGN_MORE if steps ran out, SUNSIGN_OK once the goal is met.
 * SUNSIGN_ERR_ENTROPY: coupons are off for want of a salt or of entropy. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_refill(sunsign_node *node, uint32_t *steps,
                                                      const sunsign_refill_goal *goal);

/* Erase ahead, so that signing never has to: one erase or write a call, SUNSIGN_MORE, then
 * SUNSIGN_OK. sunsign_counter_needs_maintenance(&node->counter) says whether there is work. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_maintain(sunsign_node *node);

/* Before RAM is lost, encrypt its coupons into the flash pool, one a call: SUNSIGN_MORE, then
 * SUNSIGN_OK. They stay usable in RAM too. SUNSIGN_ERR_STATE if the node has no flash pool. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_spill(sunsign_node *node);

/* Turn coupons on for a board with no entropy source. salt is the 16 bytes of a token from `sunsign
 * salt`. It must arrive at run time and never be sent again: no firmware image or file may hold it.
 *
 * Once taken, salt is zeroed and a new epoch begins. SUNSIGN_ERR_ENCODING, with salt untouched: it
 * is not such a token. With salt zeroed, SUNSIGN_ERR_STATE: the node has a salt, and keeps it;
 * SUNSIGN_ERR_ENTROPY: this is the salt that it had last. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_add_salt(sunsign_node *node,
                                                        uint8_t salt[SUNSIGN_SALT_BYTES]);

typedef enum {
    SUNSIGN_COUPONS_ON = 0,
    SUNSIGN_COUPONS_NO_SALT = 1,    /* the counter has had no entropy and no salt */
    SUNSIGN_COUPONS_NO_ENTROPY = 2, /* the source failed, or repeats what an earlier boot drew */
    SUNSIGN_COUPONS_NO_MEMORY = 3
} sunsign_coupons_state;

typedef struct {
    sunsign_coupons_state coupons;
    uint32_t stock; /* coupons in RAM or flash; one that is in both counts once */
    uint32_t ram_coupons;
    uint32_t flash_coupons;
    uint32_t epoch;
    uint32_t next_index;
    uint32_t signatures_left; /* within the rated endurance of the counter's flash */
    bool history_lost;        /* this boot found the counter damaged, and began a new epoch */
    sunsign_node_counts counts;
} sunsign_node_status;

/* With a flash pool, this takes two short reads for each of its places. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_get_status(sunsign_node *node,
                                                          sunsign_node_status *status);

/* Wipe the node and its memory. Encrypted coupons stay in flash; the key stays the caller's. */
void sunsign_node_stop(sunsign_node *node);

SUNSIGN_END_DECLS

#endif
