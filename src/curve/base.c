/* Constant-time multiples of the generator, from its comb.
 *
 * A column takes the blocks in turn from sunsign_base_first_block, which codegen/curve/tables.py
 * picks with a proof that no scalar in [1, n) then meets an exceptional case of addition. */
#include "curve/comb.h"

/* An odd k is the signed sum whose plus signs are the bits of (k - 1) / 2 + 2^(positions - 1).
 * An even k is the negative of n - k, which is odd; negating flips every sign. */
void sunsign_comb_recode(sunsign_signs *signs, const sunsign_sc k, unsigned positions)
{
    const size_t count = sizeof signs->bits / sizeof signs->bits[0];
    SUNSIGN_BOUND(sunsign_limbs_below(k, sunsign_sc_n, SUNSIGN_SC_LIMBS));
    SUNSIGN_BOUND(positions >= SUNSIGN_SC_BITS && positions <= SUNSIGN_SC_BITS + 32);
    sunsign_limb even = sunsign_limb_mask(~k[0] & 1u);
    sunsign_limbs_sub(signs->bits, sunsign_sc_n, k, SUNSIGN_SC_LIMBS);
    sunsign_limbs_move_if(signs->bits, k, (sunsign_limb)~even, SUNSIGN_SC_LIMBS);
    sunsign_limbs_halve(signs->bits, signs->bits, 0, SUNSIGN_SC_LIMBS);
    SUNSIGN_ROLLED
    for (size_t i = 0; i < count; i++) {
        signs->bits[i] = (i < SUNSIGN_SC_LIMBS ? signs->bits[i] : 0) ^ even;
    }
    unsigned top = positions - 1;
    signs->bits[top / SUNSIGN_LIMB_BITS] ^=
        (sunsign_limb)((sunsign_limb)1 << top % SUNSIGN_LIMB_BITS);
}

#ifndef SUNSIGN_HAS_SCAN
void sunsign_base_scan(sunsign_affine *out, sunsign_rom block, unsigned index)
{
    sunsign_affine found = {{0}, {0}};
    for (unsigned entry = 0; entry < SUNSIGN_COMB_ENTRIES; entry++) {
        sunsign_limb mask = (sunsign_limb)~sunsign_limb_nonzero((sunsign_limb)(entry ^ index));
        SUNSIGN_LIMB_LOOP(size_t i = 0; i < SUNSIGN_FE_LIMBS; i++)
        {
            sunsign_rom x = block + i * SUNSIGN_LIMB_BYTES;
            found.x[i] |= sunsign_rom_limb(x) & mask;
            found.y[i] |= sunsign_rom_limb(x + sizeof(sunsign_fe)) & mask;
        }
        block += sizeof(sunsign_affine);
    }
    *out = found;
}
#endif

#ifndef SUNSIGN_HAS_BASE_ADD
void sunsign_base_add(sunsign_xyzz *p, sunsign_rom block, unsigned index, sunsign_limb negative)
{
    sunsign_affine entry;
    sunsign_base_scan(&entry, block, index);
    sunsign_fe_negate_if(entry.y, negative);
    sunsign_xyzz_add(p, &entry);
}
#endif

/* ---- One multiplication ---- */

static inline sunsign_rom base_block(unsigned block)
{
    return SUNSIGN_ROM_ADDRESS(sunsign_base_table) +
           block * SUNSIGN_COMB_ENTRIES * sizeof(sunsign_affine);
}

/* All blocks take part in a column, but the last may sit out the highest ones. */
static void base_enter_column(sunsign_base_state *state, unsigned column)
{
    const bool all = BASE_LAST_SPACING == BASE_SPACING || column < BASE_LAST_SPACING;
    state->column = (uint8_t)column;
    state->turns_left = state->blocks = (uint8_t)(SUNSIGN_COMB_BLOCKS - 1 + all);
}

/* The entry and sign that state->block gives to this column. Then the next block has its turn. */
SUNSIGN_ALWAYS_INLINE unsigned base_take_turn(sunsign_base_state *state, sunsign_limb *negative)
{
    unsigned block = state->block;
    unsigned position = block * (unsigned)(SUNSIGN_COMB_TEETH * BASE_SPACING) + state->column;
    state->block = (uint8_t)(block + 1 == state->blocks ? 0 : block + 1);
    state->turns_left--;
    if (BASE_LAST_SPACING < BASE_SPACING && block == SUNSIGN_COMB_BLOCKS - 1) {
        return comb_index(negative, &state->signs, position, SUNSIGN_COMB_TEETH, BASE_LAST_SPACING);
    }
    return comb_index(negative, &state->signs, position, SUNSIGN_COMB_TEETH, BASE_SPACING);
}

static SUNSIGN_OWN_FRAME void base_begin(sunsign_base_state *state, const sunsign_sc k)
{
    SUNSIGN_BOUND(sunsign_sc_in_range(k));
    sunsign_comb_recode(&state->signs, k, SUNSIGN_COMB_TEETH * SUNSIGN_COMB_TERMS);
    base_enter_column(state, BASE_SPACING - 1);
    state->block = sunsign_base_first_block;
    sunsign_limb negative;
    unsigned index = base_take_turn(state, &negative);
    sunsign_base_scan((sunsign_affine *)&state->sum, base_block(sunsign_base_first_block), index);
    sunsign_fe_negate_if(state->sum.y, negative);
    sunsign_fe_copy(state->sum.zz, sunsign_fe_one);
    sunsign_fe_copy(state->sum.zzz, sunsign_fe_one);
}

static inline bool base_done(const sunsign_base_state *state)
{
    return state->turns_left == 0 && state->column == 0;
}

static void base_next_column(sunsign_base_state *state)
{
    sunsign_xyzz_double(&state->sum);
    base_enter_column(state, state->column - 1u);
}

/* Make up to SUNSIGN_STEP_ADDITIONS additions and doublings. */
static SUNSIGN_OWN_FRAME void base_step(sunsign_base_state *state)
{
    for (unsigned left = SUNSIGN_STEP_ADDITIONS; left > 0; left--) {
        if (state->turns_left > 0) {
            sunsign_limb negative;
            sunsign_rom block = base_block(state->block);
            unsigned index = base_take_turn(state, &negative);
            sunsign_base_add(&state->sum, block, index, negative);
        } else if (state->column > 0) {
            base_next_column(state);
        } else {
            break;
        }
    }
}

/* Put x and y over one denominator. */
static void base_fraction(sunsign_affine *numerators, sunsign_fe denominator, const sunsign_xyzz *p)
{
    sunsign_fe_mul(numerators->x, p->x, p->zzz);
    sunsign_fe_mul(numerators->y, p->y, p->zz);
    sunsign_fe_mul(denominator, p->zz, p->zzz);
}

static void base_times(sunsign_affine *p, const sunsign_fe factor)
{
    sunsign_fe_mul(p->x, p->x, factor);
    sunsign_fe_mul(p->y, p->y, factor);
}

bool sunsign_base_mul(sunsign_base_state *state, sunsign_affine *out, const sunsign_sc k)
{
    base_begin(state, k);
    while (!base_done(state)) {
        base_step(state);
    }
    base_fraction(out, state->sum.zz, &state->sum);
    sunsign_fe_invert(state->sum.zz, state->sum.zz);
    base_times(out, state->sum.zz);
    return sunsign_point_on_curve(out);
}

/* ---- A batch, which shares one inversion by Montgomery's trick ----
 *
 * The slots are multiplied from the last to the first, and each one's numerators take on the
 * product of the denominators before it. The inverse of the whole product then finishes slot 0, and
 * sheds one denominator on its way to each next slot. */

enum {
    BATCH_START,
    BATCH_MULTIPLY,
    BATCH_INVERT,
    BATCH_DIVIDE
};

void sunsign_base_batch_begin(sunsign_base_batch *batch, uint8_t count)
{
    sunsign_fe_copy(batch->product, sunsign_fe_one);
    batch->count = batch->at = count;
    batch->phase = count > 0 ? BATCH_START : BATCH_DIVIDE;
}

/* Move a finished sum into its slot. */
static void batch_collect(sunsign_base_batch *batch, sunsign_base_batch_slot *slots,
                          const sunsign_xyzz *sum)
{
    sunsign_base_batch_slot *slot = &slots[--batch->at];
    base_fraction(&slot->out.point, slot->out.denominator, sum);
    base_times(&slot->out.point, batch->product);
    sunsign_fe_mul(batch->product, batch->product, slot->out.denominator);
    batch->phase = batch->at > 0 ? BATCH_START : BATCH_INVERT;
}

#ifndef SUNSIGN_DIRECT_READS

static void batch_multiply(sunsign_base_batch *batch, sunsign_base_batch_slot *slots)
{
    if (batch->phase == BATCH_START) {
        base_begin(batch->lanes, slots[batch->at - 1].in.k);
        batch->phase = BATCH_MULTIPLY;
    }
    base_step(batch->lanes);
    if (base_done(batch->lanes)) {
        batch_collect(batch, slots, &batch->lanes->sum);
    }
}

#else

#define BATCH_ONE_LANE_BYTES (sizeof(sunsign_xyzz) + sizeof(sunsign_signs) + sizeof(sunsign_fe))
typedef char batch_fits
    [sizeof(sunsign_base_batch) - BATCH_ONE_LANE_BYTES <= SUNSIGN_DIRECT_READS_BYTES ? 1 : -1];

/* Every lane takes the same turn, from a copy of its block in RAM. */
static void batch_add_directly(sunsign_base_batch *batch, size_t lanes)
{
    sunsign_rom_copy(batch->block, base_block(batch->lanes->block), sizeof batch->block);
    for (sunsign_base_state *lane = batch->lanes; lane < batch->lanes + lanes; lane++) {
        sunsign_limb negative;
        sunsign_affine *entry = &batch->block[base_take_turn(lane, &negative)];
        /* To subtract is to add to the negated sum, so the entry is used where it lies. */
        sunsign_fe_negate_if(lane->sum.y, lane->negated ^ negative);
        lane->negated = negative;
        sunsign_xyzz_add(&lane->sum, entry);
    }
}

/* The slots go in groups, whose members keep in step so that they share each copy of a block. */
static void batch_multiply(sunsign_base_batch *batch, sunsign_base_batch_slot *slots)
{
    const size_t lanes = batch->at < SUNSIGN_BASE_LANES ? batch->at : SUNSIGN_BASE_LANES;
    if (batch->phase == BATCH_MULTIPLY && batch->lanes->turns_left > 0) {
        batch_add_directly(batch, lanes);
        return;
    }
    const bool starting = batch->phase == BATCH_START;
    batch->phase = BATCH_MULTIPLY;
    for (sunsign_base_state *lane = batch->lanes; lane < batch->lanes + lanes; lane++) {
        if (starting) {
            base_begin(lane, slots[batch->at - 1 - (lane - batch->lanes)].in.k);
            lane->negated = 0;
        } else if (lane->column > 0) {
            base_next_column(lane);
        } else {
            sunsign_fe_negate_if(lane->sum.y, lane->negated);
            batch_collect(batch, slots, &lane->sum);
        }
    }
}

#endif

bool sunsign_base_batch_step(sunsign_base_batch *batch, sunsign_base_batch_slot *slots)
{
    if (batch->phase < BATCH_INVERT) {
        batch_multiply(batch, slots);
        return false;
    }
    if (batch->phase == BATCH_INVERT) {
        sunsign_fe_invert(batch->product, batch->product);
        batch->phase = BATCH_DIVIDE;
        return false;
    }
    /* A slot takes three multiplications, and an addition ten. */
    for (unsigned i = 0; i < 3 * SUNSIGN_STEP_ADDITIONS && batch->at < batch->count; i++) {
        sunsign_base_batch_slot *slot = &slots[batch->at++];
        base_times(&slot->out.point, batch->product);
        sunsign_fe_mul(batch->product, batch->product, slot->out.denominator);
    }
    return batch->at == batch->count;
}

const sunsign_affine *sunsign_base_batch_point(const sunsign_base_batch_slot *slot)
{
    return sunsign_point_on_curve(&slot->out.point) ? &slot->out.point : NULL;
}
