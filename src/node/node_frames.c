/* Writing a frame around the reserved index, and signing it. */
#include "node/stock.h"
#include "sunsign/internal/batch.h"
#include "sunsign/internal/frame.h"
#include "sunsign/kinds.h"

sunsign_status sunsign_node_format(sunsign_node *node, sunsign_frame_format *format,
                                   sunsign_frame_kind kind)
{
    const sunsign_status status = sunsign_node_check(node);
    if (status == SUNSIGN_OK) {
        *format = node->format;
        sunsign_frame_format_set_kind(format, kind);
    }
    return status;
}

static sunsign_status frames_sign_as(sunsign_node *node, const sunsign_frame_format *format,
                                     uint8_t *frame, size_t capacity, size_t *frame_len,
                                     const uint8_t *body, size_t body_len)
{
    *frame_len = 0;
    sunsign_status status = sunsign_node_check(node);
    if (status != SUNSIGN_OK) {
        return status;
    }
    size_t size = sunsign_frame_size(format, body_len);
    if (size > capacity || size == SIZE_MAX) {
        *frame_len = size;
        return SUNSIGN_ERR_LENGTH;
    }
    status = SUNSIGN_ERR_STALE;
    for (unsigned i = 0; i < SUNSIGN_NODE_ATTEMPTS && status == SUNSIGN_ERR_STALE; i++) {
        status = sunsign_sign_reserve(node);
        if (status == SUNSIGN_OK) {
            sunsign_frame_draft draft;
            sunsign_frame_write(format, &draft, frame, node->counter.epoch, node->reserved_index,
                                body, body_len);
            status = sunsign_sign_draft(node, &draft);
        }
    }
    *frame_len = status == SUNSIGN_OK ? size : 0;
    return sunsign_node_leave(node, status);
}

sunsign_status sunsign_node_sign(sunsign_node *node, uint8_t *frame, size_t capacity,
                                 size_t *frame_len, const uint8_t *reading, size_t reading_len)
{
    return frames_sign_as(node, &node->format, frame, capacity, frame_len, reading, reading_len);
}

sunsign_status sunsign_node_sign_kind(sunsign_node *node, uint8_t *frame, size_t capacity,
                                      size_t *frame_len, sunsign_frame_kind kind,
                                      const uint8_t *body, size_t body_len)
{
    *frame_len = 0;
    sunsign_frame_format format;
    const sunsign_status status = (unsigned)kind > SUNSIGN_FRAME_ACKNOWLEDGEMENT || body == NULL
                                      ? SUNSIGN_ERR_ARGUMENT
                                      : sunsign_node_format(node, &format, kind);
    return status == SUNSIGN_OK
               ? frames_sign_as(node, &format, frame, capacity, frame_len, body, body_len)
               : status;
}

sunsign_status sunsign_node_sign_batch(sunsign_node *node, sunsign_batch *batch,
                                       sunsign_bytes *frame, const sunsign_link *link,
                                       uint32_t now_s)
{
    *frame = (sunsign_bytes){NULL, 0};
    sunsign_status status = sunsign_node_check(node);
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (batch->content.readings == 0) {
        return SUNSIGN_ERR_MISS;
    }
    if (link && sunsign_packet_count(link, sunsign_batch_frame_size(batch)) == 0) {
        return SUNSIGN_ERR_LENGTH;
    }
    if (batch->format->signature_bytes != node->scheme->signature_bytes) {
        return SUNSIGN_ERR_ARGUMENT;
    }
    sunsign_frame_draft draft;
    status = SUNSIGN_ERR_STALE;
    for (unsigned i = 0; i < SUNSIGN_NODE_ATTEMPTS && status == SUNSIGN_ERR_STALE; i++) {
        status = sunsign_sign_reserve(node);
        if (status == SUNSIGN_OK) {
            sunsign_batch_draft(batch, &draft, node->counter.epoch, node->reserved_index, now_s);
            status = sunsign_sign_draft(node, &draft);
        }
    }
    if (status == SUNSIGN_OK) {
        *frame = sunsign_batch_finish(batch, &draft);
    }
    return sunsign_node_leave(node, status);
}
