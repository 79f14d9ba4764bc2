/* The sensor: a whole node in one object. It takes readings, and sees that they reach the gateway
 * signed. firmware.md describes it.
 *
 * Calls on one sensor must not overlap, and the board's callbacks must not make any.
 * sunsign_sensor_sent is the one exception. */
#ifndef SUNSIGN_SENSOR_H
#define SUNSIGN_SENSOR_H

#include "sunsign/internal/sensor_state.h"

SUNSIGN_BEGIN_DECLS

/* Secret, and never to be moved. Callers may read every field but own. */
struct sunsign_sensor {
    uint32_t sleep_s;      /* after a step that was not SUNSIGN_MORE: step again within this time */
    uint32_t needed_bytes; /* after SUNSIGN_ERR_MEMORY or _GEOMETRY from the start */
    const char *fault;     /* after a failed start: what to mend, such as "plan.reading_bytes" */
    bool sending;          /* the radio has taken a packet: sleep only in a way that keeps RAM */
    sunsign_sensor_state own;
    sunsign_bytes key_id;
    sunsign_layout layout;
    sunsign_sensor_counts counts;
    sunsign_scheduler *scheduler; /* NULL without sunsign_forecasting */
    sunsign_node node;            /* it may be given a salt, and may sign other things */
};

/* Call it at every boot. plan, board and memory must outlive the sensor, and memory is secret from
 * now on. The first start divides the partition, and makes a key unless the board has one. Later
 * starts find the regions again, and add or enlarge those that a new plan needs.
 *
 * SUNSIGN_ERR_ARGUMENT  the plan is impossible, or needs something that the board does not give
 * SUNSIGN_ERR_MEMORY    memory must have needed_bytes
 * SUNSIGN_ERR_GEOMETRY  the partition must have needed_bytes; if that is 0, no size would do
 * SUNSIGN_ERR_LAYOUT    regions overlap, or the partition holds a counter or a log in a place that
 *                       the layout does not give. Nothing was written
 * SUNSIGN_ERR_CORRUPT   the flash is damaged, or was written with another geometry
 * SUNSIGN_ERR_ENTROPY   there is no key, and no sound source to make one from
 *
 * After these and other errors the sensor is not started, and the call may be repeated. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_sensor_start(sunsign_sensor *sensor,
                                                       const sunsign_sensor_plan *plan,
                                                       const sunsign_board *board, void *memory,
                                                       size_t memory_len);

/* Take a reading. After SUNSIGN_OK it has left the radio signed, or it waits in the outbox. A full
 * outbox drops its oldest readings, a sector at a time, and counts them.
 * SUNSIGN_ERR_LENGTH: it is longer than the plan's reading_bytes. After an error of the flash, the
 * reading may or may not arrive. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_sensor_add(sunsign_sensor *sensor, const uint8_t *reading,
                                                     size_t len);

/* Do one bounded piece of work: sign what is due, send a packet, or spend spare energy.
 * SUNSIGN_MORE: call again. SUNSIGN_OK: sleep for up to sleep_s, which may be SUNSIGN_NEVER.
 * After an error, sleep too: nothing is lost, and a later step tries again. A radio that refuses
 * packets and a lack of energy or entropy are not errors. */
sunsign_status sunsign_sensor_step(sunsign_sensor *sensor);

/* Give the result of the packet for which send returned SUNSIGN_MORE, as send would have, then
 * step. It only notes the result, so a callback, an interrupt or another thread may call it at any
 * time, even before send returns. A packet with no result after two hours counts as failed. */
void sunsign_sensor_sent(sunsign_sensor *sensor, sunsign_status result);

/* Make every reading that waits due now, then step: for an alarm that must be proven at once. The
 * gate and the radio still have their say. */
void sunsign_sensor_flush(sunsign_sensor *sensor);

/* Take a packet from the radio, then step. SUNSIGN_OK: it was taken. Otherwise the error says why
 * it was dropped, such as SUNSIGN_ERR_ENCODING if no part of the plan knows it. */
sunsign_status sunsign_sensor_receive(sunsign_sensor *sensor, const uint8_t *packet, size_t len);

/* What the health report says, and more. Totals are over the node's life. */
typedef struct {
    sunsign_node_status node;
    uint32_t stored_uj;
    uint32_t waiting; /* readings in the outbox */
    uint32_t dropped; /* readings that a full or damaged outbox lost */
    uint32_t misses;  /* signatures with no coupon */
    uint32_t brownouts;
    uint32_t flash_life_days;  /* at the wear so far; SUNSIGN_NEVER if there has been none */
    sunsign_region ends_first; /* the region that has that life */
} sunsign_sensor_status;

SUNSIGN_MUST_CHECK sunsign_status sunsign_sensor_get_status(sunsign_sensor *sensor,
                                                            sunsign_sensor_status *status);

/* Write the public key as `sunsign enroll` takes it: 65 bytes for P-256, at the cost of a coupon.
 * UOV's takes 7 KB of stack. SUNSIGN_ERR_LENGTH: *len is more than capacity. */
SUNSIGN_MUST_CHECK sunsign_status sunsign_sensor_public_key(sunsign_sensor *sensor, uint8_t *out,
                                                            size_t capacity, uint32_t *len);

SUNSIGN_END_DECLS

#endif
