/* Picks the kernels from the compiler's target. At most one SUNSIGN_ARCH_ macro is 1.
 * -DSUNSIGN_PORTABLE turns every kernel off in favour of its C twin. -DSUNSIGN_VERIFY_ONLY allows
 * a target whose arithmetic is not constant-time, and makes firmware that signs fail to link. */
#ifndef SUNSIGN_ARCH_H
#define SUNSIGN_ARCH_H

/* Given the path of a header from `sunsign plan`, the library takes its build options from there.
 */
#ifdef SUNSIGN_PLAN_HEADER
#define SUNSIGN_PLAN_OPTIONS_ONLY
#include SUNSIGN_PLAN_HEADER
#undef SUNSIGN_PLAN_OPTIONS_ONLY
#endif

/* For firmware that only signs cold. The compiler drops all that lies behind a test of this. */
#ifdef SUNSIGN_NO_COUPONS
#define SUNSIGN_COUPONS 0
#else
#define SUNSIGN_COUPONS 1
#endif

#if !defined(SUNSIGN_PORTABLE) && defined(__GNUC__)
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && !defined(__ARM_BIG_ENDIAN)
#ifdef __ARM_FEATURE_DSP
#define SUNSIGN_ARCH_M4 1 /* Cortex-M4, M7, M33: UMAAL takes one cycle */
#else
#define SUNSIGN_ARCH_M0 1 /* Cortex-M0, M0+, M23, and M3, whose long multiplies end early */
#endif
#elif defined(__AVR_HAVE_MUL__)
#define SUNSIGN_ARCH_AVR 1
#elif defined(__MSP430__) && !defined(__MSP430X_LARGE__) && !defined(__MSPGCC__)
#define SUNSIGN_ARCH_MSP430 1 /* TI's calling convention, with 16-bit pointers */
#elif defined(__riscv_mul) && __riscv_xlen == 32 && !defined(__riscv_32e)
#define SUNSIGN_ARCH_RV32 1
#elif defined(__x86_64__)
#define SUNSIGN_ARCH_X86_64 1
#endif
#endif

/* Here the compiler's own long multiplication takes a time that depends on the key. */
#if !defined(SUNSIGN_VERIFY_ONLY) && !defined(SUNSIGN_ARCH_AVR) &&                                 \
    !defined(SUNSIGN_ARCH_MSP430) && !defined(SUNSIGN_ARCH_M0) && !defined(SUNSIGN_ARCH_M4) &&     \
    (defined(__AVR__) || defined(__MSP430__) || (defined(__riscv) && !defined(__riscv_mul)) ||     \
     (defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && !defined(__ARM_FEATURE_DSP)))
#error "signing here would leak the key through timing; to verify only, define SUNSIGN_VERIFY_ONLY"
#endif

/* The address of an MSP430's multiplier, or 0 to multiply by shifts and additions. Compilers name
 * the chip but do not describe it; for a chip that is not listed, define this yourself. */
#if defined(__MSP430__) && !defined(SUNSIGN_MSP430_MPY)
#if defined(__MSP430F149__) || defined(__MSP430F169__) || defined(__MSP430F1610__) ||              \
    defined(__MSP430F1611__) || defined(__MSP430F1612__) || defined(__MSP430F2617__) ||            \
    defined(__MSP430F2618__) || defined(__MSP430FG4618__)
#define SUNSIGN_MSP430_MPY 0x130
#elif defined(__MSP430F5437__) || defined(__MSP430F5438__) || defined(__MSP430F5438A__) ||         \
    defined(__MSP430F5529__) || defined(__MSP430FR5969__) || defined(__MSP430FR5994__) ||          \
    defined(__MSP430FR6989__)
#define SUNSIGN_MSP430_MPY 0x4C0
#else
#define SUNSIGN_MSP430_MPY 0
#endif
#endif

#endif
