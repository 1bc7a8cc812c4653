"""Turns an affine map over GF(2) into a small and shallow network of XOR gates."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple


class Network(NamedTuple):
    shared: list[tuple[str, str]]  # wires that several outputs use, and their expressions
    outputs: list[list[str]]  # for each map, an expression per bit from the lowest


def share(rows: list[set[int]], depth: list[int]) -> list[tuple[int, int]]:
    """Paar's greedy method: while a pair of signals occurs in several rows, make it a new signal.

    No row may get deeper than the longest one has to be. Rewrites `rows`, adds the new signals to `depth`,
    and returns their pairs.
    """
    pairs: list[tuple[int, int]] = []
    leaves = 1 << (max(map(len, rows)) - 1).bit_length()  # of a full tree of that depth

    def pairs_that_fit(row: set[int]) -> list[tuple[int, int]]:
        """A signal of depth d takes the place of 2^d leaves."""
        spare = leaves - sum(1 << depth[signal] for signal in row)
        return [
            (a, b) for a, b in combinations(sorted(row), 2) if abs(2 ** depth[a] - 2 ** depth[b]) <= spare
        ]

    while True:
        fitting = [pairs_that_fit(row) for row in rows]
        counts = Counter(pair for of_row in fitting for pair in of_row)
        repeated = [pair for pair, count in counts.items() if count > 1]
        if not repeated:
            return pairs
        a, b = min(repeated, key=lambda pair: (-counts[pair], depth[pair[0]] + depth[pair[1]], pair))
        for row, of_row in zip(rows, fitting, strict=True):
            if (a, b) in of_row:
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
    depth = [0] * inputs
    pairs = share(rows, depth)
    names = [f"{source}[{i}]" for i in range(inputs)] + [f"{source}_{i}" for i in range(len(pairs))]

    def expression(row: set[int], inverted: int) -> str:
        """Joins the two earliest terms, again and again."""
        terms = sorted((depth[signal], names[signal]) for signal in row)
        while len(terms) > 2:
            (_, first), (later, second) = heapq.heappop(terms), heapq.heappop(terms)
            heapq.heappush(terms, (later + 1, f"({first} ^ {second})"))
        return ("~" if inverted else "") + " ^ ".join(text for _, text in sorted(terms))

    return Network(
        [(names[inputs + i], expression(set(pair), 0)) for i, pair in enumerate(pairs)],
        [
            [expression(rows[outputs * index + bit], function(0) >> bit & 1) for bit in range(outputs)]
            for index, function in enumerate(maps)
        ],
    )


def tree(name: str, count: int, first: int = 0) -> str:
    """The XOR of `count` numbered signals, such as `row%d`, in the fewest levels."""
    if count == 1:
        return name % first
    half = count // 2
    return f"({tree(name, half, first)} ^ {tree(name, count - half, first + half)})"
