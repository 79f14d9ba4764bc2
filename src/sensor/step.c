/* The calls of a running sensor, and the order in which it does its work. */
#include "sensor/sensor.h"
#include "sunsign/harvest.h"

#define STEP_AGAIN_S 600u /* after an error, or with a packet in flight */

static const sunsign_way *step_way(const sunsign_sensor *sensor)
{
    return sensor->own.plan->way != NULL ? sensor->own.plan->way : &sunsign_frames;
}

/* The node's secrets lie after the buffers, so a flipped bit here could put them on air. */
static bool step_buffers_are_sound(const sunsign_sensor_state *own)
{
    const sunsign_bytes message = own->message.bytes;
    const uintptr_t at = (uintptr_t)message.data - (uintptr_t)own->buffer;
    return own->buffer_sum == sunsign_sensor_buffer_sum(own) &&
           (message.len == 0 || (at <= own->buffer_len && message.len <= own->buffer_len - at));
}

/* Returns whether the sensor is started. One that is damaged stops, and must be started again. */
static bool step_begin(sunsign_sensor *sensor)
{
    if (sensor->own.plan == NULL) {
        return false;
    }
    if (!step_buffers_are_sound(&sensor->own)) {
        sunsign_node_stop(&sensor->node);
        sunsign_wipe(&sensor->own, sizeof sensor->own);
        sensor->fault = "memory";
        sensor->sleep_s = 0;
        return false;
    }
    if (sensor->node.scheme == NULL) {
        (void)sunsign_sensor_start_node(sensor, SUNSIGN_BOOT_RESET); /* or signing will fail */
    }
    sunsign_sensor_look(sensor);
    sunsign_radio_settle(sensor);
    sensor->sleep_s = 0;
    return true;
}

sunsign_status sunsign_sensor_add(sunsign_sensor *sensor, const uint8_t *reading, size_t len)
{
    if (!step_begin(sensor)) {
        return SUNSIGN_ERR_STATE;
    }
    return len > sensor->own.plan->reading_bytes
               ? SUNSIGN_ERR_LENGTH
               : step_way(sensor)->add(sensor, (sunsign_bytes){reading, len});
}

void sunsign_sensor_flush(sunsign_sensor *sensor)
{
    if (step_begin(sensor)) {
        sensor->own.progress.flush_before =
            sunsign_outbox_waiting(sensor) != 0 ? sensor->own.next_number : 0;
        sunsign_radio_hurry(sensor);
    }
}

static sunsign_status step_deliver(sunsign_sensor *sensor, sunsign_bytes packet)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_status status =
        own->plan->way != NULL ? own->plan->way->receive(sensor, packet) : SUNSIGN_ERR_ENCODING;
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS && status == SUNSIGN_ERR_ENCODING; i++) {
        const sunsign_part *part = own->plan->parts[i];
        if (part != NULL && part->receive != NULL) {
            status = part->receive(sensor, own->part_state[i], packet);
        }
    }
    return status;
}

sunsign_status sunsign_sensor_receive(sunsign_sensor *sensor, const uint8_t *packet, size_t len)
{
    if (!step_begin(sensor)) {
        return SUNSIGN_ERR_STATE;
    }
    return len != 0 ? step_deliver(sensor, (sunsign_bytes){packet, len}) : SUNSIGN_ERR_ENCODING;
}

/* Each job below returns SUNSIGN_MORE if it did something, and SUNSIGN_OK to let the next run. */

/* Anyone can send a packet, so one that is dropped is no failure of the step. */
static sunsign_status step_downlink(sunsign_sensor *sensor)
{
    const sunsign_board *board = sensor->own.board;
    const sunsign_bytes packet =
        board->downlink != NULL ? board->downlink(board->context) : (sunsign_bytes){NULL, 0};
    if (packet.len == 0) {
        return SUNSIGN_OK;
    }
    (void)step_deliver(sensor, packet);
    return SUNSIGN_MORE;
}

static sunsign_status step_parts(sunsign_sensor *sensor)
{
    sunsign_status status = SUNSIGN_OK;
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS && status == SUNSIGN_OK; i++) {
        const sunsign_part *part = sensor->own.plan->parts[i];
        if (part != NULL && part->step != NULL) {
            status = part->step(sensor, sensor->own.part_state[i]);
        }
    }
    return status;
}

static sunsign_status step_readings(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    /* What an earlier plan left in flash is sent at once, and then the outbox moves to RAM. */
    if (own->plan->outbox_in_ram && sunsign_outbox_is_durable(sensor)) {
        if (sunsign_outbox_waiting(sensor) != 0) {
            own->progress.flush_before = own->next_number;
        } else if (own->message.state == SUNSIGN_MESSAGE_NONE && !sensor->sending &&
                   own->progress.live.jobs[0].run.left == 0) {
            return sunsign_worked(sunsign_outbox_load(sensor, &own->progress.sent));
        }
    }
    return step_way(sensor)->step(sensor);
}

static sunsign_status step_erase_ahead(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_status status = SUNSIGN_OK;
    if (!own->peak.active || own->plan->sleep_loses_ram || sensor->sending) {
        return status;
    }
    if (sunsign_outbox_is_durable(sensor)) {
        status = sunsign_ring_maintain(&own->outbox, sunsign_outbox_first_kept(sensor));
    }
    if (status == SUNSIGN_OK && sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS)) {
        status = sunsign_ring_maintain(&own->journal, own->message.state == SUNSIGN_MESSAGE_STORED
                                                          ? own->progress.message_at
                                                          : own->saved_at);
    }
    return status;
}

/* In the dark the node is called once more, to put an unfinished batch to rest, and then spared. */
static sunsign_status step_spend_at_peaks(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_status status = own->peak.active || own->refilling ? SUNSIGN_MORE : SUNSIGN_OK;
    for (uint16_t step = 0; status == SUNSIGN_MORE && (step < own->plan->steps || step == 0);
         step++) {
        status = sunsign_node_offer(&sensor->node, own->peak.active);
    }
    own->refilling = status == SUNSIGN_MORE;
    return status;
}

/* With no entropy or no salt the node signs cold, as its status and health report say. */
static sunsign_status step_spend(sunsign_sensor *sensor)
{
    sunsign_status status =
        sensor->own.spend != NULL ? sensor->own.spend(sensor) : step_spend_at_peaks(sensor);
    return status == SUNSIGN_ERR_ENTROPY ? SUNSIGN_OK : status;
}

sunsign_status sunsign_sensor_step(sunsign_sensor *sensor)
{
    /* A job that fails must not keep the later ones from running: an outage disables nothing. */
    static sunsign_status (*const jobs[])(sunsign_sensor *) = {step_downlink,
                                                               sunsign_message_step,
                                                               step_parts,
                                                               sunsign_health_step,
                                                               sunsign_inherit_step,
                                                               step_readings,
                                                               sunsign_message_save_if_due,
                                                               step_erase_ahead,
                                                               step_spend};
    sunsign_sensor_state *own = &sensor->own;
    if (!step_begin(sensor)) {
        return SUNSIGN_ERR_STATE;
    }
    sensor->sleep_s = own->plan->poll_s != 0 ? own->plan->poll_s : SUNSIGN_NEVER;
    const uint32_t packets = sensor->counts.packets;
    sunsign_status failure = SUNSIGN_OK;
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        const sunsign_status status = jobs[i](sensor);
        /* A job that only asked for room may have sent an empty uplink. */
        if (status == SUNSIGN_MORE || sensor->counts.packets != packets) {
            sensor->sleep_s = 0;
            return SUNSIGN_MORE;
        }
        failure = failure != SUNSIGN_OK ? failure : status;
    }
    if (failure != SUNSIGN_OK || sensor->sending) {
        sunsign_sensor_wake_within(sensor, STEP_AGAIN_S);
    }
    own->radio.held = false;
    return failure;
}
