#include "sunsign/challenge.h"
#include "frame/layout.h"
#include "node/log_keys.h"
#include "sunsign/internal/hmac.h"
#include "sunsign/internal/node.h"

#define CHALLENGE_MARK 0xcfu
#define CHALLENGE_TOKEN_BYTES 16u /* the sequence and the nonce */
#define CHALLENGE_MAC_BYTES 12u
#define CHALLENGE_DEFAULT_INTERVAL_S 600u

static bool challenge_is_authentic(const uint8_t *key, const sunsign_frame_format *format,
                                   const uint8_t *challenge)
{
    const sunsign_bytes parts[2] = {{challenge, 1 + CHALLENGE_TOKEN_BYTES},
                                    sunsign_frame_key_id_item(format)};
    uint8_t mac[SUNSIGN_SHA256_BYTES];
    sunsign_hmac_sha256(mac, key, parts, 2);
    bool equal = sunsign_equal(mac, challenge + parts[0].len, CHALLENGE_MAC_BYTES);
    sunsign_wipe(mac, sizeof mac);
    return equal;
}

static sunsign_status challenge_load(sunsign_responder *responder)
{
    uint8_t record[8] = {0};
    size_t len = sizeof record;
    sunsign_status status =
        sunsign_log_get(responder->log, record, sizeof record, &len, SUNSIGN_LOG_KEY_CHALLENGE);
    if (status != SUNSIGN_OK && status != SUNSIGN_ERR_MISS) {
        return status;
    }
    responder->sequence = sunsign_load_le32(record);
    responder->paid_s = sunsign_load_le32(record + 4);
    responder->loaded = true;
    return SUNSIGN_OK;
}

/* RAM changes only after flash has. */
static sunsign_status challenge_save(sunsign_responder *responder, uint32_t sequence,
                                     uint32_t paid_s)
{
    uint8_t record[8];
    sunsign_store_le32(record, sequence);
    sunsign_store_le32(record + 4, paid_s);
    sunsign_status status =
        sunsign_log_set(responder->log, SUNSIGN_LOG_KEY_CHALLENGE, record, sizeof record);
    if (status == SUNSIGN_OK) {
        responder->sequence = sequence;
        responder->paid_s = paid_s;
    }
    return status;
}

static uint32_t challenge_later(uint32_t time_s, uint32_t wait_s)
{
    return wait_s > UINT32_MAX - time_s ? UINT32_MAX : time_s + wait_s;
}

/* Each answer runs up interval_s of debt, and is given while burst - 1 intervals or less are owed.
 * A refusal writes to flash only if the clock was set back. */
static sunsign_status challenge_grant(sunsign_responder *responder, uint32_t sequence)
{
    if (sequence <= responder->sequence) {
        return SUNSIGN_ERR_REPLAY;
    }
    uint32_t now_s;
    sunsign_status status = responder->clock->now_s(responder->clock->context, &now_s);
    if (status != SUNSIGN_OK) {
        return status;
    }
    uint32_t interval_s =
        responder->interval_s ? responder->interval_s : CHALLENGE_DEFAULT_INTERVAL_S;
    uint32_t allowed_s = now_s;
    for (uint8_t answers = 1; answers < responder->burst; answers++) {
        allowed_s = challenge_later(allowed_s, interval_s);
    }
    if (responder->paid_s > allowed_s) {
        /* More than a full debt means that the clock was set back. It costs one more interval. */
        uint32_t most_s = challenge_later(allowed_s, interval_s);
        if (responder->paid_s > most_s) {
            status = challenge_save(responder, responder->sequence, most_s);
        }
        return status == SUNSIGN_OK ? SUNSIGN_ERR_RATE : status;
    }
    uint32_t from_s = responder->paid_s > now_s ? responder->paid_s : now_s;
    return challenge_save(responder, sequence, challenge_later(from_s, interval_s));
}

sunsign_status sunsign_node_respond(sunsign_node *node, sunsign_responder *responder,
                                    uint8_t *frame, size_t capacity, size_t *frame_len,
                                    const uint8_t *challenge, size_t challenge_len,
                                    const uint8_t *data, size_t data_len)
{
    *frame_len = 0;
    sunsign_frame_format format;
    sunsign_status status = responder->key
                                ? sunsign_node_format(node, &format, SUNSIGN_FRAME_RESPONSE)
                                : SUNSIGN_ERR_STATE;
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (!responder->log || !responder->clock) {
        return SUNSIGN_ERR_ARGUMENT;
    }
    if (challenge_len != SUNSIGN_CHALLENGE_BYTES || challenge[0] != CHALLENGE_MARK) {
        return SUNSIGN_ERR_ENCODING;
    }
    if (!challenge_is_authentic(responder->key, &node->format, challenge)) {
        return SUNSIGN_ERR_SIGNATURE;
    }
    uint32_t sequence = sunsign_load_be32(challenge + 1);
    const sunsign_batch_config no_limits = {0};
    sunsign_batch batch;
    if (sunsign_batch_init(&batch, &format, frame, capacity, &no_limits) != SUNSIGN_OK ||
        sunsign_batch_add(&batch, challenge + 1, CHALLENGE_TOKEN_BYTES, 0) != SUNSIGN_OK ||
        (data_len && sunsign_batch_add(&batch, data, data_len, 0) != SUNSIGN_OK)) {
        return SUNSIGN_ERR_LENGTH;
    }
    status = responder->loaded ? SUNSIGN_OK : challenge_load(responder);
    if (status == SUNSIGN_OK) {
        status = challenge_grant(responder, sequence);
    }
    if (status != SUNSIGN_OK) {
        return status;
    }
    sunsign_bytes response;
    status = sunsign_node_sign_batch(node, &batch, &response, NULL, 0);
    if (status == SUNSIGN_OK) {
        sunsign_move(frame, response.data, response.len);
        *frame_len = response.len;
    }
    return status;
}
