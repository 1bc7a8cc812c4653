"""What a pick has the workers measure beyond points. The store's memo keeps every result."""

from dataclasses import dataclass

from dse.design.hardware import Hardware
from dse.design.technology import Technology
from dse.measure.area import Area, measure_area, synthesize_unit
from dse.measure.bench import Bench
from dse.measure.core_verilog import files_of_core
from dse.measure.design import Design
from dse.measure.energy import Energy, measure_energy
from dse.measure.request import Request
from dse.measure.toggles import measure_toggles
from dse.render.rtl import CORE_MODULE
from dse.render.signals import Loans


@dataclass(frozen=True)
class SynthesizeSubset:
    """Synthesizes a core with a subset of units and their port."""

    identity: object
    hardware: Hardware
    technology: Technology

    def run(self) -> Area:
        return measure_area(Design(self.hardware), self.technology)


@dataclass(frozen=True)
class UnitCost:
    area_ge: float
    depth: int
    has_result: bool  # it writes a register, so the port's multiplexer has an input for it
    loans: Loans


@dataclass(frozen=True)
class SynthesizeUnit:
    """Synthesizes the one unit of the hardware on its own, without the port."""

    identity: object
    hardware: Hardware
    technology: Technology

    def run(self) -> UnitCost:
        unit = synthesize_unit(self.hardware.units[0], self.hardware, self.technology)
        has_result = any("rd" in row.registers for row in self.hardware.decoded)
        loans = Design(self.hardware).port_needs.loans
        return UnitCost(self.technology.gate_equivalents(unit.area), unit.depth, has_result, loans)


@dataclass(frozen=True)
class SynthesizeCore:
    """Synthesizes the core of the hardware with a port that lends these, and gives the area in GE."""

    identity: object
    hardware: Hardware
    loans: Loans
    technology: Technology

    def run(self) -> float:
        core = self.technology.synthesize(files_of_core(self.hardware, self.loans), CORE_MODULE)
        return self.technology.gate_equivalents(core.area)


@dataclass(frozen=True)
class CountToggles:
    """Replays a point's job on hardware with more units, and gives each module's toggles."""

    identity: object
    request: Request
    hardware: Hardware

    def run(self) -> dict[str, int]:
        return measure_toggles(Bench(self.request).on(self.hardware))


@dataclass(frozen=True)
class MeasureEnergy:
    """The energy of a point's job on hardware with more units."""

    identity: object
    request: Request
    hardware: Hardware

    def run(self) -> Energy:
        return measure_energy(Bench(self.request).on(self.hardware))
