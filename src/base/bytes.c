#include "base/bytes.h"

#if SIZE_MAX > 0xffffffff

void sunsign_wipe(void *memory, size_t len)
{
    sunsign_fill(memory, 0, len);
    __asm__ volatile("" : : "r"(memory) : "memory");
}

#else

/* A microcontroller's memset often goes byte by byte, which would double a signature's cost. */
typedef volatile uintptr_t __attribute__((may_alias)) bytes_word;

#define BYTES_NO_UNROLL(pointer) __asm__("" : "+r"(pointer))

static inline bytes_word *bytes_wipe_eight(bytes_word *word)
{
#if defined(SUNSIGN_ARCH_M0) && __ARM_ARCH_ISA_THUMB == 1
    register uint32_t low __asm__("r2") = 0, high __asm__("r3") = 0;
    __asm__ volatile(".rept 4\n\tstmia %0!, {r2, r3}\n\t.endr"
                     : "+l"(word)
                     : "l"(low), "l"(high)
                     : "memory");
    return word;
#else
    word[0] = 0, word[1] = 0, word[2] = 0, word[3] = 0;
    word[4] = 0, word[5] = 0, word[6] = 0, word[7] = 0;
    return word + 8;
#endif
}

/* Loops here test at their end, which saves a branch a turn where the compiler aims for size. */
void sunsign_wipe(void *memory, size_t len)
{
    bytes_word *word = memory; /* used as words only if it is aligned */
    uintptr_t end = (uintptr_t)memory + len;
    bool aligned = (uintptr_t)memory % sizeof *word == 0;
    if (aligned && len >= 8 * sizeof *word) {
        uintptr_t stop = end - len % (8 * sizeof *word);
        do {
            word = bytes_wipe_eight(word);
            BYTES_NO_UNROLL(word);
        } while ((uintptr_t)word != stop);
    }
    if ((uintptr_t)word == end) {
        return;
    }
    while (aligned && end - (uintptr_t)word >= sizeof *word) {
        *word++ = 0;
        BYTES_NO_UNROLL(word);
    }
    for (volatile uint8_t *byte = (volatile uint8_t *)word; (uintptr_t)byte != end;) {
        *byte++ = 0;
        BYTES_NO_UNROLL(byte);
    }
}

#endif

#ifdef SUNSIGN_OWN_SHORT_COPY
/* Eight bytes at a time. The last eight may overlap those before them. */
void sunsign_copy_short(uint8_t *to, const uint8_t *from, size_t len)
{
    if (len < 8) {
        sunsign_copy(to, from, len);
        return;
    }
    const uint8_t *last = from + len - 8;
    sunsign_copy(to + len - 8, last, 8);
    do {
        sunsign_copy(to, from, 8);
        to += 8;
        from += 8;
        BYTES_NO_UNROLL(from);
    } while (from < last);
}
#endif

void sunsign_copy_le32(void *to, const void *from, size_t len)
{
    for (size_t i = 0; i < len; i += 4) {
        const uint32_t word = sunsign_load_le32((const uint8_t *)from + i);
        sunsign_copy((uint8_t *)to + i, &word, 4);
    }
}

/* One of Marsaglia's xorshifts ("Xorshift RNGs"). Its period is 2^32 - 1, so it multiplies by a
 * primitive element of GF(2^32), and every word of a checksum gets a weight of its own. */
static inline __attribute__((always_inline)) uint32_t bytes_stir(uint32_t sum)
{
    sum ^= sum << 8;
    sum ^= sum >> 9;
    return sum ^ sum << 23;
}

uint32_t sunsign_checksum(const void *words, size_t count)
{
    typedef uint32_t __attribute__((may_alias)) any_word;
    const any_word *word = words, *end = word + count;
    uint32_t sum = 1;
#if SIZE_MAX > 0xffff
    if (count >= 4) {
        const any_word *stop = end - count % 4;
        do {
            uint32_t a = word[0], b = word[1], c = word[2], d = word[3];
            __asm__("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d)); /* loads in a row are the cheapest */
            sum = bytes_stir(bytes_stir(bytes_stir(bytes_stir(sum ^ a) ^ b) ^ c) ^ d);
            word += 4;
        } while (word != stop);
    }
#endif
    while (word != end) {
        sum = bytes_stir(sum ^ *word++);
    }
    return sum;
}

bool sunsign_equal(const uint8_t *a, const uint8_t *b, size_t len)
{
    unsigned difference = 0;
    size_t i = 0;
#if defined(__ARM_FEATURE_UNALIGNED) || defined(__x86_64__)
    for (; i < len / 4 * 4; i += 4) {
        uint32_t left, right;
        sunsign_copy(&left, a + i, 4);
        sunsign_copy(&right, b + i, 4);
        difference |= left ^ right;
    }
    difference = (difference | (0u - difference)) >> 31;
#endif
    for (; i < len; i++) {
        difference |= (unsigned)(a[i] ^ b[i]);
    }
    /* difference <= 255, so subtracting 1 sets bit 8 only when it is 0. */
    uint8_t equal = (uint8_t)((difference - 1u) >> 8 & 1u);
    SUNSIGN_DECLASSIFY(&equal, sizeof equal);
    return equal;
}
