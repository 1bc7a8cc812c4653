"""The matches in a point's code, weighted by how often the RTL ran them."""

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

MARK = "dse.block."
NEGLIGIBLE = 0.002  # a block with a smaller share of the cycles is not mined


@dataclass(frozen=True, eq=False)
class Site:
    """A block that ran."""

    graph: Graph
    matches: list[Match]
    weight: float  # the share of the point's cycles that one instruction less would save

    def cover(self, patterns: Set[Word]) -> Cover:
        matches = [match for match in self.matches if match.pattern in patterns]
        return cover(self.graph, matches) if matches else Cover({}, set())


def mine(request: Request) -> list[Site]:
    bench = Bench(request)
    xlen = bench.forced_hardware.xlen
    analysis = Analysis(bench.build.assemblies, InstructionSet.of(request.platform, xlen))
    counts, cycles = _block_counts(analysis, request)
    return [
        Site(*analysis.matches(block), counts[number] / cycles)
        for number, block in enumerate(analysis.blocks)
        if counts.get(number, 0) * len(block.body) > NEGLIGIBLE * cycles
    ]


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
