"""The ratified instructions that would speed up an algorithm's code, unit by unit."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dse.catalog.instructions import Instruction
from dse.catalog.platform import built_in_platform
from dse.proposing.sites import share_saved
from dse.proposing.starts import WORTHWHILE, Standing
from dse.rewrite.offers import Ratified


class Rediscovery(NamedTuple):
    instructions: Ratified
    gain: float


def rediscoveries(standings: Sequence[Standing]) -> list[Rediscovery]:
    starts = [start for standing in standings for start in standing.starts]
    by_unit: dict[tuple[str, int], set[str]] = defaultdict(set)
    for ratified in filter(None, (start.ratified for start in starts)):
        for row in rows_of(ratified):
            by_unit[row.unit, ratified.xlen].add(row.name)
    found = []
    for (_, xlen), mnemonics in sorted(by_unit.items()):
        instructions = Ratified.of(mnemonics, xlen)
        gains = [share_saved(start.sites, [instructions]) for start in starts if start.xlen == xlen]
        if max(gains) >= WORTHWHILE:
            found.append(Rediscovery(instructions, sum(gains)))
    return found


def rows_of(ratified: Ratified) -> list[Instruction]:
    return [row for row in built_in_platform().instructions(ratified.xlen) if row.name in ratified.mnemonics]
