"""Cuts a proposal's circuit into two cycles, near the middle of its longest path.

The operands hold until the instruction ends, so the second cycle may still read them and their mere wirings.
"""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from dse.rewrite.unit.verilog import Datapath, Signal

# Rough gate levels of Verilog's operators. They only have to tell where the middle is.
WORD_LEVELS = {" + ": 12, " - ": 12, " < ": 10, " << ": 10, " >> ": 10, " >>> ": 10, " ? ": 3}
TREE_LEVELS = {" ^ ": 2, " & ": 1, " | ": 1}  # for each level of a tree of them
CASE_LEVELS = 2  # for each bit that selects a case
FORWARDING_LEVELS = 3  # the core's, behind the second cycle
_NAME = re.compile(r"(?<![\w'])[A-Za-z_]\w*")


@dataclass(frozen=True)
class Stages:
    first: list[Signal]
    held: list[Signal]  # those of the first cycle that registers keep, as NAME_held
    second: list[Signal]
    result: str


def in_two_cycles(signals: Sequence[Signal], result: str) -> Stages:
    """Each signal must come after those that it reads."""
    arrivals = _arrivals(signals)

    def cut_at(level: int) -> tuple[int, int, Stages]:
        first = [signal for signal in signals if arrivals[signal.name] <= level]
        second = [signal for signal in signals if arrivals[signal.name] > level]
        read = {result}.union(*map(_reads, second))
        held = [signal for signal in first if signal.name in read and arrivals[signal.name]]
        longest = max(level, _arrivals(second).get(result, 0) + FORWARDING_LEVELS)
        return longest, sum(signal.width for signal in held), Stages(first, held, second, result)

    *_, stages = min(map(cut_at, sorted({0, *arrivals.values()})), key=lambda cut: cut[:2])
    held = {signal.name for signal in stages.held}
    return replace(
        stages,
        second=[_reading_registers(each, held) for each in stages.second],
        result=_renamed(result, held),
    )


def with_held_product(datapath: Datapath) -> Datapath:
    """A proposal that multiplies is cut behind the product, since the multiplier takes a cycle by itself."""
    held = ("mul_lower", "mul_upper")
    return replace(datapath, signals=[_reading_registers(each, held) for each in datapath.signals])


def _arrivals(signals: Sequence[Signal]) -> Mapping[str, int]:
    """The gate levels up to each signal, from whatever is not among these."""
    found: dict[str, int] = {}
    for signal in signals:
        found[signal.name] = _levels(signal) + max((found.get(name, 0) for name in _reads(signal)), default=0)
    return found


def _levels(signal: Signal) -> int:
    lines = [line for _, value in signal.values for line in value.splitlines()]
    return CASE_LEVELS * _tree_height(len(signal.values)) + max(map(_line_levels, lines))


def _line_levels(line: str) -> int:
    slowest = max((levels for operator, levels in WORD_LEVELS.items() if operator in line), default=0)
    return slowest + sum(levels * _tree_height(line.count(op) + 1) for op, levels in TREE_LEVELS.items())


def _tree_height(leaves: int) -> int:
    return math.ceil(math.log2(leaves))


def _reads(signal: Signal) -> set[str]:
    return set(_NAME.findall(" ".join([signal.selector, *(value for _, value in signal.values)])))


def _reading_registers(signal: Signal, held: Collection[str]) -> Signal:
    values = [(labels, _renamed(value, held)) for labels, value in signal.values]
    return replace(signal, values=values, selector=_renamed(signal.selector, held))


def _renamed(text: str, held: Collection[str]) -> str:
    return _NAME.sub(lambda name: f"{name[0]}_held" if name[0] in held else name[0], text)
