/* A node waits in RAM for months, and one flipped bit in its counter, indices or pointers could
 * make a coupon sign twice. So every call first checks a sum of them all, and renews it at its end.
 * Keys, coupons and an unfinished batch have checks of their own, which cost only those who use
 * them.
 *
 * The sum is a plain one, which changes whenever one word does, since a signature pays for it
 * twice.
 */
#include "node/stock.h"

#if SIZE_MAX > 0xFFFF
typedef uint32_t __attribute__((may_alias)) guard_word;
#elif defined(__MSP430__)
typedef uint16_t __attribute__((may_alias)) guard_word;
#else
typedef uint8_t guard_word; /* an AVR does not align its fields */
#endif

/* Of four words or more. */
static uint32_t guard_sum(const void *first, const void *end)
{
    const guard_word *word = first;
    guard_word sum = 0;
    const guard_word *stop = word + (size_t)((const guard_word *)end - word) / 4 * 4;
    do {
        guard_word a = word[0], b = word[1], c = word[2], d = word[3];
        __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d)); /* loads in a row are the cheapest */
        sum = (guard_word)(sum + a + b + c + d);
        word += 4;
    } while (word != stop);
    while (word != end) {
        sum = (guard_word)(sum + *word++);
    }
    return sum;
}

static uint32_t guard_sum_pool(const sunsign_node *node)
{
    const sunsign_node_pool *state = (const sunsign_node_pool *)node->pool;
    return guard_sum((const void *)&state->pool.cipher, &state->signer.secret_check);
}

sunsign_status sunsign_node_check(sunsign_node *node)
{
    if (node->scheme == NULL) {
        return SUNSIGN_ERR_STATE;
    }
    if (sunsign_same_word(&node->sum, guard_sum(node, &node->signer.secret_check)) &&
        (node->pool_ops == NULL || sunsign_same_word(&node->pool_sum, guard_sum_pool(node)))) {
        return SUNSIGN_OK;
    }
    sunsign_wipe(node, sizeof *node); /* its pointers cannot be trusted to wipe its memory */
    return SUNSIGN_ERR_FAULT;
}

sunsign_status sunsign_node_leave(sunsign_node *node, sunsign_status status)
{
    node->sum = (guard_word)(node->fixed_sum + guard_sum(node, (const void *)&node->scheme));
    if (node->pool_ops != NULL) {
        node->pool_sum = guard_sum_pool(node);
    }
    return status;
}

sunsign_status sunsign_node_leave_start(sunsign_node *node, sunsign_status status)
{
    if (node->scheme == NULL) {
        return status;
    }
    node->fixed_sum = guard_sum((const void *)&node->scheme, &node->signer.secret_check);
    return sunsign_node_leave(node, status);
}
