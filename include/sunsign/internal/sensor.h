/* How key types, ways and parts plug into the sensor, and what they may ask of it. */
#ifndef SUNSIGN_INTERNAL_SENSOR_H
#define SUNSIGN_INTERNAL_SENSOR_H

#include "sunsign/sensor.h"

SUNSIGN_BEGIN_DECLS

/* Turns a stored secret into a scheme's key. */
struct sunsign_key_type {
    sunsign_status (*load)(sunsign_sensor_key *key, const uint8_t secret[32]);
    /* As sunsign_sensor_public_key, for the scheme's private key. */
    sunsign_status (*public_key)(const void *key, uint8_t *out, size_t capacity, uint32_t *len);
    /* The id of a key that the sensor made: the start of its public key, or of x. */
    sunsign_status (*key_id)(const sunsign_sensor_key *key, uint8_t id[4]);
};

/* How readings become packets. */
struct sunsign_way {
    /* Send a reading, or sunsign_outbox_put it, or both. */
    sunsign_status (*add)(sunsign_sensor *sensor, sunsign_bytes reading);
    /* At each step that nothing else has work for. SUNSIGN_MORE if it did something. */
    sunsign_status (*step)(sunsign_sensor *sensor);

    /* The others are NULL in the default way. */
    const char *(*fault)(const sunsign_sensor_plan *plan); /* NULL if the plan will do */
    sunsign_status (*receive)(sunsign_sensor *sensor, sunsign_bytes packet); /* as a part's */
    /* Write a packet of a SUNSIGN_MESSAGE_SEAL if it has one of that number. Returns how many. */
    size_t (*cut_seal)(sunsign_sensor *sensor, sunsign_uplink *packet, size_t number);
};

/* Any function may be NULL. state is aligned to 8 bytes, and starts zeroed. */
struct sunsign_part {
    /* Only a flash pool has this. */
    sunsign_status (*start_node)(sunsign_node *, const sunsign_node_config *,
                                 const sunsign_flash *);
    uint32_t (*state_bytes)(const sunsign_sensor_plan *plan);
    /* Its reserve in the log: the most that its live records take, by sunsign_log_record_bytes. */
    uint32_t (*log_bytes)(const sunsign_sensor_plan *plan, const sunsign_flash_geometry *geometry);
    /* At each boot, before the node starts. Leave reading flash until it is needed. */
    sunsign_status (*start)(sunsign_sensor *sensor, void *state);
    /* SUNSIGN_ERR_ENCODING: the packet is not for this part. */
    sunsign_status (*receive)(sunsign_sensor *sensor, void *state, sunsign_bytes packet);
    /* At each step that has nothing to send. SUNSIGN_MORE if it did something. */
    sunsign_status (*step)(sunsign_sensor *sensor, void *state);
};

/* While starting: name the setting or the board's field that is at fault, and fail. */
sunsign_status sunsign_sensor_blame(sunsign_sensor *sensor, const char *fault);

/* ---- Sizes ---- */

uint32_t sunsign_sensor_memory_bytes(const sunsign_sensor_plan *plan, const sunsign_board *board);

/* Give each region that the plan needs and layout lacks a place in the board's partition, whose
 * size plays no part. *bytes is where the last region ends. Errors are those of the start. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_sensor_lay_out(sunsign_layout *layout, uint32_t *bytes,
                                                         const sunsign_sensor_plan *plan,
                                                         const sunsign_board *board);

uint16_t sunsign_plan_frame_readings(const sunsign_sensor_plan *plan); /* the most in one frame */
uint16_t sunsign_plan_packet_bytes(const sunsign_sensor_plan *plan);

/* ---- The board ---- */

/* Ask for a step within this time. */
void sunsign_sensor_wake_within(sunsign_sensor *sensor, uint32_t seconds);

/* The shared log, mounted at first use. SUNSIGN_ERR_STATE if the layout has none. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_sensor_log(sunsign_sensor *sensor, sunsign_log **log);

/* ---- Sending ---- */

/* Readings in the outbox that have not been sent, counting any that have been overwritten since. */
uint32_t sunsign_outbox_waiting(const sunsign_sensor *sensor);

/* Whether a part may sign a message now: none is on its way, and it could be sent. */
bool sunsign_message_may_open(sunsign_sensor *sensor);

/* Sign a reading that is not in the outbox, or another body of up to so many bytes, as the message.
 */
#define SUNSIGN_MESSAGE_BODY_BYTES 48
SUNSIGN_MUST_CHECK sunsign_status sunsign_message_sign(sunsign_sensor *sensor,
                                                       sunsign_frame_kind kind, sunsign_bytes body);

SUNSIGN_END_DECLS

#endif
