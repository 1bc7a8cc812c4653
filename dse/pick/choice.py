"""A choice: a variant for each algorithm, and the hardware that they run on."""

from collections.abc import Callable
from dataclasses import dataclass

from dse.measure.record import Record
from dse.pick.candidates import Variant, records_of
from dse.pick.features import Features
from dse.pick.footprints import Footprints
from dse.pick.replays import REPLAYED_FIGURES, Replays
from dse.pick.subsets import HARDWARE_FIGURES, Subsets
from dse.pick.workload import Limit

AREA, CYCLES = Limit("area_ge"), Limit("cycles")
SUMMED_AREA = Limit("summed_area_ge")  # on the lower bound of area_ge, which needs no synthesis of the port


@dataclass(frozen=True)
class Choice:
    variants: tuple[Variant, ...]
    features: Features
    subsets: Subsets
    footprints: Footprints
    replays: Callable[[str], Replays]  # by figure

    @property
    def cycles(self) -> float:
        return _decimal(sum(variant.cycles for variant in self.variants))

    @property
    def records(self) -> list[Record]:
        return records_of(self.variants)

    def figure(self, name: str) -> float:
        if name == SUMMED_AREA.name:
            return self.subsets.summed(self.features)[AREA.name]
        if name in HARDWARE_FIGURES:
            return self.subsets.exact(self.features)[name]
        if name in REPLAYED_FIGURES:
            return round(self.replays(name).total(self.variants, self.features))
        return _decimal(self.footprints.figure(self.variants, name))

    def amount(self, limit: Limit) -> float:
        """Returns what the choice has of a limit that is a number."""
        return self.figure(limit.name) if limit.job is None else self.records[limit.job].figure("cycles")


def _decimal(total: float) -> float:
    """Drops the trace of binary fractions that weights such as 0.1 leave in the last digit."""
    return float(f"{total:.15g}")
