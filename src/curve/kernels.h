/* The contract between the curve code and a core's kernels.
 *
 * Numbers are arrays of sunsign_limb, least significant first, so on a little-endian core a P-256
 * number is 32 little-endian bytes, aligned as a limb. Every field element is in [0, p) and every
 * scalar in [0, n), on the way in and on the way out. An output may be the same array as any input.
 * Every operand may be secret: no branch, address or instruction time may depend on one. Kernels
 * follow the core's C calling convention. They need not wipe their stack: curve/stack.h does.
 *
 * A core's header, curve/arch/CORE.h, defines any of the macros below, and codegen/curve/ then
 * writes those functions for P-256. Their prototypes and ranges are in curve/curve.h, curve/p256.h
 * and curve/inverse.h. Whatever a core leaves out stays portable C.
 *
 *   SUNSIGN_HAS_FIELD         sunsign_fe_mul, _add and _sub
 *   SUNSIGN_HAS_FIELD_EXTRAS  sunsign_fe_sqr, _half and _negate_if
 *   SUNSIGN_HAS_SCALAR        sunsign_sc_mul and sunsign_sc_add
 *   SUNSIGN_HAS_FORMULAS      the four point formulas, fused
 *   SUNSIGN_HAS_ROM_COPY      sunsign_rom_copy of curve/rom.h
 *   SUNSIGN_HAS_SCAN, SUNSIGN_HAS_BASE_ADD            sunsign_base_scan, sunsign_base_add
 *   SUNSIGN_HAS_SC_IN_RANGE, SUNSIGN_HAS_SC_RESPOND   sunsign_sc_in_range, sunsign_sc_respond
 *   SUNSIGN_HAS_GCD_STEPS, SUNSIGN_HAS_GCD_ROW        inversion's inner loops, for any modulus
 *
 * The header may also define:
 *
 *   SUNSIGN_LIMB_MUL(a, b), SUNSIGN_LIMB_SMUL(a, b)   the double-width product of two limbs,
 *       unsigned and signed. All portable code multiplies through these, so a core whose compiler
 *       would multiply in variable time must define them.
 *   SUNSIGN_STEP_ADDITIONS     point additions in one step of resumable work
 *   SUNSIGN_SCALAR_STACK_BYTES, SUNSIGN_DERIVE_STACK_BYTES, SUNSIGN_CURVE_STACK_BYTES
 *       the depths of the three wipes of curve/stack.h; all three or none
 */
#ifndef SUNSIGN_CURVE_KERNELS_H
#define SUNSIGN_CURVE_KERNELS_H

#include "base/bytes.h"

/* Limbs overlay the caller's opaque keys and workspace, so they may alias. */
#ifdef __GNUC__
#define SUNSIGN_MAY_ALIAS __attribute__((may_alias))
#define SUNSIGN_ALWAYS_INLINE static inline __attribute__((always_inline))
#else
#define SUNSIGN_MAY_ALIAS
#define SUNSIGN_ALWAYS_INLINE static inline
#endif

/* Marks a loop that runs too seldom to be worth the flash in which clang would unroll it. */
#ifdef __clang__
#define SUNSIGN_ROLLED _Pragma("clang loop unroll(disable)")
#else
#define SUNSIGN_ROLLED
#endif

/* Marks a short loop that is worth unrolling even at -Os. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__clang__)
#define SUNSIGN_UNROLLED _Pragma("GCC unroll 8")
#else
#define SUNSIGN_UNROLLED
#endif

#ifndef SUNSIGN_LIMB_BITS
#if SIZE_MAX <= 0xffff
#define SUNSIGN_LIMB_BITS 16
#elif defined(__SIZEOF_INT128__) && SIZE_MAX > 0xffffffff
#define SUNSIGN_LIMB_BITS 64
#else
#define SUNSIGN_LIMB_BITS 32
#endif
#endif

#if SUNSIGN_LIMB_BITS == 16
typedef uint16_t SUNSIGN_MAY_ALIAS sunsign_limb;
typedef int16_t sunsign_slimb;
typedef uint32_t sunsign_wide;
typedef int32_t sunsign_swide;
#elif SUNSIGN_LIMB_BITS == 32
typedef uint32_t SUNSIGN_MAY_ALIAS sunsign_limb;
typedef int32_t sunsign_slimb;
typedef uint64_t sunsign_wide;
typedef int64_t sunsign_swide;
#else
typedef uint64_t SUNSIGN_MAY_ALIAS sunsign_limb;
typedef int64_t sunsign_slimb;
__extension__ typedef unsigned __int128 sunsign_wide;
__extension__ typedef __int128 sunsign_swide;
#endif

#define SUNSIGN_LIMB_BYTES (SUNSIGN_LIMB_BITS / 8)
#define SUNSIGN_LIMBS(bits) (((bits) + SUNSIGN_LIMB_BITS - 1) / SUNSIGN_LIMB_BITS)

#if defined(SUNSIGN_ARCH_M4)
#include "curve/arch/m4.h"
#elif defined(SUNSIGN_ARCH_M0)
#include "curve/arch/m0.h"
#elif defined(SUNSIGN_ARCH_AVR)
#include "curve/arch/avr.h"
#elif defined(SUNSIGN_ARCH_MSP430)
#include "curve/arch/msp430.h"
#elif defined(SUNSIGN_ARCH_RV32)
#include "curve/arch/rv32.h"
#elif defined(SUNSIGN_ARCH_X86_64) && defined(__linux__) && SUNSIGN_LIMB_BITS == 64 &&             \
    !defined(SUNSIGN_CHECK_BOUNDS)
#define SUNSIGN_CURVE_X86_64 1
#define SUNSIGN_HAS_FIELD 1
#endif

#ifndef SUNSIGN_LIMB_MUL
#define SUNSIGN_LIMB_MUL(a, b) ((sunsign_wide)(a) * (b))
#endif
#ifndef SUNSIGN_LIMB_SMUL
#define SUNSIGN_LIMB_SMUL(a, b) ((sunsign_swide)(a) * (b))
#endif

/* The generator's table has BLOCKS blocks of ENTRIES points, and a multiple is a sum of TERMS of
 * them. codegen/curve/gen_p256_tables.py lists the same shapes. */
#if defined(SUNSIGN_SMALL_TABLE)
#define SUNSIGN_COMB_TEETH 5
#define SUNSIGN_COMB_BLOCKS 1
#define SUNSIGN_COMB_TERMS 52
#elif defined(SUNSIGN_ARCH_M4) && !defined(SUNSIGN_DIRECT_READS)
/* Additions are so cheap here that nine more cost less than scanning blocks twice as long. */
#define SUNSIGN_COMB_TEETH 5
#define SUNSIGN_COMB_BLOCKS 6
#define SUNSIGN_COMB_TERMS 52
#elif defined(__MSP430__)
#define SUNSIGN_COMB_TEETH 6
#define SUNSIGN_COMB_BLOCKS 3
#define SUNSIGN_COMB_TERMS 45
#else
#define SUNSIGN_COMB_TEETH 6
#define SUNSIGN_COMB_BLOCKS 11
#define SUNSIGN_COMB_TERMS 43
#endif
#define SUNSIGN_COMB_ENTRIES (1u << (SUNSIGN_COMB_TEETH - 1))

/* How many multiplications of a batch run side by side. */
#ifdef SUNSIGN_DIRECT_READS
#define SUNSIGN_BASE_LANES 16
#else
#define SUNSIGN_BASE_LANES 1
#endif

#ifndef SUNSIGN_STEP_ADDITIONS
#define SUNSIGN_STEP_ADDITIONS 12
#endif

#ifndef SUNSIGN_CURVE_STACK_BYTES
#define SUNSIGN_SCALAR_STACK_BYTES (160 + 40 * SUNSIGN_LIMB_BYTES)
#define SUNSIGN_DERIVE_STACK_BYTES (256 + 48 * SUNSIGN_LIMB_BYTES)
#define SUNSIGN_CURVE_STACK_BYTES (384 + 96 * SUNSIGN_LIMB_BYTES)
#endif

#endif
