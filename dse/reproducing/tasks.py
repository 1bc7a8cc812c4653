"""What papers measure beside records. Each is a task for the workers, and the memo keeps its result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, cast

from dse.build.point_build import WHOLE_JOB
from dse.design.hardware import Hardware
from dse.errors import CycleLimit, PointFailure
from dse.measure.area import Area, measure_area, synthesize_unit
from dse.measure.bench import Bench
from dse.measure.design import Design
from dse.measure.energy import Energy, measure_energy
from dse.measure.evaluate import evaluate
from dse.measure.fingerprints import catalog_digest, hardware_fingerprints
from dse.measure.fpga import Utilization, map_hardware, map_unit
from dse.measure.profile import Profile, profile
from dse.measure.record import Record
from dse.measure.request import Options, Request
from dse.measure.symbols import symbol_sizes
from dse.measure.timing import Clock, TimeHardware

T = TypeVar("T")


@dataclass(frozen=True)
class Attempt(Generic[T]):
    """A result, or why there is none. One point that fails must not end the work on the others."""

    value: T | None = None
    failure: str | None = None
    at_cycle_limit: bool = False

    def result(self) -> T:
        """Raises the failure again, if there was one."""
        if self.failure is not None:
            raise CycleLimit(self.failure) if self.at_cycle_limit else PointFailure(self.failure)
        return cast(T, self.value)


def _attempt(work: Callable[[], T]) -> Attempt[T]:
    try:
        return Attempt(work())
    except PointFailure as error:
        return Attempt(None, str(error), isinstance(error, CycleLimit))


def checked(record: Record) -> Record:
    """The record if it is right. Otherwise this raises its failure."""
    if record.ok:
        return record
    message = f"{record.algorithm} {record.id} is {record.status}: {record.reason}"
    raise CycleLimit(message) if record.cycle_limit else PointFailure(message)


@dataclass(frozen=True)
class _PointTask:
    request: Request

    @property
    def identity(self) -> object:
        """Which units the code uses is not known before it is built, so this covers them all."""
        request = self.request
        toolchain = request.options.toolchain
        compiler = toolchain.added_versions(request.point.changes.get("cc"))
        return request.point.id, catalog_digest(request.kernel, request.platform, toolchain), compiler


@dataclass(frozen=True)
class Sketch:
    """What a point's build tells, without simulation or synthesis."""

    code_bytes: int
    static_bytes: int
    uses_units: bool


@dataclass(frozen=True)
class Sketching(_PointTask):
    def run(self) -> Attempt[Sketch]:
        def sketch() -> Sketch:
            bench = Bench(self.request)
            sizes = bench.program.sizes[WHOLE_JOB]
            return Sketch(sizes.code, sizes.static, bool(bench.design.hardware.groups))

        return _attempt(sketch)


@dataclass(frozen=True)
class CycleCounting(_PointTask):
    """The cycles of the job, from one checked run."""

    @property
    def identity(self) -> object:
        return super().identity, self.request.max_cycles

    def run(self) -> Attempt[int]:
        def cycles() -> int:
            return sum(call.reply.cycles for call in Bench(self.request).timed_run().calls if call.timed)

        return _attempt(cycles)


@dataclass(frozen=True)
class Profiling(_PointTask):
    def run(self) -> Attempt[Profile]:
        return _attempt(lambda: profile(self.request))


@dataclass(frozen=True)
class FigureMeasurement(_PointTask):
    """One of the figures that are measured only on request."""

    figure: str

    @property
    def identity(self) -> object:
        return super().identity, self.request.options.technology.name, self.figure

    def run(self) -> Attempt[int | float]:
        options = replace(self.request.options, requested=frozenset([self.figure]))
        record = evaluate(replace(self.request, options=options))
        return _attempt(lambda: getattr(checked(record), self.figure))


@dataclass(frozen=True)
class EnergyMeasurement(_PointTask):
    @property
    def identity(self) -> object:
        return super().identity, self.request.options.technology.name

    def run(self) -> Attempt[Energy]:
        return _attempt(lambda: measure_energy(Bench(self.request)))


@dataclass(frozen=True)
class SymbolSizing(_PointTask):
    opt: str

    @property
    def identity(self) -> object:
        return super().identity, self.opt

    def run(self) -> Attempt[dict[str, int]]:
        return _attempt(lambda: dict(symbol_sizes(self.request, self.opt)))


@dataclass(frozen=True)
class PointMapping(_PointTask):
    """The FPGA resources of the hardware that a point's code needs."""

    fpga_family: str

    @property
    def identity(self) -> object:
        return super().identity, self.fpga_family

    def run(self) -> Attempt[Utilization]:
        return _attempt(lambda: map_hardware(Bench(self.request).design.hardware, self.fpga_family))


@dataclass(frozen=True)
class _HardwareTask:
    hardware: Hardware
    options: Options

    @property
    def identity(self) -> object:
        hardware, options = self.hardware, self.options
        groups = hardware.groups_by_unit
        sources = hardware_fingerprints(hardware, options.toolchain)
        return dict(hardware.knobs), groups, sources, options.technology.name


@dataclass(frozen=True)
class CoreSynthesis(_HardwareTask):
    """The area of a core with its units."""

    def run(self) -> Attempt[Area]:
        return _attempt(lambda: measure_area(Design(self.hardware), self.options.technology))


@dataclass(frozen=True)
class CoreTiming(_HardwareTask):
    """The clock of a core with its units."""

    @property
    def identity(self) -> object:
        return self._timing.identity

    def run(self) -> Attempt[Clock]:
        return _attempt(self._timing.run)

    @property
    def _timing(self) -> TimeHardware:
        return TimeHardware(self.hardware, self.options.technology)


@dataclass(frozen=True)
class UnitArea:
    area_ge: float
    depth: int


@dataclass(frozen=True)
class UnitSynthesis(_HardwareTask):
    """The area of the hardware's only unit, on its own."""

    def run(self) -> Attempt[UnitArea]:
        def area() -> UnitArea:
            technology = self.options.technology
            synthesis = synthesize_unit(self.hardware.units[0], self.hardware, technology)
            return UnitArea(technology.gate_equivalents(synthesis.area), synthesis.depth)

        return _attempt(area)


@dataclass(frozen=True)
class CoreMapping(_HardwareTask):
    """The FPGA resources of one of the core's modules, with the units and their port."""

    fpga_family: str
    module: str

    @property
    def identity(self) -> object:
        return super().identity, self.fpga_family, self.module

    def run(self) -> Attempt[Utilization]:
        return _attempt(lambda: map_hardware(self.hardware, self.fpga_family, self.module))


@dataclass(frozen=True)
class UnitMapping(_HardwareTask):
    """The FPGA resources of the hardware's only unit, on its own."""

    fpga_family: str

    @property
    def identity(self) -> object:
        return super().identity, self.fpga_family

    def run(self) -> Attempt[Utilization]:
        return _attempt(lambda: map_unit(self.hardware.units[0], self.hardware, self.fpga_family))
