/* The sizes that follow from a plan, and what it needs of flash. */
#include "sensor/sensor.h"
#include "sunsign/challenge.h"
#include "sunsign/internal/counter.h"
#include "sunsign/internal/log.h"

#define SIZES_CATCH_UP_READINGS 8u
#define SIZES_SPARE_READINGS 4u /* that may come while a late seal leaves */
#define SIZES_PACKET_BYTES 255u

uint16_t sunsign_plan_frame_readings(const sunsign_sensor_plan *plan)
{
    uint16_t most = plan->max_readings_per_frame;
    return (uint16_t)sunsign_larger(most != 0 ? most : SIZES_CATCH_UP_READINGS,
                                    plan->readings_per_frame);
}

uint16_t sunsign_plan_packet_bytes(const sunsign_sensor_plan *plan)
{
    return plan->link.packet_bytes != 0 ? plan->link.packet_bytes : SIZES_PACKET_BYTES;
}

uint32_t sunsign_plan_message_bytes(const sunsign_sensor_plan *plan, uint16_t readings)
{
    const uint32_t signature = plan->scheme->signature_bytes;
    const uint32_t most = SUNSIGN_BATCH_BUFFER_BYTES(1, SUNSIGN_FRAME_MAX_BYTES, 0);
    const uint32_t bytes =
        SUNSIGN_BATCH_BUFFER_BYTES((uint32_t)readings, (uint32_t)plan->reading_bytes, signature);
    return sunsign_larger(bytes < most ? bytes : most,
                          SUNSIGN_RESPONSE_BUFFER_BYTES(SUNSIGN_MESSAGE_BODY_BYTES, signature));
}

/* An inherited reading is followed by four bytes of time. */
size_t sunsign_plan_scratch_bytes(const sunsign_sensor_plan *plan)
{
    return (size_t)sunsign_larger(sunsign_plan_packet_bytes(plan), plan->reading_bytes + 4u);
}

const sunsign_part *sunsign_plan_pool(const sunsign_sensor_plan *plan)
{
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS; i++) {
        if (plan->parts[i] != NULL && plan->parts[i]->start_node != NULL) {
            return plan->parts[i];
        }
    }
    return NULL;
}

uint16_t sunsign_plan_reading_cells(const sunsign_sensor_plan *plan)
{
    return sunsign_ring_record_cells(SUNSIGN_OUTBOX_HEAD_BYTES + (size_t)plan->reading_bytes);
}

uint32_t sunsign_plan_spare_cells(const sunsign_sensor_plan *plan)
{
    const uint32_t reading = sunsign_plan_reading_cells(plan);
    const size_t window = SUNSIGN_WINDOW_HEAD_BYTES + (size_t)plan->scheme->signature_bytes;
    return plan->way == NULL ? reading
                             : SIZES_SPARE_READINGS * reading + sunsign_ring_record_cells(window);
}

uint32_t sunsign_plan_frame_cells(const sunsign_sensor_plan *plan)
{
    return (uint32_t)sunsign_plan_frame_readings(plan) * sunsign_plan_reading_cells(plan);
}

uint32_t sunsign_progress_room(const sunsign_flash_geometry *geometry)
{
    const uint32_t head = SUNSIGN_PROGRESS_BYTES + 2 * SUNSIGN_STORED_MESSAGE_HEAD_BYTES;
    const uint32_t bytes = geometry->sector_count / 3u *
                           (uint32_t)sunsign_ring_sector_cells(geometry) *
                           SUNSIGN_RING_CELL_DATA_BYTES;
    return bytes > head ? bytes - head : 0;
}

uint32_t sunsign_outbox_sure_cells(const sunsign_flash_geometry *geometry)
{
    return (geometry->sector_count - 1u) * (uint32_t)sunsign_ring_sector_cells(geometry);
}

/* Each part's reserve adds to the log, so none can crowd out another. */
static uint32_t sizes_log_reserves(const sunsign_sensor_plan *plan,
                                   const sunsign_flash_geometry *geometry)
{
    uint32_t bytes = 0;
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS; i++) {
        const sunsign_part *part = plan->parts[i];
        bytes += part != NULL && part->log_bytes != NULL ? part->log_bytes(plan, geometry) : 0;
    }
    return bytes;
}

bool sunsign_plan_needs(const sunsign_sensor_plan *plan, const sunsign_board *board,
                        sunsign_region region)
{
    switch (region) {
    case SUNSIGN_REGION_OUTBOX:
        return !plan->outbox_in_ram;
    case SUNSIGN_REGION_PROGRESS:
        return !plan->outbox_in_ram || plan->health_s != SUNSIGN_NEVER || plan->sleep_loses_ram;
    case SUNSIGN_REGION_LOG:
        return plan->log_bytes != 0 || sizes_log_reserves(plan, &board->flash->geometry) != 0;
    case SUNSIGN_REGION_POOL:
        return sunsign_plan_pool(plan) != NULL && board->pool_flash == NULL;
    default:
        return true;
    }
}

static bool sizes_suffice(const sunsign_sensor_plan *plan, sunsign_region region,
                          const sunsign_flash_geometry *geometry, uint8_t windows)
{
    switch (region) {
    case SUNSIGN_REGION_KEY: /* the secret, its confirmation, and the layout while it is replaced */
        return sunsign_log_capacity(geometry) >=
               4 * sunsign_log_record_bytes(geometry, SUNSIGN_LAYOUT_RECORD_BYTES);
    case SUNSIGN_REGION_COUNTER: /* with fewer cells, most erases would go on headers and flags */
        return sunsign_counter_cells(geometry) >= 26;
    case SUNSIGN_REGION_OUTBOX:
        return sunsign_outbox_sure_cells(geometry) >=
               (plan->way == NULL || windows == 1
                    ? sunsign_plan_frame_cells(plan)
                    : sunsign_plan_frame_cells(plan) * (plan->outbox_bytes == 0 ? windows : 1) +
                          sunsign_plan_spare_cells(plan));
    case SUNSIGN_REGION_PROGRESS: /* live windows are kept in the outbox */
        return sunsign_progress_room(geometry) >=
               (plan->way != NULL
                    ? sunsign_plan_message_bytes(plan, 1) + sizeof(sunsign_live_progress)
                    : sunsign_plan_message_bytes(plan, sunsign_plan_frame_readings(plan)));
    case SUNSIGN_REGION_LOG:
        return sunsign_log_capacity(geometry) > sizes_log_reserves(plan, geometry);
    default: /* with one sector, the pool would have to run empty before each refill */
        return geometry->sector_count >= 2;
    }
}

uint32_t sunsign_plan_region_bytes(const sunsign_sensor_plan *plan, const sunsign_board *board,
                                   sunsign_region region, uint8_t windows)
{
    const uint32_t planned[SUNSIGN_REGIONS] = {[SUNSIGN_REGION_COUNTER] = plan->counter_bytes,
                                               [SUNSIGN_REGION_OUTBOX] = plan->outbox_bytes,
                                               [SUNSIGN_REGION_PROGRESS] = plan->progress_bytes,
                                               [SUNSIGN_REGION_LOG] = plan->log_bytes,
                                               [SUNSIGN_REGION_POOL] = plan->pool_bytes};
    const sunsign_flash_geometry *part = &board->flash->geometry;
    uint32_t page = part->sector_bytes;
    if (page == 0 || part->write_bytes == 0) {
        return 0;
    }
    /* Pages that fill no sector of records would lie unused, so they do not count. */
    for (uint32_t pages = sunsign_larger(planned[region] / page, 1);
         pages <= UINT16_MAX && pages <= INT32_MAX / SUNSIGN_REGIONS / page; pages++) {
        sunsign_flash_geometry geometry;
        if (sunsign_slice_geometry(&geometry, part, pages * page, sunsign_region_use(region)) ==
                SUNSIGN_OK &&
            geometry.sector_count * geometry.sector_bytes *
                    (uint32_t)(part->write_bytes / geometry.write_bytes) >=
                planned[region] &&
            sizes_suffice(plan, region, &geometry, windows)) {
            return pages * page;
        }
    }
    return 0;
}
