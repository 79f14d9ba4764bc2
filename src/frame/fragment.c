/* Fragments, and Cauchy Reed-Solomon parity over GF(256) modulo x^8 + x^4 + x^3 + x^2 + 1. */
#include "frame/layout.h"
#include "sunsign/packet.h"

/* Follows the frame, so that its length can be told once a lost last fragment is rebuilt. */
#define FRAGMENT_END_MARK 0x80u

typedef struct {
    size_t header_len; /* 0 for a frame that goes whole */
    size_t count;      /* of data fragments */
} fragment_plan;

static bool fragment_make_plan(fragment_plan *plan, const sunsign_link *link, size_t frame_len)
{
    if (link->packet_bytes < SUNSIGN_PACKET_MIN_BYTES || link->parity > SUNSIGN_PACKET_MAX_PARITY ||
        frame_len == 0 || frame_len > SUNSIGN_FRAME_MAX_BYTES) {
        return false;
    }
    if (frame_len <= link->packet_bytes) {
        *plan = (fragment_plan){0, 1};
        return true;
    }
    /* n / d + 1 is (n + 1) / d rounded up: the end mark is counted. */
    *plan = (fragment_plan){3, frame_len / (link->packet_bytes - 3u) + 1};
    if (plan->count + link->parity > 32) {
        *plan = (fragment_plan){4, frame_len / (link->packet_bytes - 4u) + 1};
    }
    return plan->count + link->parity <= 256;
}

size_t sunsign_packet_count(const sunsign_link *link, size_t frame_len)
{
    fragment_plan plan;
    return fragment_make_plan(&plan, link, frame_len) ? plan.count + link->parity : 0;
}

static uint8_t fragment_multiply(uint8_t a, uint8_t b)
{
    uint8_t product = 0;
    for (; b; b >>= 1, a = (uint8_t)(a << 1 ^ (a & 0x80 ? 0x1d : 0))) {
        if (b & 1) {
            product ^= a;
        }
    }
    return product;
}

/* a / b, as a * b^254. */
static uint8_t fragment_divide(uint8_t a, uint8_t b)
{
    for (unsigned i = 0; i < 7; i++) {
        b = fragment_multiply(b, b);
        a = fragment_multiply(a, b);
    }
    return a;
}

static void fragment_parity(uint8_t *body, size_t size, const uint8_t *frame, size_t frame_len,
                            size_t count, size_t number)
{
    sunsign_fill(body, 0, size);
    for (size_t i = 0, at = 0; i < count; i++) {
        /* The numerator scales each column so that the first parity packet is a plain XOR. */
        uint8_t factor =
            number == count ? 1 : fragment_divide((uint8_t)(count ^ i), (uint8_t)(number ^ i));
        for (size_t j = 0; j < size && at <= frame_len; j++, at++) {
            body[j] ^= fragment_multiply(at < frame_len ? frame[at] : FRAGMENT_END_MARK, factor);
        }
    }
}

/* The tag is epoch + index: a resend has the same one, and a node's nearby frames never do. */
static bool fragment_tag(uint32_t *tag, const uint8_t *frame, size_t len)
{
    sunsign_frame_view view = {.counter = frame + 1};
    if ((frame[0] & 0xf8u) != SUNSIGN_COMPACT_MARK && !sunsign_frame_locate(&view, frame, len)) {
        return false;
    }
    *tag = sunsign_load_be32(view.counter) + sunsign_load_be32(view.counter + 4);
    return true;
}

sunsign_status sunsign_packet_write(const sunsign_link *link, uint8_t *packet, size_t *packet_len,
                                    const uint8_t *frame, size_t frame_len, size_t number)
{
    fragment_plan plan;
    if (!fragment_make_plan(&plan, link, frame_len)) {
        return SUNSIGN_ERR_LENGTH;
    }
    if (number >= plan.count + link->parity) {
        return SUNSIGN_ERR_MISS;
    }
    if (plan.header_len == 0) {
        sunsign_copy(packet, frame, frame_len);
        *packet_len = frame_len;
        return SUNSIGN_OK;
    }
    uint32_t tag;
    if (!fragment_tag(&tag, frame, frame_len)) {
        return SUNSIGN_ERR_ENCODING;
    }
    uint32_t last = (uint32_t)plan.count - 1;
    sunsign_store_be32(packet,
                       plan.header_len == 3
                           ? 0xa0000000u | (tag & 0x7ff) << 18 | last << 13 | (uint32_t)number << 8
                           : 0xe0000000u | (tag & 0x1fff) << 16 | last << 8 | (uint32_t)number);

    /* The size follows from the count alone, so equal headers always have equal bodies. It is at
     * most the room that gave the count, so the last fragment starts at or before the end mark. */
    size_t size = frame_len / plan.count + 1;
    uint8_t *body = packet + plan.header_len;
    if (number < last) {
        sunsign_copy(body, frame + number * size, size);
    } else if (number == last) {
        size_t left = frame_len - number * size;
        sunsign_copy(body, frame + number * size, left);
        body[left] = FRAGMENT_END_MARK;
        size = left + 1;
    } else {
        fragment_parity(body, size, frame, frame_len, plan.count, number);
    }
    *packet_len = plan.header_len + size;
    return SUNSIGN_OK;
}
