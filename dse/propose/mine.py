"""Finds the matches in a point's code, and weights them by how often the RTL ran them."""

from collections import defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

from dse.asm.blocks import spelled
from dse.asm.decoding import InstructionSet
from dse.measure.bench import Bench
from dse.measure.profile import trace
from dse.measure.request import Request
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.cover import Cover, cover
from dse.rewrite.code.graph import Graph
from dse.rewrite.code.matches import Match
from dse.rewrite.code.replace import Analysis
from dse.tools.elf import Elf

MARK = "dse.block."  # starts the symbols that tell where the linker put each block
NEGLIGIBLE = 0.002  # a block with a smaller share of the cycles is not mined
WHOLE = 0.99  # a share above this is 1 but for rounding
KEPT_COVERS = 32  # for each site: half of all that choosing asks for, it has asked for before


class Site:
    """A block that ran, with its matches.

    `weight` is the share of the point's cycles that one instruction less in the block would save.
    """

    def __init__(self, graph: Graph, matches: list[Match], weight: float) -> None:
        self.graph, self.matches, self.weight = graph, matches, weight
        # For each match, the instructions whose results nothing outside it reads.
        self.private_nodes = [
            tuple(node for node in match.cut.cone if match.shares.get(node, 0) > WHOLE) for match in matches
        ]
        places: dict[Word, list[int]] = defaultdict(list)
        for place, match in enumerate(matches):
            places[match.pattern].append(place)
        self._places = dict(places)
        self._covers: dict[frozenset[Word], Cover] = {}  # the one used longest ago comes first

    def found_of(self, patterns: Set[Word]) -> frozenset[Word]:
        """Those of the patterns that match here."""
        return frozenset(self._places.keys() & patterns)

    def cover(self, patterns: Set[Word]) -> Cover:
        """The matches that a rewrite with these patterns would use."""
        found = self.found_of(patterns)
        if not found:
            return Cover({}, set())
        if found in self._covers:
            self._covers[found] = self._covers.pop(found)
        else:
            places = sorted(place for pattern in found for place in self._places[pattern])
            self._covers[found] = cover(self.graph, [self.matches[place] for place in places])
            if len(self._covers) > KEPT_COVERS:
                del self._covers[next(iter(self._covers))]
        return self._covers[found]

    def share_saved(self, patterns: Set[Word]) -> float:
        """An estimate of the share of the point's cycles that these patterns save here."""
        return self.weight * len(self.cover(patterns).removed)


@dataclass(frozen=True)
class Mining:
    """The task of finding the sites of one point."""

    request: Request

    def run(self) -> list[Site]:
        bench = Bench(self.request)
        xlen = bench.forced_hardware.xlen
        analysis = Analysis(bench.build.assemblies, InstructionSet.of(self.request.platform, xlen))
        counts, cycles = _block_counts(analysis, self.request)
        sites = []
        for number, block in enumerate(analysis.blocks):
            if counts.get(number, 0) * len(block.body) > NEGLIGIBLE * cycles:
                graph, matches = analysis.matches(block)
                graph.block = block.detached()  # or the whole program would travel back from the worker
                sites.append(Site(graph, matches, counts[number] / cycles))
        return sites


def _block_counts(analysis: Analysis, request: Request) -> tuple[dict[int, int], int]:
    """How often each block ran in the timed job, and the job's cycles."""

    def marked(_: Mapping[str, str]) -> dict[str, str]:
        blocks = enumerate(analysis.blocks)
        return analysis.listing.texts({block: [f"{MARK}{n}:", *spelled(block.body)] for n, block in blocks})

    bench = Bench(replace(request, rewrite=marked))
    executed = trace(bench)
    count_at = {row.address: row.count for row in executed}
    marks = [symbol for symbol in Elf(bench.program.path).symbols if symbol.name.startswith(MARK)]
    counts = {int(mark.name.removeprefix(MARK)): count_at.get(mark.address, 0) for mark in marks}
    return counts, sum(row.cycles for row in executed)
