"""Finds the matches in a point's code, and weights them by how often the RTL ran them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from dse.asm.blocks import Block, spelled
from dse.asm.decoding import InstructionSet
from dse.asm.listing import Listing
from dse.measure.bench import Bench
from dse.measure.profile import trace
from dse.measure.request import Request
from dse.proposing.sites import Site
from dse.rewrite.algebra.tables import factors, lowered
from dse.rewrite.code.analysis import Analysis
from dse.rewrite.code.stretches import CodeStretch
from dse.rewrite.offers import Ratified
from dse.tools.elf import Elf

MARK = "dse.block."  # starts the symbols that tell where the linker put each block
NEGLIGIBLE = 0.002  # of the cycles: less code is not mined, and a ratified instruction must save more


class Mined(NamedTuple):
    sites: list[Site]
    ratified: Ratified | None  # the instructions that the code could use, and does not


@dataclass(frozen=True)
class Mining:
    """The task of finding the sites of one point."""

    request: Request
    inputs: int

    def run(self) -> Mined:
        bench = Bench(self.request)
        xlen = bench.forced_hardware.xlen
        analysis = Analysis(
            bench.build.assemblies, InstructionSet.of(self.request.platform, xlen), self.inputs
        )
        counts, cycles = _block_counts(analysis, self.request)
        weights = {stretch: counts.get(stretch.head, 0) / cycles for stretch in analysis.stretches}
        sites = [
            site_of(analysis, stretch, weight)
            for stretch, weight in weights.items()
            if weight * len(stretch.body) > NEGLIGIBLE
        ]
        mnemonics = _useful_ratified(sites)
        return Mined(sites, Ratified.of(mnemonics, xlen) if mnemonics else None)


def site_of(analysis: Analysis, stretch: CodeStretch, weight: float) -> Site:
    site = Site(*analysis.matched(analysis.graphs(stretch)[-1]), weight)
    _name_tables(site, analysis.listing)
    site.graph.block = site.graph.block.detached()  # or the whole program would travel back from the worker
    return site


def _name_tables(site: Site, listing: Listing) -> None:
    graph = site.graph
    for symbol in graph.constants:
        if place := listing.place_name(graph.block.file, symbol, 0):
            site.symbol_places[symbol] = _as_written(place[0]), place[1]
    for table, (symbol, offset, size) in graph.table_places.items():
        if place := listing.place_name(graph.block.file, symbol, offset):
            name = _as_written(place[0])
            name += f"_{place[1] // size}" if place[1] >= size else ""  # a row of a larger table
            for number, (_, entries) in enumerate(pieces := factors(table)):
                own = f"{name}_part{number}" if len(pieces) > 1 else name
                site.source_names.setdefault(lowered(entries, graph.xlen).entries, own)


def _as_written(symbol: str) -> str:
    """Without the number that a compiler adds to a local name, or the hash that a template's `table` adds."""
    return re.sub(r"\W", "_", re.sub(r"(_[0-9a-f]{10})?(\.\w+)*$", "", symbol, count=1), flags=re.ASCII)


def _useful_ratified(sites: Sequence[Site]) -> list[str]:
    saved: dict[str, float] = defaultdict(float)
    for site in sites:
        plan = site.cover(site.ratified.keys())
        for match in plan.chosen.values():
            saved[site.ratified[match.pattern]] += site.weight * len(plan.removed & match.cut.cone)
    return [mnemonic for mnemonic, share in saved.items() if share > NEGLIGIBLE]


def _block_counts(analysis: Analysis, request: Request) -> tuple[dict[Block, int], int]:
    """How often each stretch's first block ran in the timed job, and the job's cycles."""
    heads = [stretch.head for stretch in analysis.stretches if len(stretch.body) > 1]

    def marked(_: Mapping[str, str]) -> dict[str, str]:
        bodies = {block: [f"{MARK}{n}:", *spelled(block.body)] for n, block in enumerate(heads)}
        return analysis.listing.texts(bodies, {})

    bench = Bench(replace(request, rewrite=marked))
    executed = trace(bench)
    count_at = {row.address: row.count for row in executed}
    marks = [symbol for symbol in Elf(bench.program.path).symbols if symbol.name.startswith(MARK)]
    counts = {heads[int(mark.name.removeprefix(MARK))]: count_at.get(mark.address, 0) for mark in marks}
    return counts, sum(row.cycles for row in executed)
