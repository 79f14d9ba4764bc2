/* Moves the live records to the other bank, a step at a time. The old bank stays the log until the
 * new one is anchored, so a cut at any step loses nothing. */
#include "base/bytes.h"
#include "store/log_parts.h"

static uint32_t log_other_bank(const sunsign_log *log)
{
    return log->bank_bytes - log->bank;
}

static sunsign_status log_raise_anchor(sunsign_log *log, uint32_t bank)
{
    return sunsign_region_raise(log->flash, bank + log_anchor(log_unit(log)),
                                SUNSIGN_REGION_FLAG_MARKS);
}

sunsign_status sunsign_log_make_firm(sunsign_log *log)
{
    sunsign_status status =
        log->anchored || log->sequence == 0 ? SUNSIGN_OK : log_raise_anchor(log, log->bank);
    log->anchored = status == SUNSIGN_OK;
    return status;
}

void sunsign_log_begin_compaction(sunsign_log *log)
{
    log->step = LOG_ERASE;
    log->closed = true;
    log->erased_sectors = 0;
    log->from = log->bank + log_first(log_unit(log));
    log->to = log_other_bank(log) + log_first(log_unit(log));
}

/* Move the record at log->from to the other bank, unless it or a later record drops it. */
static sunsign_status log_move_record(sunsign_log *log)
{
    sunsign_log_record record, each;
    sunsign_status status = sunsign_log_read_record(log, &record, log->from, log->end, true);
    bool live = true;
    for (uint32_t offset = log->from; status == SUNSIGN_OK && live && offset < log->end;
         offset += log_record_bytes(log_unit(log), each.len)) {
        status = sunsign_log_read_record(log, &each, offset, log->end, false);
        if (status != SUNSIGN_OK) {
            return status;
        }
        live = each.key != record.key || log_drops(&each) < record.serial;
    }
    if (status == SUNSIGN_OK && live) {
        status = sunsign_log_write_record(log, &log->to, &record, NULL);
    }
    if (status == SUNSIGN_OK) {
        log->from += log_record_bytes(log_unit(log), record.len);
    }
    return status;
}

static sunsign_status log_write_bank_header(sunsign_log *log)
{
    uint8_t header[SUNSIGN_REGION_MAX_UNIT];
    sunsign_fill(header, log->flash->geometry.erased_value, sizeof header);
    sunsign_store_le32(header, LOG_TAG);
    sunsign_store_le32(header + LOG_AT_SEQUENCE, log->sequence + 1);
    sunsign_store_le32(header + LOG_AT_SERIAL, log->serial);
    sunsign_store_le32(header + LOG_AT_MOVED_BYTES, log->to - log_other_bank(log));
    sunsign_store_le32(header + LOG_AT_BANK_BYTES, log->bank_bytes);
    sunsign_store_le32(header + LOG_AT_SHAPE, log_shape(log));
    sunsign_region_finish_header(header, LOG_BANK_HEADER_BYTES);
    return sunsign_region_put(log->flash, log_other_bank(log), header,
                              (size_t)log_anchor(log_unit(log)));
}

/* After a failure this is tried again, not the whole compaction: the bank may count already. */
static sunsign_status log_change_banks(sunsign_log *log)
{
    sunsign_status status = log_raise_anchor(log, log_other_bank(log));
    if (status == SUNSIGN_OK) {
        log->step = log->sequence != 0 ? LOG_SUPERSEDE : LOG_IDLE;
        log->bank = log_other_bank(log);
        log->end = log->moved_end = log->to;
        log->sequence++;
        log->closed = false;
    }
    return status;
}

/* This mark only helps to notice damage, so it may fail. */
static sunsign_status log_supersede(sunsign_log *log)
{
    (void)sunsign_region_raise(log->flash, log_other_bank(log) + log_superseded(log_unit(log)), 1);
    log->step = LOG_IDLE;
    return SUNSIGN_OK;
}

sunsign_status sunsign_log_compact_step(sunsign_log *log)
{
    sunsign_status status;
    bool finished = true;
    bool marked;
    switch (log->step) {
    case LOG_ERASE:
        status = sunsign_region_erase(log->flash,
                                      log_other_bank(log) + log->erased_sectors++ *
                                                                log->flash->geometry.sector_bytes);
        finished = log->erased_sectors == log->flash->geometry.sector_count / 2;
        break;
    case LOG_CHECK_ERASE:
        status = sunsign_region_marked(log->flash, &marked, log_other_bank(log), log->bank_bytes);
        status = status == SUNSIGN_OK && marked ? SUNSIGN_ERR_WORN : status;
        break;
    case LOG_MOVE:
        status = log->from < log->end ? log_move_record(log) : SUNSIGN_OK;
        finished = log->from >= log->end;
        break;
    case LOG_WRITE_HEADER:
        status = log_write_bank_header(log);
        break;
    case LOG_ANCHOR:
        return log_change_banks(log);
    default:
        return log_supersede(log);
    }
    if (status == SUNSIGN_OK && finished) {
        log->step++;
    } else if (status != SUNSIGN_OK) {
        sunsign_log_begin_compaction(log); /* the other bank may now hold a torn write */
    }
    return status;
}
