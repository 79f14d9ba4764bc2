/* Refills are counted here, as they happen in steps. The mote counts signatures, whose cost depends
 * on where the node found the coupon. */
#include "metered.h"

#include "sunsign/internal/scheme.h"
#include "sunsign/internal/sensor.h"

#include <math.h>
#include <string.h>

static const sunsign_sim_metered *metered_of(const sunsign_signer *signer)
{
    return signer->key;
}

static sunsign_status counted_secret(const sunsign_signer *signer, uint8_t secret[32])
{
    (void)signer;
    memset(secret, 0, 32);
    return SUNSIGN_OK;
}

static void counted_begin(const sunsign_signer *signer, void *work, uint32_t first, uint8_t count)
{
    (void)work;
    (void)first;
    const sunsign_sim_mote_config *config = metered_of(signer)->config;
    sunsign_sim_meter *meter = metered_of(signer)->meter;
    double cycles = config->cycles.batch + count * config->cycles.coupon;
    double steps = fmin(floor(cycles / config->step_cycles) + 1, UINT16_MAX);
    meter->steps_left = (uint32_t)steps;
    meter->step_cycles = cycles / steps;
}

static sunsign_status counted_step(const sunsign_signer *signer, void *work)
{
    (void)work;
    sunsign_sim_meter *meter = metered_of(signer)->meter;
    meter->cycles += meter->step_cycles;
    return --meter->steps_left > 0 ? SUNSIGN_MORE : SUNSIGN_OK;
}

static sunsign_status counted_take(const sunsign_signer *signer, void *work, void *coupon,
                                   uint8_t position)
{
    (void)signer;
    (void)work;
    (void)coupon;
    (void)position;
    return SUNSIGN_OK;
}

static sunsign_status counted_restore(const sunsign_signer *signer, void *coupon, uint32_t index)
{
    (void)signer;
    (void)coupon;
    (void)index;
    return SUNSIGN_OK;
}

static sunsign_status counted_sign_cold(const sunsign_signer *signer, uint8_t *signature,
                                        const sunsign_bytes *parts, size_t count)
{
    (void)signer;
    (void)parts;
    (void)count;
    signature[0] = 0;
    return SUNSIGN_OK;
}

static sunsign_status counted_sign(const sunsign_signer *signer, uint8_t *signature, void *coupon,
                                   const sunsign_bytes *parts, size_t count)
{
    (void)coupon;
    return counted_sign_cold(signer, signature, parts, count);
}

static sunsign_signer metered_real(const sunsign_signer *signer)
{
    sunsign_signer real = *signer;
    real.key = metered_of(signer)->config->key;
    return real;
}

/* Run one call of the real scheme under its own key. */
#define REAL_CALL(function, ...)                                                                   \
    const sunsign_sim_mote_config *config = metered_of(signer)->config;                            \
    sunsign_signer real = metered_real(signer);                                                    \
    sunsign_status status = config->plan->scheme->ops->function(&real, __VA_ARGS__);               \
    sunsign_wipe(&real, sizeof real);                                                              \
    return status

static sunsign_status real_secret(const sunsign_signer *signer, uint8_t secret[32])
{
    REAL_CALL(secret, secret);
}

static void real_begin(const sunsign_signer *signer, void *work, uint32_t first, uint8_t count)
{
    const sunsign_sim_mote_config *config = metered_of(signer)->config;
    sunsign_signer real = metered_real(signer);
    config->plan->scheme->ops->refill_begin(&real, work, first, count);
    sunsign_wipe(&real, sizeof real);
    counted_begin(signer, work, first, count);
}

static sunsign_status real_inner_step(const sunsign_signer *signer, void *work)
{
    REAL_CALL(refill_step, work);
}

/* The table sets the pace; the real work is done in the last step. */
static sunsign_status real_step(const sunsign_signer *signer, void *work)
{
    sunsign_status status = counted_step(signer, work);
    if (status == SUNSIGN_OK) {
        do {
            status = real_inner_step(signer, work);
        } while (status == SUNSIGN_MORE);
    }
    return status;
}

static sunsign_status real_take(const sunsign_signer *signer, void *work, void *coupon,
                                uint8_t position)
{
    REAL_CALL(refill_take, work, coupon, position);
}

static sunsign_status real_restore(const sunsign_signer *signer, void *coupon, uint32_t index)
{
    REAL_CALL(restore, coupon, index);
}

static sunsign_status real_sign(const sunsign_signer *signer, uint8_t *signature, void *coupon,
                                const sunsign_bytes *parts, size_t count)
{
    REAL_CALL(sign, signature, coupon, parts, count);
}

static sunsign_status real_sign_cold(const sunsign_signer *signer, uint8_t *signature,
                                     const sunsign_bytes *parts, size_t count)
{
    REAL_CALL(sign_cold, signature, parts, count);
}

static const sunsign_scheme_ops counted_ops = {counted_secret,   counted_begin,   counted_step,
                                               counted_take,     counted_restore, counted_sign,
                                               counted_sign_cold};
static const sunsign_scheme_ops real_ops = {real_secret,  real_begin, real_step,     real_take,
                                            real_restore, real_sign,  real_sign_cold};

static const sunsign_part counted_pool = {.start_node = sunsign_sim_counted_start_with_pool};

void sunsign_sim_metered_init(sunsign_sim_metered *metered, sunsign_sensor_plan *plan,
                              const sunsign_sim_mote_config *config, sunsign_sim_meter *meter)
{
    sunsign_scheme *scheme = &metered->scheme;
    *metered = (sunsign_sim_metered){*plan->scheme, config, meter};
    scheme->ops = &real_ops;
    plan->scheme = scheme;
    if (config->key != NULL) {
        return;
    }
    /* Coupons are empty, and have a size only where it takes room in flash. */
    uint16_t coupon_bytes = 1;
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS; i++) {
        if (plan->parts[i] == &sunsign_flash_pool) {
            plan->parts[i] = &counted_pool;
            coupon_bytes = config->stored_bytes;
        }
    }
    *scheme = (sunsign_scheme){.id = scheme->id,
                               .default_batch = scheme->max_batch != 0,
                               .max_batch = scheme->max_batch != 0 ? UINT8_MAX : 0,
                               .cose_alg = scheme->cose_alg,
                               .signature_bytes = scheme->signature_bytes,
                               .coupon_bytes = coupon_bytes,
                               .stored_bytes = coupon_bytes,
                               .ops = &counted_ops};
}
