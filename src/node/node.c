/* Starting and stopping a node, and looking after its counter. */
#include "node/stock.h"
#include "sunsign/hash.h"
#include "sunsign/internal/frame.h"

#define NODE_TOKEN_RANDOM_BYTES 12 /* of a salt; the rest is their check */

static bool node_config_is_whole(const sunsign_node_config *config)
{
    return config->scheme != NULL && config->key != NULL && config->counter_flash != NULL &&
           (SUNSIGN_COUPONS || config->scheme->max_batch == 0) &&
           (config->batch <= config->scheme->max_batch || config->scheme->max_batch == 0) &&
           config->chip_id.len <= UINT8_MAX &&
           (config->chip_id.data != NULL || config->chip_id.len == 0);
}

static sunsign_status node_take_key(sunsign_node *node, const sunsign_node_config *config)
{
    uint32_t secret[8];
    node->signer.key = config->key;
    sunsign_status status = config->scheme->ops->secret(&node->signer, (uint8_t *)secret);
    if (status == SUNSIGN_OK) {
        node->signer.secret_check = sunsign_checksum(secret, 8);
    }
    if (status == SUNSIGN_OK && sunsign_node_has_stock(node)) {
        sunsign_keys_of_chip(&node->chip_key, (uint8_t *)secret, config->scheme, config->chip_id);
    }
    sunsign_wipe(secret, sizeof secret);
    return status;
}

sunsign_status sunsign_node_begin(sunsign_node *node, const sunsign_node_config *config,
                                  size_t pool_bytes)
{
    sunsign_wipe(node, sizeof *node);
    if (!node_config_is_whole(config)) {
        return SUNSIGN_ERR_ARGUMENT;
    }
    const sunsign_scheme *scheme = config->scheme;
    sunsign_status status =
        sunsign_frame_format_init(&node->format, scheme->cose_alg, config->key_id,
                                  config->key_id_len, scheme->signature_bytes);
    if (status == SUNSIGN_OK) {
        status = sunsign_node_lay_out(node, config, pool_bytes);
    }
    if (status == SUNSIGN_OK) {
        status = node_take_key(node, config);
    }
    if (status != SUNSIGN_OK) {
        return status;
    }
    /* A debugger or an update may have restored flash. */
    bool renew = config->boot == SUNSIGN_BOOT_DEBUGGER || config->boot == SUNSIGN_BOOT_UPDATE;
    status = sunsign_counter_mount(&node->counter, config->counter_flash, config->entropy,
                                   config->lease, renew);
    if (status == SUNSIGN_ERR_ARGUMENT || status == SUNSIGN_ERR_GEOMETRY) {
        sunsign_wipe(node, sizeof *node);
        return status;
    }
    node->scheme = scheme;
    node->entropy = config->entropy;
    node->generation = node->counter.generation;
    return status;
}

sunsign_status sunsign_node_start(sunsign_node *node, const sunsign_node_config *config)
{
    return sunsign_node_leave_start(node, sunsign_node_begin(node, config, 0));
}

sunsign_status sunsign_node_maintain(sunsign_node *node)
{
    sunsign_status status = sunsign_node_check(node);
    return status == SUNSIGN_OK ? sunsign_node_leave(node, sunsign_stock_maintain(node)) : status;
}

/* Text, or whatever else a serial port picks up, would be the same salt every time. */
static bool node_is_salt_token(const uint8_t salt[SUNSIGN_SALT_BYTES])
{
    const sunsign_bytes parts[] = {{(const uint8_t *)"sunsign salt", 12},
                                   {salt, NODE_TOKEN_RANDOM_BYTES}};
    uint8_t digest[SUNSIGN_SHA256_BYTES];
    sunsign_sha256_parts(digest, parts, 2);
    return sunsign_equal(digest, salt + NODE_TOKEN_RANDOM_BYTES,
                         SUNSIGN_SALT_BYTES - NODE_TOKEN_RANDOM_BYTES);
}

sunsign_status sunsign_node_add_salt(sunsign_node *node, uint8_t salt[SUNSIGN_SALT_BYTES])
{
    sunsign_status status = sunsign_node_check(node);
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (!node_is_salt_token(salt)) {
        return SUNSIGN_ERR_ENCODING;
    }
    status = sunsign_counter_add_salt(&node->counter, salt);
    sunsign_stock_follow_counter(node);
    return sunsign_node_leave(node, status);
}

void sunsign_node_stop(sunsign_node *node)
{
    if (sunsign_node_check(node) == SUNSIGN_OK && sunsign_node_has_stock(node)) {
        uint8_t *first = node->signer.scratch;
        sunsign_wipe(first, (size_t)((uint8_t *)(node->checks + node->ram_capacity) - first));
    }
    sunsign_wipe(node, sizeof *node);
}
