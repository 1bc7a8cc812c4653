"""Chooses, proves and applies the replacements in one block."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from dse.asm.blocks import Block
from dse.rewrite.algebra.matrices import Matrix
from dse.rewrite.offered.cones import whole_matches
from dse.rewrite.offered.emission import crowded_lines, emit
from dse.rewrite.offered.lookups import chains_for
from dse.rewrite.offered.network import Network, Substitute, Value
from dse.rewrite.offered.proof import is_proved
from dse.rewrite.offered.repertoire import Repertoire
from dse.rewrite.offered.spelling import field_place, spelled_sum
from dse.rewrite.offered.sums import Sum, linear_form, sum_of

MAX_ATTEMPTS = 6  # to find registers for one block


@dataclass
class BlockOutcome:
    network: Network  # of the block as it is now
    is_changed: bool = False
    lacks_registers: bool = False
    unproved: list[str] = field(default_factory=list)  # the mnemonics of each replacement that failed


def rewrite_block(block: Block, network_of: Callable[[], Network], repertoire: Repertoire) -> BlockOutcome:
    """Changes the block in place, if that makes it faster."""
    spared: set[float] = set()  # the lines whose replacements kept too many values alive
    for _ in range(MAX_ATTEMPTS):
        search = _Search(network_of(), repertoire, spared)
        search.run()
        if not search.spans:
            return BlockOutcome(search.network, False, bool(spared), search.unproved)
        if crowded := crowded_lines(search.network):
            spared |= {last for first, last in search.spans if any(first <= at <= last for at in crowded)}
        elif emit(search.network, block):
            return BlockOutcome(search.network, True, bool(spared), search.unproved)
        else:
            break
    return BlockOutcome(network_of(), lacks_registers=True)


class _Search:
    def __init__(self, network: Network, repertoire: Repertoire, spared: Collection[float]) -> None:
        self.network, self.repertoire, self.spared = network, repertoire, spared
        self.spans: list[tuple[float, float]] = []  # the first and last line of each replacement
        self.unproved: list[str] = []

    def run(self) -> None:
        """The large functions go first and from the end, before their parts can be taken for rotations."""
        for root in self.network.from_the_end():
            self._take_best(root, self._large_functions)
        for root in self.network.in_order():
            if root in self.network.values:
                self._take_best(root, self._small_functions)

    def _take_best(self, root: Value, candidates: Callable[[Value], Iterator[Substitute | None]]) -> None:
        if root.formula is None or root.is_known or not root.uses or root.place[0] in self.spared:
            return
        useful = [each for each in candidates(root) if each and each.gain > 0 and self._adds_offered(each)]
        for replacement in sorted(useful, key=lambda each: -each.gain):
            if is_proved(replacement, self.network.tables):
                self.spans.append((min(value.place[0] for value in replacement.removed), root.place[0]))
                self.network.apply(replacement)
                return
            self.unproved.append("; ".join(_mnemonics(replacement)))

    def _adds_offered(self, replacement: Substitute) -> bool:
        """A mere tidying of the compiler's code would be taken for the instructions' gain."""
        return not self.repertoire.mnemonics.isdisjoint(_mnemonics(replacement))

    def _large_functions(self, root: Value) -> Iterator[Substitute | None]:
        """Sums with table reads, or with functions of three shifts or more."""
        if not root.is_load and linear_form(root) is None:
            return
        whole = sum_of(root, lambda value, matrix: self.repertoire.is_mixer(matrix, value.support))
        chains = chains_for(whole.terms, self.network, self.repertoire)
        found = [load for chain in chains for load in chain.links]
        found += [value for value, matrix in whole.terms.items() if self._holds_mixer(value, matrix, whole)]
        if found:
            yield self._spelled(root, whole, found, looks_up=True)
            yield self._spelled(root, whole, [*found, *self._rotated(whole)], looks_up=True)
        if len(found) > 1:
            yield from (self._spelled(root, whole, [value]) for value in found if not value.is_load)

    def _small_functions(self, root: Value) -> Iterator[Substitute | None]:
        """Rotations, packing and logic."""
        yield from whole_matches(root, self.repertoire)
        if linear_form(root) is None:
            return
        whole = sum_of(root, lambda value, matrix: False)
        if rotated := self._rotated(whole):
            yield self._spelled(root, whole, rotated[:1])
        if len(fields := self._fields(whole)) > 1:
            yield self._spelled(root, whole, fields)

    def _holds_mixer(self, value: Value, matrix: Matrix, whole: Sum) -> bool:
        is_mixer = self.repertoire.is_mixer(matrix, value.support)
        return is_mixer or (whole.paths[value] > 2 and self.repertoire.contains_mixer(matrix))

    def _rotated(self, whole: Sum) -> list[Value]:
        """The values that enter as a rotation which is spelled in two parts, latest first."""
        seen = sorted((whole.opened | whole.terms).items(), key=lambda item: item[0].place, reverse=True)
        is_rotation = self.repertoire.is_rotation
        return [
            value for value, matrix in seen if whole.paths[value] > 1 and is_rotation(matrix, value.support)
        ]

    def _fields(self, whole: Sum) -> list[Value]:
        """The values that fill one field each, without the masks and shifts that put them there."""

        def fills_field(value: Value) -> bool:
            matrix = whole.opened.get(value) or whole.terms.get(value)
            widths = self.repertoire.packers if matrix else ()
            return any(field_place(matrix or (), value.support, width) is not None for width in widths)

        def only_places(value: Value) -> bool:
            operands = value.unknown_operands
            is_joint = len(operands) > 1 and not operands[0].support & operands[1].support
            is_packed = (
                value.instruction is not None and value.instruction.mnemonic in self.repertoire.mnemonics
            )
            return value in whole.opened and (len(operands) == 1 or is_joint or is_packed)

        fields, pending = [], list(whole.opened)[:1]
        for value in pending:
            if fills_field(value) and not (only_places(value) and any(map(fills_field, value.operands))):
                fields.append(value)
            elif value in whole.opened:
                pending += [operand for operand in value.unknown_operands if operand not in pending]
        return fields

    def _spelled(
        self, root: Value, whole: Sum, found: list[Value], *, looks_up: bool = False
    ) -> Substitute | None:
        """Opens no more of the sum than leads to the values found."""
        needed = whole.leading_to(found)
        narrow = sum_of(root, lambda value, _: value not in needed)
        loads = {value: narrow.terms[value] for value in found if value.is_load and value in narrow.terms}
        chains = chains_for(loads, self.network, self.repertoire) if looks_up else []
        return spelled_sum(root, narrow, chains, self.network, self.repertoire)


def _mnemonics(replacement: Substitute) -> list[str]:
    return [value.instruction.mnemonic for value in replacement.added if value.instruction]
