/* Calls between the sensor's own files. They are listed from the bottom up, and each file calls
 * only those above it here. The live way, the parts and step.c come after them all. */
#ifndef SUNSIGN_SENSOR_FILES_H
#define SUNSIGN_SENSOR_FILES_H

#include "base/bytes.h"
#include "store/region.h"
#include "sunsign/batch.h"
#include "sunsign/internal/sensor.h"
#include "sunsign/internal/sizes.h"
#include "sunsign/internal/slice.h"

#define SUNSIGN_DAY_S 86400UL
#define SUNSIGN_READ_ATTEMPTS 32 /* at a record that may be torn */

/* What comes before a reading in the outbox: its number, time and note. */
#define SUNSIGN_OUTBOX_HEAD_BYTES 10u
#define SUNSIGN_WINDOW_HEAD_BYTES 38u /* the same, and more, before a window's signature */
#define SUNSIGN_NOTE_BARE 0x1000u     /* the live way expected to send it */
#define SUNSIGN_NOTE_NO_TIME 0x2000u  /* the clock failed */
#define SUNSIGN_NOTE_WINDOW 0x4000u   /* it is no reading, and has the number of the last */
#define SUNSIGN_NOTE_NUMBERED 0x8000u /* bare, it had its number before it */

/* The words that every record of progress has. */
#define SUNSIGN_PROGRESS_BYTES offsetof(sunsign_sensor_progress, flush_before)

/* What comes before a stored message: its form, and where its readings end. */
#define SUNSIGN_STORED_MESSAGE_HEAD_BYTES 13u

/* Of version 1. The key region is sized by it, so it never changes. */
#define SUNSIGN_LAYOUT_RECORD_BYTES (12u + 8u * SUNSIGN_REGIONS)

static inline uint8_t sunsign_plan_port(const sunsign_sensor_plan *plan)
{
    return plan->port != 0 ? plan->port : 1;
}

static inline sunsign_slice_use sunsign_region_use(sunsign_region region)
{
    return region == SUNSIGN_REGION_POOL ? SUNSIGN_SLICE_PLAIN : SUNSIGN_SLICE_RECORDS;
}

static inline uint32_t sunsign_larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static inline bool sunsign_outbox_is_durable(const sunsign_sensor *sensor)
{
    return sensor->own.outbox.flash != &sensor->own.ram;
}

static inline bool sunsign_is_unix_time(uint32_t time_s)
{
    return time_s >= SUNSIGN_EARLIEST_UNIX_S;
}

static inline bool sunsign_sensor_has(const sunsign_sensor *sensor, sunsign_region region)
{
    return sensor->layout.region[region].bytes != 0;
}

/* Whether reading number a was given out before b. Numbers wrap. */
static inline bool sunsign_precedes(uint32_t a, uint32_t b)
{
    return a - b > INT32_MAX;
}

/* The result of a job that did something, unless it failed. */
static inline sunsign_status sunsign_worked(sunsign_status status)
{
    return status == SUNSIGN_OK ? SUNSIGN_MORE : status;
}

/* ---- sizes.c ---- */

/* Of a frame with this many readings, or of any other kind if that is longer. */
uint32_t sunsign_plan_message_bytes(const sunsign_sensor_plan *plan, uint16_t readings);
size_t sunsign_plan_scratch_bytes(const sunsign_sensor_plan *plan);
const sunsign_part *sunsign_plan_pool(const sunsign_sensor_plan *plan); /* NULL if it has none */
uint16_t sunsign_plan_reading_cells(const sunsign_sensor_plan *plan);
uint32_t sunsign_plan_frame_cells(const sunsign_sensor_plan *plan); /* of the most readings */
/* What may yet be written to the outbox between a frame's falling due and its leaving. */
uint32_t sunsign_plan_spare_cells(const sunsign_sensor_plan *plan);
/* The longest buffer whose message a progress region holds, with room to store it twice more. A
 * frame is at least SUNSIGN_FRAME_SLACK_BYTES shorter, which leaves room for optional words. */
#define SUNSIGN_FRAME_SLACK_BYTES 7u
uint32_t sunsign_progress_room(const sunsign_flash_geometry *geometry);
/* Those of all sectors but the one that the ring is about to erase. */
uint32_t sunsign_outbox_sure_cells(const sunsign_flash_geometry *geometry);
bool sunsign_plan_needs(const sunsign_sensor_plan *plan, const sunsign_board *board,
                        sunsign_region region);
/* 0 if no size would do. A live plan that gives its outbox no size gets so many windows, and
 * any live plan gets spare cells unless that is 1. */
uint32_t sunsign_plan_region_bytes(const sunsign_sensor_plan *plan, const sunsign_board *board,
                                   sunsign_region region, uint8_t windows);

/* ---- memory.c ---- */

static inline uintptr_t sunsign_sensor_buffer_sum(const sunsign_sensor_state *own)
{
    return (uintptr_t)own->buffer + own->buffer_len + (uintptr_t)own->packet;
}

/* False, with needed_bytes set, if it is too small. */
bool sunsign_memory_share(sunsign_sensor *sensor, uint8_t *memory, size_t len);

/* ---- board.c ---- */

/* Set own.now_s, and bring the node's age up to it. */
void sunsign_sensor_read_clock(sunsign_sensor *sensor);
/* The same, and own.energy. */
void sunsign_sensor_look(sunsign_sensor *sensor);
/* Whether the store can pay for a packet, and for a signature first if signing. */
bool sunsign_sensor_gate_is_open(const sunsign_sensor *sensor, bool signing);

/* ---- layout.c ---- */

/* Mount own.log on the key region, and find or choose the other regions. If *changed,
 * sunsign_layout_record must follow before any of them but the counter is written. */
sunsign_status sunsign_layout_open(sunsign_sensor *sensor, bool *changed);
sunsign_status sunsign_layout_record(sunsign_sensor *sensor);
/* Move the outbox or the progress region to a larger place, if the plan wants one and it is free.
 */
sunsign_status sunsign_layout_grow(sunsign_sensor *sensor, sunsign_region region);

/* ---- radio.c ---- */

typedef enum {
    SUNSIGN_ROOM_ENOUGH,
    SUNSIGN_ROOM_LATER, /* an empty uplink has been offered, to clear it */
    SUNSIGN_ROOM_SHORT  /* the link's packets are that small */
} sunsign_room;

/* Whether the gate and the radio allow a packet now, with a signature first if signing. If so,
 * own.radio.room is up to date. If not, the sensor wakes to try again. */
bool sunsign_radio_is_ready(sunsign_sensor *sensor, bool signing);
static inline sunsign_link sunsign_radio_link(const sunsign_sensor *sensor)
{
    return (sunsign_link){sensor->own.radio.room, sensor->own.plan->link.parity};
}
/* These two need a radio that is ready. done may be called at once. */
sunsign_room sunsign_radio_room_for(sunsign_sensor *sensor, size_t len);
void sunsign_radio_send(sunsign_sensor *sensor, sunsign_uplink *packet, sunsign_packet_done *done);
/* Act on the result of the packet in flight, if it has come. */
void sunsign_radio_settle(sunsign_sensor *sensor);
/* End a wait that the radio did not ask for. */
void sunsign_radio_hurry(sunsign_sensor *sensor);

/* ---- outbox.c ---- */

/* How far a reading's time can be trusted now. */
typedef enum {
    SUNSIGN_READING_UNDATED = 0,
    SUNSIGN_READING_UNIX = 1, /* these are the values of sunsign_batch_times */
    SUNSIGN_READING_AGED = 2
} sunsign_reading_dating;

typedef struct {
    sunsign_bytes bytes; /* in own.packet, until that is next used */
    uint32_t number;
    uint32_t clock_s; /* what the clock showed */
    uint32_t time_s;
    uint16_t note;
    sunsign_reading_dating dating;
} sunsign_reading;

/* After the progress and the message. signed_to is where the message's readings end. A plan that
 * wants the outbox in RAM gets it once no reading waits in flash. */
sunsign_status sunsign_outbox_load(sunsign_sensor *sensor, sunsign_sensor_place *signed_to);
/* Read the first reading's record at or after from, or with SUNSIGN_NOTE_WINDOW the first window's.
 */
sunsign_status sunsign_outbox_next(const sunsign_sensor *sensor, sunsign_ring_record *record,
                                   uint32_t from, uint16_t kind);
void sunsign_outbox_write_head(const sunsign_sensor *sensor, uint8_t *head, uint32_t number,
                               uint16_t note);
/* Store a reading with the present time. */
sunsign_status sunsign_outbox_put(sunsign_sensor *sensor, sunsign_bytes reading, uint16_t note);
/* Read the reading at or after place, and move place past it. SUNSIGN_ERR_MISS at the end, where
 * place moves past any that were lost. */
sunsign_status sunsign_outbox_take(sunsign_sensor *sensor, sunsign_sensor_place *place,
                                   sunsign_reading *reading);
/* Where the readings start that wait, or whose first seal is still leaving. */
uint32_t sunsign_outbox_first_kept(const sunsign_sensor *sensor);
/* Whether those are about to be overwritten. */
bool sunsign_outbox_is_nearly_full(const sunsign_sensor *sensor);
/* The readings before end have left, or are lost. */
void sunsign_outbox_pass(sunsign_sensor *sensor, const sunsign_sensor_place *end);

/* ---- progress.c ---- */

typedef enum {
    SUNSIGN_SAVE_NOT_YET,
    SUNSIGN_SAVE_WITH_ENERGY,
    SUNSIGN_SAVE_NOW
} sunsign_save_need;

/* Sets the bytes, form and end of a stored message. *whole: no power cut can have torn it. */
sunsign_status sunsign_progress_load(sunsign_sensor *sensor, sunsign_sensor_message *message,
                                     bool *whole);
/* Write a record, with this message in it unless that is NULL. */
sunsign_status sunsign_progress_write(sunsign_sensor *sensor,
                                      const sunsign_sensor_message *message);
/* Whether one more record may point to the stored message of len bytes. */
bool sunsign_progress_may_point(const sunsign_sensor *sensor, size_t len);
/* How soon the changes since the last record must be written. */
sunsign_save_need sunsign_progress_need(const sunsign_sensor *sensor);

/* ---- message.c ---- */

/* At the start: the progress, the outbox, and the message that the last boot left. */
sunsign_status sunsign_message_resume(sunsign_sensor *sensor);
/* Make bytes, which lie in own.buffer, the message. With an end, it proves the readings before that
 * and is stored before it leaves. */
void sunsign_message_open(sunsign_sensor *sensor, sunsign_bytes bytes,
                          const sunsign_sensor_place *end);
/* Do the message's next act. SUNSIGN_MORE if there was one. */
sunsign_status sunsign_message_step(sunsign_sensor *sensor);
/* Write the progress, and the message with it if that is needed. */
sunsign_status sunsign_message_save(sunsign_sensor *sensor);
/* Do so if it is time. SUNSIGN_MORE if it was. */
sunsign_status sunsign_message_save_if_due(sunsign_sensor *sensor);

/* ---- gather.c ---- */

/* How readings were dated when a frame of them was signed. */
typedef struct {
    sunsign_reading_dating dating;
    uint32_t shift_s;
} sunsign_calendar;

/* Readings on their way into one frame. The caller sets all but the batch, and its config. */
typedef struct sunsign_gathering sunsign_gathering;
struct sunsign_gathering {
    sunsign_batch batch;
    sunsign_sensor_place end;         /* where to start, and then where the batch ends */
    const sunsign_calendar *calendar; /* NULL: as they are dated now */
    sunsign_status (*take)(sunsign_sensor *, sunsign_sensor_place *, sunsign_reading *);
    /* Whether the reading that was just added may stay. */
    bool (*admit)(sunsign_sensor *, sunsign_gathering *, const sunsign_reading *);
};

/* SUNSIGN_MORE if a frame is due and may be signed now. It is due if it is full or was flushed, or
 * the outbox is nearly full, or its first reading is within_s old. The sensor wakes when it will
 * be. */
sunsign_status sunsign_gather_is_due(sunsign_sensor *sensor, bool full, uint32_t within_s);
/* Fill the batch, in own.buffer. SUNSIGN_ERR_LENGTH: the first reading was not admitted.
 * SUNSIGN_ERR_MISS: there is none, or it is too long for this plan, and end lies past what is lost.
 */
sunsign_status sunsign_gather(sunsign_sensor *sensor, sunsign_gathering *gathering);

/* ---- frames.c ---- */

extern const sunsign_way sunsign_frames; /* the default way */
/* Sign what gathering's take gives from its end on, as a frame that the link and the flash hold. */
sunsign_status sunsign_frames_sign(sunsign_sensor *sensor, sunsign_gathering *gathering,
                                   sunsign_bytes *frame);

/* ---- health.c and inherit.c: a step gives SUNSIGN_MORE if it did something ---- */

sunsign_status sunsign_health_step(sunsign_sensor *sensor);
sunsign_status sunsign_inherit_step(sunsign_sensor *sensor);

/* ---- start.c ---- */

/* The node alone: at the start, and after it has found a flipped bit and wiped itself. */
sunsign_status sunsign_sensor_start_node(sunsign_sensor *sensor, sunsign_boot_cause boot);

#endif
