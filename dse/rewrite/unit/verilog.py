"""Writes a proposal's circuit as Verilog, one named signal for each net."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from dse.rewrite.algebra.operations import PRODUCTS
from dse.rewrite.algebra.tables import Entries, lowered
from dse.rewrite.algebra.words import REGISTERS, ones, runs
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.datapath import Net, Strand, Wiring, merge, nets_of
from dse.rewrite.unit.notation import table_names
from dse.rewrite.unit.rom import factored

MAX_FIELDS = 2  # in one strand; beyond this, a mask reads better
SIGNAL_NAMES = {"add": "sum", "sub": "difference", "and": "both", "or": "either", "xor": "mixed"}
SIGNAL_NAMES |= {"wire": "moved", "constant": "constant", "lookup": "entry", "sign": "spread"}
SIGNAL_NAMES |= dict.fromkeys(("sll", "srl", "sra", "ror"), "shifted") | {"slt": "less", "sltu": "less"}
SIGNAL_NAMES |= {"select": "chosen", "mul": "lower", "mulh": "upper", "mulhu": "upper"}


@dataclass(frozen=True)
class Signal:
    """A wire if it has one value. Otherwise a case statement, whose last value is the default."""

    name: str
    width: int
    values: list[tuple[str, str]]  # the case labels, and the value
    selector: str = ""
    remark: str = ""


def primitive(op: str, operands: Sequence[str], xlen: int) -> str:
    """An operation on signals of XLEN bits. A product is that of the core's multiplier."""
    if op == "select":
        return "|{} ? {} : {}".format(*operands)
    if op in PRODUCTS:
        return "mul_lower" if op == "mul" else "mul_upper"
    a, b = operands
    amount = f"{b}[{xlen.bit_length() - 2}:0]"
    return {
        "add": f"{a} + {b}",
        "sub": f"{a} - {b}",
        "and": f"{a} & {b}",
        "or": f"{a} | {b}",
        "xor": f"{a} ^ {b}",
        "sll": f"{a} << {amount}",
        "srl": f"{a} >> {amount}",
        "sra": f"$signed({a}) >>> {amount}",
        "ror": f"{a} >> {amount} | {a} << ({xlen.bit_length() - 1}'d0 - {amount})",
        "slt": f"{{{xlen - 1}'b0, $signed({a}) < $signed({b})}}",
        "sltu": f"{{{xlen - 1}'b0, {a} < {b}}}",
    }[op]


def literal(value: int, width: int) -> str:
    return f"{width}'h{value & ones(width):0{-(-width // 4)}x}"


@dataclass(frozen=True)
class Datapath:
    signals: list[Signal]  # each after those that it reads
    result: str
    factors: list[str]  # for the core's multiplier, if it multiplies
    has_signed_factors: bool


def datapath_of(proposal: Proposal, immediate: str) -> Datapath:
    writer, nets = _Writer(proposal, immediate), nets_of(merge(proposal.patterns))
    for net in nets:
        writer.add(net)
    products = [net for net in nets if net.op in PRODUCTS]
    factors = [writer.names[arg] for net in products[:1] for arg in net.args]
    return Datapath(
        writer.signals, writer.names[nets[-1]], factors, any(net.op == "mulh" for net in products)
    )


@dataclass
class _Writer:
    proposal: Proposal
    immediate: str
    signals: list[Signal] = field(default_factory=list)
    names: dict[Net, str] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, net: Net) -> None:
        if net.op in REGISTERS:
            self.names[net] = net.op
            return
        xlen, args, stem = self.proposal.xlen, [self.names[arg] for arg in net.args], SIGNAL_NAMES[net.op]
        name = self.names[net] = f"{stem}{self.counts[stem]}"
        self.counts[stem] += 1
        match net.op:
            case "wire":
                values = [_wired(args, wiring, xlen) for wiring in net.choices]
            case "constant":
                values = [literal(value, xlen) for value in net.choices]
            case "lookup":
                values = self._add_tables(net.choices, name, args[0])
            case "xor":
                values = [" ^ ".join(args)]
            case "sign":
                values = [f"{{{xlen}{{{args[0]}[0]}}}}"]
            case _:
                values = [primitive(net.op, args, xlen)]
        cases = _cases(values, self.proposal.immediate_bits)
        self.signals.append(Signal(name, xlen, cases, self.immediate))

    def _add_tables(self, tables: tuple[Entries, ...], name: str, index: str) -> list[str]:
        """Writes each as a case statement, without the bits that follow from others. Gives their values."""
        xlen, names = self.proposal.xlen, table_names(self.proposal)
        rom = factored(tuple(dict.fromkeys(tables)))
        signal_of, selector = {0: ("", 0)}, f"{index}[{rom.index_bits - 1}:0]"
        for table, layout in rom.layouts.items():
            plain, shift = lowered(table, xlen)
            padded = [*layout, *[0] * xlen]
            columns = [padded[(bit + shift) % xlen] for bit in range(max(plain).bit_length())]
            if own := [
                each for each in dict.fromkeys(columns) if each in rom.stored and each not in signal_of
            ]:
                rows = (sum((c >> i & 1) << n for n, c in enumerate(own)) for i in range(1 << rom.index_bits))
                cases = [(literal(i, rom.index_bits), literal(row, len(own))) for i, row in enumerate(rows)]
                what = "The table" if own == columns else "The linearly independent bits of the table"
                signal = f"{name}_{names[plain]}"
                self.signals.append(Signal(signal, len(own), cases, selector, f"{what} {names[plain]}."))
                signal_of |= {column: (signal, n) for n, column in enumerate(own)}
        sums = [
            " ^ ".join(
                "{}[{}]".format(*signal_of[rom.stored[part]]) if part >= 0 else "1'b1" for part in parts
            )
            for parts in reversed(rom.derived.values())
        ]
        if sums:
            value = "{\n        " + ",\n        ".join(sums) + "\n    }"
            self.signals.append(Signal(f"{name}_rest", len(sums), [("", value)], remark="The other bits."))
            signal_of |= {column: (f"{name}_rest", n) for n, column in enumerate(rom.derived)}
        return [_concatenated([signal_of[column] for column in rom.layouts[table]], xlen) for table in tables]


def _cases(values: list[str], width: int) -> list[tuple[str, str]]:
    labels: dict[str, list[str]] = defaultdict(list)
    for immediate, value in enumerate(values):
        labels[value].append(f"{width}'d{immediate}")
    return [(", ".join(immediates), value) for value, immediates in labels.items()]


def _wired(sources: list[str], wiring: Wiring, xlen: int) -> str:
    if any(len(runs(strand.mask)) > MAX_FIELDS for strand in wiring):
        return " | ".join(
            f"{_wired(sources, (Strand(arg, rotation, ones(xlen)),), xlen)} & {literal(mask, xlen)}"
            for arg, rotation, mask in wiring
        )
    if [strand[1:] for strand in wiring] == [(0, ones(xlen))]:
        return sources[wiring[0].arg]
    bits = [("", 0)] * xlen
    for arg, rotation, mask in wiring:
        bits = [(sources[arg], (n + rotation) % xlen) if mask >> n & 1 else bit for n, bit in enumerate(bits)]
    return _concatenated(bits, xlen)


def _concatenated(bits: Iterable[tuple[str, int]], xlen: int) -> str:
    """From the signal and bit for each position, the lowest first. No signal stands for zero."""
    padded = [*bits, *[("", 0)] * xlen][:xlen]
    slices = []
    for (name, _), run in groupby(enumerate(padded), lambda at: (at[1][0], at[1][0] and at[1][1] - at[0])):
        numbers = [bit for _, (_, bit) in run]
        span = f"{numbers[-1]}:{numbers[0]}" if len(numbers) > 1 else numbers[0]
        slices.append(f"{name}[{span}]" if name else f"{len(numbers)}'b0")
    return slices[0] if len(slices) == 1 else f"{{{', '.join(reversed(slices))}}}"
