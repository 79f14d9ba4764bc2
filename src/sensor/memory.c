/* Dividing the caller's memory. */
#include "sensor/sensor.h"

#define MEMORY_RAM_SECTORS 4u /* of an outbox that lies in RAM */

/* What lies in it, in this order, after each part's state. */
enum {
    MEMORY_OUTBOX = SUNSIGN_PLAN_PARTS,
    MEMORY_BUFFER,
    MEMORY_PACKET,
    MEMORY_NODE,
    MEMORY_PIECES
};

/* Whether all the memory that is left over holds coupons. */
static bool memory_is_filled(const sunsign_sensor_plan *plan)
{
    return plan->ram_coupons == 0 && !plan->cold && !plan->sleep_loses_ram;
}

/* Set the size of each piece. Returns their sum, with room to align the first. */
static uint32_t memory_measure(uint32_t bytes[MEMORY_PIECES], const sunsign_sensor_plan *plan,
                               const sunsign_board *board)
{
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS; i++) {
        const sunsign_part *part = plan->parts[i];
        bytes[i] =
            part != NULL && part->state_bytes ? sunsign_round_to(part->state_bytes(plan), 8) : 0;
    }
    const uint32_t sectors = MEMORY_RAM_SECTORS;
    const uint32_t cells = (sunsign_plan_frame_cells(plan) + sectors - 2) / (sectors - 1);
    const uint32_t sector =
        sunsign_larger(plan->outbox_bytes / sectors, sunsign_ring_ram_sector_bytes(cells));
    bytes[MEMORY_OUTBOX] = plan->outbox_in_ram ? sectors * sector : 0;
    bytes[MEMORY_BUFFER] = sunsign_plan_message_bytes(plan, sunsign_plan_frame_readings(plan));
    bytes[MEMORY_PACKET] = (uint32_t)sunsign_plan_scratch_bytes(plan);

    const sunsign_flash *pool = board->pool_flash != NULL ? board->pool_flash : board->flash;
    uint16_t coupons = plan->cold ? 0 : plan->ram_coupons;
    uint8_t batch = plan->batch;
    if (memory_is_filled(plan)) {
        coupons = batch = batch != 0 ? batch : 1;
    }
    bytes[MEMORY_NODE] = (uint32_t)sunsign_node_memory_bytes(
        plan->scheme, batch, coupons, sunsign_plan_pool(plan) != NULL ? &pool->geometry : NULL);
    uint32_t sum = 7;
    for (size_t i = 0; i < MEMORY_PIECES; i++) {
        sum += bytes[i];
    }
    return sum;
}

uint32_t sunsign_sensor_memory_bytes(const sunsign_sensor_plan *plan, const sunsign_board *board)
{
    uint32_t bytes[MEMORY_PIECES];
    return memory_measure(bytes, plan, board);
}

bool sunsign_memory_share(sunsign_sensor *sensor, uint8_t *memory, size_t len)
{
    sunsign_sensor_state *own = &sensor->own;
    uint32_t bytes[MEMORY_PIECES];
    const uint32_t needed = memory_measure(bytes, own->plan, own->board);
    if (memory == NULL || len < needed) {
        sensor->needed_bytes = needed;
        return false;
    }
    uint8_t *next = memory + (size_t)(-(uintptr_t)memory & 7);
    for (size_t i = 0; i < SUNSIGN_PLAN_PARTS; next += bytes[i++]) {
        own->part_state[i] = next;
    }
    own->ram.context = next;
    own->ram.geometry.sector_count = MEMORY_RAM_SECTORS;
    own->ram.geometry.sector_bytes = bytes[MEMORY_OUTBOX] / MEMORY_RAM_SECTORS;
    own->buffer = next + bytes[MEMORY_OUTBOX];
    sunsign_fill(memory, 0, (size_t)(own->buffer - memory));
    own->buffer_len = (size_t)bytes[MEMORY_BUFFER];
    own->packet = own->buffer + own->buffer_len;
    own->buffer_sum = sunsign_sensor_buffer_sum(own);
    own->node_memory = own->packet + bytes[MEMORY_PACKET];
    own->node_memory_len = memory_is_filled(own->plan) ? len - (size_t)(own->node_memory - memory)
                                                       : (size_t)bytes[MEMORY_NODE];
    return true;
}
