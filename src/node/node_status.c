#include "node/stock.h"

static sunsign_coupons_state status_of_coupons(const sunsign_node *node)
{
    if (!sunsign_node_has_stock(node)) {
        return SUNSIGN_COUPONS_NO_MEMORY;
    }
    if (!node->counter.has_salt) {
        return SUNSIGN_COUPONS_NO_SALT;
    }
    return node->entropy_failed ? SUNSIGN_COUPONS_NO_ENTROPY : SUNSIGN_COUPONS_ON;
}

sunsign_status sunsign_node_get_status(sunsign_node *node, sunsign_node_status *status)
{
    sunsign_fill(status, 0, sizeof *status);
    sunsign_status result = sunsign_node_check(node);
    if (result != SUNSIGN_OK) {
        return result;
    }
    result = SUNSIGN_MORE;
    while (node->generation == 0 && result == SUNSIGN_MORE) { /* the mount is unfinished */
        result = sunsign_stock_maintain(node);
    }
    if (result < 0) {
        return sunsign_node_leave(node, result);
    }
    result = SUNSIGN_OK;
    if (node->pool_ops != NULL) {
        result = node->pool_ops->count(node, &status->flash_coupons);
    }
    status->coupons = status_of_coupons(node);
    status->ram_coupons = node->ram_coupons;
    status->stock = status->flash_coupons + node->ram_coupons - node->spilled;
    status->epoch = node->counter.epoch;
    status->next_index = node->counter.next;
    status->signatures_left = sunsign_counter_remaining(&node->counter);
    status->history_lost = node->counter.history_lost;
    status->counts = node->counts;
    return sunsign_node_leave(node, result);
}
