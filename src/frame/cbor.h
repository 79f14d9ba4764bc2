/* The little of CBOR (RFC 8949) that frames need. */
#ifndef SUNSIGN_CBOR_H
#define SUNSIGN_CBOR_H

#include "base/bytes.h"

/* Major types, as they stand in an item's first byte. */
#define SUNSIGN_CBOR_UNSIGNED 0x00u
#define SUNSIGN_CBOR_NEGATIVE 0x20u
#define SUNSIGN_CBOR_BYTES 0x40u
#define SUNSIGN_CBOR_ARRAY 0x80u
#define SUNSIGN_CBOR_MAP 0xa0u

/* A counter always takes eight bytes, so a frame's size is known before its index is reserved. */
#define SUNSIGN_CBOR_COUNTER_BYTES 9u

static inline size_t sunsign_cbor_head_size(uint32_t value)
{
    return value < 24 ? 1 : value < 0x100 ? 2 : value < 0x10000 ? 3 : 5;
}

/* Write the shortest head and return the byte after it. */
uint8_t *sunsign_cbor_put(uint8_t *out, unsigned major, uint32_t value);

static inline uint8_t *sunsign_cbor_put_counter(uint8_t *out, uint32_t epoch, uint32_t index)
{
    out[0] = SUNSIGN_CBOR_UNSIGNED | 27u;
    sunsign_store_be32(out + 1, epoch);
    sunsign_store_be32(out + 5, index);
    return out + SUNSIGN_CBOR_COUNTER_BYTES;
}

typedef struct {
    unsigned major;
    uint32_t value;
    sunsign_bytes content; /* of a byte string */
} sunsign_cbor_item;

/* Move len bytes from the start of rest to taken. Returns false if there are fewer. */
bool sunsign_cbor_take(sunsign_bytes *rest, sunsign_bytes *taken, uint32_t len);

/* Read one head of at most five bytes, and the content of a byte string. */
bool sunsign_cbor_read(sunsign_bytes *rest, sunsign_cbor_item *item);

#endif
