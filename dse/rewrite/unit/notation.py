"""Patterns as C-like expressions. `{a, b}[k]` is the value that the immediate selects."""

import re
from collections.abc import Iterable
from itertools import count

from dse.rewrite.algebra.tables import Entries, lowered
from dse.rewrite.algebra.words import REGISTERS, Word, ones, rotated, runs
from dse.rewrite.proposal import IMMEDIATE, MAX_PATTERNS, Proposal
from dse.rewrite.unit.datapath import Lane, Net, Strand, merge, nets_of

INFIX = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "sll": "<<", "srl": ">>", "mul": "*"}
RESERVED_NAMES = (*REGISTERS, IMMEDIATE, "ror", "sra", "slt", "sltu", "mulh", "mulhu", "select")


def table_names(proposal: Proposal) -> dict[Entries, str]:
    """Each table with its entries in the lowest bits, under the source's name for it if that is known."""
    lookups = [net for net in nets_of(merge(proposal.patterns, rotators=False)) if net.op == "lookup"]
    tables = dict.fromkeys(lowered(table, proposal.xlen).entries for net in lookups for table in net.choices)
    known = {table: name for name, table in dict(proposal.source_names).items() if name not in RESERVED_NAMES}
    spare = (name for n in count() if (name := f"T{n}") not in known.values())
    return {table: known.get(table) or next(spare) for table in tables}


def expression(proposal: Proposal) -> str:
    return _written(proposal.patterns, table_names(proposal))


def pattern_texts(proposal: Proposal) -> list[str]:
    tables = table_names(proposal)
    return [_written((pattern,), tables) for pattern in proposal.patterns]


def _written(patterns: tuple[Word, ...], tables: dict[Entries, str]) -> str:
    xlen = patterns[0].xlen

    def wires(net: Net, lane: Lane) -> str:
        if len({tuple(strand.arg for strand in wiring) for wiring in lane}) > 1:
            return _selected(wires(net, (wiring,)) for wiring in lane)
        fields = [(net.args[strands[0].arg], strands) for strands in zip(*lane, strict=True)]
        texts = [
            text(source) if source.op == "lookup" else _wired(text(source), source.support, strands, xlen)
            for source, strands in fields
        ]
        return texts[0] if len(texts) == 1 else " | ".join(map(_grouped, texts)) or "0"

    def entry(net: Net) -> str:
        plain = [lowered(table, xlen) for table in net.choices]
        value = f"{_selected(tables[each.entries] for each in plain)}[{text(net.args[0])}]"
        if any(max(entries) << shift > ones(xlen) for entries, shift in plain):
            return f"ror({value}, {_selected(str(-each.shift % xlen) for each in plain)})"
        shifts = _selected(str(each.shift) for each in plain)
        return value if shifts == "0" else f"{value} << {shifts}"

    def text(net: Net) -> str:
        if net.op in REGISTERS:
            return net.op
        if net.op == "constant":
            return _selected(map(_number, net.choices))
        if net.op == "wire":
            return wires(net, net.choices)
        if net.op == "lookup":
            return entry(net)
        if net.op == "xor" and net.args[-1].op == "constant" and set(net.args[-1].choices) == {ones(xlen)}:
            return "~" + _grouped(" ^ ".join(_grouped(text(arg)) for arg in net.args[:-1]))
        if net.op in INFIX:
            return f" {INFIX[net.op]} ".join(_grouped(text(arg)) for arg in net.args)
        return f"{'-' if net.op == 'sign' else net.op}({', '.join(map(text, net.args))})"

    return text(merge(patterns, rotators=False))


def _wired(source: str, support: int, strands: tuple[Strand, ...], xlen: int) -> str:
    full, wirings = ones(xlen), [strand[1:] for strand in strands]
    amounts = _selected(str(rotation) for rotation, _ in wirings)

    def is_all(kept: Iterable[int]) -> bool:
        pairs = zip(wirings, kept, strict=True)
        return all(mask == rotated(support, turn, xlen) & bits for (turn, mask), bits in pairs)

    if is_all(full for _ in wirings):
        return source if amounts == "0" else f"ror({source}, {amounts})"
    if is_all(full >> turn for turn, _ in wirings):
        return f"{_grouped(source)} >> {amounts}"
    if is_all(full << -turn % xlen for turn, _ in wirings):
        return f"{_grouped(source)} << {_selected(str(-turn % xlen) for turn, _ in wirings)}"
    fields = [runs(rotated(mask, -turn, xlen)) for turn, mask in wirings]
    if all(len(field) == 1 == len(runs(mask)) for field, (_, mask) in zip(fields, wirings, strict=True)):
        if any(turn and mask == full for turn, mask in wirings):  # a whole rotation is no bit field
            return _selected(_wired(source, support, (strand,), xlen) for strand in strands)
        bits = _selected(_bit_range(low, length) for ((low, length),) in fields)
        shifts = _selected(str(runs(mask)[0][0]) for _, mask in wirings)
        whole = f"({source})" if source[0] in "-~" else _grouped(source)
        return f"{whole}[{bits}]" if shifts == "0" else f"{whole}[{bits}] << {shifts}"
    turned = _grouped(source) if amounts == "0" else f"ror({source}, {amounts})"
    return f"{turned} & {_selected(_number(mask) for _, mask in wirings)}"


def _bit_range(low: int, length: int) -> str:
    return f"{low + length - 1}:{low}" if length > 1 else str(low)


def _selected(texts: Iterable[str]) -> str:
    choices = list(texts)
    if choices == [str(n) for n in range(MAX_PATTERNS)]:
        return IMMEDIATE
    return choices[0] if len(set(choices)) == 1 else f"{{{', '.join(choices)}}}[{IMMEDIATE}]"


def _number(value: int) -> str:
    return str(value) if value < 10 else hex(value)


def _grouped(text: str) -> str:
    outside, removed = text, 1
    while removed:
        outside, removed = re.subn(r"\([^()]*\)|\[[^][]*\]|\{[^{}]*\}", "", outside)
    return f"({text})" if " " in outside else text
