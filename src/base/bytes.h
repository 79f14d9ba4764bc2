/* Byte order, copying and constant-time comparison. */
#ifndef SUNSIGN_BYTES_H
#define SUNSIGN_BYTES_H

#include "base/arch.h"
#include "sunsign/base.h"

/* The three functions that GCC and clang require even of a freestanding environment. */
#define sunsign_copy __builtin_memcpy
#define sunsign_move __builtin_memmove
#define sunsign_fill __builtin_memset

/* sunsign_copy for the short, unaligned strings of a signature, which a microcontroller's memcpy
 * takes byte by byte. */
#if defined(__arm__) && defined(__ARM_FEATURE_UNALIGNED)
#define SUNSIGN_OWN_SHORT_COPY 1
void sunsign_copy_short(uint8_t *to, const uint8_t *from, size_t len);
#else
#define sunsign_copy_short sunsign_copy
#endif

/* Marks a value derived from secrets as public, for the constant-time check under Valgrind. */
#ifdef SUNSIGN_CHECK_SECRETS
#include <valgrind/memcheck.h>
#define SUNSIGN_DECLASSIFY(memory, len) ((void)VALGRIND_MAKE_MEM_DEFINED(memory, len))
#else
#define SUNSIGN_DECLASSIFY(memory, len) ((void)0)
#endif

/* States a bound that a comment derives; checked in the sanitized test build. */
#ifdef SUNSIGN_CHECK_BOUNDS
#define SUNSIGN_BOUND(condition) ((condition) ? (void)0 : __builtin_trap())
#else
#define SUNSIGN_BOUND(condition) ((void)0)
#endif

/* Where a word may lie at any address, these four take an instruction or two. GCC at -Os does not
 * see that in the portable forms. */
#if defined(__ARM_FEATURE_UNALIGNED) && !defined(__ARM_BIG_ENDIAN)

static inline __attribute__((always_inline)) uint32_t sunsign_load_le32(const uint8_t *p)
{
    uint32_t value;
    sunsign_copy(&value, p, 4);
    return value;
}

static inline __attribute__((always_inline)) void sunsign_store_le32(uint8_t *p, uint32_t value)
{
    sunsign_copy(p, &value, 4);
}

#define sunsign_load_be32(p) __builtin_bswap32(sunsign_load_le32(p))
#define sunsign_store_be32(p, value) sunsign_store_le32(p, __builtin_bswap32(value))

#else

static inline uint32_t sunsign_load_le32(const uint8_t *p)
{
    return (uint32_t)p[0] | (uint32_t)p[1] << 8 | (uint32_t)p[2] << 16 | (uint32_t)p[3] << 24;
}

static inline uint32_t sunsign_load_be32(const uint8_t *p)
{
    return (uint32_t)p[3] | (uint32_t)p[2] << 8 | (uint32_t)p[1] << 16 | (uint32_t)p[0] << 24;
}

static inline void sunsign_store_le32(uint8_t *p, uint32_t value)
{
    p[0] = (uint8_t)value;
    p[1] = (uint8_t)(value >> 8);
    p[2] = (uint8_t)(value >> 16);
    p[3] = (uint8_t)(value >> 24);
}

static inline void sunsign_store_be32(uint8_t *p, uint32_t value)
{
    p[0] = (uint8_t)(value >> 24);
    p[1] = (uint8_t)(value >> 16);
    p[2] = (uint8_t)(value >> 8);
    p[3] = (uint8_t)value;
}

#endif

/* Copy len bytes of words between memory and their little-endian form, either way. */
void sunsign_copy_le32(void *to, const void *from, size_t len);

/* A check against accidents in RAM, on count aligned words that may be secret. It differs
 * whenever one word does, or two are exchanged. */
uint32_t sunsign_checksum(const void *words, size_t count);

/* Whether two secret checksums are equal. Only their difference, 0 if so, becomes public.
 * stored is read last, or the call that computes found might save it on the stack. */
static inline bool sunsign_same_word(const uint32_t *stored, uint32_t found)
{
    uint32_t whole = *stored ^ found;
    unsigned difference = (unsigned)(whole | (sizeof difference < sizeof whole ? whole >> 16 : 0));
    __asm__("" : "+r"(difference)); /* or a small core compares the two themselves, by bytes */
    SUNSIGN_DECLASSIFY(&difference, sizeof difference);
    return difference == 0;
}

/* Whether two secret strings are equal. Only the answer becomes public. */
bool sunsign_equal(const uint8_t *a, const uint8_t *b, size_t len);

#endif
