/* The part that answers a gateway's challenges. */
#include "sensor/sensor.h"
#include "sunsign/challenge.h"
#include "sunsign/internal/log.h"

#define CHALLENGES_RECORD_BYTES 8u

typedef struct {
    sunsign_responder responder;
    uint8_t waiting[SUNSIGN_CHALLENGE_BYTES]; /* authentic, but it came while the sensor was busy */
    bool is_waiting;
} challenges_state;

static uint32_t challenges_state_bytes(const sunsign_sensor_plan *plan)
{
    (void)plan;
    return sizeof(challenges_state);
}

static uint32_t challenges_log_bytes(const sunsign_sensor_plan *plan,
                                     const sunsign_flash_geometry *geometry)
{
    (void)plan;
    return 2 * sunsign_log_record_bytes(geometry, CHALLENGES_RECORD_BYTES);
}

static sunsign_status challenges_start(sunsign_sensor *sensor, void *memory)
{
    const sunsign_sensor_state *own = &sensor->own;
    challenges_state *state = memory;
    state->responder = (sunsign_responder){.key = own->challenge_key,
                                           .clock = own->board->clock,
                                           .interval_s = own->plan->challenge_interval_s,
                                           .burst = own->plan->challenge_burst};
    if (own->challenge_key == NULL) {
        return sunsign_sensor_blame(sensor, "board.challenge_key");
    }
    return own->board->clock != NULL ? SUNSIGN_OK : sunsign_sensor_blame(sensor, "board.clock");
}

/* With a capacity of 0 this spends nothing: SUNSIGN_ERR_LENGTH then means that it is authentic. */
static sunsign_status challenges_answer(sunsign_sensor *sensor, challenges_state *state,
                                        sunsign_bytes challenge, size_t capacity)
{
    size_t len;
    sunsign_status status =
        sunsign_node_respond(&sensor->node, &state->responder, sensor->own.buffer, capacity, &len,
                             challenge.data, challenge.len, NULL, 0);
    if (status == SUNSIGN_OK && sensor->own.plan->compact) {
        status = sunsign_frame_compact(sensor->own.buffer, &len);
    }
    if (status == SUNSIGN_OK) {
        sunsign_message_open(sensor, (sunsign_bytes){sensor->own.buffer, len}, NULL);
    }
    return status;
}

static sunsign_status challenges_receive(sunsign_sensor *sensor, void *memory, sunsign_bytes packet)
{
    challenges_state *state = memory;
    sunsign_status status = sunsign_sensor_log(sensor, &state->responder.log);
    if (status == SUNSIGN_OK) {
        status = challenges_answer(sensor, state, packet, 0);
    }
    if (status != SUNSIGN_ERR_LENGTH) {
        return status;
    }
    if (sunsign_message_may_open(sensor)) {
        return challenges_answer(sensor, state, packet, sensor->own.buffer_len);
    }
    /* A replay must not push out a newer challenge. Their sequences lead, big-endian. */
    if (state->is_waiting &&
        sunsign_load_be32(packet.data + 1) <= sunsign_load_be32(state->waiting + 1)) {
        return SUNSIGN_ERR_REPLAY;
    }
    sunsign_copy(state->waiting, packet.data, sizeof state->waiting);
    state->is_waiting = true;
    return SUNSIGN_OK;
}

static sunsign_status challenges_step(sunsign_sensor *sensor, void *memory)
{
    challenges_state *state = memory;
    if (!state->is_waiting || !sunsign_message_may_open(sensor)) {
        return SUNSIGN_OK;
    }
    state->is_waiting = false;
    sunsign_status status =
        challenges_answer(sensor, state, (sunsign_bytes){state->waiting, sizeof state->waiting},
                          sensor->own.buffer_len);
    bool refused = status == SUNSIGN_ERR_REPLAY || status == SUNSIGN_ERR_RATE;
    return status == SUNSIGN_OK || refused ? SUNSIGN_MORE : status;
}

const sunsign_part sunsign_challenges = {.state_bytes = challenges_state_bytes,
                                         .log_bytes = challenges_log_bytes,
                                         .start = challenges_start,
                                         .receive = challenges_receive,
                                         .step = challenges_step};
