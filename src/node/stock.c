/* The coupons in RAM, and the boot entropy on which every new coupon depends. */
#include "node/stock.h"
#include "sunsign/internal/entropy.h"

/* ---- The ring ----
 *
 * One word beside each coupon serves both as its index and as its check: it is the coupon's
 * checksum XOR index * RING_SPREAD. Damage to either makes the index that comes out of the word a
 * nearly random number, which is almost never one that the slot could hold. */

#define RING_SPREAD 0x9E3779B1u
#define RING_GATHER 0x0E8B2F51u /* its inverse mod 2^32 */

static uint32_t ring_checksum(const sunsign_node *node, uint16_t slot)
{
    return sunsign_checksum(sunsign_ring_coupon(node, slot), node->stride / 4);
}

sunsign_status sunsign_ring_push(sunsign_node *node)
{
    uint16_t slot = sunsign_ring_slot(node, node->ram_coupons);
    uint8_t *coupon = sunsign_ring_coupon(node, slot);
    bool compact = node->scheme->compact;
    sunsign_status status = sunsign_stock_take(node, compact ? node->staging : coupon);
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (compact) {
        sunsign_copy(coupon, node->staging, node->scheme->stored_bytes);
        sunsign_wipe(node->staging, node->scheme->coupon_bytes);
    }
    node->checks[slot] = ring_checksum(node, slot) ^ node->ahead * RING_SPREAD;
    node->ram_coupons++;
    return SUNSIGN_OK;
}

bool sunsign_ring_index(const sunsign_node *node, uint32_t *index, uint16_t offset)
{
    uint16_t slot = sunsign_ring_slot(node, offset);
    uint32_t spread = ring_checksum(node, slot);
    spread ^= node->checks[slot]; /* read afterwards, so that no call saves it on the stack */
    SUNSIGN_DECLASSIFY(&spread, sizeof spread); /* the checksums cancel */
    *index = spread * RING_GATHER;
    /* This coupon and those after it have different indices, all below node->ahead. */
    return *index <= node->ahead - (uint16_t)(node->ram_coupons - offset);
}

void sunsign_ring_pop(sunsign_node *node)
{
    sunsign_wipe(sunsign_ring_coupon(node, node->head), node->stride);
    node->checks[node->head] = 0;
    node->head = sunsign_ring_slot(node, 1);
    node->ram_coupons--;
    if (node->spilled > 0) {
        node->spilled--;
    }
}

/* ---- The batch in progress ---- */

static size_t stock_work_bytes(const sunsign_node *node)
{
    return node->scheme->work_bytes + (size_t)node->batch_count * node->scheme->work_bytes_each;
}

void sunsign_stock_drop_batch(sunsign_node *node)
{
    if (SUNSIGN_COUPONS && node->batch_count > 0) {
        sunsign_wipe(node->work, stock_work_bytes(node));
        node->batch_count = 0;
    }
    node->resting = false;
}

/* A checksum after every step would add a fifth to a coupon's cost. But a batch spends nearly all
 * its life waiting for the next surplus, so that wait is what the check covers. */
static uint32_t stock_work_checksum(const sunsign_node *node)
{
    return sunsign_checksum(node->work, (stock_work_bytes(node) + 3) / 4);
}

void sunsign_stock_rest_batch(sunsign_node *node)
{
    if (SUNSIGN_COUPONS && node->batch_count > 0 && !node->resting) {
        node->work_check = stock_work_checksum(node);
        node->resting = true;
    }
}

void sunsign_stock_resume_batch(sunsign_node *node)
{
    if (node->resting && !sunsign_same_word(&node->work_check, stock_work_checksum(node))) {
        node->counts.faults++;
        sunsign_stock_drop_batch(node);
    }
    node->resting = false;
}

sunsign_status sunsign_stock_take(sunsign_node *node, uint8_t *coupon)
{
    uint8_t position = (uint8_t)(node->ahead - node->batch_first);
    node->signer.index = node->ahead;
    sunsign_status status =
        node->scheme->ops->refill_take(&node->signer, node->work, coupon, position);
    if (status == SUNSIGN_OK) {
        node->counts.coupons_made++;
        return status;
    }
    if (status == SUNSIGN_MORE) {
        node->batch_ready = false;
        return status;
    }
    sunsign_wipe(coupon, node->scheme->coupon_bytes);
    if (status == SUNSIGN_ERR_FAULT || status == SUNSIGN_ERR_MISS) {
        node->counts.faults += status == SUNSIGN_ERR_FAULT;
        return SUNSIGN_ERR_MISS;
    }
    sunsign_stock_drop_batch(node);
    return status;
}

sunsign_status sunsign_stock_restore(sunsign_node *node, const sunsign_signer *signer,
                                     uint32_t index)
{
    if (!sunsign_keys_are_sound(signer)) {
        node->counts.faults++;
        return SUNSIGN_ERR_MISS;
    }
    return node->scheme->ops->restore(signer, node->staging, index);
}

/* ---- Keys ---- */

void sunsign_stock_reset(sunsign_node *node)
{
    sunsign_stock_drop_batch(node);
    while (SUNSIGN_COUPONS && node->ram_coupons > 0) {
        sunsign_ring_pop(node);
    }
    sunsign_wipe(&node->signer.nonce_key, sizeof node->signer.nonce_key);
    node->keyed = node->pool_keyed = false;
    node->reserved = false;
    node->ahead = 0;
    node->generation = node->counter.generation;
}

sunsign_status sunsign_stock_maintain(sunsign_node *node)
{
    sunsign_status status = sunsign_counter_maintain(&node->counter);
    sunsign_stock_follow_counter(node);
    return status;
}

/* A generator that starts from the same seed at every reset looks sound within one boot. But an
 * earlier boot stored what it drew: as the salt, apart from the first word, and perhaps as the key.
 */
static sunsign_status stock_check_is_new(sunsign_node *node, const uint8_t *drawn)
{
    uint8_t secret[2 * SUNSIGN_ENTROPY_BLOCK_BYTES];
    sunsign_status status = node->scheme->ops->secret(&node->signer, secret);
    if (status == SUNSIGN_OK) {
        const size_t block = SUNSIGN_ENTROPY_BLOCK_BYTES;
        node->entropy_repeats = sunsign_equal(drawn + 4, node->counter.salt + 4, block - 4) ||
                                sunsign_equal(drawn, secret, block) ||
                                sunsign_equal(drawn, secret + block, block);
        status = node->entropy_repeats ? SUNSIGN_ERR_ENTROPY : SUNSIGN_OK;
    }
    sunsign_wipe(secret, sizeof secret);
    return status;
}

/* With no source, entropy stays zero, and the salt alone keeps this epoch's coupons apart. */
static sunsign_status stock_draw(sunsign_node *node, uint32_t entropy[4])
{
    if (node->entropy == NULL) {
        return SUNSIGN_OK;
    }
    /* Such a generator's later draws would pass, so it gets no second try. */
    sunsign_status status =
        node->entropy_repeats
            ? SUNSIGN_ERR_ENTROPY
            : sunsign_entropy_draw(node->entropy, (uint8_t *)entropy, SUNSIGN_ENTROPY_BLOCK_BYTES);
    if (status == SUNSIGN_OK) {
        status = stock_check_is_new(node, (const uint8_t *)entropy);
    }
    node->entropy_failed = status == SUNSIGN_ERR_ENTROPY;
    return status;
}

sunsign_status sunsign_stock_key(sunsign_node *node)
{
    uint32_t entropy[4] = {0};
    sunsign_status status =
        node->counter.has_salt ? stock_draw(node, entropy) : SUNSIGN_ERR_ENTROPY;
    if (status == SUNSIGN_OK && node->pool_ops != NULL) {
        status = node->pool_ops->key(node, entropy);
    } else if (status == SUNSIGN_OK) {
        sunsign_chacha_key root;
        sunsign_keys_of_salt(&root, NULL, &node->chip_key, node->counter.salt);
        sunsign_keys_of_boot(&node->signer, &root, entropy);
        sunsign_wipe(&root, sizeof root);
    }
    sunsign_wipe(entropy, sizeof entropy);
    node->keyed = status == SUNSIGN_OK;
    return status;
}
