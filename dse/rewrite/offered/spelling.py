"""Writes a sum as instructions."""

from functools import reduce
from itertools import permutations

from dse.asm.registers import ZERO
from dse.rewrite.algebra.matrices import Matrix, composed, identity, placement, restricted, summed
from dse.rewrite.algebra.operations import signed
from dse.rewrite.algebra.words import ones
from dse.rewrite.offered.lookups import Chain
from dse.rewrite.offered.network import Network, Substitute, Value, new_value
from dse.rewrite.offered.repertoire import Opcode, Repertoire
from dse.rewrite.offered.sums import Sum

XOR = Opcode("xor")
IMMEDIATES = range(-2048, 2048)


def field_place(matrix: Matrix, support: int, width: int) -> int | None:
    """Which field of the result the matrix fills, if it only moves a value's low field of this width."""
    xlen = len(matrix)
    if not support & 1 or (low := matrix[0].bit_length() - 1) < 0 or low % width:
        return None
    return low // width if matrix == restricted(placement(width, low, xlen), support) else None


def spelled_sum(
    root: Value, found: Sum, chains: list[Chain], network: Network, repertoire: Repertoire
) -> Substitute | None:
    """None if some term outside the chains takes more than a few instructions."""
    return _Speller(found, network, repertoire).replacement(root, chains)


class _Speller:
    def __init__(self, found: Sum, network: Network, repertoire: Repertoire) -> None:
        self.network, self.repertoire, self.xlen = network, repertoire, network.xlen
        self.terms, self.constant, self.interior = dict(found.terms), found.constant, set(found.opened)
        self.shared: dict[tuple[Value, Opcode], Value] = {}

    def replacement(self, root: Value, chains: list[Chain]) -> Substitute | None:
        for chain in chains:
            self.terms = {value: matrix for value, matrix in self.terms.items() if value not in chain.links}
        parts = [self._turned_chain(chain) for chain in chains if chain.turn.operations]
        parts += self._pair_mixers()
        for width in sorted(self.repertoire.packers):
            self._pack(width)
        for value, matrix in reversed(self.terms.items()):
            if value is root or (spelled := self._term(value, matrix)) is None:
                return None
            parts += spelled
        result = self._xor(parts)
        if self.constant:
            result = self._with_constant(result)
        for chain in chains:
            if not chain.turn.operations:
                result = self._chain(chain, result)
        result = result if result.is_new else self._new(Opcode("mv"), result)
        return Substitute(root, result, self.interior, self.shared)

    def _new(self, operation: Opcode, *operands: Value) -> Value:
        return new_value(operation, self.xlen, *operands)

    def _xor(self, parts: list[Value]) -> Value:
        return reduce(lambda a, b: self._new(XOR, a, b), parts) if parts else self.network.entries[ZERO]

    def _with_constant(self, value: Value) -> Value:
        number = signed(self.constant, self.xlen)
        if number in IMMEDIATES:
            return self._new(Opcode("xori", (number,)), value)
        return self._new(XOR, value, self._new(Opcode("li", (number,))))

    def _turned_chain(self, chain: Chain) -> Value:
        """Terms that are turned in the same way go in before the turn."""
        turn = chain.turn
        alike = [
            each for each, matrix in self.terms.items() if matrix == restricted(turn.matrix, each.support)
        ]
        self.terms = {value: matrix for value, matrix in self.terms.items() if value not in alike}
        result = self._chain(chain, self._xor(alike))
        return reduce(lambda value, operation: self._new(operation, value), turn.operations, result)

    def _chain(self, chain: Chain, result: Value) -> Value:
        for link in sorted(chain.links.values(), key=lambda link: link.read.source.place):
            self.interior.update(link.read.steps)
            source = reduce(self._shared, link.source_turn, link.read.source)
            result = self._new(link.operation, result, source)
        return result

    def _shared(self, source: Value, operation: Opcode) -> Value:
        value = self.network.shared.get((source, operation))
        if value and value in self.network.values and value.operands == (source,):
            self.interior.add(value)
            return value
        if (source, operation) not in self.shared:
            self.shared[source, operation] = self._new(operation, source)
        return self.shared[source, operation]

    def _pair_mixers(self) -> list[Value]:
        parts = []
        halves = [value for value, matrix in self.terms.items() if matrix in self.repertoire.halves]
        for first, second in permutations(halves, 2):
            pair = (self.terms.get(first, ()), self.terms.get(second, ()))
            if operation := self.repertoire.pair_mixers.get(pair):
                parts.append(self._new(operation, first, second))
                del self.terms[first], self.terms[second]
        return parts

    def _pack(self, width: int) -> None:
        """Joins terms that fill neighbouring fields into one term."""
        fields: dict[int, list[Value]] = {}
        for value, matrix in self.terms.items():
            if (place := field_place(matrix, value.support, width)) is not None:
                fields.setdefault(place, []).append(value)
        for place in (place for place in fields if place % 2 == 0):
            for low, high in zip(fields[place], fields.get(place + 1, ()), strict=False):
                packed = self._new(self.repertoire.packers[width], low, high)
                del self.terms[low], self.terms[high]
                self.terms[packed] = restricted(
                    placement(2 * width, place * width, self.xlen), packed.support
                )

    def _term(self, value: Value, matrix: Matrix) -> list[Value] | None:
        """Values whose XOR is the term."""
        if plain := self._plain_term(value, matrix):
            return [plain]
        for mixer, operation in self.repertoire.mixers.items():
            if rest := self._plain_term(value, summed(matrix, restricted(mixer, value.support))):
                return [self._new(operation, value), rest]
        return None

    def _plain_term(self, value: Value, matrix: Matrix) -> Value | None:
        """The term as the value itself, one instruction, a mask, or a shift of its low bits."""
        support, whole = value.support, identity(self.xlen)
        if matrix == restricted(whole, support):
            return value
        if operation := self.repertoire.single(matrix, support):
            return self._new(operation, value)
        read = sum(1 << bit for bit, column in enumerate(matrix) if column)
        if read and signed(read, self.xlen) in IMMEDIATES and read != support:
            masked = self._new(Opcode("andi", (signed(read, self.xlen),)), value)
            return self._plain_term(masked, composed(matrix, restricted(whole, read & ones(self.xlen))))
        return None
