"""Turns an affine map over GF(2) into a small network of XOR gates."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple


class Network(NamedTuple):
    shared: list[tuple[str, str]]  # wires that several outputs use, and their expressions
    outputs: list[list[str]]  # for each map, an expression per bit from the lowest


def share(rows: list[set[int]], inputs: int) -> list[tuple[int, int]]:
    """Paar's greedy method: while a pair of signals occurs in several rows, make it a new signal.

    Rewrites `rows` and returns the pairs, whose signals are numbered from `inputs`.
    """
    pairs: list[tuple[int, int]] = []
    depth = [0] * inputs
    while True:
        counts = Counter(pair for row in rows for pair in combinations(sorted(row), 2))
        repeated = [pair for pair, count in counts.items() if count > 1]
        if not repeated:
            return pairs
        a, b = min(repeated, key=lambda pair: (-counts[pair], depth[pair[0]] + depth[pair[1]], pair))
        for row in rows:
            if a in row and b in row:
                row ^= {a, b, len(depth)}
        pairs.append((a, b))
        depth.append(max(depth[a], depth[b]) + 1)


def network(maps: Sequence[Callable[[int], int]], source: str, inputs: int, outputs: int) -> Network:
    """Verilog for affine `maps` of the vector `source`, with the terms that they have in common."""
    rows = [
        {i for i in range(inputs) if (function(1 << i) ^ function(0)) >> bit & 1}
        for function in maps
        for bit in range(outputs)
    ]
    pairs = share(rows, inputs)
    names = [f"{source}[{i}]" for i in range(inputs)] + [f"{source}_{i}" for i in range(len(pairs))]

    def expression(row: set[int], inverted: int) -> str:
        return ("~" if inverted else "") + " ^ ".join(names[signal] for signal in sorted(row))

    return Network(
        [(names[inputs + i], expression(set(pair), 0)) for i, pair in enumerate(pairs)],
        [
            [expression(rows[outputs * index + bit], function(0) >> bit & 1) for bit in range(outputs)]
            for index, function in enumerate(maps)
        ],
    )
