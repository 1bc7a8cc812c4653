"""One replacement, before and after, for a person to read. Both listings run as they are printed."""

from collections.abc import Sequence, Set
from itertools import chain
from typing import NamedTuple

from dse.asm.effects import MachineInstruction, computing
from dse.asm.registers import ARGUMENTS, NUMBERS, REGISTERS, SAVED, TEMPORARIES, ZERO
from dse.proposing.sites import Site, patterns_of
from dse.rewrite.algebra.operations import address_parts
from dse.rewrite.algebra.words import ones
from dse.rewrite.code.facts import is_known
from dse.rewrite.code.matches import Match
from dse.rewrite.code.meaning import SELECT
from dse.rewrite.code.sequence import sequence_of
from dse.rewrite.existing import IMMEDIATES
from dse.rewrite.offers import Offer, Use, uses_of

MAX_KEPT = 8  # with more instructions that stay, a listing shows only the way to its one result
SPARE = [NUMBERS[name] for name in (*TEMPORARIES, *ARGUMENTS[4:], *SAVED)]


class Replacement(NamedTuple):
    before: list[str]
    after: list[str]


def best_replacement(offer: Offer, together: Sequence[Offer], sites: Sequence[Site]) -> Replacement:
    """The offer's replacement that saves most, when all those `together` are there."""
    patterns, own, found = patterns_of(together, sites), patterns_of([offer], sites), []
    for site in sites:
        plan = site.cover(patterns)
        for match in (match for match in plan.chosen.values() if match.pattern in own):
            gone = plan.removed & match.cut.cone
            found.append((site.weight * len(gone), site, match, gone))
    _, site, match, gone = max(found, key=lambda entry: entry[0])
    return replacement(site, match, uses_of([offer], {match.pattern})[match.pattern], gone)


def replacement(site: Site, match: Match, use: Use, gone: Set[int]) -> Replacement:
    """The inputs are in a0 and up, and the result in the next. Other registers are set before use."""
    listing = _Listing(site, match)
    before = listing.needed_for([match.root])
    stay = [node for node in before if node not in gone and node != match.root and listing.operands(node)]
    kept = listing.needed_for(stay)
    kept = kept if len(kept) <= MAX_KEPT else []
    listing.allocate(before, kept)
    sources = tuple(ZERO if n is None else listing.registers[match.sources[n]] for n in use.binding)
    new = computing(use.mnemonic, listing.registers[match.root], sources, use.immediates)
    masks = listing.masks()
    return Replacement(masks + listing.lines(before), [*masks, *listing.lines(kept), new.text])


class _Listing:
    def __init__(self, site: Site, match: Match) -> None:
        self._site, self._graph, self._match = site, site.graph, match
        ends = dict.fromkeys((*match.sources, *match.cut.leaves, match.root))
        self.registers = {ZERO: ZERO} | dict(zip(ends, map(NUMBERS.__getitem__, ARGUMENTS), strict=False))

    def operands(self, node: int) -> tuple[int, ...]:
        """A constant has none, since it is set in one line."""
        return () if is_known(self._graph.facts[node]) else self._graph.operands[node]

    def needed_for(self, nodes: list[int]) -> list[int]:
        needed, pending = set[int](), list(nodes)
        while pending:
            if (node := pending.pop()) not in (ZERO, *self._match.cut.leaves, *needed):
                needed.add(node)
                pending += self.operands(node)
        return sorted(
            needed, key=lambda node: node if self.operands(node) else self._first_reader(node, needed)
        )

    def allocate(self, nodes: list[int], kept: list[int]) -> None:
        last_reader = {operand: node for node in nodes for operand in self.operands(node)}
        free = list(SPARE)
        self.registers |= {node: free.pop(0) for node in kept}
        pinned = set(self.registers)
        for node in nodes:
            if node not in pinned:
                self.registers[node] = free.pop(0)
            done = (each for each in dict.fromkeys(self.operands(node)) if last_reader[each] == node)
            free[:0] = [self.registers[each] for each in done if each not in pinned]

    def masks(self) -> list[str]:
        """Clears the bits of the inputs that the replacement counts on being zero."""
        lines, spare = [], REGISTERS[SPARE[-1]]
        for leaf, bits in zip(
            self._match.cut.leaves, sequence_of(self._match, self._graph).inputs, strict=True
        ):
            name = REGISTERS[self.registers[leaf]]
            if bits in IMMEDIATES:
                lines.append(f"andi {name}, {name}, {bits:#x}")
            elif bits != ones(self._graph.xlen):
                lines += [f"li {spare}, {bits:#x}", f"and {name}, {name}, {spare}"]
        return lines

    def lines(self, nodes: list[int]) -> list[str]:
        return list(chain.from_iterable(map(self._lines_of, nodes)))

    def _first_reader(self, node: int, nodes: Set[int]) -> float:
        return min(each for each in nodes if node in self.operands(each)) - 0.5

    def _lines_of(self, node: int) -> list[str]:
        fact, register = self._graph.facts[node], self.registers[node]
        if not is_known(fact):
            reads = tuple(self.registers[operand] for operand in self.operands(node))
            return _texts(self._graph.instruction(node).with_registers(register, reads))
        if not (parts := address_parts(fact)):
            return [f"li {REGISTERS[register]}, {fact.constant:#x}"]
        name, offset = self._site.symbol_places.get(parts[0], (parts[0], 0))
        return [f"la {REGISTERS[register]}, {name}{f'{offset + parts[1]:+}'.removeprefix('+0')}"]


def _texts(instruction: MachineInstruction) -> list[str]:
    if instruction.template.startswith(".insn"):
        numbers = tuple(value for value in instruction.immediates if isinstance(value, int))
        return [computing(instruction.mnemonic, instruction.writes, instruction.reads, numbers).text]
    if instruction.mnemonic != SELECT:
        return [instruction.text]
    result, test, first, second = (REGISTERS[number] for number in (instruction.writes, *instruction.reads))
    return [f"mv {result}, {first}", f"bnez {test}, 1f", f"mv {result}, {second}", "1:"]
