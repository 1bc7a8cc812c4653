"""The helpers that assembly templates call: functions, registers and labels."""

from collections.abc import Callable, Iterable
from itertools import count
from types import SimpleNamespace

from dse.asm.regions import tag_region
from dse.asm.registers import ARGUMENTS, REGISTERS, SAVED, TEMPORARIES
from dse.asm.syntax import parse

Body = Callable[[], str]
STACK_ALIGNMENT = 16
LARGEST_IMMEDIATE = 2032  # the largest step of sp that fits an addi and keeps the alignment


class AssemblyHelpers:
    def __init__(self, xlen: int) -> None:
        self._word = xlen // 8
        self._labels = count()
        self.given_out: set[str] = set()  # the template knows these by role, so others would do as well

    def variables(self) -> dict[str, object]:
        return {
            "function": self.function,
            "routine": routine,
            "region": region,
            "registers": self.registers,
            "label": self.label,
        }

    def registers(self, keep: str | Iterable[str] = "", **roles: int) -> SimpleNamespace:
        given = registers(keep, **roles)
        for names in vars(given).values():
            self.given_out.update([names] if isinstance(names, str) else names)
        return given

    def label(self, name: str = "label") -> str:
        return f".L{name}_{next(self._labels)}"

    def function(self, name: str, stack: int = 0, saves: Iterable[str] = (), *, caller: Body) -> str:
        """Wraps the body in a frame that saves the callee-saved registers that it names."""
        body = caller()
        statements = set(parse(body))
        named = {REGISTERS[number] for statement in statements for number in statement.registers} | set(saves)
        if any(statement.mnemonic in ("call", "jal", "jalr") for statement in statements):
            named.add("ra")
        kept = [register for register in ("ra", *SAVED) if register in named]
        entry, leave = self._frame(kept, stack)
        return _section(name, [f".globl {name}"], [*entry, body, *leave])

    def _frame(self, kept: list[str], stack: int) -> tuple[list[str], list[str]]:
        """The code that opens and closes a frame: `stack` bytes at sp, and the kept registers above them."""
        store, load = ("sd", "ld") if self._word == 8 else ("sw", "lw")
        size = -(-(stack + len(kept) * self._word) // STACK_ALIGNMENT) * STACK_ALIGNMENT
        steps = [min(LARGEST_IMMEDIATE, size - done) for done in range(0, size, LARGEST_IMMEDIATE)]
        slots = [
            f"{register}, {steps[0] - (index + 1) * self._word}(sp)" for index, register in enumerate(kept)
        ]
        entry = [f"addi sp, sp, -{step}" for step in steps]
        leave = [f"addi sp, sp, {step}" for step in steps]
        entry[1:1] = [f"{store} {slot}" for slot in slots]
        return entry, [*leave[1:], *(f"{load} {slot}" for slot in slots), *leave[:1]]


def routine(name: str, *, caller: Body) -> str:
    return _section(name, [], [caller()])


def region(name: str, *, caller: Body) -> str:
    return tag_region(name, caller())


def registers(keep: str | Iterable[str] = "", **roles: int) -> SimpleNamespace:
    """Gives out registers, caller-saved first, leaving alone those in `keep`."""
    kept = set(keep.split() if isinstance(keep, str) else keep)
    free = [register for register in (*TEMPORARIES, *ARGUMENTS[::-1], *SAVED, "ra") if register not in kept]
    if sum(roles.values()) > len(free):
        raise ValueError(f"{sum(roles.values())} registers are asked for, and {len(free)} are free")
    pool = iter(free)
    return SimpleNamespace(
        **{
            role: next(pool) if size == 1 else [next(pool) for _ in range(size)]
            for role, size in roles.items()
        }
    )


def _section(name: str, directives: list[str], code: list[str]) -> str:
    """Each function has a section of its own, so that the linker can drop it."""
    head = [f'.section .text.{name},"ax",@progbits', *directives, f".type {name}, @function", f"{name}:"]
    return "\n".join([*head, *code, "ret", f".size {name}, . - {name}", ""])
