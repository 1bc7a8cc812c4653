"""The names that a cell's `measure` can use. Each public attribute of these classes is one."""

from collections import Counter
from dataclasses import asdict
from functools import cached_property
from typing import Any

from dse import names
from dse.design.figures import FIGURES
from dse.design.point import Point
from dse.errors import CycleLimit, PointFailure
from dse.measure.area import Area, measure_area, synthesize_unit
from dse.measure.bench import Bench
from dse.measure.compressed import full_size
from dse.measure.design import Design
from dse.measure.fpga import map_hardware, map_unit
from dse.measure.profile import profile
from dse.measure.record import Record
from dse.measure.symbols import symbol_sizes
from dse.measure.toggles import measure_toggles
from dse.reproduce.subjects import Core, LoneUnit, Subject
from dse.tools.synthesis import Synthesis
from dse.workers.workspace import Workspace

_RECORD_FIELDS = (*FIGURES, "library_code_bytes", "context_bytes", "stack_bytes")
UNSIMULATED = {"symbol_bytes"}  # a cell that needs no other name needs no record


class OfPoint:
    def __init__(self, point: Point, workspace: Workspace) -> None:
        self._point, self._workspace = point, workspace
        self._symbols: dict[str, Counter[str]] = {}

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_RECORD_FIELDS]

    def __getattr__(self, name: str) -> Any:
        if name not in _RECORD_FIELDS:
            raise AttributeError(name)
        return getattr(self._record, name)

    @property
    def message_bytes(self) -> int:
        return self._point.job.bytes

    @cached_property
    def toggles(self) -> int:
        return self._record.toggles or sum(
            measure_toggles(Bench(self._workspace.request(self._point))).values()
        )

    @property
    def units(self) -> str:
        return ", ".join(self._record.units)

    @property
    def added_instructions(self) -> str:
        """Those that ran, the most frequent first."""
        added = {row["name"] for row in self._record.added_instructions}
        return ", ".join(row["name"] for row in self._profile["by_instruction"] if row["name"] in added)

    def op_cycles(self, op: str) -> int:
        return self._op(op)["cycles"]

    def op_instructions(self, op: str) -> int:
        return self._op(op)["instructions"]

    def op_code_bytes(self, op: str) -> int:
        return self._op(op)["code_bytes"]

    def symbol_bytes(self, opt: str, *symbols: str) -> int:
        if opt not in self._symbols:
            self._symbols[opt] = symbol_sizes(self._workspace.request(self._point), opt)
        return sum(size for name, size in self._symbols[opt].items() if name in symbols or not symbols)

    def region_cycles(self, *regions: str) -> int:
        return self._share("by_region", self._marked(regions), "cycles")

    def region_instructions(self, *regions: str) -> int:
        return self._share("by_region", self._marked(regions), "instructions")

    def mnemonic_cycles(self, *mnemonics: str) -> int:
        return self._share("by_instruction", self._with_compressed(mnemonics), "cycles")

    def mnemonic_instructions(self, *mnemonics: str) -> int:
        return self._share("by_instruction", self._with_compressed(mnemonics), "instructions")

    def fpga(self, family: str, resource: str) -> int:
        hardware = Bench(self._workspace.request(self._point)).design.hardware
        return map_hardware(hardware, family).count(resource)

    @cached_property
    def _record(self) -> Record:
        [record] = self._workspace.measure([self._point])
        if not record.ok:
            failure = CycleLimit if record.cycle_limit else PointFailure
            raise failure(f"{record.algorithm} {record.id} is {record.status}: {record.reason}")
        return record

    @cached_property
    def _profile(self) -> dict[str, Any]:
        store, record = self._workspace.store, self._record
        kept: dict[str, Any] | None = store.document("profile", record.id)
        if kept is None or kept["fingerprints"] != record.fingerprints:
            found = profile(self._workspace.request(self._point))
            kept = {"fingerprints": record.fingerprints, **asdict(found)}
            store.put_document("profile", record.id, kept)
        return kept

    def _op(self, op: str) -> dict[str, int]:
        return self._record.ops[names.choose(op, self._record.ops, "operation of the job")]

    def _marked(self, regions: tuple[str, ...]) -> tuple[str, ...]:
        """A region that this variant lacks counts 0, but one that no template names is a mistake."""
        request = self._workspace.request(self._point)
        folders = [request.platform.shared, *(kernel.files for kernel in request.kernel.parts)]
        ran = [share["name"] for share in self._profile["by_region"]]
        for region in set(regions) - set(ran):
            if not any(f'"{region}"' in text for files in folders for text in files.texts.values()):
                raise names.unknown(region, ran, "region")
        return regions

    def _with_compressed(self, mnemonics: tuple[str, ...]) -> tuple[str, ...]:
        ran = (share["name"] for share in self._profile["by_instruction"])
        return (*mnemonics, *(name for name in ran if full_size(name) in mnemonics))

    def _share(self, view: str, chosen: tuple[str, ...], figure: str) -> int:
        return sum(share[figure] for share in self._profile[view] if share["name"] in chosen)


class OfCore:
    def __init__(self, core: Core, workspace: Workspace) -> None:
        self._hardware, self._technology = core.hardware, workspace.options.technology

    @property
    def area_ge(self) -> float:
        return self._area.area_ge

    @property
    def ise_area_ge(self) -> float:
        return self._area.ise_area_ge

    @property
    def core_depth(self) -> int:
        return self._area.core_depth

    @property
    def ise_depth(self) -> int:
        return self._area.ise_depth

    def fpga(self, family: str, resource: str) -> int:
        return map_hardware(self._hardware, family).count(resource)

    def execute_fpga(self, family: str, resource: str) -> int:
        """The execute stage alone, with the units and their port."""
        return map_hardware(self._hardware, family, "core_execute").count(resource)

    @cached_property
    def _area(self) -> Area:
        return measure_area(Design(self._hardware), self._technology)


class OfUnit:
    def __init__(self, unit: LoneUnit, workspace: Workspace) -> None:
        self._hardware, self._technology = unit.hardware, workspace.options.technology

    @property
    def area_ge(self) -> float:
        return self._technology.gate_equivalents(self._synthesis.area)

    @property
    def depth(self) -> int:
        return self._synthesis.depth

    def fpga(self, family: str, resource: str) -> int:
        return map_unit(self._hardware.units[0], self._hardware, family).count(resource)

    @cached_property
    def _synthesis(self) -> Synthesis:
        return synthesize_unit(self._hardware.units[0], self._hardware, self._technology)


Measurables = OfPoint | OfCore | OfUnit


def measurables(subject: Subject, workspace: Workspace) -> Measurables:
    """Nothing is measured until a name is read."""
    if isinstance(subject, Point):
        return OfPoint(subject, workspace)
    return OfCore(subject, workspace) if isinstance(subject, Core) else OfUnit(subject, workspace)


def names_of(source: Measurables) -> list[str]:
    return [name for name in dir(source) if not name.startswith("_")]
