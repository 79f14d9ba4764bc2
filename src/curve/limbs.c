#include "curve/limbs.h"

/* Each byte of a limb, spelled out so that compilers can make one load or store of them all. */
#if SUNSIGN_LIMB_BITS == 16
#define LIMBS_EACH_BYTE(does) does(0), does(1)
#elif SUNSIGN_LIMB_BITS == 32
#define LIMBS_EACH_BYTE(does) does(0), does(1), does(2), does(3)
#else
#define LIMBS_EACH_BYTE(does) does(0), does(1), does(2), does(3), does(4), does(5), does(6), does(7)
#endif

#define LIMBS_PLACE(i, len) (big_endian ? (len) - 1 - (i) : (i))
#define LIMBS_LOAD(i)                                                                              \
    limb |= (sunsign_limb)((sunsign_limb)at[LIMBS_PLACE(i, sizeof limb)] << 8 * (i))
#define LIMBS_STORE(i) at[LIMBS_PLACE(i, sizeof limb)] = (uint8_t)(limb >> 8 * (i))

/* Whole limbs come off the string's low end; what is left of it is the top limb. */
SUNSIGN_ALWAYS_INLINE void limbs_read(sunsign_limb *out, size_t count, const uint8_t *bytes,
                                      size_t len, bool big_endian)
{
    SUNSIGN_ROLLED
    for (; len >= sizeof *out; len -= sizeof *out, count--) {
        const uint8_t *at = big_endian ? bytes + len - sizeof *out : bytes;
        sunsign_limb limb = 0;
        LIMBS_EACH_BYTE(LIMBS_LOAD);
        *out++ = limb;
        bytes += big_endian ? 0 : sizeof limb;
    }
    SUNSIGN_ROLLED
    for (; count > 0; count--, len = 0) {
        sunsign_limb limb = 0;
        SUNSIGN_ROLLED
        for (size_t i = len; i-- > 0;) {
            limb = (sunsign_limb)(limb << 8 | bytes[LIMBS_PLACE(i, len)]);
        }
        *out++ = limb;
    }
}

SUNSIGN_ALWAYS_INLINE void limbs_write(uint8_t *bytes, size_t len, const sunsign_limb *a,
                                       bool big_endian)
{
    SUNSIGN_ROLLED
    for (; len >= sizeof *a; len -= sizeof *a) {
        uint8_t *at = big_endian ? bytes + len - sizeof *a : bytes;
        sunsign_limb limb = *a++;
        if (sizeof limb == 4 && big_endian) { /* GCC at -Os misses this one */
            sunsign_store_be32(at, (uint32_t)limb);
        } else {
            LIMBS_EACH_BYTE(LIMBS_STORE);
        }
        bytes += big_endian ? 0 : sizeof limb;
    }
    SUNSIGN_ROLLED
    for (size_t i = 0; i < len; i++) {
        bytes[LIMBS_PLACE(i, len)] = (uint8_t)(*a >> 8 * i);
    }
}

void sunsign_limbs_from_be(sunsign_limb *out, size_t count, const uint8_t *bytes, size_t len)
{
    limbs_read(out, count, bytes, len, true);
}

void sunsign_limbs_to_be(uint8_t *bytes, size_t len, const sunsign_limb *a)
{
    limbs_write(bytes, len, a, true);
}

void sunsign_limbs_from_le(sunsign_limb *out, size_t count, const uint8_t *bytes, size_t len)
{
    limbs_read(out, count, bytes, len, false);
}

void sunsign_limbs_to_le(uint8_t *bytes, size_t len, const sunsign_limb *a)
{
    limbs_write(bytes, len, a, false);
}
