#include "frame/cbor.h"

uint8_t *sunsign_cbor_put(uint8_t *out, unsigned major, uint32_t value)
{
    const size_t size = sunsign_cbor_head_size(value);
    /* The sizes 2, 3 and 5 are called 24, 25 and 26. */
    out[0] = (uint8_t)(major | (size == 1 ? value : 24 + (size - 1) / 2));
    for (size_t i = size - 1; i > 0; i--, value >>= 8) {
        out[i] = (uint8_t)value;
    }
    return out + size;
}

bool sunsign_cbor_take(sunsign_bytes *rest, sunsign_bytes *taken, uint32_t len)
{
    if (len > rest->len) {
        return false;
    }
    taken->data = rest->data;
    taken->len = (size_t)len;
    rest->data += taken->len;
    rest->len -= taken->len;
    return true;
}

bool sunsign_cbor_read(sunsign_bytes *rest, sunsign_cbor_item *item)
{
    sunsign_bytes head;
    if (!sunsign_cbor_take(rest, &head, 1)) {
        return false;
    }
    item->major = head.data[0] & 0xe0u;
    item->value = head.data[0] & 0x1fu;
    if (item->value >= 24) {
        if (item->value > 26 || !sunsign_cbor_take(rest, &head, 1u << (item->value - 24))) {
            return false;
        }
        item->value = 0;
        //@ loop assigns i, item->value;
        for (size_t i = 0; i < head.len; i++) {
            item->value = item->value << 8 | head.data[i];
        }
    }
    return sunsign_cbor_take(rest, &item->content,
                             item->major == SUNSIGN_CBOR_BYTES ? item->value : 0);
}
