/* What our other parts ask of a node. */
#ifndef SUNSIGN_INTERNAL_NODE_H
#define SUNSIGN_INTERNAL_NODE_H

#include "sunsign/node.h"

SUNSIGN_BEGIN_DECLS

/* What every call does first. SUNSIGN_ERR_STATE: the node is not started. SUNSIGN_ERR_FAULT: it was
 * damaged, and is now stopped. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_check(sunsign_node *node);

/* What every call that may have changed the node does last. Returns status. */
sunsign_status sunsign_node_leave(sunsign_node *node, sunsign_status status);

/* How many of the coming indices refills have covered. Touches no flash, so after a boot it leaves
 * out encrypted coupons until a refill has passed over them. */
uint32_t sunsign_node_stock(const sunsign_node *node);

/* The most coupons that the flash pool can hold now; 0 if there is none. */
uint32_t sunsign_node_flash_capacity(const sunsign_node *node);

/* Spend an index and its coupon on a digest, with the sign and sign_cold of last in place of the
 * scheme's own. SUNSIGN_ERR_ARGUMENT, with nothing spent, unless the scheme signs_digest. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_sign_through(sunsign_node *node, uint8_t *signature,
                                                            const uint8_t digest[32],
                                                            const struct sunsign_scheme_ops *last);

/* Check the node, and give the format of its frames of this kind. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_node_format(sunsign_node *node,
                                                      sunsign_frame_format *format,
                                                      sunsign_frame_kind kind);

SUNSIGN_END_DECLS

#endif
