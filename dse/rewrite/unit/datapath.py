"""Merges patterns of one shape into one circuit, which selects only where they differ."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import zip_longest
from operator import and_, or_
from typing import Any, NamedTuple

from dse.rewrite.algebra.words import Atom, Word, ones, rotated

SELECT_GE, MUX_GE = 1.35, 2.8  # for each bit: an input of an AND-OR selector, and a two-way multiplexer


class Strand(NamedTuple):
    """Bits of one argument, rotated right and then masked."""

    arg: int
    rotation: int
    mask: int


Wiring = tuple[Strand, ...]  # their masks are disjoint, so they take no gates
Lane = tuple[Wiring, ...]  # one for each pattern


@dataclass(frozen=True, eq=False)
class Net:
    """A word-wide signal. `choices` has a wiring, constant or table for each value of the immediate."""

    op: str  # that of an atom, or "xor", "wire" or "constant"
    args: tuple["Net", ...]
    choices: tuple[Any, ...]
    support: int


def merge(patterns: tuple[Word, ...], *, rotators: bool = True) -> Net:
    """With `rotators`, a choice among many rotations becomes a barrel rotator where that is smaller."""
    return _Merger(patterns[0].xlen, rotators).word(patterns)


@lru_cache(1 << 16)
def layers(word: Word) -> list[Wiring]:
    """The word's terms as wirings of its atoms, to be XORed."""
    atoms = word.atoms
    strands = [Strand(atoms.index(atom), rotation, mask) for atom, rotation, mask in word.terms]
    found: list[Wiring] = []
    for strand in sorted(strands, key=lambda strand: strand.rotation):
        place = next((n for n, layer in enumerate(found) if not _support([layer]) & strand.mask), len(found))
        found[place : place + 1] = [(*(found[place] if place < len(found) else ()), strand)]
    return found


def nets_of(result: Net) -> list[Net]:
    """Every net, each after those that it reads."""
    ordered: dict[Net, None] = {}

    def visit(net: Net) -> None:
        if net not in ordered:
            for arg in net.args:
                visit(arg)
            ordered[net] = None

    visit(result)
    return list(ordered)


def selector_inputs(lane: Lane, demanded: int) -> int:
    """How many wires enter the selectors; a bit that every pattern takes from one place needs none."""
    masks: dict[tuple[int, int], list[int]] = defaultdict(list)
    for wiring in lane:
        for arg, rotation, mask in wiring:
            masks[arg, rotation].append(mask & demanded)
    return sum(
        (_union(each) & ~(reduce(and_, each) if len(each) == len(lane) else 0)).bit_count()
        for each in masks.values()
    )


def _union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def _support(lane: Iterable[Wiring]) -> int:
    return _union(strand.mask for wiring in lane for strand in wiring)


def _rotations(lane: Lane) -> tuple[int, ...] | None:
    """For each pattern, the rotation that all of its strands share."""
    amounts = [{strand.rotation for strand in wiring} for wiring in lane]
    return tuple(each.pop() for each in amounts) if all(len(each) == 1 for each in amounts) else None


class _Merger:
    def __init__(self, xlen: int, rotators: bool) -> None:
        self.xlen, self.rotators = xlen, rotators
        self.nets: dict[tuple[Word, ...] | tuple[Atom, ...], Net] = {}

    def word(self, words: tuple[Word, ...]) -> Net:
        if words not in self.nets:
            sources = tuple(map(self._atom, zip(*(word.atoms for word in words), strict=True)))
            alike: dict[object, list[Lane]] = defaultdict(list)
            for position, lane in enumerate(zip_longest(*map(layers, words), fillvalue=())):
                rotations = _rotations(lane)
                alike[rotations if rotations and any(rotations) else position].append(lane)
            parts = [self._lanes(sources, lanes) for lanes in alike.values()]
            constants = tuple(word.constant for word in words)
            if any(constants) or not parts:
                parts.append(Net("constant", (), constants, _union(constants)))
            self.nets[words] = _xor(parts)
        return self.nets[words]

    def _atom(self, atoms: tuple[Atom, ...]) -> Net:
        if atoms not in self.nets:
            args = tuple(map(self.word, zip(*(atom.args for atom in atoms), strict=True)))
            tables = tuple(atom.table for atom in atoms if atom.table)
            self.nets[atoms] = Net(atoms[0].op, args, tables, _union(atom.support for atom in atoms))
        return self.nets[atoms]

    def _lanes(self, sources: tuple[Net, ...], lanes: list[Lane]) -> Net:
        """Lanes that always rotate alike are combined first, and then rotated once."""
        xlen, full, rotations = self.xlen, ones(self.xlen), _rotations(lanes[0])
        if rotations is None or not any(rotations):
            return _wire(sources, lanes[0])
        straight = [
            tuple(tuple(Strand(arg, 0, rotated(mask, -turn, xlen)) for arg, turn, mask in w) for w in lane)
            for lane in lanes
        ]
        combined = _xor([_wire(sources, lane) for lane in straight])
        turned = tuple((Strand(0, turn, rotated(combined.support, turn, xlen)),) for turn in rotations)
        direct = _wire(sources, lanes[0]) if len(lanes) == 1 else _wire((combined,), turned)
        steps = [1 << n for n in range(6) if any(turn >> n & 1 for turn in rotations)]
        staged = MUX_GE * xlen * sum(not all(turn & step for turn in rotations) for step in steps)
        if len(lanes) == 1:
            staged += SELECT_GE * selector_inputs(straight[0], full)
        if not self.rotators or staged >= SELECT_GE * selector_inputs(direct.choices, full):
            return direct
        for step in steps:
            combined = Net(
                "wire", (combined,), tuple((Strand(0, turn & step, full),) for turn in rotations), full
            )
        return combined


def _wire(sources: tuple[Net, ...], lane: Lane) -> Net:
    used = sorted({strand.arg for wiring in lane for strand in wiring})
    source = sources[used[0]]
    is_straight = len(used) == 1 and all(len(wiring) == 1 and not wiring[0].rotation for wiring in lane)
    # A table holds its own wiring.
    if is_straight and (source.op == "lookup" or all(wiring[0].mask == source.support for wiring in lane)):
        return source
    choices = tuple(
        tuple(Strand(used.index(arg), turn, mask) for arg, turn, mask in wiring) for wiring in lane
    )
    return Net("wire", tuple(sources[arg] for arg in used), choices, _support(lane))


def _xor(parts: list[Net]) -> Net:
    if len(parts) == 1:
        return parts[0]
    return Net("xor", tuple(parts), (), _union(part.support for part in parts))
