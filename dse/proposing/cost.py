"""What a proposal costs in area and depth."""

from dataclasses import dataclass

from dse.catalog.knobs import Values
from dse.catalog.platform import Platform
from dse.design.hardware import Hardware
from dse.measure.area import measure_area, synthesize_unit
from dse.measure.design import Design
from dse.measure.fingerprints import hardware_fingerprints
from dse.measure.request import Options
from dse.proposing.ratified import rows_of
from dse.rewrite.offers import Offer, Ratified
from dse.rewrite.unit.build import units_of


@dataclass(frozen=True)
class Cost:
    """The figures come from synthesis, on a core with no other unit."""

    area_ge: float  # of the unit alone
    ise_area_ge: float  # with the port
    ise_depth: int
    core_depth: int

    @property
    def is_deep(self) -> bool:
        """A quick guess that it slows the clock. Timing every candidate would take too long."""
        return self.ise_depth > self.core_depth


@dataclass(frozen=True)
class Costing:
    """The task of synthesizing a proposal's unit and its port."""

    proposal: Offer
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
        alone = technology.gate_equivalents(synthesize_unit(hardware.units[0], hardware, technology).area)
        return Cost(round(alone, 2), area.ise_area_ge, area.ise_depth, area.core_depth)

    def hardware(self) -> Hardware:
        if isinstance(self.proposal, Ratified):
            groups = [(row.unit, row.group) for row in rows_of(self.proposal)]
            return Hardware(self.platform, self.core_knobs).with_groups(groups)
        (unit,) = units_of([self.proposal])
        return Hardware(self.platform.with_units([unit]), self.core_knobs).with_groups(
            [(unit.name, unit.name)]
        )
