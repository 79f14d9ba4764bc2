#include "sunsign/internal/batch.h"
#include "frame/layout.h"

/* The first reading's time or age always takes five bytes, so the frame's size does not move. */
#define BATCH_TIME_BYTES 5u

/* Readings start this far into the buffer, and the frame's start is written backwards from there:
 * its head, the heads of the payload's string and array, the counter and the time. */
static size_t batch_headroom(const sunsign_batch *batch)
{
    return batch->format->head_len + 3u + 3u + SUNSIGN_CBOR_COUNTER_BYTES + BATCH_TIME_BYTES;
}

/* The end of the last reading. A signature's room follows it. */
static uint8_t *batch_tail(const sunsign_batch *batch)
{
    return batch->buffer + batch_headroom(batch) + batch->content.item_bytes;
}

static size_t batch_time_bytes(const sunsign_batch *batch)
{
    return batch->config.times == SUNSIGN_TIMES_NONE ? 0 : BATCH_TIME_BYTES;
}

static uint16_t batch_array_len(const sunsign_batch *batch, const sunsign_batch_content *content)
{
    return (uint16_t)(content->items + (batch_time_bytes(batch) ? 2 : 1));
}

static size_t batch_payload_size(const sunsign_batch *batch, const sunsign_batch_content *content)
{
    return sunsign_cbor_head_size(batch_array_len(batch, content)) + SUNSIGN_CBOR_COUNTER_BYTES +
           batch_time_bytes(batch) + content->item_bytes;
}

static size_t batch_sent_size(const sunsign_batch *batch, const sunsign_batch_content *content)
{
    if (batch->config.compact) {
        return SUNSIGN_COMPACT_HEAD_BYTES + batch_time_bytes(batch) + content->packed_bytes +
               batch->format->signature_bytes;
    }
    return sunsign_frame_size_around(batch->format, batch_payload_size(batch, content));
}

static bool batch_fits(const sunsign_batch *batch, const sunsign_batch_content *content)
{
    size_t whole = sunsign_frame_size_around(batch->format, batch_payload_size(batch, content));
    size_t room = batch_headroom(batch) + content->item_bytes + 2 + batch->format->signature_bytes;
    uint16_t limit = batch->config.max_frame_bytes;
    return whole <= SUNSIGN_FRAME_MAX_BYTES && room <= batch->buffer_len &&
           (limit == 0 || batch_sent_size(batch, content) <= limit);
}

static bool batch_at_count(const sunsign_batch *batch)
{
    return batch->config.max_readings && batch->content.readings >= batch->config.max_readings;
}

/* Both item_bytes and len are at most 16 KiB, so no sum here passes 16 bits. */
static void batch_count_reading(sunsign_batch_content *content, uint16_t len)
{
    uint16_t run = len == content->last_len ? content->run : 0;
    content->run = (uint16_t)(run + 1);
    content->last_len = len;
    content->readings++;
    content->items++;
    content->item_bytes += (uint16_t)(sunsign_cbor_head_size(len) + len);
    content->packed_bytes += (uint16_t)(sunsign_compact_run_heads(content->run, len) -
                                        sunsign_compact_run_heads(run, len) + len);
}

static bool batch_fits_alone(const sunsign_batch *batch, uint16_t len)
{
    sunsign_batch_content alone = {0};
    batch_count_reading(&alone, len);
    return batch_fits(batch, &alone);
}

/* Seconds since the last reading. A clock that was set back counts as standing still. */
static uint32_t batch_idle_s(const sunsign_batch_content *content, uint32_t now_s)
{
    uint32_t idle_s = now_s - content->last_s;
    return idle_s <= INT32_MAX ? idle_s : 0;
}

static uint32_t batch_age_s(const sunsign_batch_content *content, uint32_t now_s)
{
    return content->span_s + batch_idle_s(content, now_s);
}

/* Move content's clock on. If the step between readings changes, encode it and return its size. */
static size_t batch_count_step(sunsign_batch_content *content, uint8_t item[5],
                               sunsign_batch_times times, uint32_t now_s)
{
    if (content->readings == 0) {
        content->first_s = content->last_s = now_s;
    }
    uint32_t step =
        times == SUNSIGN_TIMES_UNIX ? now_s - content->last_s : batch_idle_s(content, now_s);
    content->span_s = batch_age_s(content, now_s);
    content->last_s = now_s;
    if (times == SUNSIGN_TIMES_NONE || step == content->step_s) {
        return 0;
    }
    content->step_s = step;
    uint8_t *end = step <= INT32_MAX ? sunsign_cbor_put(item, SUNSIGN_CBOR_UNSIGNED, step)
                                     : sunsign_cbor_put(item, SUNSIGN_CBOR_NEGATIVE, ~step);
    uint16_t size = (uint16_t)(end - item);
    content->items++;
    content->item_bytes += size;
    content->packed_bytes += size;
    content->run = 0;
    return size;
}

sunsign_status sunsign_batch_init(sunsign_batch *batch, const sunsign_frame_format *format,
                                  uint8_t *buffer, size_t buffer_len,
                                  const sunsign_batch_config *config)
{
    if (!buffer || (unsigned)config->times > SUNSIGN_TIMES_AGE) {
        return SUNSIGN_ERR_ARGUMENT;
    }
    *batch = (sunsign_batch){.config = *config, .format = format, .buffer_len = buffer_len};
    batch->buffer = buffer;
    return batch_fits_alone(batch, 0) ? SUNSIGN_OK : SUNSIGN_ERR_LENGTH;
}

sunsign_status sunsign_batch_add(sunsign_batch *batch, const uint8_t *reading, size_t len,
                                 uint32_t now_s)
{
    if (len > SUNSIGN_FRAME_MAX_BYTES) {
        return SUNSIGN_ERR_LENGTH;
    }
    uint8_t step[5];
    sunsign_batch_content next = batch->content;
    size_t step_len = batch_count_step(&next, step, batch->config.times, now_s);
    batch_count_reading(&next, (uint16_t)len);
    if (batch_at_count(batch) || !batch_fits(batch, &next)) {
        return batch_fits_alone(batch, (uint16_t)len) ? SUNSIGN_ERR_FULL : SUNSIGN_ERR_LENGTH;
    }
    uint8_t *out = batch_tail(batch);
    sunsign_copy(out, step, step_len);
    out = sunsign_cbor_put(out + step_len, SUNSIGN_CBOR_BYTES, (uint16_t)len);
    if (len) {
        sunsign_move(out, reading, len);
    }
    batch->content = next;
    return SUNSIGN_OK;
}

sunsign_batch_due_reason sunsign_batch_due(const sunsign_batch *batch, uint32_t now_s,
                                           bool energy_low)
{
    sunsign_batch_content next = batch->content;
    if (next.readings == 0) {
        return SUNSIGN_BATCH_OPEN;
    }
    if (batch_at_count(batch)) {
        return SUNSIGN_BATCH_COUNT;
    }
    batch_count_reading(&next, next.last_len);
    if (!batch_fits(batch, &next)) {
        return SUNSIGN_BATCH_SIZE;
    }
    if (batch->config.max_age_s && batch_age_s(&next, now_s) >= batch->config.max_age_s) {
        return SUNSIGN_BATCH_AGE;
    }
    return energy_low ? SUNSIGN_BATCH_ENERGY : SUNSIGN_BATCH_OPEN;
}

size_t sunsign_batch_frame_size(const sunsign_batch *batch)
{
    return batch_sent_size(batch, &batch->content);
}

static uint8_t *batch_frame_start(const sunsign_batch *batch)
{
    size_t payload_len = batch_payload_size(batch, &batch->content);
    return batch_tail(batch) - payload_len - sunsign_cbor_head_size((uint16_t)payload_len) -
           batch->format->head_len;
}

void sunsign_batch_draft(const sunsign_batch *batch, sunsign_frame_draft *draft, uint32_t epoch,
                         uint32_t index, uint32_t now_s)
{
    const sunsign_frame_format *format = batch->format;
    const sunsign_batch_content *content = &batch->content;
    uint8_t *frame = batch_frame_start(batch);
    sunsign_copy(frame, format->head, format->head_len);
    uint8_t *payload = frame + format->head_len;
    uint8_t *out =
        sunsign_cbor_put(payload, SUNSIGN_CBOR_BYTES, (uint16_t)batch_payload_size(batch, content));
    out = sunsign_cbor_put(out, SUNSIGN_CBOR_ARRAY, batch_array_len(batch, content));
    out = sunsign_cbor_put_counter(out, epoch, index);
    if (batch->config.times != SUNSIGN_TIMES_NONE) {
        bool age = batch->config.times == SUNSIGN_TIMES_AGE;
        out[0] = (age ? SUNSIGN_CBOR_NEGATIVE : SUNSIGN_CBOR_UNSIGNED) | 26u;
        sunsign_store_be32(out + 1, age ? batch_age_s(content, now_s) : content->first_s);
        out += BATCH_TIME_BYTES;
    }
    sunsign_frame_end(format, draft, payload, out + content->item_bytes);
}

sunsign_bytes sunsign_batch_finish(sunsign_batch *batch, const sunsign_frame_draft *draft)
{
    uint8_t *frame = batch_frame_start(batch);
    size_t len = (size_t)(draft->signature - frame) + batch->format->signature_bytes;
    if (batch->config.compact) {
        sunsign_status status = sunsign_frame_compact(frame, &len);
        SUNSIGN_BOUND(status == SUNSIGN_OK);
        (void)status;
    }
    batch->content = (sunsign_batch_content){0};
    return (sunsign_bytes){frame, len};
}
