"""The parts of the library that a way of signing links, and the flash that the program takes."""

import math
from typing import NamedTuple

from sunsign.boards import Flash, costs
from sunsign.native import lib
from sunsign.plan.scenario import Scenario
from sunsign.plan.strategy import Strategy

_SHORT_BYTES, _SHORT_FOR_AN_OUTBOX_BYTES = 32 * 1024, 64 * 1024  # left beside the program


class Program(NamedTuple):
    """Bytes of flash."""

    sensor: int  # measured, with any expanded key
    stack: int  # an allowance, for the radio's stack

    @property
    def total(self) -> int:
        """The whole program."""
        return self.sensor + self.stack


def works_at_peaks(scenario: Scenario, strategy: Strategy) -> bool:
    """Whether the node has a use for spare energy."""
    return bool(strategy.coupons != "none" or scenario.job)


def parts(scenario: Scenario, strategy: Strategy) -> list[str]:
    """The `parts` of the sensor's plan."""
    predicts = scenario.scheduler.policy == "scheduler" and scenario.board.keeps_ram
    used = {
        "flash_pool": strategy.coupons == "flash",
        "forecasting": predicts and works_at_peaks(scenario, strategy),
        "challenges": scenario.link.challenges or scenario.readings.mode == "on-request",
        "commands": scenario.link.commands,
    }
    return [name for name in used if used[name]]


def _with(scenario: Scenario, strategy: Strategy, scheme: str) -> Program:
    """The allowance grows to fill a `firmware_kib` that the scenario gives."""
    board = scenario.board
    linked = parts(scenario, strategy) + ["live"] * (strategy.sending == "live")
    sensor = costs.program_bytes(board.core, scheme, linked)
    if scheme.startswith("uov") and not scheme.endswith("seed"):
        sensor += getattr(lib, f"SUNSIGN_{scheme.upper()}_EXPANDED_KEY_BYTES")
    least_kib = max(part.firmware_kib for part in (board.flash, board.counter_flash) if part)
    return Program(sensor, int(max(board.radio.stack_kib * 1024, least_kib * 1024 - sensor)))


def signs_only_cold(scenario: Scenario, strategy: Strategy) -> bool:
    """Whether the plan names `sunsign_p256_cold`, which makes no coupons."""
    return scenario.signing.scheme == "p256" and strategy.coupons == "none"


def has_small_tables(scenario: Scenario, strategy: Strategy) -> bool:
    """They make a signature slower, so they are for a flash that is short. A node that signs
    seldom has more use for the room."""
    board = scenario.board
    part = board.counter_flash or board.flash
    size_kib = board.program_kib or (part.size_kib if part.holds_program else math.inf)
    if strategy.signer != "sunsign" or not signs_only_cold(scenario, strategy):
        return False
    left = size_kib * 1024 - _with(scenario, strategy, "p256_cold").total
    data = _SHORT_BYTES if strategy.sending == "each" else _SHORT_FOR_AN_OUTBOX_BYTES
    return left < (0 if board.program_kib else data)


def program(scenario: Scenario, strategy: Strategy) -> Program:
    """The flash that this way's firmware takes."""
    signing = scenario.signing
    scheme = signing.scheme.replace("-", "_") + "_seed" * signing.key_from_seed
    scheme += "_cold" * signs_only_cold(scenario, strategy)
    return _with(scenario, strategy, scheme + "_small" * has_small_tables(scenario, strategy))


def program_share(scenario: Scenario, strategy: Strategy, part: Flash) -> int:
    """The bytes of the program that lie in this part."""
    holds = (part.holds_program or part.firmware_kib) and scenario.board.program_kib is None
    return program(scenario, strategy).total if holds else 0


def room_bytes(scenario: Scenario, strategy: Strategy, part: Flash) -> float:
    """What the program leaves of this part."""
    return max(0.0, part.size_kib * 1024 - program_share(scenario, strategy, part))
