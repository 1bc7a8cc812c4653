"""A point's measured figures, and where they came from."""

from dataclasses import dataclass, field, fields
from typing import Any, TypedDict

from dse.catalog.knobs import Value
from dse.design.job import Job
from dse.design.point import Point
from dse.design.technology import GENERIC_LIBRARY
from dse.measure.replies import LeakKind


class Leak(TypedDict):
    """A place at which a secret steers the job."""

    kind: LeakKind
    function: str
    file: str | None
    line: int | None


class PathStretch(TypedDict):
    """A run of the critical path within one module."""

    module: str
    cells: int
    share: float  # of the path's delay
    delay_ns: float | None


@dataclass
class Record:
    id: str
    algorithm: str
    knobs: dict[str, Value]
    job: dict[str, Any]
    status: str = "ok"
    reason: str | None = None

    cycles: int | None = None
    warm_cycles: int | None = None  # only on a core with caches, where `cycles` starts with empty ones
    instructions: int | None = None
    code_bytes: int | None = None
    static_bytes: int | None = None
    ram_bytes: int | None = None
    area_ge: float | None = None
    ise_area_ge: float | None = None
    ise_depth: int | None = None
    core_depth: int | None = None
    period_ratio: float | None = None  # it and the next four are measured only on request
    period_ns: float | None = None
    time_us: float | None = None
    energy_nj: float | None = None
    toggles: int | None = None
    constant_time: bool | None = None  # it and the next two are null for a job without secrets
    leaks: list[Leak] | None = None
    accepted_leaks: list[Leak] | None = None  # those within the manifest's `public` functions
    ops: dict[str, dict[str, int]] = field(default_factory=dict)

    library_code_bytes: int | None = None  # the part of code_bytes from picolibc and libgcc
    context_bytes: int | None = None  # the four parts of ram_bytes
    stack_bytes: int | None = None
    heap_bytes: int | None = None
    data_bytes: int | None = None  # writable static variables, which count in static_bytes too
    period_spread: float | None = None  # the share by which chance moves the period
    critical_path: list[PathStretch] | None = None
    critical_ends: list[str] | None = None  # the registers at which that path starts and ends
    energy_by_module: dict[str, dict[str, float]] | None = None  # in nJ, by module and then by kind
    memory_accesses: dict[str, int] | None = None
    memory_pj: dict[str, float] | None = None  # the stated energy of each kind of access
    toggles_by_module: dict[str, int] | None = None
    flat_area_ge: float | None = None
    library: str = GENERIC_LIBRARY  # the cell library, and the area in its own unit
    library_area: float | None = None

    core: str | None = None
    isa: str | None = None
    units: list[str] = field(default_factory=list)
    groups: dict[str, list[str]] = field(default_factory=dict)
    added_instructions: list[dict[str, str]] = field(default_factory=list)

    known_answers: str | None = None  # where they came from
    timed_answer: str | None = None  # which build of the kernel gave the timed run's expected output
    build: str | None = None  # a hash of the job's code and tables
    cycle_limit: int | None = None  # the limit at which a failed point was stopped
    changes: dict[str, Value] = field(default_factory=dict)  # the knobs that make up the id
    folders: list[str] = field(default_factory=list)  # of the user's own kernels, units and core
    files_read: list[str] = field(default_factory=list)  # of the kernel's and the shared files, by short name
    tools: dict[str, str] = field(default_factory=dict)
    fingerprints: dict[str, str] = field(default_factory=dict)
    stale: bool = False

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Record":
        return cls(**{name: value for name, value in data.items() if name in _FIELD_NAMES})

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def point(self) -> Point:
        return Point(self.algorithm, self.changes, Job.from_json(self.job))

    def figure(self, name: str) -> float:
        """A figure that must have been measured."""
        value = getattr(self, name)
        if value is None:
            raise ValueError(f"the point {self.id} has no {name}")
        return float(value)


_FIELD_NAMES = frozenset(entry.name for entry in fields(Record))
