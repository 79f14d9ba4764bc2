"""P-256 kernels for the Cortex-M4, M7 and M33; see curve/kernels.h.

Arithmetic runs on an accumulator, r0-r7. Private routines combine it with the number at r12, and
may overwrite every other register. The C entry points save registers once, however many operations
they then run, and keep the bottom of their frame for the routines' spills and return address.
In the small profile the longest kernels give way to shorter, slower ones.

Values that do not fit in registers go to the stack, since the FPU would be no faster. So the same
code runs with and without one, leaves no secret there, and adds no FPU state to an interrupt. The
scan chooses with SEL, and leaves each coordinate in registers for the product that follows.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from codegen import asm
from codegen.curve import m4_inverse, m4_products
from codegen.curve.formulas import FORMULAS, OFFSETS, XYZZ_ADD, Formula
from codegen.curve.moduli import P256_N, montgomery_factor
from codegen.thumb2 import address_of, set_to

ACCUMULATOR = "{r0-r7}"
ORDER = "sunsign_p256_sc_n"
_SINGLY = {"load": "ldr", "store": "str"}


def _function(name: str, body: Sequence[str]) -> str:
    return asm.function(f"sunsign_{name}", body, thumb=True)


def _chain(first: str, rest: str, operands: Sequence[str]) -> list[str]:
    """One carry chain over the accumulator."""
    return [f"{rest if i else first} r{i}, r{i}, {operand}" for i, operand in enumerate(operands)]


def _with_memory(first: str, rest: str, *, reverse: bool = False) -> list[str]:
    """One carry chain of the accumulator and the number at r12."""
    lines = []
    for i in range(8):
        if i % 4 == 0:
            lines.append("ldm r12!, {r8-r11}")
        operands = f"r{8 + i % 4}, r{i}" if reverse else f"r{i}, r{8 + i % 4}"
        lines.append(f"{rest if i else first} r{i}, {operands}")
    return lines


def _p_if(mask: str) -> list[str]:
    return [mask, mask, mask, "#0", "#0", "#0", f"{mask}, lsr #31", mask]


def _subtract(*, reverse: bool) -> list[str]:
    borrow = [*_with_memory("subs", "sbcs", reverse=reverse), "sbc r8, r8, r8"]
    return [*borrow, *_chain("adds", "adcs", _p_if("r8")), "bx lr"]


def _add() -> list[str]:
    p = ["#-1", "#-1", "#-1", "#0", "#0", "#0", "#1", "#-1"]
    return [
        *_with_memory("adds", "adcs"),
        "mov r8, #0",
        "adc r8, r8, #0",
        *_chain("subs", "sbcs", p),
        "sbc r8, r8, #0",
        *_chain("adds", "adcs", _p_if("r8")),
        "bx lr",
    ]


def _half() -> list[str]:
    shifts = [f"rrxs r{i}, r{i}" for i in reversed(range(8))]
    return ["sbfx r8, r0, #0, #1", *_chain("adds", "adcs", _p_if("r8")), *shifts, "bx lr"]


def _scalar_reduce() -> list[str]:
    """Subtract n from the accumulator, whose top bit is r12, unless that makes it negative."""
    dense = [f"r{8 + i}" for i in range(4)]
    return [
        *address_of("r8", ORDER),
        "ldm r8, {r8-r11}",
        *_chain("subs", "sbcs", [*dense, "#-1", "#-1", "#0", "#-1"]),
        "sbc r12, r12, #0",
        *(f"and {register}, {register}, r12" for register in dense),
        *_chain("adds", "adcs", [*dense, "r12", "r12", "#0", "r12"]),
        "bx lr",
    ]


def _rolled_scalar_multiply() -> tuple[list[str], int]:
    """As m4_products.scalar_multiply, a word of the first factor at a time: a quarter of the code.

    The accumulator and r8 hold the running sum, below 2n, and r9 a row's carry.
    """
    row = ["mov r9, #0"]
    for i in range(8):
        row += [f"ldr r11, [r12, #{4 * i}]", f"umaal r{i}, r9, r10, r11"]
    code = [
        "add lr, sp, #4",
        "stm lr, {r0-r7, r12}",
        *(f"movs r{i}, #0" for i in range(8)),
        "mov r8, r0",
        "1:",
        "ldr r10, [lr], #4",
        "ldr r12, [sp, #36]",
        *row,
        "adds r8, r8, r9",
        *set_to("r10", montgomery_factor(P256_N, 32)),
        "mul r10, r10, r0",
        *address_of("r12", ORDER),
        *row,
        *(f"mov r{i}, r{i + 1}" for i in range(7)),
        "mov r10, #0",
        "adc r10, r10, #0",
        "adds r7, r8, r9",
        "adc r8, r10, #0",
        "add r9, sp, #36",
        "cmp lr, r9",
        "bne 1b",
        "mov r12, r8",
    ]
    return code, 40


def _spilling(code: tuple[list[str], int], *leave: str) -> tuple[list[str], int]:
    """A routine that needs lr, and the bytes that it takes at the bottom of its caller's frame."""
    return ["str lr, [sp]", *code[0], *leave], code[1]


def _single(routine: str, spills: int) -> list[str]:
    """void f(out, a, b), or f(out, a)."""
    reserve = [f"sub sp, #{spills}"] if spills else []
    return [
        "push {r0, r4-r11, lr}",
        *reserve,
        "mov r12, r2",
        f"ldm r1, {ACCUMULATOR}",
        f"bl sunsign_m4_{routine}",
        f"ldr r12, [sp, #{spills}]",
        f"stm r12, {ACCUMULATOR}",
        f"add sp, #{spills + 4}",
        "pop {r4-r11, pc}",
    ]


def _fused(
    formula: Formula, spills: int, arguments: int, fetches: Mapping[str, Sequence[str]]
) -> list[str]:
    """A point formula. `fetches` gives code of their own to loads; FRAME is its first argument."""
    frame = spills + 32 * len(formula.temporaries)

    def offset(temporary: str) -> int:
        return spills + 32 * formula.temporaries.index(temporary)

    def address(operand: str) -> list[str]:
        if operand in formula.temporaries:
            return [f"add r12, sp, #{offset(operand)}"]
        parameter, _, member = operand.partition(".")
        lines = [f"ldr r12, [sp, #{frame + 4 * formula.parameters.index(parameter)}]"]
        return lines + [f"add r12, #{OFFSETS[member]}"] * (OFFSETS[member] > 0)

    lines = [f"push {{{', '.join(f'r{i}' for i in range(arguments))}, r4-r11, lr}}"]
    lines.append(f"sub sp, #{frame}")
    for operation, operand in formula.on_accumulator():
        if operand is None:
            lines.append(f"bl sunsign_m4_{operation}")
        elif operation == "load" and operand in fetches:
            lines += [line.replace("FRAME", str(frame)) for line in fetches[operand]]
        elif operation in _SINGLY and operand in formula.temporaries:  # faster than LDM and STM
            move = _SINGLY[operation]
            lines += [f"{move} r{i}, [sp, #{offset(operand) + 4 * i}]" for i in range(8)]
        else:
            moves = {"load": f"ldm r12, {ACCUMULATOR}", "store": f"stm r12, {ACCUMULATOR}"}
            lines += [*address(operand), moves.get(operation, f"bl sunsign_m4_{operation}")]
    return [*lines, f"add sp, #{frame + 4 * arguments}", "pop {r4-r11, pc}"]


def _negate(words: Sequence[str], mask: str) -> list[str]:
    """p - a is ~a + (p + 1)."""
    successor = [f"{mask}, lsr #31", "#0", "#0", f"{mask}, lsr #31", mask]
    return [
        *(f"eors {word}, {word}, {mask}" for word in words),
        *(
            f"{'adcs' if i else 'adds'} {word}, {word}, {operand}"
            for i, (word, operand) in enumerate(zip(words[3:], successor))
        ),
    ]


def _negate_if() -> list[str]:
    words = ["r2", "r3", "r4", "r5", "r6", "r7", "r12", "lr"]
    everything = "{" + ", ".join(words) + "}"
    body = [f"ldm r0, {everything}", *_negate(words, "r1"), f"stm r0, {everything}"]
    return ["push {r4-r7, lr}", *body, "pop {r4-r7, pc}"]


def _scan(entries: int, unrolled: int) -> list[str]:
    """Fetch one coordinate of entry r8, given that of entry 0 at r12. It takes two words of stack.

    SEL chooses on the GE flags, without a branch or a conditional instruction. With 16 entries,
    each half of lr holds one bit, which UADD16 carries into those flags at the wanted entry. With
    more, each byte counts down from 128 + r8, and entries are taken while its top bit is set.
    """
    if entries == 16:
        start = ["sub r8, #1", "mov lr, #0x80008000", "lsr lr, lr, r8"]
        entry = ["uadd16 lr, lr, lr"]
    else:
        start = ["add r8, #128", "orr r8, r8, r8, lsl #8", "orr lr, r8, r8, lsl #16"]
        entry = ["sub lr, lr, #0x01010101", "uadd8 r8, lr, lr"]
    entry += ["ldm r12!, {r8-r11}", *(f"sel r{i}, r{8 + i}, r{i}" for i in range(4))]
    entry += [*(f"ldr r{8 + i}, [r12, #{4 * i}]" for i in (1, 2, 3)), "ldr r8, [r12], #48"]
    entry += [f"sel r{4 + i}, r{8 + i}, r{4 + i}" for i in range(4)]
    return [
        "str lr, [sp]",
        *start,
        f"add r8, r12, #{64 * entries}",
        "str r8, [sp, #4]",
        f"ldm r12, {ACCUMULATOR}",
        "add r12, #64",
        "1:",
        *entry * unrolled,
        "ldr.w r8, [sp, #4]",
        "cmp r12, r8",
        "bne 1b",
        "ldr pc, [sp]",
    ]


def _fetch(member: str) -> list[str]:
    """Scan for a coordinate, in a function whose arguments 1 and 2 are the block and the index."""
    lines = ["ldr r12, [sp, #FRAME + 4]", "ldr r8, [sp, #FRAME + 8]"]
    return [*lines, *["add r12, #32"] * (member == "y"), "bl sunsign_m4_scan"]


def _base_scan() -> list[str]:
    lines = ["push {r0-r2, r4-r11, lr}", "sub sp, #8"]
    for member in "xy":
        lines += [line.replace("FRAME", "8") for line in _fetch(member)]
        lines += ["ldr r12, [sp, #8]", *["add r12, #32"] * (member == "y")]
        lines.append(f"stm r12, {ACCUMULATOR}")
    return [*lines, "add sp, #20", "pop {r4-r11, pc}"]


def _base_add(spills: int) -> list[str]:
    """An addition whose entry goes from the scan straight into its products."""
    negate = ["ldr r8, [sp, #FRAME + 12]", *_negate([f"r{i}" for i in range(8)], "r8")]
    return _fused(XYZZ_ADD, spills, 4, {"q.x": _fetch("x"), "q.y": _fetch("y") + negate})


def _copy() -> list[str]:
    """sunsign_rom_copy, for a multiple of 64 bytes."""
    half = ["ldm r1!, {r3-r10}", "stm r0!, {r3-r10}"]
    return ["push {r4-r10, lr}", "1:", *half * 2, "subs r2, #64", "bne 1b", "pop {r4-r10, pc}"]


def _in_range() -> list[str]:
    return [
        "push {r4-r11, lr}",
        f"ldm r0, {ACCUMULATOR}",
        *_any_bit("lr"),
        *address_of("r12", ORDER),
        *_with_memory("subs", "sbcs"),
        "sbc r0, r0, r0",
        "ands r0, r0, lr",
        "pop {r4-r11, pc}",
    ]


def _any_bit(mask: str) -> list[str]:
    """The mask of a nonzero accumulator."""
    gather = [f"orr {mask}, {mask if i > 1 else 'r0'}, r{i}" for i in range(1, 8)]
    return [*gather, f"negs {mask}, {mask}", f"sbc {mask}, {mask}, {mask}"]


def _respond(spills: int) -> list[str]:
    """All of a signature's arithmetic in one call. The byte strings need no alignment."""
    swap = [f"rev r{i}, r{i}" for i in range(8)]
    return [
        "push {r0, r3-r11, lr}",
        f"sub sp, #{spills}",
        "mov r12, r2",
        *(f"ldr r{i}, [r1, #{28 - 4 * i}]" for i in (0, 2, 3, 4, 5, 6, 7, 1)),
        *swap,
        "bl sunsign_m4_sc_add",
        f"ldr r12, [sp, #{spills + 4}]",
        "bl sunsign_m4_sc_mul",
        f"ldr r12, [sp, #{spills}]",
        *swap,
        *(f"str r{i}, [r12, #{28 - 4 * i}]" for i in range(8)),
        *_any_bit("r0"),
        "movs r1, #0",
        *(f"str r1, [sp, #{offset}]" for offset in range(4, spills, 4)),
        f"add sp, #{spills + 8}",
        "pop {r4-r11, pc}",
    ]


def _exported(name: str, link_name: str, code: list[str], spills: int = 0) -> list[str]:
    """A private routine and its C entry point."""
    return [_function(f"m4_{name}", code), _function(f"p256_{link_name}", _single(name, spills))]


def _field_products(*, small: bool) -> list[str]:
    multiply, multiply_spills = _spilling(m4_products.field_multiply(), "ldr pc, [sp]")
    square, square_spills = _spilling(m4_products.field_square(), "ldr pc, [sp]")
    if small:
        square = [
            f"add r12, sp, #{multiply_spills}",
            f"stm r12, {ACCUMULATOR}",
            "b.w sunsign_m4_mul",
        ]
        square_spills = multiply_spills + 32
    spills = max(multiply_spills, square_spills)
    return [
        *_exported("mul", "fe_mul", multiply, multiply_spills),
        *_exported("sqr", "fe_sqr", square, square_spills),
        *(_function(f"p256_{f.name}", _fused(f, spills, len(f.parameters), {})) for f in FORMULAS),
        _function("base_add", _base_add(spills)),
        "#if SUNSIGN_COMB_TEETH == 5",
        _function("m4_scan", _scan(16, unrolled=1 if small else 5)),
        "#else",
        _function("m4_scan", _scan(32, unrolled=1)),
        "#endif",
    ]


def _scalar_products(*, small: bool) -> list[str]:
    product = _rolled_scalar_multiply() if small else m4_products.scalar_multiply()
    multiply, spills = _spilling(product, "ldr lr, [sp]", "b.w sunsign_m4_sc_reduce")
    return [
        *_exported("sc_mul", "sc_mul", multiply, spills),
        "#ifdef SUNSIGN_HAS_SC_RESPOND",
        _function("sc_respond", _respond(spills)),
        "#endif",
        _function("gcd_row", m4_inverse.row(small=small)),
    ]


def generate() -> str:
    carry = ["mov r12, #0", "adc r12, r12, #0", "b.w sunsign_m4_sc_reduce"]
    return asm.guarded(
        "defined(SUNSIGN_ARCH_M4)",
        "#ifdef SUNSIGN_SMALL_TABLE",
        *_field_products(small=True),
        *_scalar_products(small=True),
        "#else",
        *_field_products(small=False),
        *_scalar_products(small=False),
        "#endif",
        *_exported("add", "fe_add", _add()),
        *_exported("sub", "fe_sub", _subtract(reverse=False)),
        *_exported("half", "fe_half", _half()),
        *_exported("sc_add", "sc_add", [*_with_memory("adds", "adcs"), *carry]),
        _function("m4_rsub", _subtract(reverse=True)),
        _function("m4_sc_reduce", _scalar_reduce()),
        _function("sc_in_range", _in_range()),
        _function("rom_copy", _copy()),
        _function("base_scan", _base_scan()),
        _function("p256_fe_negate_if", _negate_if()),
        _function("gcd_steps", m4_inverse.steps()),
        header="curve/kernels.h",
    )
