/* Hamburg's signed multi-comb ("Fast and compact elliptic-curve cryptography").
 *
 * A scalar is written as a sum of +-2^i over every position i. Position
 * (block * teeth + tooth) * spacing + column belongs to one tooth of one block, and a block's table
 * holds each signed sum of its teeth in which tooth 0 is positive. So each column costs a doubling,
 * and an addition a block. No digit is zero, so no addition is skipped. */
#ifndef SUNSIGN_CURVE_COMB_H
#define SUNSIGN_CURVE_COMB_H

#include "curve/limbs.h"
#include "curve/p256.h"

#define COMB_SPACING(teeth, blocks)                                                                \
    ((SUNSIGN_SC_BITS + (teeth) * (blocks) - 1) / ((teeth) * (blocks)))

/* The last block of the generator's comb may have a shorter spacing, which saves additions. It then
 * sits out the highest columns. */
#define BASE_SPACING COMB_SPACING(SUNSIGN_COMB_TEETH, SUNSIGN_COMB_BLOCKS)
#define BASE_LAST_SPACING (SUNSIGN_COMB_TERMS - (SUNSIGN_COMB_BLOCKS - 1) * BASE_SPACING)

static inline unsigned comb_spacing(sunsign_comb_shape shape)
{
    return COMB_SPACING((unsigned)shape.teeth, (unsigned)shape.blocks);
}

/* Write k, in [0, n), with this many positions: from SUNSIGN_SC_BITS to 32 more. */
void sunsign_comb_recode(sunsign_signs *signs, const sunsign_sc k, unsigned positions);

/* The entry for the teeth that start at `position`, and the mask of whether to negate it. */
SUNSIGN_ALWAYS_INLINE unsigned comb_index(sunsign_limb *negative, const sunsign_signs *signs,
                                          unsigned position, unsigned teeth, unsigned spacing)
{
    const sunsign_limb *bits = signs->bits + position / SUNSIGN_LIMB_BITS;
    unsigned shift = position % SUNSIGN_LIMB_BITS, index = 0;
    sunsign_limb window = bits[0] >> shift;
    *negative = sunsign_limb_mask(~window & 1u);
    if ((teeth - 2) * spacing <= SUNSIGN_LIMB_BITS) { /* one limb holds all but the last tooth */
        window = (sunsign_limb)(window >> 1 | bits[1] << (SUNSIGN_LIMB_BITS - 1 - shift));
        SUNSIGN_UNROLLED
        for (unsigned tooth = 1; tooth < teeth; tooth++) {
            index |= tooth * spacing <= SUNSIGN_LIMB_BITS
                         ? (unsigned)(window >> tooth * (spacing - 1)) & 1u << (tooth - 1)
                         : sunsign_limbs_bit(bits, shift + tooth * spacing) << (tooth - 1);
        }
    } else {
        for (unsigned tooth = teeth - 1; tooth > 0; tooth--) {
            index = index << 1 | sunsign_limbs_bit(bits, shift + tooth * spacing);
        }
    }
    return (index ^ (unsigned)*negative) & ((1u << (teeth - 1)) - 1);
}

/* An entry of a public point's table is x then y, little-endian, in Montgomery form. */
static inline void comb_load(sunsign_affine *out, const uint8_t *entry)
{
    sunsign_limbs_from_le(out->x, SUNSIGN_FE_LIMBS, entry, SUNSIGN_FE_BYTES);
    sunsign_limbs_from_le(out->y, SUNSIGN_FE_LIMBS, entry + SUNSIGN_FE_BYTES, SUNSIGN_FE_BYTES);
}

#endif
