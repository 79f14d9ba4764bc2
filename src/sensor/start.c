/* Starting a sensor: its memory, its layout, its key, its node, and what the last boot left. */
#include "node/identity.h"
#include "sensor/sensor.h"
#include "sunsign/internal/counter.h"
#include "sunsign/internal/scheduler.h"
#include "sunsign/keystore.h"

static const char *start_find_fault(const sunsign_sensor_plan *plan, const sunsign_board *board)
{
    if (plan == NULL || plan->scheme == NULL ||
        (!SUNSIGN_COUPONS && plan->scheme->max_batch != 0)) {
        return "plan.scheme";
    }
    if (board == NULL || board->flash == NULL || board->flash->read == NULL ||
        board->flash->write == NULL) {
        return "board.flash";
    }
    if (board->send == NULL) {
        return "board.send";
    }
    if (board->key != NULL ? board->key_id.len == 0 : plan->key_type == NULL) {
        return board->key != NULL ? "board.key_id" : "plan.key_type";
    }
    if (plan->reading_bytes == 0 || plan->reading_bytes > SUNSIGN_READING_MAX_BYTES) {
        return "plan.reading_bytes";
    }
    if (plan->outbox_in_ram && plan->sleep_loses_ram && plan->readings_per_frame > 1) {
        return "plan.outbox_in_ram";
    }
    if (sunsign_plan_packet_bytes(plan) < SUNSIGN_PACKET_MIN_BYTES) {
        return "plan.link.packet_bytes";
    }
    if (plan->link.parity > SUNSIGN_PACKET_MAX_PARITY) {
        return "plan.link.parity";
    }
    if (plan->scheme->max_batch == 0 && sunsign_plan_pool(plan) != NULL) {
        return "plan.parts";
    }
    if (plan->way != NULL) {
        return plan->way->fault(plan);
    }
    const sunsign_link link = {sunsign_plan_packet_bytes(plan), plan->link.parity};
    return sunsign_packet_count(&link, (size_t)sunsign_plan_message_bytes(plan, 1)) == 0
               ? "plan.reading_bytes"
               : NULL;
}

/* Whether a secret is the one that the layout's record knows. If not, it will be from now on. */
static bool start_knows(sunsign_sensor *sensor, const uint8_t *secret, size_t len)
{
    uint32_t words[SUNSIGN_IDENTITY_BYTES / 4];
    sunsign_copy(words, secret, len);
    uint32_t check = sunsign_checksum(words, len / 4);
    SUNSIGN_DECLASSIFY(&check, sizeof check); /* it lies beside the secret, or covers its hash */
    sunsign_wipe(words, len);
    const bool known = sensor->own.key_check == check && check != 0;
    sensor->own.key_check = check;
    return known;
}

/* The key's id takes as long as a coupon, so it is worked out once and recorded with the layout. */
static sunsign_status start_load_own_key(sunsign_sensor *sensor, bool *layout_changed)
{
    sunsign_sensor_state *own = &sensor->own;
    const sunsign_sensor_plan *plan = own->plan;
    uint8_t secret[SUNSIGN_KEYSTORE_SECRET_BYTES];
    sunsign_status status = sunsign_keystore_load_for_chip(&own->log, secret, own->board->entropy,
                                                           plan->scheme->id, own->board->chip_id);
    if (status == SUNSIGN_OK) {
        status = plan->key_type->load(&own->key, secret);
    }
    if (status == SUNSIGN_OK && !start_knows(sensor, secret, sizeof secret)) {
        *layout_changed = true;
        status = plan->key_type->key_id(&own->key, own->own_key_id);
    }
    sunsign_wipe(secret, sizeof secret);
    return status;
}

static sunsign_status start_load_key(sunsign_sensor *sensor, bool *layout_changed)
{
    sunsign_sensor_state *own = &sensor->own;
    const sunsign_board *board = own->board;
    const sunsign_sensor_plan *plan = own->plan;
    sunsign_identity id = {.key_id = own->own_key_id, .key_id_len = sizeof own->own_key_id};
    sunsign_status status = SUNSIGN_OK;
    if (board->key == NULL && board->identity != NULL) {
        const bool known = start_knows(sensor, board->identity, SUNSIGN_IDENTITY_BYTES);
        *layout_changed |= !known;
        status = sunsign_identity_parse(&id, board->identity, plan->scheme,
                                        known && board->boot == SUNSIGN_BOOT_WAKE);
        status = status == SUNSIGN_OK ? plan->key_type->load(&own->key, id.secret) : status;
    } else if (board->key == NULL) {
        status = start_load_own_key(sensor, layout_changed);
    }
    own->challenge_key = board->challenge_key != NULL ? board->challenge_key : id.challenge_key;
    sensor->key_id =
        board->key_id.len != 0 ? board->key_id : (sunsign_bytes){id.key_id, id.key_id_len};
    return status;
}

static const void *start_key(const sunsign_sensor_state *own)
{
    return own->board->key != NULL ? own->board->key : &own->key;
}

static sunsign_status start_parts(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_status status = SUNSIGN_OK;
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS && status == SUNSIGN_OK; i++) {
        const sunsign_part *part = own->plan->parts[i];
        if (part != NULL && part->start != NULL) {
            status = part->start(sensor, own->part_state[i]);
        }
    }
    return status;
}

sunsign_status sunsign_sensor_start_node(sunsign_sensor *sensor, sunsign_boot_cause boot)
{
    sunsign_sensor_state *own = &sensor->own;
    const sunsign_board *board = own->board;
    const sunsign_node_config config = {.scheme = own->plan->scheme,
                                        .key = start_key(own),
                                        .key_id = sensor->key_id.data,
                                        .key_id_len = sensor->key_id.len,
                                        .counter_flash =
                                            &own->regions[SUNSIGN_REGION_COUNTER].flash,
                                        .entropy = board->entropy,
                                        .memory = own->node_memory,
                                        .memory_len = own->node_memory_len,
                                        .lease = own->plan->lease,
                                        .batch = own->plan->batch,
                                        .chip_id = board->chip_id,
                                        .boot = boot};
    const sunsign_part *pool = sunsign_plan_pool(own->plan);
    const sunsign_flash *flash =
        board->pool_flash != NULL ? board->pool_flash : &own->regions[SUNSIGN_REGION_POOL].flash;
    own->known_misses = 0;
    return pool != NULL ? pool->start_node(&sensor->node, &config, flash)
                        : sunsign_node_start(&sensor->node, &config);
}

static sunsign_status start_node(sunsign_sensor *sensor, bool layout_changed)
{
    sunsign_sensor_state *own = &sensor->own;
    const sunsign_board *board = own->board;
    const sunsign_status status = sunsign_sensor_start_node(sensor, board->boot);
    if (status == SUNSIGN_OK && board->boot_handled != NULL) {
        board->boot_handled();
    }
    if (status != SUNSIGN_OK || !layout_changed) {
        return status;
    }
    if (own->first_signatures_left == 0) {
        own->first_signatures_left = sunsign_counter_remaining(&sensor->node.counter);
    }
    return sunsign_layout_record(sensor);
}

/* A region that an earlier plan sized, and that could not grow, must still take one reading. */
static sunsign_status start_check_regions(sunsign_sensor *sensor)
{
    const sunsign_sensor_state *own = &sensor->own;
    const bool outbox_holds = sunsign_outbox_sure_cells(&own->outbox.flash->geometry) >=
                              sunsign_plan_reading_cells(own->plan);
    const bool progress_holds = !sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS) ||
                                sunsign_progress_room(&own->journal.flash->geometry) >=
                                    sunsign_plan_message_bytes(own->plan, 1);
    sensor->fault = "plan.reading_bytes";
    return outbox_holds && progress_holds ? SUNSIGN_OK : SUNSIGN_ERR_GEOMETRY;
}

static sunsign_status start_resume(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_sensor_progress *progress = &own->progress;
    const bool woke = own->board->boot == SUNSIGN_BOOT_WAKE; /* so the plan is the same */
    sunsign_status status = SUNSIGN_OK;
    for (int i = SUNSIGN_REGION_OUTBOX;
         i <= SUNSIGN_REGION_PROGRESS && status == SUNSIGN_OK && !woke; i++) {
        status = sunsign_layout_grow(sensor, (sunsign_region)i);
    }
    if (status == SUNSIGN_OK) {
        status = sunsign_message_resume(sensor);
    }
    if (status != SUNSIGN_OK) {
        return status;
    }
    /* A clock that was never set starts again from zero after anything but sleep. */
    if (!woke && !sunsign_is_unix_time(progress->clock_s)) {
        progress->undated_before = own->next_number;
    }
    sunsign_sensor_read_clock(sensor);
    if (own->saved_end == 0) {
        progress->age_s = 0;
    }
    if (own->plan->way == NULL) {
        sunsign_fill(&progress->live, 0, sizeof progress->live);
    } else if (!woke) {
        progress->live.bare_from = 0; /* they may have left since the last record */
    }
    return woke ? SUNSIGN_OK : start_check_regions(sensor);
}

static const char *start_node_fault(const sunsign_sensor *sensor, sunsign_status status)
{
    const sunsign_sensor_plan *plan = sensor->own.plan;
    if (status != SUNSIGN_ERR_ARGUMENT) {
        return status == SUNSIGN_ERR_MEMORY ? "plan.batch"
               : status == SUNSIGN_ERR_KEY  ? "board.key"
                                            : NULL;
    }
    return sensor->key_id.len > SUNSIGN_KEY_ID_MAX_BYTES ? "board.key_id"
           : plan->batch > plan->scheme->max_batch       ? "plan.batch"
           : plan->lease > 1                             ? "plan.lease"
           : sensor->own.board->pool_flash != NULL       ? "board.pool_flash"
                                                         : "board.chip_id";
}

/* Each stage first names what is most likely at fault if it fails. */
static sunsign_status start_sensor(sunsign_sensor *sensor, void *memory, size_t memory_len)
{
    sunsign_sensor_state *own = &sensor->own;
    const sunsign_board *board = own->board;
    if (!sunsign_memory_share(sensor, memory, memory_len)) {
        sensor->fault = "memory";
        return SUNSIGN_ERR_MEMORY;
    }
    if (board->energy != NULL &&
        sunsign_peak_start(&own->peak, &own->plan->scheduler) != SUNSIGN_OK) {
        return sunsign_sensor_blame(sensor, "plan.scheduler");
    }
    bool changed = false;
    sunsign_status status = sunsign_layout_open(sensor, &changed);
    if (status == SUNSIGN_OK) {
        sensor->fault = board->identity != NULL ? "board.identity" : "plan.key_type";
        status = start_load_key(sensor, &changed);
    }
    if (status == SUNSIGN_OK) {
        sensor->fault = "plan.parts";
        status = start_parts(sensor);
    }
    if (status == SUNSIGN_OK) {
        status = start_node(sensor, changed);
        sensor->fault = start_node_fault(sensor, status);
        status =
            status == SUNSIGN_ERR_MEMORY ? SUNSIGN_ERR_ARGUMENT : status; /* no more would do */
    }
    return status == SUNSIGN_OK ? start_resume(sensor) : status;
}

sunsign_status sunsign_sensor_start(sunsign_sensor *sensor, const sunsign_sensor_plan *plan,
                                    const sunsign_board *board, void *memory, size_t memory_len)
{
    sunsign_wipe(sensor, sizeof *sensor);
    const char *fault = start_find_fault(plan, board);
    if (fault != NULL) {
        return sunsign_sensor_blame(sensor, fault);
    }
    sensor->own.plan = plan;
    sensor->own.board = board;
    const sunsign_status status = start_sensor(sensor, memory, memory_len);
    if (status == SUNSIGN_OK) {
        sensor->fault = NULL;
        return status;
    }
    if (status == SUNSIGN_ERR_ENTROPY || status == SUNSIGN_ERR_LAYOUT) {
        sensor->fault = status == SUNSIGN_ERR_ENTROPY ? "board.entropy" : "board.layout";
    } else if (sensor->fault == NULL || status == SUNSIGN_ERR_FLASH) {
        sensor->fault = "board.flash";
    }
    sunsign_node_stop(&sensor->node);
    sunsign_wipe(&sensor->own, sizeof sensor->own);
    return status;
}

sunsign_status sunsign_sensor_public_key(sunsign_sensor *sensor, uint8_t *out, size_t capacity,
                                         uint32_t *len)
{
    const sunsign_sensor_plan *plan = sensor->own.plan;
    *len = 0;
    return plan == NULL || plan->key_type == NULL
               ? SUNSIGN_ERR_STATE
               : plan->key_type->public_key(start_key(&sensor->own), out, capacity, len);
}
