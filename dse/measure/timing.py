"""The clock period of hardware.

Core, port and units are mapped and timed as one, because a unit's longest path starts in the core's
forwarding multiplexers and ends in its registers.
"""

from dataclasses import dataclass

from dse.design.hardware import Hardware
from dse.design.technology import GENERIC, Technology
from dse.measure.design import Design, naming_sources
from dse.measure.fingerprints import hardware_fingerprints
from dse.measure.record import PathStretch
from dse.render.port import PORT_MODULE
from dse.render.rtl import CORE_MODULE
from dse.tools import delay_mapping
from dse.tools.delay_mapping import DelayMapping, Mapped, Timed
from dse.tools.toolchain import Toolchain

DIGITS = 3
NS_PER_US = 1000


@dataclass(frozen=True)
class Clock:
    period_ns: float | None  # only in a user's library with timing tables
    period_ratio: float  # to the period of the same core without units
    period_spread: float  # the share by which chance moves either period
    critical_path: list[PathStretch]
    critical_ends: list[str]  # the registers at which that path starts and ends

    @property
    def slows_clock(self) -> bool:
        return slows_clock(self.period_ratio, self.period_spread)

    def time_us(self, cycles: int) -> float | None:
        return None if self.period_ns is None else round(cycles * self.period_ns / NS_PER_US, 2 * DIGITS)


BARE_CORE = Clock(None, 1.0, 0.0, [], [])  # without a cell library, its ratio needs no timing


@dataclass(frozen=True)
class TimeHardware:
    """The task of timing one configuration."""

    hardware: Hardware
    technology: Technology

    @property
    def identity(self) -> object:
        hardware = self.hardware
        sources = hardware_fingerprints(hardware, Toolchain())
        return (
            dict(hardware.knobs),
            sorted(hardware.groups),
            sources,
            self.technology.name,
            delay_mapping.VERSION,
        )

    def run(self) -> Clock:
        return measure_clock(Design(self.hardware), self.technology)


def slows_clock(period_ratio: float, period_spread: float) -> bool:
    return period_ratio > 1 + period_spread


def measure_clock(design: Design, technology: Technology = GENERIC) -> Clock:
    with naming_sources(design.hardware):
        whole = mapping_of(design, technology).timed()
    bare = mapping_of(Design(design.hardware.without_units()), technology).timed()
    return Clock(
        period_ns=round(whole.period, DIGITS) if technology.has_timing else None,
        period_ratio=round(whole.period / bare.period, DIGITS),
        period_spread=round(max(whole.spread, bare.spread), DIGITS),
        critical_path=_path(whole, technology),
        critical_ends=whole.ends,
    )


def delay_netlist(design: Design, technology: Technology = GENERIC) -> Mapped:
    """The netlist whose period is reported."""
    with naming_sources(design.hardware):
        return mapping_of(design, technology).mapped()


def mapping_of(design: Design, technology: Technology) -> DelayMapping:
    parts = [CORE_MODULE, PORT_MODULE, *design.files_by_unit] if design.hardware.groups else [CORE_MODULE]
    return DelayMapping(design.files, design.top, parts, technology.timing_library)


def _path(timed: Timed, technology: Technology) -> list[PathStretch]:
    total = sum(stretch.delay for stretch in timed.path)
    return [
        PathStretch(
            module=stretch.module,
            cells=stretch.cells,
            share=round(stretch.delay / total, DIGITS),
            delay_ns=round(stretch.delay, DIGITS) if technology.has_timing else None,
        )
        for stretch in timed.path
    ]
