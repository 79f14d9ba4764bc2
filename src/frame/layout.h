/* What the frame, packet and batch code all know of a frame's bytes. */
#ifndef SUNSIGN_LAYOUT_H
#define SUNSIGN_LAYOUT_H

#include "frame/cbor.h"
#include "sunsign/batch.h"

#define SUNSIGN_COMPACT_MARK 0xc0u /* plus the kind */
#define SUNSIGN_COMPACT_HEAD_BYTES 9u

/* The size of the COSE frame around a payload of under 32 KiB. */
static inline size_t sunsign_frame_size_around(const sunsign_frame_format *format,
                                               size_t payload_len)
{
    return format->head_len + sunsign_cbor_head_size((uint16_t)payload_len) + payload_len + 2 +
           format->signature_bytes;
}

/* Write the signature's head after a payload, which is given with its own head. */
static inline void sunsign_frame_end(const sunsign_frame_format *format, sunsign_frame_draft *draft,
                                     const uint8_t *payload, uint8_t *end)
{
    end[0] = SUNSIGN_CBOR_BYTES | 24u;
    end[1] = (uint8_t)format->signature_bytes;
    draft->signature = end + 2;
    draft->parts[0].data = format->context;
    draft->parts[0].len = format->context_len;
    draft->parts[1].data = payload;
    draft->parts[1].len = (size_t)(end - payload);
}

/* What a compact frame spends on the heads of run readings of len bytes. It is never more than
 * the run * head_size(len) of a COSE frame, since head_size(run) < run from a run of two. */
static inline size_t sunsign_compact_run_heads(uint16_t run, uint16_t len)
{
    if (run == 0) {
        return 0;
    }
    return sunsign_cbor_head_size(len) + (run > 1 ? sunsign_cbor_head_size(run) : 0);
}

/* The key id, with its CBOR head, in the format of frames of readings. */
static inline sunsign_bytes sunsign_frame_key_id_item(const sunsign_frame_format *format)
{
    size_t at = 3u + (format->head[2] & 0x1fu) + 2u;
    return (sunsign_bytes){format->head + at, format->head_len - at};
}

/* Where things lie in one of this library's COSE frames. */
typedef struct {
    sunsign_frame_kind kind;
    const uint8_t *counter; /* eight bytes, big-endian */
    sunsign_bytes items;    /* the payload after its counter: whole integers and byte strings */
    sunsign_bytes signature;
} sunsign_frame_view;

bool sunsign_frame_locate(sunsign_frame_view *view, const uint8_t *frame, size_t len);

#endif
