/* One record of the log. Its four parts are written in turn, each once the one before is complete:
 * a begin mark, a header, the data and a commit mark. */
#include "base/bytes.h"
#include "store/log_parts.h"

sunsign_status sunsign_log_read_record(const sunsign_log *log, sunsign_log_record *record,
                                       uint32_t offset, uint32_t limit, bool check)
{
    uint8_t header[LOG_RECORD_HEADER_BYTES];
    sunsign_status status =
        sunsign_region_read(log->flash, offset + log_unit(log), header, sizeof header);
    if (status != SUNSIGN_OK) {
        return status;
    }
    uint32_t word = sunsign_load_le32(header);
    record->key = (uint16_t)word;
    record->len = (uint16_t)(word >> 16 & 0x3FFF);
    record->kind = (uint8_t)(word >> 30);
    record->serial = sunsign_load_le32(header + 4);
    record->crc = sunsign_load_le32(header + 8);
    bool valid = record->kind <= LOG_DROP && record->len <= SUNSIGN_LOG_MAX_BYTES &&
                 log_record_bytes(log_unit(log), record->len) <= limit - offset;
    if (valid && check) {
        /* The header's CRC covers that of the data, which may be a key. */
        valid = sunsign_region_crc(header, 12) == sunsign_load_le32(header + 12);
        SUNSIGN_DECLASSIFY(&valid, sizeof valid);
    }
    return valid ? SUNSIGN_OK : SUNSIGN_ERR_CORRUPT;
}

/* Put the len bytes at the start of chunk, padded to whole units. */
static sunsign_status log_put(const sunsign_log *log, uint32_t offset, uint8_t *chunk, size_t len)
{
    size_t padded = (size_t)sunsign_region_round(log->flash, (uint32_t)len);
    sunsign_fill(chunk + len, log->flash->geometry.erased_value, padded - len);
    return sunsign_region_put(log->flash, offset, chunk, padded);
}

/* Fill chunk with len bytes of the record's data, from done on. */
static sunsign_status log_load_data(const sunsign_log *log, uint8_t *chunk, size_t len,
                                    const uint8_t *data, size_t done)
{
    if (data != NULL) {
        sunsign_copy(chunk, data + done, len);
        return SUNSIGN_OK;
    }
    uint32_t offset = log->from + log_data_start(log_unit(log)) + (uint32_t)done;
    sunsign_status status = sunsign_region_read(log->flash, offset, chunk, len);
    if (status != SUNSIGN_ERR_CORRUPT) {
        return status;
    }
    /* Unreadable data moves too, as zeros, and its CRC tells whoever asks for it. */
    sunsign_fill(chunk, 0, len);
    return SUNSIGN_OK;
}

sunsign_status sunsign_log_write_record(const sunsign_log *log, uint32_t *offset,
                                        const sunsign_log_record *record, const uint8_t *data)
{
    uint32_t unit = log_unit(log);
    uint32_t end = *offset + log_record_bytes(unit, record->len);
    uint8_t chunk[SUNSIGN_REGION_MAX_UNIT];
    sunsign_store_le32(chunk,
                       record->key | (uint32_t)record->len << 16 | (uint32_t)record->kind << 30);
    sunsign_store_le32(chunk + 4, record->serial);
    sunsign_store_le32(chunk + 8, record->crc);
    sunsign_region_finish_header(chunk, LOG_RECORD_HEADER_BYTES);
    sunsign_status status = sunsign_region_mark(log->flash, *offset);
    if (status == SUNSIGN_OK) {
        status = log_put(log, *offset + unit, chunk, LOG_RECORD_HEADER_BYTES);
    }
    for (size_t done = 0; done < record->len && status == SUNSIGN_OK; done += sizeof chunk) {
        size_t take = record->len - done < sizeof chunk ? record->len - done : sizeof chunk;
        status = log_load_data(log, chunk, take, data, done);
        if (status == SUNSIGN_OK) {
            status = log_put(log, *offset + log_data_start(unit) + (uint32_t)done, chunk, take);
        }
    }
    sunsign_wipe(chunk, sizeof chunk);
    if (status == SUNSIGN_OK) {
        status = sunsign_region_mark(log->flash, end - unit);
    }
    *offset = status == SUNSIGN_OK ? end : *offset;
    return status;
}
