"""The names that a cell's `measure` can use. Each public attribute of these classes is one."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

from dse import names
from dse.asm.mnemonics import CORE_INSTRUCTIONS, PSEUDO_INSTRUCTIONS
from dse.design.figures import FIGURES, on_request
from dse.design.point import Point
from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure.area import Area
from dse.measure.compressed import full_size
from dse.measure.energy import MEMORIES
from dse.measure.fpga import known_family
from dse.measure.profile import Profile, Share
from dse.measure.record import Record
from dse.measure.request import MAX_CYCLES_LIMIT, Request
from dse.measure.timing import Clock
from dse.render.rtl import CORE_MODULE
from dse.reproducing import tasks
from dse.reproducing.orders import Orders
from dse.reproducing.targets import CoreTarget, Target, UnitTarget

_RECORD_FIELDS = (*FIGURES, "library_code_bytes", "context_bytes", "stack_bytes")
UNSIMULATED = {"symbol_bytes"}  # a cell that needs no other name needs no record
EXECUTE_MODULE = "core_execute"
_REGION_CALL = re.compile(r"\bregion\s*\(([^)]*)\)")
_QUOTED_NAME = re.compile(r"""["']([\w-]+)["']""")


class Unmeasurable(Exception):
    """A formula needs something that stays empty."""


class OfPoint:
    def __init__(self, point: Point, orders: Orders) -> None:
        self._point, self._orders = point, orders

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_RECORD_FIELDS]

    def __getattr__(self, name: str) -> Any:
        if name not in _RECORD_FIELDS:
            raise AttributeError(name)
        _require(self._orders.workspace.options.technology, name)
        value = getattr(self._record, name)
        if value is None and on_request([name]):
            return self._orders.result(tasks.FigureMeasurement(self._request_to_run_again, name))
        return value

    @property
    def message_bytes(self) -> int:
        return self._point.job.bytes

    @property
    def logic_energy_nj(self) -> float:
        """Without the memories."""
        _require(self._request.options.technology, "energy_nj")
        energy = self._orders.result(tasks.EnergyMeasurement(self._request_to_run_again))
        return energy.total - sum(energy.by_module[MEMORIES].values())

    @property
    def voltage(self) -> float:
        _require(self._request.options.technology, "energy_nj")
        return self._request.options.technology.voltage

    @property
    def units(self) -> str:
        return ", ".join(self._record.units)

    @property
    def added_instructions(self) -> str:
        """Those that ran, the most frequent first."""
        added = {row["name"] for row in self._record.added_instructions}
        return ", ".join(share.name for share in self._profile.by_instruction if share.name in added)

    def op_cycles(self, op: str) -> int:
        return self._op(op)["cycles"]

    def op_instructions(self, op: str) -> int:
        return self._op(op)["instructions"]

    def op_code_bytes(self, op: str) -> int:
        return self._op(op)["code_bytes"]

    def symbol_bytes(self, opt: str, *symbols: str) -> int:
        sizes = self._orders.result(tasks.SymbolSizing(self._request, opt))
        return sum(size for name, size in sizes.items() if name in symbols or not symbols)

    def region_cycles(self, *regions: str) -> int:
        return sum(share.cycles for share in self._in_regions(regions))

    def region_instructions(self, *regions: str) -> int:
        return sum(share.instructions for share in self._in_regions(regions))

    def mnemonic_cycles(self, *mnemonics: str) -> int:
        return sum(share.cycles for share in self._of_mnemonics(mnemonics))

    def mnemonic_instructions(self, *mnemonics: str) -> int:
        return sum(share.instructions for share in self._of_mnemonics(mnemonics))

    def fpga(self, family: str, resource: str) -> int:
        return self._orders.result(tasks.PointMapping(self._request, known_family(family))).count(resource)

    @cached_property
    def _request(self) -> Request:
        return self._orders.workspace.request(self._point)

    @cached_property
    def _record(self) -> Record:
        [record] = self._orders.workspace.measure([self._point])
        return tasks.checked(record)

    @property
    def _request_to_run_again(self) -> Request:
        """Once a right record shows that the job ends, a further run needs no cycle limit."""
        request = self._orders.workspace.request(self._record.point)
        return replace(request, options=replace(request.options, max_cycles=MAX_CYCLES_LIMIT))

    @cached_property
    def _profile(self) -> Profile:
        return self._orders.result(tasks.Profiling(self._request_to_run_again))

    def _op(self, op: str) -> dict[str, int]:
        return self._record.ops[names.choose(op, self._record.ops, "operation of the job")]

    def _in_regions(self, regions: Collection[str]) -> Iterable[Share]:
        """A region that this variant lacks counts 0, but one that no template marks is a mistake."""
        shares = self._profile.by_region
        folders = [self._request.platform.shared, *(kernel.files for kernel in self._request.kernel.parts)]
        calls = _REGION_CALL.findall("\n".join(text for files in folders for text in files.texts.values()))
        marked = _QUOTED_NAME.findall(" ".join(calls))
        chosen = _chosen(regions, [*(share.name for share in shares), *marked], "region")
        return (share for share in shares if share.name in chosen)

    def _of_mnemonics(self, mnemonics: Collection[str]) -> Iterable[Share]:
        """A mnemonic also stands for its compressed forms. One that did not run counts 0, if it exists."""
        shares, units = self._profile.by_instruction, self._request.platform.units.values()
        added = (row.name for unit in units for row in unit.instructions)
        known = [*(share.name for share in shares), *CORE_INSTRUCTIONS, *added]
        if pseudo := [name for name in mnemonics if name not in known and name in PSEUDO_INSTRUCTIONS]:
            raise InputError(f"{pseudo[0]} is a pseudo-instruction; name the instruction that it stands for")
        chosen = _chosen(mnemonics, known, "mnemonic")
        return (share for share in shares if share.name in chosen or full_size(share.name) in chosen)


class OfCore:
    def __init__(self, core: CoreTarget, orders: Orders) -> None:
        self._hardware, self._orders, self._options = core.hardware, orders, orders.workspace.options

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

    @property
    def period_ratio(self) -> float:
        return self._clock.period_ratio

    @property
    def period_ns(self) -> float | None:
        _require(self._options.technology, "period_ns")
        return self._clock.period_ns

    def fpga(self, family: str, resource: str) -> int:
        return self._mapped(CORE_MODULE, family, resource)

    def execute_fpga(self, family: str, resource: str) -> int:
        """The execute stage alone, with the units and their port."""
        return self._mapped(EXECUTE_MODULE, family, resource)

    @property
    def _area(self) -> Area:
        return self._orders.result(tasks.CoreSynthesis(self._hardware, self._options))

    @property
    def _clock(self) -> Clock:
        return self._orders.result(tasks.CoreTiming(self._hardware, self._options))

    def _mapped(self, module: str, family: str, resource: str) -> int:
        task = tasks.CoreMapping(self._hardware, self._options, known_family(family), module)
        return self._orders.result(task).count(resource)


class OfUnit:
    def __init__(self, unit: UnitTarget, orders: Orders) -> None:
        self._hardware, self._orders, self._options = unit.hardware, orders, orders.workspace.options

    @property
    def area_ge(self) -> float:
        return self._area.area_ge

    @property
    def depth(self) -> int:
        return self._area.depth

    def fpga(self, family: str, resource: str) -> int:
        task = tasks.UnitMapping(self._hardware, self._options, known_family(family))
        return self._orders.result(task).count(resource)

    @property
    def _area(self) -> tasks.UnitArea:
        return self._orders.result(tasks.UnitSynthesis(self._hardware, self._options))


Measurables = OfPoint | OfCore | OfUnit


def measurables(target: Target, orders: Orders) -> Measurables:
    """Nothing is measured until a name is read."""
    if isinstance(target, Point):
        return OfPoint(target, orders)
    return OfCore(target, orders) if isinstance(target, CoreTarget) else OfUnit(target, orders)


def _require(technology: Technology, figure: str) -> None:
    """A figure that the cell library cannot give leaves its cell empty, and the other cells are measured."""
    try:
        technology.require([figure])
    except InputError as error:
        raise Unmeasurable(f"{error}.") from None


def _chosen(given: Collection[str], known: list[str], what: str) -> tuple[str, ...]:
    if not given:
        raise InputError(f"no {what} is named; give at least one, in quotes")
    return tuple(names.choose(name, known, what) for name in given)


def names_of(source: Measurables) -> list[str]:
    return [name for name in dir(source) if not name.startswith("_")]
