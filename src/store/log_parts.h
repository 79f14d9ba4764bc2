/* What the log's files share. flash-formats.md gives the layout.
 *
 * The region is two banks. Records are added to one until it is full or ends in a torn record;
 * then the live ones move to the other.
 *
 *   log_record.c   reads and writes one record
 *   log_survey.c   reads the banks and names what it finds; it changes nothing
 *   log_compact.c  moves the live records to the other bank
 *   log_read.c     the calls that read
 *   log.c          mounting, and the calls that change the log */
#ifndef SUNSIGN_STORE_LOG_PARTS_H
#define SUNSIGN_STORE_LOG_PARTS_H

#include "store/region.h"
#include "sunsign/internal/log.h"

#define LOG_TAG 0x014C5353u /* "SSL", version 1 */
#define LOG_RECORD_HEADER_BYTES 16

/* Byte offsets in a bank's header. The anchor flag and the superseded mark follow it. */
enum {
    LOG_AT_SEQUENCE = 4,
    LOG_AT_SERIAL = 8,
    LOG_AT_MOVED_BYTES = 12,
    LOG_AT_BANK_BYTES = 16,
    LOG_AT_SHAPE = 20,
    LOG_BANK_HEADER_BYTES = 28
};

typedef enum {
    LOG_APPEND = 0, /* one of a queue; only the outbox of releases 0.1 and 0.2 made them */
    LOG_SET = 1,
    LOG_DROP = 2
} sunsign_log_kind;

typedef struct {
    uint32_t serial; /* for LOG_DROP, the last that it drops */
    uint32_t crc;    /* of the data */
    uint16_t key;
    uint16_t len;
    uint8_t kind;
} sunsign_log_record;

/* log->step: the steps of a compaction, in order. */
enum {
    LOG_IDLE,
    LOG_ERASE,
    LOG_CHECK_ERASE,
    LOG_MOVE,
    LOG_WRITE_HEADER,
    LOG_ANCHOR,
    LOG_SUPERSEDE
};

typedef enum {
    LOG_BANK_BLANK,
    LOG_BANK_ANCHORED,
    LOG_BANK_UNFINISHED, /* what a cut in a compaction leaves */
    LOG_BANK_HEADLESS,   /* records under a header that is damaged, or not yet written */
    LOG_BANK_FOREIGN     /* its header names another geometry */
} sunsign_log_bank_state;

typedef enum {
    LOG_ENDS_CLEAN,
    LOG_ENDS_TORN,
    LOG_ENDS_DAMAGED /* something follows a record whose header is not valid */
} sunsign_log_ending;

typedef struct {
    sunsign_log_bank_state banks[2];
    /* The rest is of the anchored bank with the higher sequence; sequence is 0 if there is none. */
    uint32_t bank; /* its offset */
    uint32_t sequence;
    uint32_t serial;    /* the last given out */
    uint32_t moved_end; /* where the records end that its compaction brought */
    uint32_t end;       /* where its whole records end */
    sunsign_log_ending ending;
    bool superseded;
} sunsign_log_survey;

/* The rows of "Mounting the log" in flash-formats.md. */
typedef enum {
    LOG_FOUND_OPEN,   /* records may be added */
    LOG_FOUND_CLOSED, /* the next change compacts first */
    LOG_FOUND_BLANK,  /* the next change writes the first bank */
    LOG_FOUND_DAMAGED
} sunsign_log_finding;

static inline uint32_t log_unit(const sunsign_log *log)
{
    return log->flash->geometry.write_bytes;
}

/* The unit and the erased value, as a bank's header holds them. */
static inline uint32_t log_shape(const sunsign_log *log)
{
    return log_unit(log) | (uint32_t)log->flash->geometry.erased_value << 8;
}

static inline uint32_t log_bank_bytes(const sunsign_flash_geometry *geometry)
{
    return geometry->sector_count / 2u * geometry->sector_bytes;
}

/* How far into a bank its anchor, its superseded mark and its first record lie. */
static inline uint32_t log_anchor(uint32_t unit)
{
    return sunsign_round_to(LOG_BANK_HEADER_BYTES, unit);
}

static inline uint32_t log_superseded(uint32_t unit)
{
    return log_anchor(unit) + SUNSIGN_REGION_FLAG_MARKS * unit;
}

static inline uint32_t log_first(uint32_t unit)
{
    return log_superseded(unit) + unit;
}

/* A record is a begin mark, a header, the data and a commit mark. */
static inline uint32_t log_data_start(uint32_t unit)
{
    return unit + sunsign_round_to(LOG_RECORD_HEADER_BYTES, unit);
}

static inline uint32_t log_record_bytes(uint32_t unit, uint16_t len)
{
    return log_data_start(unit) + sunsign_round_to(len, unit) + unit;
}

/* The last serial of its key that a record drops, or 0. */
static inline uint32_t log_drops(const sunsign_log_record *record)
{
    return record->kind == LOG_APPEND ? 0 : record->serial - (record->kind == LOG_SET);
}

static inline uint32_t log_room(const sunsign_log *log)
{
    return log->bank + log->bank_bytes - log->end;
}

/* log_record.c */

/* Read the header of the record at offset, which must end by limit; SUNSIGN_ERR_CORRUPT if there is
 * none. Searches leave out the check of its CRC, which the mount has made. */
sunsign_status sunsign_log_read_record(const sunsign_log *log, sunsign_log_record *record,
                                       uint32_t offset, uint32_t limit, bool check);

/* Write a record at *offset, and move *offset past it.
 * If data is NULL, it comes from the record at log->from. */
sunsign_status sunsign_log_write_record(const sunsign_log *log, uint32_t *offset,
                                        const sunsign_log_record *record, const uint8_t *data);

/* log_survey.c */

sunsign_status sunsign_log_take_survey(const sunsign_log *log, sunsign_log_survey *survey);

sunsign_log_finding sunsign_log_decide(const sunsign_log_survey *survey);

/* log_compact.c */

/* The anchor that a mount saw may be torn. Nothing may be written until this has made it firm. */
sunsign_status sunsign_log_make_firm(sunsign_log *log);

/* Close the bank, and start or restart a compaction. */
void sunsign_log_begin_compaction(sunsign_log *log);

/* One erase, or one record moved, or one other write. */
sunsign_status sunsign_log_compact_step(sunsign_log *log);

/* log.c */

/* Finish the mount, if it is unfinished. */
sunsign_status sunsign_log_ready(sunsign_log *log);

#endif
