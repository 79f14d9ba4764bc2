/* The one signed message that is on its way out.
 *
 * One that proves stored readings is itself stored before its first packet. A power cut then
 * resends the same frame, which the gateway knows for a copy, and no reading arrives twice. A
 * reading that goes at once lives in its message alone, for the same reason. */
#include "sensor/sensor.h"
#include "sunsign/internal/node.h"

/* A frame that is taken back wastes its index, and the gateway counts it as lost. So for this long
 * afterwards, frames carry their time, and wait as they are. */
#define MESSAGE_TIMED_S (7 * SUNSIGN_DAY_S)

/* What the next act depends on. */
typedef struct {
    sunsign_message_state state;
    bool in_flight; /* the radio has a packet */
    bool may_send;  /* the gate and the radio allow another */
    bool durable;   /* readings are to outlast power cuts */
    size_t packets; /* that the message takes; 0 if the link cannot carry it */
    uint32_t next_packet;
} message_facts;

typedef enum {
    MESSAGE_REST,
    MESSAGE_SAVE,
    MESSAGE_SEND,
    MESSAGE_FINISH,
    MESSAGE_TAKE_BACK, /* put its reading in the outbox, where it has a time */
    MESSAGE_GIVE_UP    /* its readings are signed again, fewer to a frame */
} message_act;

static message_act message_decide(const message_facts *facts)
{
    const sunsign_message_state state = facts->state;
    if (state == SUNSIGN_MESSAGE_DONE) {
        return MESSAGE_SAVE; /* whatever the gate says, or it would be sent again */
    }
    if (state == SUNSIGN_MESSAGE_NONE || facts->in_flight) {
        return MESSAGE_REST;
    }
    if (facts->packets != 0 && facts->next_packet >= facts->packets) {
        return MESSAGE_FINISH;
    }
    if (state == SUNSIGN_MESSAGE_FRESH && (!facts->may_send || facts->packets == 0)) {
        return MESSAGE_TAKE_BACK;
    }
    if (!facts->may_send) {
        return state == SUNSIGN_MESSAGE_DIRECT && facts->durable ? MESSAGE_SAVE : MESSAGE_REST;
    }
    if (facts->packets == 0) {
        return MESSAGE_GIVE_UP;
    }
    return state == SUNSIGN_MESSAGE_OWED ? MESSAGE_SAVE : MESSAGE_SEND;
}

/* ---- Opening ---- */

bool sunsign_message_may_open(sunsign_sensor *sensor)
{
    return sensor->own.message.state == SUNSIGN_MESSAGE_NONE &&
           sunsign_radio_is_ready(sensor, true) &&
           sunsign_radio_room_for(sensor, SUNSIGN_PACKET_MIN_BYTES) == SUNSIGN_ROOM_ENOUGH;
}

void sunsign_message_open(sunsign_sensor *sensor, sunsign_bytes bytes,
                          const sunsign_sensor_place *end)
{
    sunsign_sensor_state *own = &sensor->own;
    const bool owed = end != NULL && sunsign_outbox_is_durable(sensor);
    own->message =
        (sunsign_sensor_message){.state = owed ? SUNSIGN_MESSAGE_OWED : SUNSIGN_MESSAGE_LOOSE,
                                 .bytes = bytes,
                                 .end = end != NULL ? *end : own->progress.sent};
    own->progress.next_packet = 0;
    own->progress.packet_bytes = own->radio.room;
}

/* A reading that goes at once has its time if the plan says so, or if one had to wait lately. */
static sunsign_batch_times message_times(const sunsign_sensor_state *own)
{
    if (!own->has_time ||
        !(own->plan->always_timed || own->progress.age_s < own->progress.timed_until_s)) {
        return SUNSIGN_TIMES_NONE;
    }
    return sunsign_is_unix_time(own->now_s) ? SUNSIGN_TIMES_UNIX : SUNSIGN_TIMES_AGE;
}

sunsign_status sunsign_message_sign(sunsign_sensor *sensor, sunsign_frame_kind kind,
                                    sunsign_bytes body)
{
    sunsign_sensor_state *own = &sensor->own;
    const bool is_reading = kind == SUNSIGN_FRAME_READINGS;
    const sunsign_link link = sunsign_radio_link(sensor);
    const sunsign_batch_config config = {.times =
                                             is_reading ? message_times(own) : SUNSIGN_TIMES_NONE,
                                         .compact = own->plan->compact};
    sunsign_frame_format format;
    sunsign_status status =
        is_reading ? SUNSIGN_OK : sunsign_node_format(&sensor->node, &format, kind);
    sunsign_batch batch;
    sunsign_bytes frame;
    if (status == SUNSIGN_OK) {
        status = sunsign_batch_init(&batch, is_reading ? &sensor->node.format : &format,
                                    own->buffer, own->buffer_len, &config);
    }
    if (status == SUNSIGN_OK) {
        status = sunsign_batch_add(&batch, body.data, body.len, own->now_s);
    }
    if (status == SUNSIGN_OK) {
        status = sunsign_node_sign_batch(&sensor->node, &batch, &frame, &link, own->now_s);
    }
    if (status != SUNSIGN_OK) {
        return status;
    }
    sunsign_message_open(sensor, frame, NULL);
    if (is_reading) {
        /* Only the signature follows the reading, with two bytes of head in a COSE frame. */
        const size_t after = sensor->node.format.signature_bytes + (config.compact ? 0u : 2u);
        own->message.reading = (sunsign_bytes){frame.data + frame.len - after - body.len, body.len};
        own->message.form = SUNSIGN_MESSAGE_READING;
        own->message.state = own->has_time && config.times == SUNSIGN_TIMES_NONE
                                 ? SUNSIGN_MESSAGE_FRESH
                                 : SUNSIGN_MESSAGE_DIRECT;
    }
    return SUNSIGN_OK;
}

static void message_close(sunsign_sensor_state *own)
{
    own->message = (sunsign_sensor_message){
        .state = own->saved.packet_bytes != 0 ? SUNSIGN_MESSAGE_DONE : SUNSIGN_MESSAGE_NONE};
    own->progress.packet_bytes = 0;
}

static void message_give_up(sunsign_sensor_state *own)
{
    own->progress.sent.dropped += own->message.form == SUNSIGN_MESSAGE_READING;
    message_close(own);
}

/* ---- Flash ---- */

sunsign_status sunsign_message_resume(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_sensor_message *message = &own->message;
    bool whole = false;
    sunsign_status status = sunsign_progress_load(sensor, message, &whole);
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (message->bytes.len == 0 ||
        (message->form == SUNSIGN_MESSAGE_SEAL && own->plan->way == NULL)) {
        message_give_up(own);
    } else {
        message->state = whole ? SUNSIGN_MESSAGE_STORED : SUNSIGN_MESSAGE_OWED;
    }
    sunsign_sensor_place *end = message->bytes.len != 0 ? &message->end : &own->progress.sent;
    const sunsign_sensor_place stored = *end;
    status = sunsign_outbox_load(sensor, end);
    if (status != SUNSIGN_OK || !sunsign_outbox_is_durable(sensor) ||
        (end->at == stored.at && end->number == stored.number)) {
        return status;
    }
    /* The outbox has started afresh, which flash must learn before it takes a reading. */
    message->state = SUNSIGN_MESSAGE_OWED;
    return sunsign_message_save(sensor);
}

static bool message_is_safely_stored(const sunsign_sensor *sensor)
{
    return sensor->own.message.state == SUNSIGN_MESSAGE_STORED &&
           sunsign_progress_may_point(sensor, sensor->own.message.bytes.len);
}

sunsign_status sunsign_message_save(sunsign_sensor *sensor)
{
    sunsign_sensor_message *message = &sensor->own.message;
    const bool is_open = message->bytes.len != 0;
    const sunsign_status status = sunsign_progress_write(
        sensor, is_open && !message_is_safely_stored(sensor) ? message : NULL);
    if (status == SUNSIGN_OK) {
        message->state = is_open ? SUNSIGN_MESSAGE_STORED : SUNSIGN_MESSAGE_NONE;
    }
    return status;
}

sunsign_status sunsign_message_save_if_due(sunsign_sensor *sensor)
{
    const sunsign_sensor_state *own = &sensor->own;
    if (sensor->sending) {
        return SUNSIGN_OK;
    }
    /* One more record shows that the message is whole, so that no wake stores it again. */
    const bool confirm = own->plan->sleep_loses_ram && message_is_safely_stored(sensor) &&
                         own->saved.message_at != own->progress.message_at &&
                         sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS);
    const sunsign_save_need need = confirm ? SUNSIGN_SAVE_NOW : sunsign_progress_need(sensor);
    const bool due = need == SUNSIGN_SAVE_NOW || (need == SUNSIGN_SAVE_WITH_ENERGY &&
                                                  sunsign_sensor_gate_is_open(sensor, false));
    return due ? sunsign_worked(sunsign_message_save(sensor)) : SUNSIGN_OK;
}

/* ---- Sending ---- */

/* Returns how many packets the message takes. With a packet, also writes the next of them. */
static size_t message_cut(sunsign_sensor *sensor, sunsign_uplink *packet)
{
    sunsign_sensor_state *own = &sensor->own;
    const sunsign_bytes frame = own->message.bytes;
    const size_t number = (size_t)own->progress.next_packet;
    if (own->message.form == SUNSIGN_MESSAGE_SEAL) {
        return own->plan->way->cut_seal(sensor, packet, number);
    }
    const sunsign_link link = {(uint16_t)own->progress.packet_bytes, own->plan->link.parity};
    if (frame.len <= link.packet_bytes && link.parity == 0) { /* it goes as it is, with no copy */
        if (packet != NULL) {
            packet->data = frame.data;
            packet->len = frame.len;
        }
        return 1;
    }
    if (packet != NULL && sunsign_packet_write(&link, own->packet, &packet->len, frame.data,
                                               frame.len, number) != SUNSIGN_OK) {
        return 0;
    }
    return sunsign_packet_count(&link, frame.len);
}

static void message_packet_done(sunsign_sensor *sensor, sunsign_status result)
{
    sunsign_sensor_state *own = &sensor->own;
    own->progress.next_packet += result == SUNSIGN_OK;
    if (own->message.state == SUNSIGN_MESSAGE_FRESH && result != SUNSIGN_ERR_BUSY) {
        own->message.state = SUNSIGN_MESSAGE_DIRECT;
    }
}

static void message_send(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_uplink packet = {.data = own->packet, .port = sunsign_plan_port(own->plan)};
    if (message_cut(sensor, &packet) == 0) {
        message_give_up(own);
        return;
    }
    const sunsign_room room = sunsign_radio_room_for(sensor, packet.len);
    if (room == SUNSIGN_ROOM_ENOUGH) {
        sunsign_radio_send(sensor, &packet, message_packet_done);
    } else if (room == SUNSIGN_ROOM_SHORT) { /* fragments of two sizes do not go together */
        own->progress.next_packet = 0;
    }
}

sunsign_status sunsign_message_step(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_sensor_progress *progress = &own->progress;
    sunsign_sensor_message *message = &own->message;
    message_facts facts = {.state = message->state,
                           .in_flight = sensor->sending,
                           .durable = sunsign_outbox_is_durable(sensor)};
    if (message->bytes.len != 0) {
        const uint16_t most = sunsign_plan_packet_bytes(own->plan);
        if (progress->packet_bytes > most) { /* an earlier plan cut it */
            progress->packet_bytes = most;
            progress->next_packet = 0;
        }
        facts.next_packet = progress->next_packet;
        facts.packets = message_cut(sensor, NULL);
        facts.may_send = (facts.packets == 0 || facts.next_packet < facts.packets) &&
                         sunsign_radio_is_ready(sensor, false);
        if (facts.may_send && facts.next_packet == 0 && own->radio.room != progress->packet_bytes &&
            own->radio.room >= SUNSIGN_PACKET_MIN_BYTES) {
            progress->packet_bytes = own->radio.room;
            facts.packets = message_cut(sensor, NULL);
        }
    }
    sunsign_status status = SUNSIGN_OK;
    switch (message_decide(&facts)) {
    case MESSAGE_REST:
        return SUNSIGN_OK;
    case MESSAGE_SAVE:
        status = sunsign_message_save(sensor);
        break;
    case MESSAGE_SEND:
        message_send(sensor);
        break;
    case MESSAGE_FINISH:
        sensor->counts.frames++;
        sensor->counts.readings_sent += message->form == SUNSIGN_MESSAGE_READING;
        sunsign_outbox_pass(sensor, &message->end);
        message_close(own);
        break;
    case MESSAGE_TAKE_BACK:
        status = sunsign_outbox_put(sensor, message->reading, 0);
        progress->sent.dropped += status != SUNSIGN_OK;
        progress->timed_until_s = progress->age_s + MESSAGE_TIMED_S;
        message_close(own);
        break;
    case MESSAGE_GIVE_UP:
        message_give_up(own);
        break;
    }
    return sunsign_worked(status);
}
