/* Signing. An index is first only named, so that a message can be written around it. It is spent
 * in the call that signs, so no copy of the node, taken between calls, holds an index that it could
 * use without asking flash. */
#include "node/stock.h"
#include "sunsign/hash.h"

/* What the scheme signs: the message's parts, or one part that is their digest. */
typedef struct {
    const sunsign_bytes *parts;
    size_t count;
    const sunsign_scheme_ops *ops; /* whose sign or sign_cold ends the work */
    bool counted;                  /* the message holds the counter */
} sign_input;

sunsign_status sunsign_sign_reserve(sunsign_node *node)
{
    sunsign_status status = sunsign_counter_peek(&node->counter, &node->reserved_index);
    sunsign_stock_follow_counter(node);
    node->reserved = status == SUNSIGN_OK;
    return status;
}

static sunsign_status sign_spend_index(sunsign_node *node)
{
    sunsign_status status = sunsign_counter_spend(&node->counter, node->reserved_index);
    sunsign_stock_follow_counter(node);
    return status == SUNSIGN_OK && !node->reserved ? SUNSIGN_ERR_STALE : status;
}

/* Whether the oldest coupon in RAM is that of the reserved index, once all that are damaged or that
 * the counter has passed over are dropped. */
static bool sign_find_in_ram(sunsign_node *node)
{
    while (node->ram_coupons > 0) {
        uint32_t index;
        bool sound = sunsign_ring_index(node, &index, 0);
        if (sound && index >= node->reserved_index) {
            return index == node->reserved_index;
        }
        node->counts.faults += !sound;
        sunsign_ring_pop(node);
    }
    return false;
}

/* Sign with the coupon in node->staging, if status says that one is there. */
static sunsign_status sign_staged(sunsign_node *node, uint8_t *signature, const sign_input *input,
                                  sunsign_status status)
{
    const sunsign_scheme *scheme = node->scheme;
    if (status == SUNSIGN_OK) {
        status =
            input->ops->sign(&node->signer, signature, node->staging, input->parts, input->count);
    } else {
        status = SUNSIGN_ERR_MISS;
    }
    sunsign_wipe(node->staging, scheme->coupon_bytes);
    return status;
}

static sunsign_status sign_from_ram(sunsign_node *node, uint8_t *signature, const sign_input *input)
{
    const sunsign_scheme *scheme = node->scheme;
    uint8_t *coupon = sunsign_ring_coupon(node, node->head);
    sunsign_status status = SUNSIGN_OK;
    if (node->spilled > 0) { /* it has a twin in flash */
        status = node->pool_ops->mark_used(node->pool, node->reserved_index);
    }
    if (status == SUNSIGN_OK && scheme->compact) {
        sunsign_copy_short(node->staging, coupon, scheme->stored_bytes);
        status = sunsign_stock_restore(node, &node->signer, node->reserved_index);
        status = sign_staged(node, signature, input, status);
    } else if (status == SUNSIGN_OK) {
        status = input->ops->sign(&node->signer, signature, coupon, input->parts, input->count);
    }
    sunsign_ring_pop(node);
    return status;
}

/* One message must not be signed twice with one nonce either: a fault in one of the two signatures
 * would give the key away. So the counter goes into the nonce, unless the message has it. */
static sunsign_status sign_cold(sunsign_node *node, uint8_t *signature, const sign_input *input)
{
    uint8_t counter[8];
    sunsign_store_be32(counter, node->counter.epoch);
    sunsign_store_be32(counter + 4, node->reserved_index);
    node->signer.counter = input->counted ? NULL : counter;
    sunsign_status status =
        input->ops->sign_cold(&node->signer, signature, input->parts, input->count);
    node->signer.counter = NULL;
    return status;
}

static sunsign_status sign_spent(sunsign_node *node, uint8_t *signature, const sign_input *input)
{
    uint32_t *tally = &node->counts.from_ram;
    sunsign_status status = SUNSIGN_ERR_MISS;
    if (SUNSIGN_COUPONS && sign_find_in_ram(node)) {
        status = sign_from_ram(node, signature, input);
    } else if (SUNSIGN_COUPONS && node->pool_ops != NULL) {
        tally = &node->counts.from_flash;
        status =
            sign_staged(node, signature, input, node->pool_ops->fetch(node, node->reserved_index));
    }
    if (status == SUNSIGN_ERR_MISS) {
        tally = &node->counts.misses;
        status = sign_cold(node, signature, input);
    }
    *tally += status == SUNSIGN_OK;
    return status;
}

static sunsign_status sign_reserved(sunsign_node *node, uint8_t *signature, const sign_input *input)
{
    sunsign_status status = sign_spend_index(node);
    if (status == SUNSIGN_OK) {
        status = sign_spent(node, signature, input);
    }
    if (status != SUNSIGN_OK) {
        sunsign_wipe(signature, node->scheme->signature_bytes);
    }
    node->reserved = false;
    return status;
}

static sunsign_status sign_message(sunsign_node *node, uint8_t *signature,
                                   const sunsign_bytes *parts, size_t count, bool counted)
{
    uint8_t digest[SUNSIGN_SHA256_BYTES];
    const sunsign_bytes hashed = {digest, sizeof digest};
    if (node->scheme->signs_digest) {
        sunsign_sha256_parts(digest, parts, count);
        parts = &hashed;
        count = 1;
    }
    return sign_reserved(node, signature, &(sign_input){parts, count, node->scheme->ops, counted});
}

sunsign_status sunsign_sign_draft(sunsign_node *node, const sunsign_frame_draft *draft)
{
    return sign_message(node, draft->signature, draft->parts, 2, true);
}

sunsign_status sunsign_node_reserve(sunsign_node *node, uint32_t *epoch, uint32_t *index)
{
    sunsign_status status = sunsign_node_check(node);
    if (status != SUNSIGN_OK) {
        return status;
    }
    status = sunsign_sign_reserve(node);
    if (status == SUNSIGN_OK) {
        *epoch = node->counter.epoch;
        *index = node->reserved_index;
    }
    return sunsign_node_leave(node, status);
}

sunsign_status sunsign_node_sign_parts(sunsign_node *node, uint8_t *signature,
                                       const sunsign_bytes *parts, size_t count)
{
    sunsign_status status = sunsign_node_check(node);
    if (status != SUNSIGN_OK) {
        return status;
    }
    return node->reserved
               ? sunsign_node_leave(node, sign_message(node, signature, parts, count, false))
               : SUNSIGN_ERR_STATE;
}

sunsign_status sunsign_node_sign_through(sunsign_node *node, uint8_t *signature,
                                         const uint8_t digest[32], const sunsign_scheme_ops *last)
{
    sunsign_status status = sunsign_node_check(node);
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (!node->scheme->signs_digest) {
        return SUNSIGN_ERR_ARGUMENT;
    }
    const sunsign_bytes hashed = {digest, SUNSIGN_SHA256_BYTES};
    status = SUNSIGN_ERR_STALE;
    for (unsigned i = 0; i < SUNSIGN_NODE_ATTEMPTS && status == SUNSIGN_ERR_STALE; i++) {
        status = sunsign_sign_reserve(node);
        if (status == SUNSIGN_OK) {
            status = sign_reserved(node, signature, &(sign_input){&hashed, 1, last, false});
        }
    }
    return sunsign_node_leave(node, status);
}
