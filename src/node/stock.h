/* What the node's files share. They call one way:
 *
 *     harvest.c -> node_refill.c;  node_frames.c -> node_sign.c;  node_pool.c -> node.c ->
 * node_memory.c all of them -> guard.c, stock.c -> keys.c
 *
 * A public call starts with sunsign_node_check and ends with sunsign_node_leave. The functions here
 * do neither.
 *
 * The stock is a ring of coupons in RAM, in rising order of index, in front of the flash pool. */
#ifndef SUNSIGN_NODE_STOCK_H
#define SUNSIGN_NODE_STOCK_H

#include "base/bytes.h"
#include "node/keys.h"
#include "sunsign/internal/node.h"
#include "sunsign/internal/pool.h"
#include "sunsign/internal/scheme.h"

static inline bool sunsign_node_has_stock(const sunsign_node *node)
{
    return SUNSIGN_COUPONS && node->batch != 0;
}

/* ---- node_pool.c ---- */

/* What node->pool points to, in the node's memory. The pool's buffer follows it. */
typedef struct {
    sunsign_pool pool;
    bool has_signer;
    sunsign_signer signer; /* has the nonce key of the boot whose coupon was last read */
    sunsign_chacha_key root;
    uint32_t root_check;
} sunsign_node_pool;

/* The flash pool is reached only through these, so firmware that has none links none of it. */
struct sunsign_node_pool_ops {
    /* Give node->signer the nonce key of this boot, from as much of entropy as a page can name. */
    sunsign_status (*key)(sunsign_node *node, const uint32_t entropy[4]);

    /* Mark the coupon of index used, and complete it in node->staging. */
    sunsign_status (*fetch)(sunsign_node *node, uint32_t index);

    /* Only mark it. */
    sunsign_status (*mark_used)(sunsign_pool *pool, uint32_t index);

    /* SUNSIGN_MORE if node->ahead moved past some encrypted coupons. Otherwise cut *count down to
     * the run of indices from there that lack a coupon and have room, counting ram_room. */
    sunsign_status (*plan)(sunsign_node *node, uint8_t *count, uint16_t ram_room);

    /* One step of taking coupon node->ahead from the batch and encrypting it. */
    sunsign_status (*store)(sunsign_node *node);

    /* The index past the last that has a place, and the number of coupons in those places. */
    uint32_t (*limit)(const sunsign_node *node);
    sunsign_status (*count)(sunsign_node *node, uint32_t *count);
};

/* ---- node_sign.c, node_refill.c and guard.c ---- */

/* Name the next index in node->reserved_index. */
sunsign_status sunsign_sign_reserve(sunsign_node *node);

/* Spend it on a frame that holds it. After SUNSIGN_ERR_STALE, reserve and draft again. */
sunsign_status sunsign_sign_draft(sunsign_node *node, const sunsign_frame_draft *draft);

/* sunsign_node_refill, but a batch that it leaves unfinished is not yet resting. */
sunsign_status sunsign_refill_run(sunsign_node *node, uint32_t *steps,
                                  const sunsign_refill_goal *goal);

/* sunsign_node_leave, at the end of a start that may have failed. */
sunsign_status sunsign_node_leave_start(sunsign_node *node, sunsign_status status);

/* ---- node.c and node_memory.c ---- */

/* sunsign_node_start, leaving pool_bytes of memory at node->pool. */
sunsign_status sunsign_node_begin(sunsign_node *node, const sunsign_node_config *config,
                                  size_t pool_bytes);

/* What a flash pool takes of the node's memory. */
size_t sunsign_node_pool_bytes(const sunsign_scheme *scheme,
                               const sunsign_flash_geometry *geometry);

/* Divide config->memory, and set the node's pointers, batch and ram_capacity. */
sunsign_status sunsign_node_lay_out(sunsign_node *node, const sunsign_node_config *config,
                                    size_t pool_bytes);

/* ---- stock.c: the ring ---- */

/* The slot that lies offset places after the oldest coupon. */
static inline uint16_t sunsign_ring_slot(const sunsign_node *node, uint16_t offset)
{
    uint16_t to_end = (uint16_t)(node->ram_capacity - node->head);
    return (uint16_t)(offset < to_end ? node->head + offset : offset - to_end);
}

static inline uint8_t *sunsign_ring_coupon(const sunsign_node *node, uint16_t slot)
{
    return node->coupons + slot * node->stride;
}

/* Take coupon node->ahead from the finished batch into the ring, which has room. The results are
 * those of sunsign_stock_take. */
sunsign_status sunsign_ring_push(sunsign_node *node);

/* Find the index of the coupon offset places after the oldest. False if it fails its check. */
bool sunsign_ring_index(const sunsign_node *node, uint32_t *index, uint16_t offset);

/* Wipe and drop the oldest coupon. */
void sunsign_ring_pop(sunsign_node *node);

/* ---- stock.c: the whole stock ---- */

/* Drop every key and coupon in RAM. */
void sunsign_stock_reset(sunsign_node *node);

/* Must follow every call on the counter, which may have found a new salt, or that flash has
 * overtaken this object. */
static inline void sunsign_stock_follow_counter(sunsign_node *node)
{
    if (node->generation != node->counter.generation) {
        sunsign_stock_reset(node);
    }
}

/* One step of sunsign_counter_maintain. */
sunsign_status sunsign_stock_maintain(sunsign_node *node);

/* Draw this boot's entropy and derive its nonce key. SUNSIGN_ERR_ENTROPY: no coupon may be made. */
sunsign_status sunsign_stock_key(sunsign_node *node);

/* Wipe and forget the batch in progress. */
void sunsign_stock_drop_batch(sunsign_node *node);

/* Give that batch a checksum, since refills pause. */
void sunsign_stock_rest_batch(sunsign_node *node);

/* Drop it if it has been damaged since. */
void sunsign_stock_resume_batch(sunsign_node *node);

/* Take coupon node->ahead from the finished batch. SUNSIGN_ERR_MISS: that index has none.
 * SUNSIGN_MORE: it needs more steps. After any other error the batch is gone. */
sunsign_status sunsign_stock_take(sunsign_node *node, uint8_t *coupon);

/* Complete the coupon in node->staging, of which only the stored bytes are there. */
sunsign_status sunsign_stock_restore(sunsign_node *node, const sunsign_signer *signer,
                                     uint32_t index);

#endif
