/* Mounting the log, and the calls that change it. store/log_parts.h is the map of the files. */
#include "base/bytes.h"
#include "store/log_parts.h"

sunsign_status sunsign_log_ready(sunsign_log *log)
{
    if (log->mounted) {
        return SUNSIGN_OK;
    }
    sunsign_log_survey survey;
    sunsign_status status =
        log->flash != NULL ? sunsign_log_take_survey(log, &survey) : SUNSIGN_ERR_STATE;
    if (status != SUNSIGN_OK) {
        return status;
    }
    sunsign_log_finding finding = sunsign_log_decide(&survey);
    if (finding == LOG_FOUND_DAMAGED) {
        return SUNSIGN_ERR_CORRUPT;
    }
    if (finding == LOG_FOUND_BLANK) {
        /* As if the second bank were an empty log, whose compaction will write the first. */
        survey.bank = log->bank_bytes;
        survey.end = survey.moved_end = survey.bank + log_first(log_unit(log));
    }
    log->bank = survey.bank;
    log->sequence = survey.sequence;
    log->serial = survey.serial;
    log->moved_end = survey.moved_end;
    log->end = survey.end;
    log->closed = finding != LOG_FOUND_OPEN;
    log->mounted = true;
    return SUNSIGN_OK;
}

sunsign_status sunsign_log_mount(sunsign_log *log, const sunsign_flash *flash)
{
    sunsign_fill(log, 0, sizeof *log);
    sunsign_status status = sunsign_region_check_marks(flash);
    if (status != SUNSIGN_OK) {
        return status;
    }
    /* A bank must hold a record of one byte, and the record that drops it. */
    uint32_t unit = flash->geometry.write_bytes;
    log->bank_bytes = log_bank_bytes(&flash->geometry);
    if (log->bank_bytes < log_first(unit) + log_record_bytes(unit, 1) + log_record_bytes(unit, 0)) {
        return SUNSIGN_ERR_GEOMETRY;
    }
    log->flash = flash;
    return sunsign_log_ready(log);
}

/* Make room for size bytes in an open bank, compacting at most once. */
static sunsign_status log_make_room(sunsign_log *log, uint32_t size)
{
    sunsign_status status = sunsign_log_make_firm(log);
    while (status == SUNSIGN_OK) {
        if (log->step != LOG_IDLE) {
            status = sunsign_log_compact_step(log);
        } else if (!log->closed && log_room(log) >= size) {
            break;
        } else if (!log->closed && log->end == log->moved_end) {
            status = SUNSIGN_ERR_FULL; /* nothing has been added since the last compaction */
        } else {
            sunsign_log_begin_compaction(log);
        }
    }
    return status;
}

static sunsign_status log_add(sunsign_log *log, const sunsign_log_record *record,
                              const uint8_t *data)
{
    /* Other records leave room for a drop, which is how a full log is emptied. */
    uint32_t size = log_record_bytes(log_unit(log), record->len) +
                    (record->kind == LOG_DROP ? 0 : log_record_bytes(log_unit(log), 0));
    sunsign_status status = SUNSIGN_ERR_FULL;
    if (size > log->bank_bytes - log_first(log_unit(log))) {
        return status;
    }
    /* A failed write may have met a torn begin mark, so the other bank gets a try. */
    for (unsigned attempt = 0; attempt < 2; attempt++) {
        status = log_make_room(log, size);
        if (status != SUNSIGN_OK) {
            break;
        }
        status = sunsign_log_write_record(log, &log->end, record, data);
        if (status == SUNSIGN_OK) {
            log->serial = record->kind == LOG_DROP ? log->serial : record->serial;
            break;
        }
        sunsign_log_begin_compaction(log);
    }
    return status;
}

sunsign_status sunsign_log_set(sunsign_log *log, uint16_t key, const uint8_t *data, size_t len)
{
    sunsign_status status =
        len > SUNSIGN_LOG_MAX_BYTES ? SUNSIGN_ERR_LENGTH : sunsign_log_ready(log);
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (log->serial == UINT32_MAX) {
        return SUNSIGN_ERR_EXHAUSTED;
    }
    const sunsign_log_record record = {log->serial + 1, sunsign_region_crc(data, len), key,
                                       (uint16_t)len, LOG_SET};
    return log_add(log, &record, data);
}

sunsign_status sunsign_log_drop(sunsign_log *log, uint16_t key, uint32_t serial)
{
    sunsign_status status = sunsign_log_ready(log);
    if (status != SUNSIGN_OK) {
        return status;
    }
    const sunsign_log_record record = {serial < log->serial ? serial : log->serial,
                                       sunsign_region_crc(NULL, 0), key, 0, LOG_DROP};
    return log_add(log, &record, NULL);
}

sunsign_status sunsign_log_maintain(sunsign_log *log)
{
    sunsign_status status = sunsign_log_ready(log);
    if (status != SUNSIGN_OK) {
        return status;
    }
    if (log->step == LOG_IDLE) {
        if (!log->closed && (log->end - log->moved_end) / 3 <= log_room(log)) {
            return SUNSIGN_OK;
        }
        status = sunsign_log_make_firm(log);
        if (status == SUNSIGN_OK) {
            sunsign_log_begin_compaction(log);
        }
    } else {
        status = sunsign_log_compact_step(log);
    }
    return status == SUNSIGN_OK && log->step != LOG_IDLE ? SUNSIGN_MORE : status;
}

sunsign_status sunsign_log_clear(sunsign_log *log)
{
    log->mounted = false;
    const sunsign_status status =
        log->flash != NULL ? sunsign_region_erase_all(log->flash) : SUNSIGN_ERR_STATE;
    if (status != SUNSIGN_OK) {
        return status;
    }
    log->step = LOG_IDLE;
    log->anchored = false;
    return sunsign_log_ready(log);
}
