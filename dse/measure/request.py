"""Everything that a worker needs to measure one point."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from dse.catalog.kernels import Kernel
from dse.catalog.platform import Platform
from dse.design.point import Point
from dse.tools.synthesis import Liberty

MAX_CYCLES_LIMIT = 10**12


@dataclass(frozen=True)
class Options:
    exact: bool = False
    liberty: Liberty | None = None
    max_cycles: int | None = None
    constant_time: bool = False  # test it even for long jobs
    toggles: bool = False


@dataclass(frozen=True)
class Request:
    point: Point
    kernel: Kernel
    platform: Platform
    options: Options = field(default_factory=Options)
    rewrite: Callable[[Mapping[str, str]], Mapping[str, str]] | None = None  # of the assembly texts

    @property
    def max_cycles(self) -> int:
        job = self.point.job
        default = self.kernel.interface.max_cycles({"bytes": job.bytes, "ad_bytes": job.ad_bytes})
        return self.options.max_cycles or int(default)
