/* What the sensor must remember through a power cut. Each record of the progress region's ring
 * holds sunsign_sensor_progress, and the newest counts. A message is stored once, behind such a
 * record, and later records point to it.
 *
 * The top byte of packet_bytes says how many bytes of the optional words follow. */
#include "sensor/sensor.h"

#define PROGRESS_AT_EXTRA (SUNSIGN_PROGRESS_BYTES - 1)
#define PROGRESS_MOST_BYTES (sizeof(sunsign_sensor_progress) + SUNSIGN_STORED_MESSAGE_HEAD_BYTES)
#define PROGRESS_HERE UINT32_MAX /* as message_at: in this very record */
#define PROGRESS_TOTALS_S 3600u

/* SUNSIGN_ERR_MISS: its record does not read. One that is too long for the buffer gets no bytes. */
static sunsign_status progress_load_message(sunsign_sensor *sensor, sunsign_sensor_message *message,
                                            uint32_t at)
{
    sunsign_sensor_state *own = &sensor->own;
    uint8_t head[PROGRESS_MOST_BYTES];
    sunsign_ring_record record = {.head = head, .head_len = SUNSIGN_PROGRESS_BYTES};
    sunsign_status status = sunsign_ring_next(&own->journal, &record, at);
    if (status != SUNSIGN_OK) {
        return status;
    }
    const size_t form_at = SUNSIGN_PROGRESS_BYTES + head[PROGRESS_AT_EXTRA];
    record.head_len = form_at + SUNSIGN_STORED_MESSAGE_HEAD_BYTES;
    record.rest = own->buffer;
    record.capacity = own->buffer_len;
    status = record.head_len <= sizeof head ? sunsign_ring_next(&own->journal, &record, at)
                                            : SUNSIGN_ERR_MISS;
    if (status != SUNSIGN_OK || record.at != at) {
        return status != SUNSIGN_OK ? status : SUNSIGN_ERR_MISS;
    }
    message->form = (sunsign_message_form)head[form_at];
    sunsign_copy_le32(&message->end, head + form_at + 1, sizeof message->end);
    if (record.rest_len <= record.capacity) {
        message->bytes = (sunsign_bytes){own->buffer, record.rest_len};
    }
    return SUNSIGN_OK;
}

static sunsign_status progress_load_newest(sunsign_sensor *sensor)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_sensor_progress *progress = &own->progress;
    uint8_t bytes[sizeof *progress];
    sunsign_ring_record newest = {.head = bytes,
                                  .head_len = SUNSIGN_PROGRESS_BYTES,
                                  .rest = bytes + SUNSIGN_PROGRESS_BYTES,
                                  .capacity = sizeof bytes - SUNSIGN_PROGRESS_BYTES};
    const sunsign_status status = sunsign_ring_newest(&own->journal, &newest);
    sunsign_fill(progress, 0, sizeof *progress);
    if (status != SUNSIGN_OK) {
        return status == SUNSIGN_ERR_MISS ? SUNSIGN_OK : status;
    }
    const size_t extra = bytes[PROGRESS_AT_EXTRA];
    if (extra > newest.capacity || extra > newest.rest_len || extra % 4 != 0) {
        return SUNSIGN_ERR_VERSION;
    }
    bytes[PROGRESS_AT_EXTRA] = 0;
    sunsign_copy_le32(progress, bytes, SUNSIGN_PROGRESS_BYTES + extra);
    own->saved_at = newest.at;
    own->saved_end = newest.end;
    own->saved = *progress;
    /* A store that ran empty for long shows as a power-on. */
    progress->brownouts +=
        own->board->boot == SUNSIGN_BOOT_BROWNOUT || own->board->boot == SUNSIGN_BOOT_POWER_ON;
    return SUNSIGN_OK;
}

/* The newest record may be torn, and read at one time but not at the next. One that a later record
 * points to is whole. A message that never reads is forgotten, and its readings are signed again.
 */
sunsign_status sunsign_progress_load(sunsign_sensor *sensor, sunsign_sensor_message *message,
                                     bool *whole)
{
    sunsign_sensor_state *own = &sensor->own;
    if (!sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS)) {
        return SUNSIGN_OK;
    }
    sunsign_status status =
        sunsign_ring_mount(&own->journal, &own->regions[SUNSIGN_REGION_PROGRESS].flash);
    for (int attempt = 0; attempt < SUNSIGN_READ_ATTEMPTS && status == SUNSIGN_OK; attempt++) {
        status = progress_load_newest(sensor);
        if (status != SUNSIGN_OK || own->progress.packet_bytes == 0) {
            break;
        }
        *whole = own->progress.message_at != PROGRESS_HERE;
        status = progress_load_message(sensor, message,
                                       *whole ? own->progress.message_at : own->saved_at);
        if (status != SUNSIGN_ERR_MISS) {
            break;
        }
        status = SUNSIGN_OK;
    }
    return status;
}

/* There must still be room to store the message again before the ring comes round to it: twice, as
 * the first copy may be torn and look whole. */
bool sunsign_progress_may_point(const sunsign_sensor *sensor, size_t len)
{
    const sunsign_ring *ring = &sensor->own.journal;
    if (!sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS)) {
        return true;
    }
    const uint32_t last = ring->head + sunsign_ring_record_cells(sizeof sensor->own.progress) - 1;
    const uint32_t used = last / ring->cells - sensor->own.progress.message_at / ring->cells + 1;
    const uint32_t each = (sunsign_ring_record_cells(PROGRESS_MOST_BYTES + len) - 1u) / ring->cells;
    return used + 2 * (each + 1) <= ring->flash->geometry.sector_count;
}

sunsign_status sunsign_progress_write(sunsign_sensor *sensor, const sunsign_sensor_message *message)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_sensor_progress progress = own->progress;
    if (message != NULL) {
        progress.message_at = PROGRESS_HERE;
    }
    if (sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS)) {
        uint8_t head[PROGRESS_MOST_BYTES];
        sunsign_bytes rest = {NULL, 0};
        size_t len = sizeof progress;
        sunsign_copy_le32(head, &progress, len);
        while (len > SUNSIGN_PROGRESS_BYTES && sunsign_load_le32(head + len - 4) == 0) {
            len -= 4;
        }
        head[PROGRESS_AT_EXTRA] = (uint8_t)(len - SUNSIGN_PROGRESS_BYTES);
        if (message != NULL) {
            head[len] = (uint8_t)message->form;
            sunsign_copy_le32(head + len + 1, &message->end, sizeof message->end);
            len += SUNSIGN_STORED_MESSAGE_HEAD_BYTES;
            rest = message->bytes;
        }
        uint32_t at;
        const sunsign_status status = sunsign_ring_supersede(
            &own->journal, &at, (sunsign_bytes){head, len}, rest, own->saved_end);
        if (status != SUNSIGN_OK) {
            return status;
        }
        own->saved_at = at;
        own->saved_end = own->journal.head;
        own->progress.message_at = message != NULL ? at : progress.message_at;
    }
    own->saved = progress;
    return SUNSIGN_OK;
}

sunsign_save_need sunsign_progress_need(const sunsign_sensor *sensor)
{
    const sunsign_sensor_state *own = &sensor->own;
    const sunsign_sensor_progress *now = &own->progress, *saved = &own->saved;
    const bool forgets = own->plan->sleep_loses_ram;
    if (!sunsign_sensor_has(sensor, SUNSIGN_REGION_PROGRESS)) {
        return SUNSIGN_SAVE_NOT_YET;
    }
    if (forgets &&
        ((now->undated_before != saved->undated_before && sunsign_outbox_is_durable(sensor)) ||
         now->packet_bytes != saved->packet_bytes ||
         (now->packet_bytes != 0 && now->next_packet != saved->next_packet) ||
         !sunsign_equal((const uint8_t *)&now->flush_before, (const uint8_t *)&saved->flush_before,
                        sizeof *now - SUNSIGN_PROGRESS_BYTES))) {
        return SUNSIGN_SAVE_NOW;
    }
    const bool missed = now->misses != saved->misses;
    /* A clock that was never set may restart, and only the record keeps the time that had passed.
     */
    const bool hourly = now->age_s - saved->age_s >= PROGRESS_TOTALS_S &&
                        (missed || !sunsign_is_unix_time(own->now_s));
    const bool totals = own->saved_end == 0 || now->brownouts != saved->brownouts ||
                        now->reported_age_s != saved->reported_age_s ||
                        now->sent.dropped != saved->sent.dropped || now->shift_s != saved->shift_s;
    return totals || hourly || (forgets && missed) ? SUNSIGN_SAVE_WITH_ENERGY
                                                   : SUNSIGN_SAVE_NOT_YET;
}
