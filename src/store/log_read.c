/* The calls that read the log. */
#include "base/bytes.h"
#include "store/log_parts.h"

static sunsign_status log_read_data(const sunsign_log *log, uint8_t *out, size_t capacity,
                                    size_t *len, const sunsign_log_record *record, uint32_t offset)
{
    *len = record->len;
    if (record->len > capacity) {
        return SUNSIGN_ERR_LENGTH;
    }
    if (record->len == 0) {
        return SUNSIGN_OK;
    }
    sunsign_status status =
        sunsign_region_read(log->flash, offset + log_data_start(log_unit(log)), out, record->len);
    if (status == SUNSIGN_OK) {
        bool intact = sunsign_region_crc(out, record->len) == record->crc;
        SUNSIGN_DECLASSIFY(&intact, sizeof intact);
        status = intact ? SUNSIGN_OK : SUNSIGN_ERR_CORRUPT;
    }
    if (status != SUNSIGN_OK) {
        sunsign_wipe(out, record->len);
    }
    return status;
}

/* Read the newest or the oldest live record of key whose serial is above *serial. A later record
 * may turn out to drop the one that was found, and then the search is made again. */
static sunsign_status log_find(sunsign_log *log, uint32_t *serial, uint8_t *out, size_t capacity,
                               size_t *len, uint16_t key, bool newest)
{
    sunsign_status status = sunsign_log_ready(log);
    uint32_t gone = *serial;
    while (status == SUNSIGN_OK) {
        sunsign_log_record record, found = {0};
        uint32_t found_at = 0;
        for (uint32_t offset = log->bank + log_first(log_unit(log)); offset < log->end;
             offset += log_record_bytes(log_unit(log), record.len)) {
            status = sunsign_log_read_record(log, &record, offset, log->end, false);
            if (status != SUNSIGN_OK) {
                return status;
            }
            if (record.key != key) {
                continue;
            }
            gone = log_drops(&record) > gone ? log_drops(&record) : gone;
            if (record.serial > gone && (newest || found_at == 0)) {
                found = record;
                found_at = offset;
            }
        }
        if (found.serial > gone) {
            *serial = found.serial;
            return log_read_data(log, out, capacity, len, &found, found_at);
        }
        status = found_at == 0 ? SUNSIGN_ERR_MISS : SUNSIGN_OK;
    }
    return status;
}

sunsign_status sunsign_log_get(sunsign_log *log, uint8_t *out, size_t capacity, size_t *len,
                               uint16_t key)
{
    uint32_t serial = 0;
    return log_find(log, &serial, out, capacity, len, key, true);
}

sunsign_status sunsign_log_next(sunsign_log *log, uint32_t *serial, uint8_t *out, size_t capacity,
                                size_t *len, uint16_t key)
{
    return log_find(log, serial, out, capacity, len, key, false);
}
