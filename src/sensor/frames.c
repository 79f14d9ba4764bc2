/* The default way: readings wait until a frame of them is due, and the frame is cut to the link. */
#include "sensor/sensor.h"
#include "sunsign/internal/batch.h"

static bool frames_admit(sunsign_sensor *sensor, sunsign_gathering *gathering,
                         const sunsign_reading *reading)
{
    const sunsign_link link = sunsign_radio_link(sensor);
    (void)reading;
    return sunsign_packet_count(&link, sunsign_batch_frame_size(&gathering->batch)) != 0;
}

sunsign_status sunsign_frames_sign(sunsign_sensor *sensor, sunsign_gathering *gathering,
                                   sunsign_bytes *frame)
{
    const sunsign_sensor_state *own = &sensor->own;
    /* An earlier plan may have sized the progress region, which has to hold the frame. */
    const uint32_t room =
        sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS)
            ? sunsign_progress_room(&own->journal.flash->geometry) - SUNSIGN_FRAME_SLACK_BYTES
            : 0;
    gathering->admit = frames_admit;
    gathering->batch.config =
        (sunsign_batch_config){.max_readings = sunsign_plan_frame_readings(own->plan),
                               .max_frame_bytes = room <= UINT16_MAX ? (uint16_t)room : 0,
                               .compact = own->plan->compact};
    const sunsign_status status = sunsign_gather(sensor, gathering);
    return status != SUNSIGN_OK
               ? status
               : sunsign_node_sign_batch(&sensor->node, &gathering->batch, frame, NULL, own->now_s);
}

/* Storing a reading can cost more than signing and sending it. So one that is due at once goes
 * straight to the radio, and reaches flash only if some of its frame stays behind. */
static sunsign_status frames_add(sunsign_sensor *sensor, sunsign_bytes reading)
{
    if (sensor->own.plan->readings_per_frame > 1 || sunsign_outbox_waiting(sensor) != 0 ||
        !sunsign_message_may_open(sensor) ||
        sunsign_message_sign(sensor, SUNSIGN_FRAME_READINGS, reading) != SUNSIGN_OK) {
        return sunsign_outbox_put(sensor, reading, 0);
    }
    sunsign_status status;
    while ((status = sunsign_message_step(sensor)) == SUNSIGN_MORE &&
           sensor->own.message.bytes.len != 0) {
        sunsign_sensor_look(sensor);
    }
    return status == SUNSIGN_MORE ? SUNSIGN_OK : status;
}

static sunsign_status frames_step(sunsign_sensor *sensor)
{
    const sunsign_sensor_plan *plan = sensor->own.plan;
    sunsign_status status = sunsign_gather_is_due(
        sensor, sunsign_outbox_waiting(sensor) >= plan->readings_per_frame, plan->send_within_s);
    if (status != SUNSIGN_MORE) {
        return status;
    }
    sunsign_gathering gathering = {.end = sensor->own.progress.sent, .take = sunsign_outbox_take};
    sunsign_bytes frame;
    status = sunsign_frames_sign(sensor, &gathering, &frame);
    if (status == SUNSIGN_OK) {
        sunsign_message_open(sensor, frame, &gathering.end);
    } else if (status == SUNSIGN_ERR_MISS) {
        sunsign_outbox_pass(sensor, &gathering.end);
        return SUNSIGN_MORE;
    }
    return sunsign_worked(status);
}

const sunsign_way sunsign_frames = {.add = frames_add, .step = frames_step};
