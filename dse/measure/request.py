"""Everything that a worker needs to measure one point."""

from dataclasses import dataclass, field

from dse.build.builder import Builder
from dse.build.point_build import Build, Rewrite
from dse.build.subject import subject_of
from dse.catalog.kernels import Kernel
from dse.catalog.platform import Platform
from dse.design.hardware import Hardware
from dse.design.point import Point
from dse.design.technology import GENERIC, Technology
from dse.tools.toolchain import Toolchain

MAX_CYCLES_LIMIT = 10**12


@dataclass(frozen=True, kw_only=True)
class Options:
    exact: bool = False
    technology: Technology = GENERIC
    toolchain: Toolchain = field(default_factory=Toolchain)
    max_cycles: int | None = None
    requested: frozenset[str] = frozenset()  # of the figures that are measured only on request

    def __post_init__(self) -> None:
        self.technology.require(self.requested)


@dataclass(frozen=True)
class Request:
    point: Point
    kernel: Kernel
    platform: Platform
    options: Options = field(default_factory=Options)
    rewrite: Rewrite | None = None

    @property
    def max_cycles(self) -> int:
        job = self.point.job
        default = self.kernel.interface.max_cycles({"bytes": job.bytes, "ad_bytes": job.ad_bytes})
        return self.options.max_cycles or int(default)

    def build(self) -> Build:
        hardware = Hardware.of(self.platform, self.point.hardware_knobs(self.kernel))
        return Build(
            subject_of(self.kernel), self.point, Builder(hardware, self.options.toolchain), self.rewrite
        )
