/* Sending what firmware left in a log with release 0.1's sunsign_outbox: a queue of signed frames,
 * and a queue of readings, of which those with serials below a frame's are in that frame.
 *
 * progress.inherited is stored with each message, so nothing is taken twice. */
#include "node/log_keys.h"
#include "sensor/sensor.h"
#include "sunsign/internal/log.h"

#define INHERIT_TIME_BYTES 4u
#define INHERIT_ALL UINT32_MAX

static sunsign_status inherit_next(sunsign_log *log, uint32_t *serial, uint8_t *out,
                                   size_t capacity, size_t *len, uint16_t key)
{
    for (;;) {
        const uint32_t before = *serial;
        const sunsign_status status = sunsign_log_next(log, serial, out, capacity, len, key);
        if (status != SUNSIGN_ERR_CORRUPT || *serial == before) {
            return status;
        }
    }
}

/* A record is the reading and then its time. own.packet has room for both. */
static sunsign_status inherit_take(sunsign_sensor *sensor, sunsign_sensor_place *place,
                                   sunsign_reading *reading)
{
    sunsign_sensor_state *own = &sensor->own;
    size_t len = 0;
    sunsign_status status = SUNSIGN_OK;
    while (status == SUNSIGN_OK && len < INHERIT_TIME_BYTES) {
        status =
            inherit_next(&own->log, &place->number, own->packet,
                         sunsign_plan_scratch_bytes(own->plan), &len, SUNSIGN_LOG_KEY_READINGS);
    }
    if (status == SUNSIGN_OK) {
        reading->bytes = (sunsign_bytes){own->packet, len - INHERIT_TIME_BYTES};
        reading->time_s = sunsign_load_le32(own->packet + reading->bytes.len);
        reading->dating =
            sunsign_is_unix_time(reading->time_s) ? SUNSIGN_READING_UNIX : SUNSIGN_READING_UNDATED;
    }
    return status;
}

sunsign_status sunsign_inherit_step(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    uint32_t *taken = &own->progress.inherited;
    if ((own->by_hand >> SUNSIGN_REGION_LOG & 1) == 0 || *taken == INHERIT_ALL ||
        !sunsign_message_may_open(sensor)) {
        return SUNSIGN_OK;
    }
    sunsign_log *log;
    sunsign_status status = sunsign_sensor_log(sensor, &log);
    for (uint16_t key = SUNSIGN_LOG_KEY_READINGS;
         key <= SUNSIGN_LOG_KEY_FRAMES && status == SUNSIGN_OK && *taken != 0; key++) {
        status = sunsign_log_drop(log, key, *taken);
    }
    if (status != SUNSIGN_OK) {
        return status;
    }
    sunsign_gathering from = {.end = {.number = *taken}, .take = inherit_take};
    sunsign_bytes frame = {own->buffer, 0};
    status = inherit_next(log, &from.end.number, own->buffer, own->buffer_len, &frame.len,
                          SUNSIGN_LOG_KEY_FRAMES);
    if (status == SUNSIGN_ERR_MISS) {
        status = sunsign_frames_sign(sensor, &from, &frame);
    }
    if (status == SUNSIGN_OK) {
        *taken = from.end.number;
        sunsign_message_open(sensor, frame, &own->progress.sent);
    } else if (status == SUNSIGN_ERR_MISS) {
        *taken = from.end.dropped != 0 ? from.end.number : INHERIT_ALL;
        own->progress.sent.dropped += from.end.dropped;
        return SUNSIGN_MORE;
    }
    return sunsign_worked(status);
}
