"""What proposals cost in area and depth."""

from collections.abc import Sequence
from dataclasses import dataclass

from dse.catalog.knobs import Values
from dse.catalog.platform import Platform
from dse.design.hardware import Hardware, core_knobs
from dse.measure.area import measure_area, synthesize_unit
from dse.measure.core_verilog import files_of_core
from dse.measure.design import Design
from dse.measure.fingerprints import hardware_fingerprints
from dse.measure.request import Options
from dse.measure.timing import TimeHardware
from dse.proposing.ratified import rows_of
from dse.proposing.starts import Standing
from dse.render.rtl import CORE_MODULE
from dse.render.signals import NO_LOANS
from dse.rewrite.offers import Offer, Ratified, custom
from dse.rewrite.unit.build import units_of
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Cost:
    """The figures come from synthesis, on a core with no other unit."""

    area_ge: float  # of the units alone
    ise_area_ge: float  # with the port
    ise_depth: int
    core_depth: int
    loans_ge: float  # what the core gains to lend them a third register or its multiplier

    @property
    def is_deep(self) -> bool:
        """A quick guess that it slows the clock. Timing every candidate would take too long."""
        return self.ise_depth > self.core_depth


@dataclass(frozen=True)
class Costing:
    """The task of synthesizing some proposals' units, and the one port that they share."""

    proposals: Sequence[Offer]
    platform: Platform
    core_knobs: Values
    options: Options

    @property
    def identity(self) -> object:
        hardware, options = self.hardware(), self.options
        sources = hardware_fingerprints(hardware, options.toolchain)
        return sources, dict(self.core_knobs), options.technology.name

    def run(self) -> Cost:
        hardware, technology = self.hardware(), self.options.technology
        area = measure_area(Design(hardware), technology)
        alone = sum(synthesize_unit(unit, hardware, technology).area for unit in hardware.units)
        alone_ge = round(technology.gate_equivalents(alone), 2)
        return Cost(alone_ge, area.ise_area_ge, area.ise_depth, area.core_depth, self._loans_ge(hardware))

    def _loans_ge(self, hardware: Hardware) -> float:
        technology = self.options.technology
        lending, plain = (
            technology.synthesize(files_of_core(hardware, loans), CORE_MODULE).area
            for loans in (Design(hardware).port_needs.loans, NO_LOANS)
        )
        return round(technology.gate_equivalents(max(0, lending - plain)), 2)

    def hardware(self) -> Hardware:
        units = units_of(custom(self.proposals))
        rows = [row for each in self.proposals if isinstance(each, Ratified) for row in rows_of(each)]
        groups = [(row.unit, row.group) for row in rows] + [(unit.name, unit.name) for unit in units]
        platform = self.platform.with_units(units) if units else self.platform
        return Hardware(platform, self.core_knobs).with_groups(groups)

    def timing(self) -> TimeHardware:
        return TimeHardware(self.hardware(), self.options.technology)


def costings(workspace: Workspace, standings: Sequence[Standing], offers: Sequence[Offer]) -> list[Costing]:
    """One for each XLEN among the offers, on the simplest of the starting points' cores that can run them."""
    starts = [start for standing in standings for start in standing.starts]
    found = []
    for xlen in sorted({offer.xlen for offer in offers}):
        own = [offer for offer in offers if offer.xlen == xlen]
        cores = [core_knobs(start.record.changes) for start in starts if start.xlen == xlen]
        if any(proposal.multiplies for proposal in custom(own)):
            cores = [knobs for knobs in cores if knobs.get("core.m", "none") != "none"] or cores
        found.append(Costing(own, workspace.catalog.platform, min(cores, key=len), workspace.options))
    return found
