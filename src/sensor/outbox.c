/* The readings that wait. Each is a record of the outbox's ring: its number, its time, a note, and
 * its bytes. Sending moves progress.sent past them, and writes nothing here. */
#include "sensor/sensor.h"
#include "sunsign/internal/counter.h"

static sunsign_status outbox_write_ram(void *ram, uint32_t offset, const uint8_t *data, size_t len)
{
    sunsign_copy((uint8_t *)ram + offset, data, len);
    return SUNSIGN_OK;
}

/* Whether the ring in flash goes on from this place, and a reading waits there. Under another plan
 * the place may have been one in RAM, and the ring's readings then have numbers that do not fit.
 * The newest decides, since a torn record before it may not fit either. */
static sunsign_status outbox_survey(const sunsign_sensor *sensor, const sunsign_sensor_place *place,
                                    bool *goes_on, bool *waits)
{
    uint8_t head[SUNSIGN_OUTBOX_HEAD_BYTES];
    sunsign_ring_record record = {.head = head, .head_len = sizeof head};
    sunsign_status status = sunsign_outbox_next(sensor, &record, place->at, 0);
    if (status == SUNSIGN_OK) {
        status = sunsign_ring_newest(&sensor->own.outbox, &record);
        *goes_on = *waits = status == SUNSIGN_OK && record.at >= place->at &&
                            sunsign_load_le32(head) - place->number <= record.at - place->at;
    }
    return status == SUNSIGN_ERR_MISS ? SUNSIGN_OK : status;
}

/* Go on at the ring's head, and forget all that pointed into another. */
static void outbox_start_afresh(sunsign_sensor *sensor, sunsign_sensor_place *signed_to)
{
    sunsign_sensor_progress *progress = &sensor->own.progress;
    /* A gateway knows live readings by their numbers, and RAM has forgotten which it gave. Each
     * signature and each cut stands for at most a window of them. */
    if (sensor->own.plan->way != NULL) {
        signed_to->number =
            (progress->brownouts - sunsign_counter_remaining(&sensor->node.counter)) *
            (SUNSIGN_WINDOW_MAX_READINGS + 1u);
    }
    signed_to->at = sensor->own.outbox.head;
    progress->sent = *signed_to;
    progress->undated_before = signed_to->number;
    progress->flush_before = progress->live.bare_from = 0;
    sunsign_fill(progress->live.jobs, 0, sizeof progress->live.jobs);
}

static sunsign_status outbox_mount(sunsign_sensor *sensor, sunsign_sensor_place *signed_to)
{
    sunsign_sensor_state *own = &sensor->own;
    const bool wants_ram = own->plan->outbox_in_ram;
    bool goes_on = false, waits = false;
    sunsign_status status = SUNSIGN_OK;
    if (sunsign_sensor_has(sensor, SUNSIGN_REGION_OUTBOX)) {
        status = sunsign_ring_mount(&own->outbox, &own->regions[SUNSIGN_REGION_OUTBOX].flash);
        goes_on = signed_to->at <= own->outbox.head;
        if (status == SUNSIGN_OK && (wants_ram || own->board->boot != SUNSIGN_BOOT_WAKE)) {
            status = outbox_survey(sensor, signed_to, &goes_on, &waits);
        }
    }
    if (status == SUNSIGN_OK && wants_ram && !waits) {
        own->ram.read = sunsign_flash_read_mapped;
        own->ram.write = outbox_write_ram;
        own->ram.geometry.write_bytes = 1;
        own->ram.geometry.kind = SUNSIGN_FLASH_FRAM;
        status = sunsign_ring_mount(&own->outbox, &own->ram);
        goes_on = false;
    }
    if (status == SUNSIGN_OK && !goes_on) {
        outbox_start_afresh(sensor, signed_to);
    }
    return status;
}

sunsign_status sunsign_outbox_load(sunsign_sensor *sensor, sunsign_sensor_place *signed_to)
{
    sunsign_sensor_state *own = &sensor->own;
    sunsign_sensor_progress *progress = &own->progress;
    sunsign_status status = outbox_mount(sensor, signed_to);
    if (status != SUNSIGN_OK) {
        return status;
    }
    own->next_number = signed_to->number;
    if (progress->sent.at == own->outbox.head) {
        return SUNSIGN_OK;
    }
    uint8_t head[SUNSIGN_OUTBOX_HEAD_BYTES];
    sunsign_ring_record newest = {.head = head, .head_len = sizeof head};
    status = sunsign_ring_newest(&own->outbox, &newest);
    if (status != SUNSIGN_OK || newest.at < progress->sent.at) {
        return status == SUNSIGN_ERR_MISS ? SUNSIGN_OK : status;
    }
    own->newest_end = newest.end;
    const uint32_t number = sunsign_load_le32(head), time_s = sunsign_load_le32(head + 4);
    if (!sunsign_precedes(number, own->next_number)) {
        own->next_number = number + 1;
    }
    /* An unset clock was last seen at this reading, if that is later than the last record. */
    if (time_s > progress->clock_s && !sunsign_is_unix_time(time_s) &&
        !sunsign_precedes(number, progress->undated_before)) {
        progress->age_s += time_s - progress->clock_s;
        progress->clock_s = time_s;
    }
    return SUNSIGN_OK;
}

void sunsign_outbox_write_head(const sunsign_sensor *sensor, uint8_t *head, uint32_t number,
                               uint16_t note)
{
    sunsign_store_le32(head, number);
    sunsign_store_le32(head + 4, sensor->own.now_s);
    head[8] = 0;
    head[9] = (uint8_t)((note | (sensor->own.has_time ? 0 : SUNSIGN_NOTE_NO_TIME)) >> 8);
}

sunsign_status sunsign_outbox_put(sunsign_sensor *sensor, sunsign_bytes reading, uint16_t note)
{
    sunsign_sensor_state *own = &sensor->own;
    uint8_t head[SUNSIGN_OUTBOX_HEAD_BYTES];
    uint32_t at;
    sunsign_outbox_write_head(sensor, head, own->next_number, note);
    const sunsign_status status =
        sunsign_ring_append(&own->outbox, &at, (sunsign_bytes){head, sizeof head}, reading);
    if (status == SUNSIGN_OK) {
        own->next_number++;
        own->newest_end = own->outbox.head;
    }
    return status;
}

/* A time from an unset clock counts only while that clock runs on, or once it has been set. */
static void outbox_date(const sunsign_sensor_state *own, sunsign_reading *reading)
{
    const bool same_run = (reading->note & SUNSIGN_NOTE_NO_TIME) == 0 &&
                          !sunsign_precedes(reading->number, own->progress.undated_before);
    const bool shifted = same_run && !sunsign_is_unix_time(reading->clock_s);
    const bool aged = same_run && own->has_time && !sunsign_is_unix_time(own->now_s) &&
                      reading->clock_s <= own->now_s;
    reading->time_s = reading->clock_s + (shifted ? own->progress.shift_s : 0);
    reading->dating = sunsign_is_unix_time(reading->time_s) ? SUNSIGN_READING_UNIX
                      : aged                                ? SUNSIGN_READING_AGED
                                                            : SUNSIGN_READING_UNDATED;
}

static uint16_t outbox_note(const uint8_t *head)
{
    return (uint16_t)(head[8] | (unsigned)head[9] << 8);
}

sunsign_status sunsign_outbox_next(const sunsign_sensor *sensor, sunsign_ring_record *record,
                                   uint32_t from, uint16_t kind)
{
    sunsign_status status;
    record->end = from;
    do {
        status = sunsign_ring_next(&sensor->own.outbox, record, record->end);
    } while (status == SUNSIGN_OK && (outbox_note(record->head) & SUNSIGN_NOTE_WINDOW) != kind);
    return status;
}

/* A torn record may read as whole after its number has gone to the next reading. Its own was never
 * taken, so it is passed over. So is a reading that is too long for this plan, which is lost. */
static sunsign_status outbox_next_reading(const sunsign_sensor *sensor, sunsign_ring_record *record,
                                          uint32_t from)
{
    for (;; from = record->end) {
        uint8_t head[SUNSIGN_OUTBOX_HEAD_BYTES];
        sunsign_ring_record after = {.head = head, .head_len = sizeof head};
        sunsign_status status = sunsign_outbox_next(sensor, record, from, 0);
        if (status != SUNSIGN_OK) {
            return status;
        }
        status = sunsign_outbox_next(sensor, &after, record->end, 0);
        if (status != SUNSIGN_OK && status != SUNSIGN_ERR_MISS) {
            return status;
        }
        const uint32_t next =
            status == SUNSIGN_OK ? sunsign_load_le32(head) : sensor->own.next_number;
        if (sunsign_load_le32(record->head) != next && record->rest_len <= record->capacity) {
            return SUNSIGN_OK;
        }
    }
}

/* Count the readings between place and this number as lost. */
static void outbox_skip_to(sunsign_sensor_place *place, uint32_t number)
{
    if (sunsign_precedes(place->number, number)) {
        place->dropped += number - place->number;
    }
    place->number = number;
}

sunsign_status sunsign_outbox_take(sunsign_sensor *sensor, sunsign_sensor_place *place,
                                   sunsign_reading *reading)
{
    const sunsign_sensor_state *own = &sensor->own;
    uint8_t head[SUNSIGN_OUTBOX_HEAD_BYTES];
    sunsign_ring_record record = {.head = head,
                                  .head_len = sizeof head,
                                  .rest = own->packet,
                                  .capacity = sunsign_plan_scratch_bytes(own->plan)};
    const sunsign_status status = outbox_next_reading(sensor, &record, place->at);
    if (status == SUNSIGN_ERR_MISS) {
        outbox_skip_to(place, own->next_number);
        place->at = place->at > own->newest_end ? place->at : own->newest_end;
    }
    if (status != SUNSIGN_OK) {
        return status;
    }
    *reading = (sunsign_reading){.bytes = {record.rest, record.rest_len},
                                 .number = sunsign_load_le32(head),
                                 .clock_s = sunsign_load_le32(head + 4),
                                 .note = outbox_note(head)};
    outbox_date(own, reading);
    outbox_skip_to(place, reading->number);
    place->number++;
    place->at = record.end;
    return SUNSIGN_OK;
}

uint32_t sunsign_outbox_waiting(const sunsign_sensor *sensor)
{
    return sensor->own.next_number - sensor->own.progress.sent.number;
}

uint32_t sunsign_outbox_first_kept(const sunsign_sensor *sensor)
{
    const sunsign_sensor_progress *progress = &sensor->own.progress;
    return progress->live.jobs[0].run.left != 0 ? progress->live.first_at : progress->sent.at;
}

bool sunsign_outbox_is_nearly_full(const sunsign_sensor *sensor)
{
    const uint32_t at = sunsign_outbox_first_kept(sensor);
    const sunsign_ring *ring = &sensor->own.outbox;
    const uint32_t limit = (at / ring->cells + ring->flash->geometry.sector_count) * ring->cells;
    return limit < ring->head + sunsign_plan_spare_cells(sensor->own.plan);
}

void sunsign_outbox_pass(sunsign_sensor *sensor, const sunsign_sensor_place *end)
{
    sunsign_sensor_progress *progress = &sensor->own.progress;
    sensor->counts.readings_sent +=
        end->number - progress->sent.number - (end->dropped - progress->sent.dropped);
    progress->sent = *end;
    if (sunsign_outbox_waiting(sensor) == 0) {
        progress->shift_s = progress->flush_before = 0;
    } else if (!sunsign_precedes(end->number, progress->flush_before)) {
        progress->flush_before = 0;
    }
}
