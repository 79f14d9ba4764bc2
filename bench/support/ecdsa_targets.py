"""The P-256 node's figures hold to within 5% of release 0.2's: cycles, or bytes where so named."""

from bench.support.targets import Target, Targets

_HELD = {
    "m4": {
        "wake_sign": 21_840,
        "sign_ram_lease1": 4_532,
        "sign_compact": 6_623,
        "sign_flash": 9_463,
        "sign_cold": 249_458,
        "coupon": 173_681,
        "refill_step": 42_219,
        "verify": 794_530,
        "verify_known": 251_268,
        "flash_bytes": 32_304,
        "compact_coupon_bytes": 36,
    },
    "m4-direct": {"coupon": 124_591, "added_ram_bytes": 4_696},
    "m0plus": {
        "wake_sign": 51_159,
        "sign_ram_lease1": 11_697,
        "sign_compact": 18_260,
        "sign_flash": 25_076,
        "sign_cold": 995_818,
        "coupon": 757_132,
        "refill_step": 190_144,
        "verify": 4_222_585,
        "verify_known": 1_226_122,
    },
    "rv32imc": {"coupon": 549_668},
    "avr": {"coupon": 3_493_550, "verify": 18_121_282},
    "msp430": {"coupon": 2_571_688, "verify": 11_638_136},
    "m4-small": {"coupon": 293_192},
    "m0plus-small": {"coupon": 1_575_904},
}

# The check of the whole node, at the start and end of a call, takes 360 cycles on M4.
# A refill that pauses, as the benchmark's does after each step, checksums its unfinished batch.
_MISSED = {("m4", "sign_ram_lease1"): 4_900}

TARGETS: Targets = {
    build: {
        name: Target(figure * 105 // 100, _MISSED.get((build, name)))
        for name, figure in figures.items()
    }
    for build, figures in _HELD.items()
}
