"""The one table of the signals between a core, its memories, the unit port and the units."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache

INSTRUCTION_BITS = 32
ADDRESS_BITS = 32
REGISTER_NUMBER_BITS = 5
EXTENSION_PREFIX = "ise_"  # of the core's side of the unit port
CORE_PREFIX = "core_"  # of the core's data request, where it passes through the unit port


@dataclass(frozen=True)
class Pin:
    """One of a module's ports."""

    name: str
    direction: str  # as Verilog spells it
    width: int = 1

    @property
    def is_input(self) -> bool:
        return self.direction == "input"

    @property
    def range(self) -> str:
        """What a declaration has before the name, padded so that the names line up."""
        return f"[{self.width - 1}:0]".ljust(6) if self.width > 1 else " " * 6

    @property
    def declaration(self) -> str:
        return f"{self.direction:6} wire {self.range} {self.name}"


Pins = tuple[Pin, ...]


@dataclass(frozen=True)
class Loans:
    """What a core lends its units beyond two operands. Each makes the core itself larger."""

    third_source: bool = False  # a third read port of the register file, with its forwarding
    multiplier: bool = False

    @classmethod
    def of(cls, borrowed: Iterable["Loans"]) -> "Loans":
        """What serves all of these."""
        each = list(borrowed)
        return cls(any(loans.third_source for loans in each), any(loans.multiplier for loans in each))


NO_LOANS = Loans()


@dataclass(frozen=True)
class Signals:
    clock: Pins

    # Directions are the core's.
    fetch: Pins
    data_request: Pins
    data_answer: Pins
    status: Pins
    trace: Pins

    # Directions are the unit port's. The core has the same signals, after EXTENSION_PREFIX.
    decode: Pins
    execute: Pins
    third_decode: Pins
    third_execute: Pins
    multiplier: Pins

    # Directions are a unit's. It may also have `clock`, `execute`, `third_execute` and `multiplier`.
    unit_memory: Pins

    @property
    def core(self) -> Pins:
        """The ports of a core without units, inputs first."""
        pins = self.clock + self.fetch + self.data_request + self.data_answer + self.status + self.trace
        return inputs(pins) + outputs(pins)

    def extension(self, loans: Loans) -> Pins:
        """All that passes between the core and the unit port."""
        third_source = self.third_decode + self.third_execute if loans.third_source else ()
        return self.decode + self.execute + third_source + (self.multiplier if loans.multiplier else ())

    @property
    def core_request(self) -> Pins:
        """The core's data request, as it enters a unit port that shares the memory."""
        return tuple(Pin(CORE_PREFIX + pin.name, "input", pin.width) for pin in self.data_request)

    @property
    def unit(self) -> Pins:
        """The ports that any unit may declare, beside those that its own instructions give."""
        return self.clock + self.execute + self.third_execute + self.multiplier + self.unit_memory


@cache
def signals_at(xlen: int) -> Signals:
    return Signals(
        clock=(Pin("clk", "input"), Pin("rst", "input")),
        fetch=(
            Pin("imem_valid", "output"),
            Pin("imem_addr", "output", ADDRESS_BITS),
            Pin("imem_ready", "input"),
            Pin("imem_rdata", "input", INSTRUCTION_BITS),
        ),
        data_request=(
            Pin("dmem_valid", "output"),
            Pin("dmem_addr", "output", ADDRESS_BITS),
            Pin("dmem_wstrb", "output", xlen // 8),
            Pin("dmem_wdata", "output", xlen),
        ),
        data_answer=(Pin("dmem_ready", "input"), Pin("dmem_rdata", "input", xlen)),
        status=(Pin("trap", "output"),),
        trace=(
            Pin("trace_valid", "output"),
            Pin("trace_pc", "output", ADDRESS_BITS),
            Pin("trace_rd", "output", REGISTER_NUMBER_BITS),
            Pin("trace_value", "output", xlen),
            Pin("trace_stall", "output", 3),
            Pin("trace_cause", "output", 2),
            Pin("trace_address", "output", ADDRESS_BITS),
        ),
        decode=(
            Pin("decode", "input", INSTRUCTION_BITS),
            Pin("hit", "output"),
            Pin("reads_rs1", "output"),
            Pin("reads_rs2", "output"),
            Pin("writes_rd", "output"),
        ),
        execute=(
            Pin("valid", "input"),
            Pin("insn", "input", INSTRUCTION_BITS),
            Pin("rs1", "input", xlen),
            Pin("rs2", "input", xlen),
            Pin("ready", "output"),
            Pin("result", "output", xlen),
        ),
        third_decode=(Pin("reads_rs3", "output"), Pin("rs3_number", "output", REGISTER_NUMBER_BITS)),
        third_execute=(Pin("rs3", "input", xlen),),
        multiplier=(
            Pin("mul_valid", "output"),
            Pin("mul_a", "output", xlen),
            Pin("mul_a_signed", "output"),
            Pin("mul_b", "output", xlen),
            Pin("mul_b_signed", "output"),
            Pin("mul_ready", "input"),
            Pin("mul_lower", "input", xlen),
            Pin("mul_upper", "input", xlen),
        ),
        unit_memory=(
            Pin("mem_valid", "output"),
            Pin("mem_write", "output"),
            Pin("mem_addr", "output", ADDRESS_BITS),
            Pin("mem_wdata", "output", xlen),
            Pin("mem_ready", "input"),
            Pin("mem_rdata", "input", xlen),
        ),
    )


def inputs(pins: Iterable[Pin]) -> Pins:
    return tuple(pin for pin in pins if pin.is_input)


def outputs(pins: Iterable[Pin]) -> Pins:
    return tuple(pin for pin in pins if not pin.is_input)


def names_of(pins: Iterable[Pin]) -> list[str]:
    return [pin.name for pin in pins]


def prefixed(prefix: str, pins: Iterable[Pin]) -> Pins:
    return tuple(replace(pin, name=prefix + pin.name) for pin in pins)
