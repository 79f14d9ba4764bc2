"""sunsign_plan.h: the settings of a simulated run, for the firmware."""

import re
from collections.abc import Mapping
from typing import Any

from sunsign.native import ffi
from sunsign.plan.engine import Setup
from sunsign.plan.firmware import SensorPlan

_TEMPLATE = """\
/* Written by `sunsign plan`. Change the scenario and plan again, rather than edit this file. */
{options}#if !defined(SUNSIGN_PLAN_OPTIONS_ONLY) && !defined(SUNSIGN_PLAN_H)
#define SUNSIGN_PLAN_H

#include <sunsign.h>

{macros}

/* Define these two before this header, and a board with too little stops the build. */
#if defined(SUNSIGN_BOARD_PARTITION_BYTES)
SUNSIGN_PLAN_ASSERT(the_partition_is_smaller_than_the_plan_needs,
                    SUNSIGN_BOARD_PARTITION_BYTES >= SUNSIGN_PLAN_PARTITION_BYTES);
#endif
#if defined(SUNSIGN_BOARD_RAM_BYTES)
SUNSIGN_PLAN_ASSERT(the_ram_is_smaller_than_the_plan_needs,
                    SUNSIGN_BOARD_RAM_BYTES >= SUNSIGN_PLAN_MEMORY_BYTES + sizeof(sunsign_sensor));
#endif
SUNSIGN_PLAN_ASSERT(the_plan_needs_more_memory_than_this_core_can_address,
                    SUNSIGN_PLAN_MEMORY_BYTES <= (size_t)-1 / 2);

static const sunsign_sensor_plan sunsign_plan = {initializer};

#endif
"""
LEAST_FLASH = """
/* Flash is short. To have the small tables and no code for coupons, build the library with this
 * file's path as SUNSIGN_PLAN_HEADER. */
#ifndef SUNSIGN_SMALL_TABLE
#define SUNSIGN_SMALL_TABLE 1
#endif
#ifndef SUNSIGN_NO_COUPONS
#define SUNSIGN_NO_COUPONS 1
#endif

"""
_ASSERT = "#define SUNSIGN_PLAN_ASSERT(what, holds) typedef char what[(holds) ? 1 : -1]"


def string_literal(text: str) -> str:
    """A C string of this text in UTF-8. Nothing in it can end the string or form a trigraph."""
    unsafe = re.compile(rb"[^A-Za-z0-9 .,:;()+=_-]")
    return (
        '"'
        + unsafe.sub(lambda byte: b"\\%03o" % byte[0][0], text.encode(errors="replace")).decode()
        + '"'
    )


def _initializer(value: Any, kind: Any, indent: str = "") -> str:
    """Members come in the struct's order, as C++ demands, and zeros are left out."""
    if isinstance(value, Mapping):
        inner = indent + "    "
        lines = (
            f"{inner}.{name} = {_initializer(value[name], member.type, inner)},\n"
            for name, member in kind.fields
            if value.get(name)
        )
        return "{\n" + "".join(lines) + indent + "}"
    if isinstance(value, list):
        return "{" + ", ".join(_initializer(each, kind.item) for each in value) + "}"
    if isinstance(value, str):
        return f"&sunsign_{value}"
    return f"{value}UL" if value >= 2**31 else str(value).lower()


def header_text(plan: SensorPlan, title: str, way: str, setup: Setup) -> str:
    """The whole file. `title` is the user's own text."""
    pool, page = plan.own_pool, plan.partition.sector_bytes
    macros = {
        "TITLE": string_literal(title[:200]),
        "WAY": string_literal(way),
        "PERIOD_MS": f"{round(setup.period_s * 1000)}UL /* between readings */",
        "READING_BYTES": plan.settings["reading_bytes"],
        "STORED_DIVISOR": f"{setup.stored_divisor} /* divide the board's stored_uj by this */",
        "MEMORY_BYTES": f"({plan.memory_bytes}UL + SUNSIGN_DIRECT_READS_BYTES)",
        "PARTITION_BYTES": f"{plan.partition_bytes}UL /* in pages of {page} */",
    }
    if pool:
        macros["POOL_FLASH_BYTES"] = f"{plan.region_bytes['pool']}UL /* the board's pool_flash */"
    lines = [f"#define SUNSIGN_PLAN_{name} {value}" for name, value in macros.items()]
    return _TEMPLATE.format(
        options=LEAST_FLASH * plan.small_tables,
        macros="\n".join([*lines, "", _ASSERT]),
        initializer=_initializer(plan.settings, ffi.typeof("sunsign_sensor_plan")),
    )
