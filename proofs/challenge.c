/* Answering a challenge stays within the challenge and the response's buffer, whatever the
 * challenge's bytes and length. */
#include "unknown.h"

#include "frame/batch.c"
#include "frame/cbor.c"
#include "frame/cose.c"
#include "node/challenge.c"

void sunsign_hmac_sha256(uint8_t mac[32], const uint8_t key[32], const sunsign_bytes *parts,
                         size_t count)
{
    for (size_t i = 0; i < count; i++) {
        proof_read(parts[i].data, parts[i].len);
    }
    proof_write(mac, 32);
}

sunsign_status sunsign_node_format(sunsign_node *node, sunsign_frame_format *format,
                                   sunsign_frame_kind kind)
{
    *format = node->format;
    sunsign_frame_format_set_kind(format, kind);
    return proof_status();
}

sunsign_status sunsign_log_get(sunsign_log *log, uint8_t *out, size_t capacity, size_t *len,
                               uint16_t key)
{
    proof_write(out, capacity);
    return proof_status();
}

sunsign_status sunsign_log_set(sunsign_log *log, uint16_t key, const uint8_t *data, size_t len)
{
    proof_read(data, len);
    return proof_status();
}

/* The challenge has been read and copied by now. */
sunsign_status sunsign_node_sign_batch(sunsign_node *node, sunsign_batch *batch,
                                       sunsign_bytes *frame, const sunsign_link *link,
                                       uint32_t now_s)
{
    *frame = (sunsign_bytes){batch->buffer, batch->buffer_len};
    return proof_status();
}

static void proof_respond(sunsign_bytes challenge)
{
    static const sunsign_scheme scheme;
    static sunsign_log log;
    static sunsign_node node;
    uint8_t key[32], id[4], frame[160] = {0};
    size_t frame_len;
    proof_write(key, sizeof key);
    proof_write(id, sizeof id);
    node.scheme = &scheme;
    if (sunsign_frame_format_init(&node.format, -7, id, sizeof id, 64) == SUNSIGN_OK) {
        sunsign_responder responder = {.key = key, .log = &log, .clock = &proof_clock};
        (void)sunsign_node_respond(&node, &responder, frame, sizeof frame, &frame_len,
                                   challenge.data, challenge.len, NULL, 0);
    }
}

int main(void)
{
    proof_each_length(proof_respond, SUNSIGN_CHALLENGE_BYTES);
    return 0;
}
