"""Firmware holds only the parts, the way and the key type that its plan names."""

import re

import pytest
from cores import build_or_skip
from sunsign.firmware.compiler import FIRMWARE_DIR
from sunsign.gateway import verify_sign1
from sunsign.keys.p256 import P256PrivateKey
from sunsign.plan.header import LEAST_FLASH
from sunsign.provision import Device

PROGRAM = """
#include <sunsign.h>
static const sunsign_sensor_plan plan = {
    .scheme = &sunsign_p256, .key_type = &sunsign_p256_keys, .reading_bytes = 4, %s};
static sunsign_board board;
static sunsign_sensor sensor;
static uint8_t memory[4096];
int main(void)
{
    return sunsign_sensor_start(&sensor, &plan, &board, memory, sizeof memory) +
           sunsign_sensor_add(&sensor, memory, 4) + sunsign_sensor_step(&sensor) +
           sunsign_sensor_receive(&sensor, memory, 4);
}
"""
OPTIONS = {
    "sunsign_pool_take": ".parts = {&sunsign_flash_pool}",
    "sunsign_scheduler_decide": ".parts = {&sunsign_forecasting}",
    "sunsign_node_respond": ".parts = {&sunsign_challenges}",
    "sunsign_broadcast_receive": ".parts = {&sunsign_commands}",
    "sunsign_window_packet": ".way = &sunsign_live",
}


@pytest.mark.parametrize("named", [None, *OPTIONS])
def test_only_what_is_named_is_linked(named):
    symbols = build_or_skip([PROGRAM % OPTIONS.get(named, "")], "m4").image.symbols
    assert {name for name in OPTIONS if name in symbols} == {named} - {None}
    assert [name for name in symbols if "uov" in name] == []


COLD = """
#include "board/board.h"
#include "ram_flash.h"
#include <sunsign.h>
static uint32_t words[12 * 1024];
static uint8_t identity[SUNSIGN_IDENTITY_BYTES], memory[8192];
RAM_FLASH_ERASE(erase, 4096)
static sunsign_status send(void *context, sunsign_uplink *packet)
{
    (void)context;
    meter_output("packet", packet->data, packet->len);
    return SUNSIGN_OK;
}
static const sunsign_flash flash = RAM_FLASH_NOR(words, 4096, erase);
static const sunsign_board board = {
    .flash = &flash, .entropy = &board_entropy, .identity = identity, .send = send};
static const sunsign_sensor_plan plan = {
    .scheme = &sunsign_%s, .key_type = &sunsign_p256_keys, .reading_bytes = 1};
static sunsign_sensor sensor;
int main(void)
{
    meter_input(identity, sizeof identity);
    __builtin_memset(words, 0xff, sizeof words);
    if (sunsign_sensor_start(&sensor, &plan, &board, memory, sizeof memory) != SUNSIGN_OK) {
        meter_output("fault", sensor.fault, sizeof "plan.scheme" - 1);
        return 0;
    }
    for (uint8_t reading = 0; reading < 3; reading++) {
        BOARD_REQUIRE(sunsign_sensor_add(&sensor, &reading, 1) == SUNSIGN_OK);
        while (sunsign_sensor_step(&sensor) == SUNSIGN_MORE) {
        }
    }
    return 0;
}
"""
KEY = P256PrivateKey(bytes(range(1, 33)))


@pytest.fixture(scope="module")
def with_least_flash(tmp_path_factory):
    """Runs a scheme on a library that took its options from a plan's header."""
    header = tmp_path_factory.mktemp("plan") / "sunsign_plan.h"
    header.write_text(LEAST_FLASH)

    def run(scheme):
        sources = [COLD % scheme, FIRMWARE_DIR / "board/board.c"]
        firmware = build_or_skip(sources, "m4", defines={"SUNSIGN_PLAN_HEADER": f'"{header}"'})
        result = firmware.run(Device(b"node", KEY, KEY.public_key()).record())
        assert result.status == 0
        return firmware.image.symbols, result

    return run


def test_a_plan_with_no_coupons_links_none_of_their_code_and_signs(with_least_flash):
    symbols, result = with_least_flash("p256_cold")
    assert not [name for name in symbols if re.match("sunsign_(chacha|keys_|ring_push)", name)]
    payloads = [verify_sign1(KEY.public_key(), each) for each in result.outputs_named("packet")]
    assert [payload[-1] for payload in payloads] == [0, 1, 2]


def test_such_a_library_refuses_a_scheme_with_coupons(with_least_flash):
    _, result = with_least_flash("p256")
    assert result.outputs == [("fault", b"plan.scheme")]
