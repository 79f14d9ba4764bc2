/* The part that gives the node a pool of encrypted coupons. */
#include "sensor/sensor.h"

const sunsign_part sunsign_flash_pool = {.start_node = sunsign_node_start_with_pool};
