/* Makes P-256 the curve of this translation unit, and adds what no other curve needs.
 * The conventions and ranges of curve/curve.h hold here too. */
#ifndef SUNSIGN_CURVE_P256_H
#define SUNSIGN_CURVE_P256_H

#define SUNSIGN_EC(name) sunsign_p256_##name
#define SUNSIGN_FE_BITS 256
#define SUNSIGN_SC_BITS 256

#include "curve/curve.h"
#include "curve/rom.h"
#include "curve/stack.h"
#include "sunsign/internal/chacha20.h"

/* ---- Scalars. Here M is 2^256, which is below 2n. ---- */

void sunsign_sc_scale(sunsign_sc out, const sunsign_sc a);   /* a * M, for any a */
void sunsign_sc_unscale(sunsign_sc out, const sunsign_sc a); /* a / M */
void sunsign_sc_reduce(sunsign_sc a);                        /* a mod n, for any a */
void sunsign_sc_negate(sunsign_sc out, const sunsign_sc a);
void sunsign_sc_invert(sunsign_sc out, const sunsign_sc a); /* 1 / a; 0 gives 0 */

/* The mask of 0 < a < n, for any a. */
sunsign_limb sunsign_sc_in_range(const sunsign_sc a);

/* Big-endian, and of any size below M. Reading returns the mask of 0 < out < n. */
sunsign_limb sunsign_sc_from_bytes(sunsign_sc out, const uint8_t bytes[SUNSIGN_SC_BYTES]);
void sunsign_sc_to_bytes(uint8_t bytes[SUNSIGN_SC_BYTES], const sunsign_sc a);

/* A digest as a number: as it is, and mod n. */
void sunsign_sc_truncate(sunsign_sc out, const uint8_t digest[32]);
void sunsign_sc_from_digest(sunsign_sc out, const uint8_t digest[32]);

/* Write (h + addend) * factor / M, for the digest h, and return the mask of its not being
 * 0. Alone among these functions it wipes its own stack, which keeps a coupon's use cheap. */
sunsign_limb sunsign_sc_respond(uint8_t bytes[SUNSIGN_SC_BYTES], const uint8_t digest[32],
                                const sunsign_sc addend, const sunsign_sc factor);

/* The uniform secret scalar of a coupon, the same on every core. If it is out of range, as 1 in
 * 2^32 is, out is 1 and the result, which is public, is false: skip that index. */
bool sunsign_sc_derive(sunsign_sc out, const sunsign_chacha_key *key, uint32_t index);

/* ---- Public points ---- */

bool sunsign_jacobian_on_curve_var(const sunsign_jacobian *p);

/* SEC1's compressed form. Reading validates the point in full. */
bool sunsign_point_decompress_var(sunsign_affine *out, const uint8_t bytes[1 + SUNSIGN_FE_BYTES]);
void sunsign_point_compress(uint8_t bytes[1 + SUNSIGN_FE_BYTES], const sunsign_affine *p);

/* ---- Secret multiples of the generator G ---- */

extern SUNSIGN_ROM sunsign_affine sunsign_base_table[];
extern const uint8_t sunsign_base_first_block;

/* Copy entry `index`, a secret, of the SUNSIGN_COMB_ENTRIES entries at `block`. */
void sunsign_base_scan(sunsign_affine *out, sunsign_rom block, unsigned index);

/* p += that entry, negated if the mask is set. The two do not share their x. */
void sunsign_base_add(sunsign_xyzz *p, sunsign_rom block, unsigned index, sunsign_limb negative);

/* A scalar written with digits +1 and -1, a bit each. */
typedef struct {
    sunsign_limb bits[SUNSIGN_LIMBS(SUNSIGN_SC_BITS + 32) + 1];
} sunsign_signs;

/* One multiplication in progress. */
typedef struct {
    sunsign_xyzz sum;
    sunsign_signs signs;
#ifdef SUNSIGN_DIRECT_READS
    sunsign_limb negated; /* the mask of whether sum holds the negative */
#endif
    uint8_t column, blocks, block, turns_left;
} sunsign_base_state;

/* out = k * G, for 0 < k < n. False if the result is off the curve, which only a fault can cause.
 * out may overlay the start of state. The caller wipes state and the stack. */
bool sunsign_base_mul(sunsign_base_state *state, sunsign_affine *out, const sunsign_sc k);

/* A batch of such multiplications, which share one inversion. Put a scalar 0 < k < n in each slot,
 * call begin, call step until it returns true, then get each point. Between calls the slots and the
 * batch hold secrets, for the caller to wipe, as it does the stack. */
typedef union {
    struct {
        sunsign_sc k, spare;
    } in;
    struct {
        sunsign_affine point;
        sunsign_fe denominator;
    } out;
} sunsign_base_batch_slot;

typedef struct {
    sunsign_base_state lanes[SUNSIGN_BASE_LANES];
#ifdef SUNSIGN_DIRECT_READS
    sunsign_affine block[SUNSIGN_COMB_ENTRIES];
#endif
    sunsign_fe product;
    uint8_t count, at, phase;
} sunsign_base_batch;

void sunsign_base_batch_begin(sunsign_base_batch *batch, uint8_t count);
bool sunsign_base_batch_step(sunsign_base_batch *batch, sunsign_base_batch_slot *slots);

/* The finished point of a slot, or NULL if it is off the curve. */
const sunsign_affine *sunsign_base_batch_point(const sunsign_base_batch_slot *slot);

/* ---- Tables of public points ---- */

/* A signed comb of blocks * 2^(teeth - 1) points, in bytes that are the same on every core and need
 * no alignment. A multiplication takes about SUNSIGN_SC_BITS / teeth additions, and 1 / blocks as
 * many doublings. {4, 1} is 512 bytes and {6, 1} is 2 KiB. 2 <= teeth <= 8, and
 * teeth * blocks <= 32. */
typedef struct {
    uint8_t teeth, blocks;
} sunsign_comb_shape;

#define SUNSIGN_COMB_BYTES(teeth, blocks) (((size_t)(blocks) << (teeth)) * SUNSIGN_FE_BYTES)

typedef struct SUNSIGN_MAY_ALIAS {
    sunsign_jacobian tooth;
    uint8_t *table;
    sunsign_comb_shape shape;
    uint8_t block, level, doublings, done;
} sunsign_comb_builder;

/* Build the table of a valid point: call step until it returns true. */
void sunsign_comb_begin_var(sunsign_comb_builder *builder, uint8_t *table, sunsign_comb_shape shape,
                            const sunsign_affine *point);
bool sunsign_comb_step_var(sunsign_comb_builder *builder);

/* ---- Sums of public multiples ---- */

#define SUNSIGN_WINDOW_BITS (SUNSIGN_LIMB_BITS == 16 ? 4 : 5)

/* k * P for a point without a table. */
typedef struct {
    sunsign_affine odd[1 << (SUNSIGN_WINDOW_BITS - 2)]; /* P, 3P, 5P, ... */
    uint8_t digits[SUNSIGN_SC_BITS / 2 + 1];            /* one for each two columns */
} sunsign_point_term;

/* k * P for a point with a table, which the term borrows. For a table in AVR program memory, give
 * NULL as the table and then set rom. */
typedef struct {
    const uint8_t *table;
    sunsign_rom rom;
    sunsign_comb_shape shape;
    uint8_t spacing, last_spacing;
    sunsign_signs signs;
} sunsign_comb_term;

/* Any k in [0, n). The point must be valid, and may be term->odd[0]. */
void sunsign_point_term_var(sunsign_point_term *term, const sunsign_sc k,
                            const sunsign_affine *point);
void sunsign_comb_term_var(sunsign_comb_term *term, const sunsign_sc k, const uint8_t *table,
                           sunsign_comb_shape shape);

/* Whether the table's last entry is on the curve, as that of a blank or half-written one is not.
 * Checking the sum would miss a table of zeros, whose entries cancel in pairs. */
bool sunsign_comb_term_ends_well_var(const sunsign_comb_term *term);

/* out = g * G + all the terms, sharing their doublings. g may be NULL. Short scalars cost less. */
void sunsign_sum_var(sunsign_jacobian *out, const sunsign_limb *g, const sunsign_point_term *points,
                     size_t point_count, const sunsign_comb_term *combs, size_t comb_count);

#endif
