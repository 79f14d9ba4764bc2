/* Making coupons in bounded steps. node->ahead walks up from the counter, a batch at a time. */
#include "node/stock.h"

uint32_t sunsign_node_stock(const sunsign_node *node)
{
    return node->ahead > node->counter.next ? node->ahead - node->counter.next : 0;
}

static sunsign_status refill_into_ram(sunsign_node *node)
{
    sunsign_status status = sunsign_ring_push(node);
    if (status != SUNSIGN_OK && status != SUNSIGN_ERR_MISS) {
        return status;
    }
    node->ahead++;
    return SUNSIGN_MORE;
}

static sunsign_status refill_continue(sunsign_node *node, uint16_t in_ram)
{
    if (!node->batch_ready) {
        sunsign_status status = node->scheme->ops->refill_step(&node->signer, node->work);
        node->batch_ready = status == SUNSIGN_OK;
        if (status < 0) {
            node->counts.faults += status == SUNSIGN_ERR_FAULT;
            sunsign_stock_drop_batch(node);
        }
        return status < 0 ? status : SUNSIGN_MORE;
    }
    if (!sunsign_keys_are_sound(&node->signer)) {
        node->counts.faults++;
        sunsign_stock_reset(node);
        return SUNSIGN_MORE;
    }
    if (node->ram_coupons >= in_ram &&
        sunsign_node_stock(node) < sunsign_node_flash_capacity(node)) {
        return node->pool_ops->store(node);
    }
    if (node->ram_coupons < node->ram_capacity) {
        return refill_into_ram(node);
    }
    sunsign_stock_drop_batch(node);
    return SUNSIGN_MORE;
}

static sunsign_status refill_begin(sunsign_node *node, const sunsign_refill_goal *goal,
                                   uint16_t in_ram)
{
    uint32_t stock = sunsign_node_stock(node);
    uint32_t missing = goal->stock > stock ? goal->stock - stock : 0;
    uint16_t ram_room = (uint16_t)(in_ram > node->ram_coupons ? in_ram - node->ram_coupons : 0);
    uint32_t capacity = sunsign_node_flash_capacity(node);
    uint32_t room = capacity > stock + ram_room ? capacity - stock : ram_room;
    missing = missing < room ? missing : room;
    uint8_t count = (uint8_t)(missing < node->batch ? missing : node->batch);
    if (count == 0 || (count < goal->min_batch && count < node->batch)) {
        return SUNSIGN_OK;
    }
    if (node->pool_ops != NULL) {
        sunsign_status status = node->pool_ops->plan(node, &count, ram_room);
        if (status != SUNSIGN_OK) {
            return status;
        }
    }
    node->scheme->ops->refill_begin(&node->signer, node->work, node->ahead, count);
    node->batch_first = node->ahead;
    node->batch_count = count;
    node->batch_ready = false;
    return SUNSIGN_MORE;
}

/* SUNSIGN_OK if there was nothing to do. */
static sunsign_status refill_step(sunsign_node *node, const sunsign_refill_goal *goal)
{
    if (!node->keyed) {
        sunsign_status status =
            node->generation == 0 ? sunsign_stock_maintain(node) : sunsign_stock_key(node);
        return status < 0 ? status : SUNSIGN_MORE;
    }
    if (node->ahead < node->counter.next) { /* signatures overtook the refill */
        node->ahead = node->counter.next;
    }
    uint16_t in_ram = goal->in_ram < node->ram_capacity ? goal->in_ram : node->ram_capacity;
    sunsign_status status = SUNSIGN_MORE;
    if (node->batch_count == 0) {
        return refill_begin(node, goal, node->pool_ops != NULL ? in_ram : node->ram_capacity);
    }
    if (node->ahead - node->batch_first < node->batch_count) {
        status = refill_continue(node, in_ram);
    }
    if (node->ahead - node->batch_first >= node->batch_count) {
        sunsign_stock_drop_batch(node);
    }
    return status;
}

sunsign_status sunsign_refill_run(sunsign_node *node, uint32_t *steps,
                                  const sunsign_refill_goal *goal)
{
    if (!sunsign_node_has_stock(node)) {
        return SUNSIGN_OK;
    }
    sunsign_stock_resume_batch(node);
    for (; *steps > 0; --*steps) {
        sunsign_status status = refill_step(node, goal);
        if (status != SUNSIGN_MORE) {
            return status;
        }
    }
    return SUNSIGN_MORE;
}

sunsign_status sunsign_node_refill(sunsign_node *node, uint32_t *steps,
                                   const sunsign_refill_goal *goal)
{
    sunsign_status status = sunsign_node_check(node);
    if (status != SUNSIGN_OK) {
        return status;
    }
    status = sunsign_refill_run(node, steps, goal);
    sunsign_stock_rest_batch(node);
    return sunsign_node_leave(node, status);
}

uint32_t sunsign_node_flash_capacity(const sunsign_node *node)
{
    return node->pool_ops != NULL ? node->pool_ops->limit(node) - node->counter.next : 0;
}
