/* What a sensor holds. Callers need its size, and nothing else from here. */
#ifndef SUNSIGN_INTERNAL_SENSOR_STATE_H
#define SUNSIGN_INTERNAL_SENSOR_STATE_H

#include "sunsign/board.h"
#include "sunsign/ecdsa.h"
#include "sunsign/internal/ring.h"
#include "sunsign/internal/window.h"
#include "sunsign/log.h"
#include "sunsign/node.h"
#include "sunsign/plan.h"
#include "sunsign/slice.h"
#include "sunsign/uov.h"

SUNSIGN_BEGIN_DECLS

typedef struct sunsign_sensor sunsign_sensor;

/* Counts since the sensor started. */
typedef struct {
    uint32_t readings_sent; /* in frames whose every packet has left */
    uint32_t frames;        /* of every kind */
    uint32_t packets;
    uint32_t refusals; /* packets that the radio would not take */
} sunsign_sensor_counts;

/* A place in the outbox. Readings are numbered, so a gap shows how many were lost. */
typedef struct {
    uint32_t at;      /* in the ring */
    uint32_t number;  /* of the reading that should come next */
    uint32_t dropped; /* before this place, over the node's life */
} sunsign_sensor_place;

#define SUNSIGN_LIVE_JOBS 4

/* Rows of a signed window that are yet to be sent. All zeros if there are none. */
typedef struct {
    uint32_t window_at; /* its record in the outbox */
    sunsign_window_run run;
} sunsign_live_job;

typedef struct {
    uint32_t bare_from;     /* one more than where readings that have yet to go bare start, or 0 */
    uint32_t next_packet_s; /* the age before which no packet of a seal goes */
    uint32_t day_began_s;   /* the age from which the repair budget counts */
    uint32_t spent_bytes;
    uint32_t first_at; /* where the readings of the first job start */
    uint8_t loss;      /* that the gateway last reported, in 256ths */
    uint8_t flushed;   /* the first job's packets go back to back */
    uint8_t unused[2];
    sunsign_live_job jobs[SUNSIGN_LIVE_JOBS];
} sunsign_live_progress;

/* What follows if the live way's packet in flight leaves. */
typedef struct {
    sunsign_live_job job;
    sunsign_window_run after;
    sunsign_sensor_place end; /* of the reading, or of the window */
    uint16_t gap_s;
    bool proves; /* the window's readings then count as sent */
} sunsign_live_flight;

/* What the progress region keeps, as little-endian words in this order. */
typedef struct {
    sunsign_sensor_place sent; /* every reading before this has left or been dropped */
    uint32_t undated_before;   /* readings below this number were timed by a clock that restarted */
    uint32_t misses;
    uint32_t brownouts;
    uint32_t age_s;          /* how long the node has run, as far as its clock showed */
    uint32_t clock_s;        /* the clock at that age */
    uint32_t reported_age_s; /* at the last health report */
    uint32_t message_at;     /* the record that holds the message */
    uint32_t next_packet;    /* of the message */
    uint32_t packet_bytes;   /* to which the message is being cut; 0 if there is none */

    /* From here on, zeros at the end are not written. */
    uint32_t flush_before;  /* readings below this number are due; 0: none are */
    uint32_t shift_s;       /* what setting the clock added to it; 0: not known */
    uint32_t empties;       /* empty uplinks since a packet last fitted */
    uint32_t small_room;    /* room that empty uplinks did not enlarge; 0: none is known */
    uint32_t inherited;     /* the last serial that was taken from a sunsign_outbox's log */
    uint32_t timed_until_s; /* the age up to which a lone reading is signed with its time */
    sunsign_live_progress live;
} sunsign_sensor_progress;

typedef enum {
    SUNSIGN_MESSAGE_NONE = 0,
    SUNSIGN_MESSAGE_FRESH,  /* the only copy of a reading, which lacks its time and has not aired */
    SUNSIGN_MESSAGE_DIRECT, /* any other only copy. It is stored if it has to wait */
    SUNSIGN_MESSAGE_LOOSE,  /* a power cut may lose it */
    SUNSIGN_MESSAGE_OWED,   /* it must be stored before a packet leaves */
    SUNSIGN_MESSAGE_STORED, /* at progress.message_at */
    SUNSIGN_MESSAGE_DONE    /* it is over, and flash has yet to learn that */
} sunsign_message_state;

/* Stored with a message, so never reassigned. */
typedef enum {
    SUNSIGN_MESSAGE_FRAME = 0,
    SUNSIGN_MESSAGE_SEAL = 1,   /* of version 1 */
    SUNSIGN_MESSAGE_READING = 2 /* a frame whose one reading was never in the outbox */
} sunsign_message_form;

/* The one signed thing that is on its way out. Only message.c changes it. */
typedef struct {
    sunsign_message_state state;
    sunsign_message_form form;
    sunsign_bytes bytes;      /* in the sensor's buffer; empty if there is no message */
    sunsign_bytes reading;    /* of a fresh message, within bytes */
    sunsign_sensor_place end; /* where its readings end; progress.sent if it has none */
} sunsign_sensor_message;

/* Learns what became of a packet: any result of the board's send but SUNSIGN_MORE. */
typedef void sunsign_packet_done(sunsign_sensor *sensor, sunsign_status result);

/* Only radio.c changes it. */
typedef struct {
    volatile int8_t result;    /* of the packet in flight; SUNSIGN_MORE until it is known */
    bool held;                 /* the radio has refused a packet since the sensor last slept */
    bool told;                 /* wait_s is the radio's own figure */
    uint16_t room;             /* in the next packet */
    uint32_t since_s;          /* when it last took or refused one */
    uint32_t wait_s;           /* how long after a refusal it is left alone */
    sunsign_packet_done *done; /* for the packet in flight */
} sunsign_sensor_radio;

typedef union {
    sunsign_p256_private_key p256;
    struct {
        sunsign_uov_key key;
        uint8_t seed[SUNSIGN_UOV_SEED_BYTES];
    } uov;
} sunsign_sensor_key;

typedef struct {
    bool has_time;  /* at the last look at the board */
    bool refilling; /* the node asked for more at the last step */
    sunsign_sensor_radio radio;
    sunsign_sensor_message message;
    const sunsign_sensor_plan *plan; /* NULL unless started */
    const sunsign_board *board;
    uint32_t now_s;       /* 0 unless has_time */
    uint32_t next_number; /* of the next reading in the outbox */
    sunsign_sensor_progress progress;

    sunsign_sensor_progress saved; /* as the newest record has it */
    uint32_t saved_at;             /* that record lies from here to the next field */
    uint32_t saved_end;
    uint32_t known_misses; /* the node's count when progress.misses was last brought up to date */
    uint32_t newest_end;   /* where the newest reading ends in the outbox */
    sunsign_energy energy;
    sunsign_peak peak;

    sunsign_live_flight flight;
    sunsign_bytes window_frame; /* the last that was built in the buffer, which is reused */
    uint32_t window_end_at;     /* where its readings end */

    uintptr_t buffer_sum; /* of the next three fields */
    uint8_t *buffer;      /* for the message */
    size_t buffer_len;
    uint8_t *packet; /* for one packet, or one reading from the outbox */
    void *part_state[SUNSIGN_PLAN_PARTS];

    sunsign_status (*spend)(sunsign_sensor *sensor); /* a part's, in place of the peak rule */

    uint8_t *node_memory;
    size_t node_memory_len;
    const uint8_t *challenge_key;
    sunsign_sensor_key key; /* unless the board gives one */

    /* Recorded with the layout. */
    uint8_t by_hand;    /* a bit for each region that keeps the part's own sectors */
    uint32_t key_check; /* the checksum of the identity, or of the secret behind own_key_id */
    uint8_t own_key_id[4];
    uint32_t first_signatures_left;

    sunsign_flash ram; /* under an outbox in RAM */
    sunsign_slice regions[SUNSIGN_REGIONS];
    sunsign_ring outbox;
    sunsign_ring journal; /* the progress region */
    sunsign_log log;
    bool log_mounted;
} sunsign_sensor_state;

SUNSIGN_END_DECLS

#endif
