"""The flash that each part of a sensor's plan takes. The planner adds these up."""

from importlib import resources
from pathlib import Path
from typing import Any

from sunsign.errors import CheckFailed
from sunsign.firmware import build

from bench.support.files import progress, write_json

FORMAT_VERSION = 1
CORES = ("m4", "m0plus", "msp430", "avr")
UOV_CORES = ("m4", "m0plus")
# The simulated chips of these cores are too small for some plans, which are linked all the same.
_OVERSIZE = {
    "msp430": ["--defsym=flash_bytes=262144", "--noinhibit-exec"],
    "avr": ["-Wl,--noinhibit-exec"],
}

_PROGRAM = """#include "sunsign.h"
static const sunsign_sensor_plan plan = {{.reading_bytes = 12, {fields}}};
static sunsign_board board;
static sunsign_sensor sensor;
static uint8_t memory[16];
int main(void)
{{
    return sunsign_sensor_start(&sensor, &plan, &board, memory, sizeof memory) +
           sunsign_sensor_add(&sensor, memory, 12) + sunsign_sensor_step(&sensor) +
           sunsign_sensor_receive(&sensor, memory, 12);
}}
"""
_P256 = ".scheme = &sunsign_p256, .key_type = &sunsign_p256_keys"
_COLD = ".scheme = &sunsign_p256_cold, .key_type = &sunsign_p256_keys, .cold = true"
_SCHEMES = {"p256": _P256, "p256_cold": _COLD}
_SMALL = {"SUNSIGN_SMALL_TABLE": 1}
_SIGNATURE = """#include "meter.h"
#include "sunsign.h"
static const uint8_t secret[32] = {1, 2, 3};
static sunsign_p256_private_key key;
static uint8_t signature[64];
int main(void)
{
    int status = sunsign_p256_key_load(&key, secret);
    meter_start("sign");
    status |= sunsign_p256_sign_digest(&key, signature, secret);
    meter_stop();
    return status;
}
"""
_UOV_SCHEMES = {
    name: f".scheme = &sunsign_{name}, .key_type = &sunsign_{name[:6]}_keys"
    for name in ("uov_is", "uov_ip", "uov_is_seed", "uov_ip_seed")
}
_PARTS = {
    "live": ".way = &sunsign_live",
    **{
        part: f".parts = {{&sunsign_{part}}}"
        for part in ("flash_pool", "forecasting", "challenges", "commands")
    },
}


def linked_bytes(core: str, fields: str, defines: dict[str, int] | None = None) -> int:
    """Of a whole program at -Os, whose plan has these fields and whose board does nothing."""
    source, oversize = _PROGRAM.format(fields=fields), _OVERSIZE.get(core, [])
    return build([source], core, defines=defines, optimize="-Os", link_flags=oversize).sizes.flash


def _signing_cycles(core: str, defines: dict[str, int] | None) -> int:
    result = build([_SIGNATURE], core, defines=defines, optimize="-Os").run(b"")
    if result.status != 0:
        raise CheckFailed(f"signing failed on {core}")
    return result.region("sign").cycles


def measure(core: str) -> dict[str, Any]:
    """The program of each scheme, what each part adds to P-256's, and the cycles that the small
    tables add to a signature."""
    progress(f"program sizes on {core}")
    named = _SCHEMES | (_UOV_SCHEMES if core in UOV_CORES else {})
    schemes = {name: linked_bytes(core, fields) for name, fields in named.items()}
    parts = {
        name: linked_bytes(core, f"{_P256}, {fields}") - schemes["p256"]
        for name, fields in _PARTS.items()
    }
    schemes["p256_cold_small"] = linked_bytes(core, _COLD, _SMALL | {"SUNSIGN_NO_COUPONS": 1})
    slower = _signing_cycles(core, _SMALL) - _signing_cycles(core, None)
    return {"schemes": schemes, "parts": parts, "small_table_cycles": slower}


def record() -> None:
    """Rewrite the table that the planner reads."""
    path = Path(str(resources.files("sunsign.boards") / "programs.json"))
    write_json(path, {"version": FORMAT_VERSION, "cores": {core: measure(core) for core in CORES}})
