"""The sensor's wakes, from its first call to the packets, and the flash that it takes."""

import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

from sunsign.broadcast.export import authority_source
from sunsign.errors import CheckFailed
from sunsign.firmware import Firmware, Result, build
from sunsign.firmware.compiler import FIRMWARE_DIR
from sunsign.gateway import Gateway, Registry
from sunsign.keys.p256 import P256PrivateKey
from sunsign.plan.header import LEAST_FLASH
from sunsign.provision import Device

from bench.support.files import OUT, PROGRAMS, progress
from bench.support.publish import table
from bench.support.targets import Target

CORES = {"m4": "M4", "m0plus": "M0+"}
WAKES = 48
_P256 = ".scheme = &sunsign_p256"
_FLASH_POOL = f"{_P256}, .sleep_loses_ram = true, .parts = {{&sunsign_flash_pool}}"
PLANS = {
    "each": ("A frame for each reading", f"{_P256}, .ram_coupons = 64"),
    "batch": ("A frame for 16 readings", f"{_P256}, .ram_coupons = 16, .readings_per_frame = 16"),
    "each_boot": ("A frame for each, and sleep loses RAM", _FLASH_POOL),
    "batch_boot": (
        "A frame for 16, and sleep loses RAM",
        f"{_FLASH_POOL}, .readings_per_frame = 16",
    ),
}
_LIVE = ".way = &sunsign_live, .readings_per_frame = 96, .parts = {&sunsign_commands}"
LIMITS = {
    "m4": {
        "each_boot": Target(40_000, missed=41_000),
        "flash_each": Target(46_000, missed=48_200),
        "flash_live": Target(66_000),
        "flash_live_cold": Target(52_000, missed=53_900),
    }
}
_KEY = P256PrivateKey(bytes(range(1, 33)))
_DEVICE = Device(b"node", _KEY, _KEY.public_key())


def _link(core: str, fields: str, before: str = "", header: Path | None = None) -> Firmware:
    source = f'{before}#define PLAN {fields}\n#include "sensor.c"\n'
    sources: list[Path | str] = [source, FIRMWARE_DIR / "board/board.c"]
    defines = {"SUNSIGN_PLAN_HEADER": f'"{header}"'} if header else {}
    return build(
        sources, core, compiler="gcc", optimize="-Os", includes=[PROGRAMS], defines=defines
    )


def link(core: str, plan: str) -> Firmware:
    """The benchmark's firmware for one of `PLANS`."""
    return _link(core, PLANS[plan][1])


def flash_bytes(core: str) -> dict[str, int]:
    """Of a frame for each reading, and of live readings with repair and commands."""
    commands = f"{authority_source(_KEY.public_key())}#define COMMANDS\n"
    cold = f".scheme = &sunsign_p256_cold, .cold = true, {_LIVE}"
    header = OUT / "cold_plan.h"  # the part of a planner's header that the library reads
    if not header.exists() or header.read_text() != LEAST_FLASH:
        OUT.mkdir(parents=True, exist_ok=True)
        header.write_text(LEAST_FLASH)
    programs = {
        "flash_each": link(core, "each"),
        "flash_live": _link(core, f"{_P256}, {_LIVE}", commands),
        "flash_live_cold": _link(core, cold, commands, header),
    }
    return {name: firmware.sizes.flash for name, firmware in programs.items()}


def _check_at_a_gateway(result: Result) -> None:
    packets = []
    for on_air in result.outputs_named("packets"):
        while on_air:
            packets.append(on_air[1 : 1 + on_air[0]])
            on_air = on_air[1 + on_air[0] :]
    with tempfile.TemporaryDirectory() as folder:
        with Registry(Path(folder, "fleet.db")) as registry:
            registry.enroll(_DEVICE.key_id, _DEVICE.public_key)
        with Gateway(Path(folder, "fleet.db")) as gateway:
            readings = [each for verdict in gateway.process(packets) for each in verdict.readings]
    if [reading[0] for reading in readings] != list(range(WAKES)):
        raise CheckFailed(f"the gateway accepted {len(readings)} of the sensor's {WAKES} readings")


def measure(core: str, plan: str) -> dict[str, int]:
    """Cycles of the mean and the longest wake and of an idle step, and bytes of flash and stack."""
    firmware = link(core, plan)
    result = firmware.run(_DEVICE.record() + bytes([WAKES]))
    if result.status != 0:
        raise CheckFailed(f"the sensor on {core} stopped at line {result.status}")
    _check_at_a_gateway(result)
    wakes = result.regions_named("wake")
    return {
        "mean": round(mean(wake.cycles for wake in wakes)),
        "longest": max(wake.cycles for wake in wakes),
        "idle": result.region("idle").cycles,
        "flash_bytes": firmware.sizes.flash,
        "stack_bytes": max(wake.stack for wake in wakes),
    }


def cycles() -> dict[str, dict[str, int]]:
    return {"m4": {plan: measure("m4", plan)["mean"] for plan in PLANS} | flash_bytes("m4")}


def run(out: Path) -> dict[str, Any]:
    found = {}
    for core in CORES:
        progress(core)
        found[core] = {plan: measure(core, plan) for plan in PLANS}
    sizes = {core: flash_bytes(core) for core in CORES}
    for name, target in LIMITS["m4"].items():
        figure = sizes["m4"].get(name) or found["m4"][name]["mean"]
        progress(
            f"m4 {name}: {figure:,} for a target of {target.limit:,}: {target.verdict(figure)}"
        )
    wakes = [
        [title, *(found[core][plan]["mean"] for core in CORES)]
        for plan, (title, _) in PLANS.items()
    ]
    programs = [[title, *(sizes[core][name] for core in CORES)] for name, title in _SIZES.items()]
    page = _PAGE.format(
        table(["Mean wake, cycles", *CORES.values()], wakes, 1),
        table(["Flash, bytes", *CORES.values()], programs, 1),
    )
    return {"cores": found, "flash_bytes": sizes, "page": page}


_SIZES = {
    "flash_each": "A frame for each reading",
    "flash_live": "Live readings, repair and commands",
    "flash_live_cold": "The same with no coupons and the small table",
}
_PAGE = f"""## The sensor

A wake takes a 12-byte reading, stores or signs it, and hands any packets to the radio. Where sleep
loses RAM, it also starts the sensor and reads the coupon from flash. Means are of {WAKES} dark
wakes, without the time that flash and radio take. Flash is the whole program under GCC -Os.

{{}}

{{}}
"""
