"""Splits a transform into passes over memory. A pass keeps 2**depth elements in registers for `depth` layers.

In a pass the polynomial falls into blocks, each with twiddle factors of its own. A block is a matrix of
2**depth rows, and one turn of the innermost loop transforms one of its columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .rings import Ring

# The table starts with two entries for the inverse's last layer, which also scales the result.
SCALE, SCALED_TWIDDLE = -2, -1
SCALING_ENTRIES = 2


@dataclass(frozen=True)
class Arithmetic:
    """A way to multiply by twiddle factors, and what it asks of memory and registers."""

    ring: Ring
    encode: Callable[[int], tuple[int, ...]]  # gives the words that stand for a twiddle factor
    constants: dict[str, int]  # to keep in registers
    product_factor: int = 1  # by which products of two transforms are off, until the inverse scales them
    elements: int = 256
    element_bytes: int = 4
    word_bytes: int = 4  # in the table of twiddle factors
    exchanges: bool = False  # the forward butterfly leaves each result in the other one's register

    @property
    def words(self) -> int:
        return len(self.encode(1))

    @property
    def twiddle_bytes(self) -> int:
        return self.words * self.word_bytes

    @property
    def scale(self) -> int:
        return pow(self.product_factor << self.ring.layers, -1, self.ring.q)


@dataclass(frozen=True)
class Step:
    """All that is done to a column with one twiddle factor. Numbers below 2**depth stand for registers."""

    twiddle: int  # its place among those of the block
    butterflies: Sequence[tuple[int, int]] = ()
    scaled: Sequence[int] = ()


@dataclass(frozen=True)
class Pass:
    blocks: int
    columns: int
    steps: list[Step]
    results: list[int]  # the register that holds each row in the end
    first_twiddle: int  # the first block's place in the table
    twiddle_stride: int  # from one block's place to the next one's


def twiddle_table(arithmetic: Arithmetic, merge: int) -> list[int]:
    """The twiddle factors in the order of the forward passes. The inverse reads the same table backwards."""
    ring = arithmetic.ring
    factors = [arithmetic.scale, arithmetic.scale * ring.zetas[1] % ring.q]
    for first, depth in _split(ring.layers, merge):
        for block in range(1 << first, 2 << first):
            for layer in range(depth):
                factors += ring.zetas[block << layer : block + 1 << layer]
    return [word for factor in factors for word in arithmetic.encode(factor)]


def forward(arithmetic: Arithmetic, merge: int) -> list[Pass]:
    passes = []
    for first, depth in _split(arithmetic.ring.layers, merge):
        holder, steps = list(range(1 << depth)), []
        for layer in range(depth):
            for part in range(1 << layer):
                pairs = _pairs(depth, layer, part)
                steps.append(Step((1 << layer) - 1 + part, [(holder[a], holder[b]) for a, b in pairs]))
                for a, b in pairs if arithmetic.exchanges else ():
                    holder[a], holder[b] = holder[b], holder[a]
        columns = arithmetic.elements >> first + depth
        passes.append(Pass(1 << first, columns, steps, holder, _table_start(first), (1 << depth) - 1))
    return passes


def inverse(arithmetic: Arithmetic, merge: int) -> list[Pass]:
    passes = []
    for first, depth in reversed(_split(arithmetic.ring.layers, merge)):
        steps = [
            Step((2 << layer) - 2 - part, _pairs(depth, layer, part))
            for layer in reversed(range(depth))
            for part in range(1 << layer)
        ]
        if first == 0:
            last = steps.pop().butterflies
            steps += [Step(SCALED_TWIDDLE, last), Step(SCALE, scaled=[a for a, _ in last])]
        columns, stride = arithmetic.elements >> first + depth, (1 << depth) - 1
        last_block = _table_start(first + depth) - stride
        passes.append(Pass(1 << first, columns, steps, list(range(1 << depth)), last_block, -stride))
    return passes


def _split(layers: int, merge: int) -> list[tuple[int, int]]:
    """The first layer and the depth of each pass: as few as `merge` allows, and as even as can be."""
    count = -(-layers // merge)
    depths = [(layers + index) // count for index in reversed(range(count))]
    return [(sum(depths[:index]), depth) for index, depth in enumerate(depths)]


def _pairs(depth: int, layer: int, part: int) -> list[tuple[int, int]]:
    distance = 1 << depth - layer - 1
    return [(row, row + distance) for row in range(2 * distance * part, 2 * distance * part + distance)]


def _table_start(layer: int) -> int:
    return SCALING_ENTRIES + (1 << layer) - 1
