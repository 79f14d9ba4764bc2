/* A node's memory holds, in this order and each aligned to 8 bytes: the scheme's scratch; room to
 * complete one coupon, if it has a flash pool or compact coupons; the pool's state and buffer; the
 * batch's work; the ring's coupons; and a check word for each of those. */
#include "node/stock.h"

#define MEMORY_ALIGNMENT_SLACK 7

static uint32_t memory_aligned(uint32_t bytes)
{
    return (bytes + 7) & ~(uint32_t)7;
}

static uint32_t memory_staging_bytes(const sunsign_scheme *scheme, size_t pool_bytes)
{
    return scheme->compact || pool_bytes > 0 ? memory_aligned(scheme->coupon_bytes) : 0;
}

/* All that lies between the scratch and the ring. */
static uint32_t memory_refill_bytes(const sunsign_scheme *scheme, uint8_t batch, size_t pool_bytes)
{
    return memory_staging_bytes(scheme, pool_bytes) + (uint32_t)pool_bytes +
           memory_aligned(scheme->work_bytes + (uint32_t)batch * scheme->work_bytes_each);
}

static uint32_t memory_slot_bytes(const sunsign_scheme *scheme)
{
    return memory_aligned(scheme->compact ? scheme->stored_bytes : scheme->coupon_bytes) + 4;
}

size_t sunsign_node_pool_bytes(const sunsign_scheme *scheme, const sunsign_flash_geometry *geometry)
{
    size_t buffer = sunsign_pool_buffer_bytes(geometry, scheme->stored_bytes);
    return (size_t)memory_aligned((uint32_t)sizeof(sunsign_node_pool) + (uint32_t)buffer);
}

size_t sunsign_node_memory_bytes(const sunsign_scheme *scheme, uint8_t batch, uint16_t ram_coupons,
                                 const sunsign_flash_geometry *pool_geometry)
{
    uint32_t bytes = MEMORY_ALIGNMENT_SLACK + memory_aligned(scheme->scratch_bytes);
    size_t pool_bytes = pool_geometry != NULL ? sunsign_node_pool_bytes(scheme, pool_geometry) : 0;
    if (SUNSIGN_COUPONS && scheme->max_batch > 0 && (ram_coupons > 0 || pool_bytes > 0)) {
        bytes +=
            memory_refill_bytes(scheme, batch > 0 ? batch : scheme->default_batch, pool_bytes) +
            ram_coupons * memory_slot_bytes(scheme);
    }
    return (size_t)bytes == bytes ? (size_t)bytes : SIZE_MAX;
}

/* The batch that was asked for, or else the largest that fits room; 0 if none does. */
static uint8_t memory_fit_batch(const sunsign_node_config *config, size_t room, size_t pool_bytes)
{
    const sunsign_scheme *scheme = config->scheme;
    uint8_t least = config->batch > 0 ? config->batch : 1;
    uint8_t most = config->batch > 0 ? config->batch : scheme->default_batch;
    for (uint8_t batch = most; batch >= least; batch--) {
        /* With no flash pool, the whole batch must find room in the ring. */
        uint32_t ring = pool_bytes > 0 ? 0 : batch * memory_slot_bytes(scheme);
        if (memory_refill_bytes(scheme, batch, pool_bytes) + ring <= room) {
            return batch;
        }
    }
    return 0;
}

sunsign_status sunsign_node_lay_out(sunsign_node *node, const sunsign_node_config *config,
                                    size_t pool_bytes)
{
    const sunsign_scheme *scheme = config->scheme;
    size_t skip = (size_t)(-(uintptr_t)config->memory & 7);
    size_t scratch = (size_t)memory_aligned(scheme->scratch_bytes);
    if (config->memory_len == 0 && scratch + pool_bytes == 0) {
        return SUNSIGN_OK;
    }
    if (config->memory == NULL || config->memory_len < skip + scratch) {
        return SUNSIGN_ERR_MEMORY;
    }
    uint8_t *memory = (uint8_t *)config->memory + skip;
    size_t room = config->memory_len - (skip + scratch);
    node->signer.scratch = memory;
    if (!SUNSIGN_COUPONS || scheme->max_batch == 0 ||
        (pool_bytes == 0 && room <= MEMORY_ALIGNMENT_SLACK)) {
        return SUNSIGN_OK; /* it signs only cold */
    }
    node->batch = memory_fit_batch(config, room, pool_bytes);
    if (node->batch == 0) {
        return SUNSIGN_ERR_MEMORY;
    }
    size_t refill = (size_t)memory_refill_bytes(scheme, node->batch, pool_bytes);
    size_t slot = (size_t)memory_slot_bytes(scheme);
    size_t slots = (room - refill) / slot;
    node->ram_capacity = (uint16_t)(slots < UINT16_MAX ? slots : UINT16_MAX);
    node->stride = slot - 4;
    node->staging = memory + scratch;
    node->pool = (void *)(node->staging + memory_staging_bytes(scheme, pool_bytes));
    node->work = (uint8_t *)node->pool + pool_bytes;
    node->coupons = node->staging + refill;
    node->checks = (void *)sunsign_ring_coupon(node, node->ram_capacity);
    return SUNSIGN_OK;
}
