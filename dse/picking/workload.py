"""A workload file: the jobs of a product, the hardware that they may run on, and its limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from dse import names
from dse.catalog.catalog import Catalog
from dse.catalog.kernels import BASE_ISE, Kernel
from dse.catalog.knobs import Value
from dse.catalog.platform import Platform
from dse.catalog.reading import TomlTable, read_toml
from dse.design import variants
from dse.design.figures import FIGURES
from dse.design.job import Job, JobChoice
from dse.design.settings import Settings, check_settings, read_settings
from dse.design.space import include_folders, read_job, shipped_file
from dse.design.technology import Technology
from dse.errors import InputError
from dse.inputs import user_path
from dse.measure.timing import NS_PER_US
from dse.tools.toolchain import Stage

CONSTANT_TIME, STANDARD_ONLY, DEADLINE = "constant_time", "standard_only", "max_cycles"
DEMANDS = (CONSTANT_TIME, STANDARD_ONLY)  # the limits that are true or false, not a number
PERIOD, CLOCK_MHZ, SLOWS_CLOCK = "period_ns", "clock_mhz", "slows_clock"
# What timing tells. A limit on CLOCK_MHZ is kept as the longest period, and one on SLOWS_CLOCK as 0.
CLOCK_FIGURES = (PERIOD, "period_ratio", CLOCK_MHZ, SLOWS_CLOCK)
MAX_NUMBER = 1e18
SLOWEST_MHZ = 0.001


class Limit(NamedTuple):
    """What is limited: a figure or a demand of the whole workload, or of one of its jobs."""

    name: str
    job: int | None = None  # the job's index, which counts from 0

    def __str__(self) -> str:
        return self.name if self.job is None else f"{self.name} of job {self.job + 1}"


Limits = Mapping[Limit, float]  # the most that each may be; a demand allows 0 violations
CYCLES, TIME, ENERGY = OBJECTIVES = Limit("cycles"), Limit("time_us"), Limit("energy_nj")


@dataclass(frozen=True)
class Shipped:
    """The code that does a job in the product today."""

    kernel: Kernel
    settings: Settings  # one value each; the other knobs are at their defaults
    call: Job


@dataclass(frozen=True)
class WorkloadJob:
    """One `[[job]]` of the file."""

    index: int
    call: Job  # what one call does
    weight: float  # calls per period
    may_leak: bool  # it has `constant_time = false`, which overrides `[limits]`
    baseline: Shipped | None = None
    has_deadline: bool = False

    def needs_constant_time(self, limits: Limits) -> bool:
        is_demanded_of_all = Limit(CONSTANT_TIME) in limits and not self.may_leak
        return is_demanded_of_all or Limit(CONSTANT_TIME, self.index) in limits


@dataclass(frozen=True)
class Algorithm:
    """One algorithm of a workload. All of its jobs run on the same variant of its kernel."""

    kernel: Kernel
    settings: Settings  # the knob values to choose among
    jobs: tuple[WorkloadJob, ...]

    @property
    def calls(self) -> list[Job]:
        """The different calls that its jobs make, starting with the one that has the most work."""
        heaviest_first = sorted(self.jobs, key=lambda job: -job.weight * (1 + job.call.bytes))
        return list(dict.fromkeys(job.call for job in heaviest_first))

    def has_points(self, platform: Platform) -> bool:
        return any(variants.points(self.kernel, platform, self.settings, self.calls[0]))

    def with_base_code(self, platform: Platform) -> "Algorithm":
        """The algorithm with settings that allow code for the base ISA, which speed-ups are measured against.

        It keeps as many of the workload's settings as it can.
        """
        base: dict[str, Sequence[Value]] = dict.fromkeys(self.kernel.ise_knobs, (BASE_ISE,))
        on_base_isa = replace(self, settings={**self.settings, **base})
        if not on_base_isa.has_points(platform):
            hardware = {name: row for name, row in self.settings.items() if name not in self.kernel.knobs}
            return replace(self, settings={**hardware, **base})
        allows_base_isa = all(BASE_ISE in self.settings.get(name, [BASE_ISE]) for name in base)
        return self if allows_base_isa else on_base_isa


@dataclass(frozen=True)
class Workload:
    name: str
    hardware: Settings
    algorithms: tuple[Algorithm, ...]
    limits: Limits
    other_cycles: float
    minimize: Limit = CYCLES
    clock_mhz: float | None = None  # `limits` has it too, as the longest period in ns

    @property
    def objective(self) -> Limit:
        """What the search minimizes. At a fixed clock, the fewest cycles take the least time."""
        return CYCLES if self.minimize == TIME and self.clock_mhz else self.minimize

    @property
    def sees_clock(self) -> bool:
        """Whether the clock period has a say in the choice."""
        return self.objective != CYCLES or any(lim.name in (*CLOCK_FIGURES, TIME.name) for lim in self.limits)

    @property
    def jobs(self) -> list[WorkloadJob]:
        """The jobs in the order of the file."""
        jobs = (job for algorithm in self.algorithms for job in algorithm.jobs)
        return sorted(jobs, key=lambda job: job.index)


def without(limits: Limits, *dropped: Limit) -> dict[Limit, float]:
    return {limit: most for limit, most in limits.items() if limit not in dropped}


def requested_figures(name: str | Path) -> frozenset[str]:
    """Returns the figures that every point of the workload needs, beyond those that are always measured.

    The clock is not among them, since only contenders are timed.
    """
    table = read_toml(shipped_file(name, "workloads"))
    named = (limit.name for limit in (_read_objective(table), *_read_limits(table.table("limits"))))
    return frozenset(name for name in named if name in FIGURES and FIGURES[name].stage is Stage.REPLAY)


def check_library(workload: Workload, technology: Technology) -> None:
    """Refuses a workload that asks for a figure which the cell library cannot give."""
    for name in (limit.name for limit in (workload.minimize, *workload.limits)):
        try:
            technology.require([PERIOD if name == CLOCK_MHZ else name])
        except InputError as error:
            raise InputError(f"{workload.name} names {name}, but {error}") from None


def read_workload(name: str | Path, catalog: Catalog, overrides: Settings | None = None) -> Workload:
    """Reads a workload, and adds the folders that it includes to the catalog."""
    path = shipped_file(name, "workloads")
    table = read_toml(path)
    table.optional("description", str)
    include_folders(table, path, catalog)
    other_cycles = _number(table, "other_cycles") or 0
    hardware_table, limits_table, rows = table.table("hardware"), table.table("limits"), table.tables("job")
    minimize, clock_mhz = _read_objective(table), _take_clock(hardware_table)
    table.close()
    if not rows:
        raise InputError(f'{path}: there is no job; add [[job]] with a line such as algorithm = "aes128"')
    overrides = dict(overrides or {})
    if key := names.find(CLOCK_MHZ, overrides):
        typed = ",".join(map(str, overrides.pop(key)))
        number = float(typed) if typed.replace(".", "", 1).isdecimal() else typed
        clock_mhz = _take_clock(TomlTable({CLOCK_MHZ: number}, "--set"))
    hardware: Settings = {
        **read_settings(hardware_table, [], catalog.platform),
        **check_settings(overrides, [], catalog.platform),
    }
    if not any(variants.hardware_choices(catalog.platform, hardware)):
        reason = variants.refusal_of_forced_units(catalog.platform, hardware)
        raise table.error(
            "hardware", reason or "no core has these knob values; `dse list cores` shows their knobs"
        )
    limits = _read_limits(limits_table)
    if clock_mhz:
        limits[Limit(CLOCK_MHZ)] = NS_PER_US / clock_mhz
    kernels = [_read_kernel(row, "algorithm", path, catalog) for row in rows]
    hardware = variants.with_multiplier(kernels, catalog.platform, hardware)
    # Forced units change no figure of the code, so points are measured without them.
    inherited = {name: values for name, values in hardware.items() if name != "units"}
    algorithms: dict[str, Algorithm] = {}
    for index, (row, kernel) in enumerate(zip(rows, kernels, strict=True)):
        so_far = algorithms.get(kernel.name, Algorithm(kernel, inherited, ()))
        if so_far.jobs and kernel.interface.is_whole_program:
            raise row.error("algorithm", f"{kernel.name} is a whole program; give it one job, and a weight")
        settings = _narrowed_settings(so_far, row.table("knobs"), catalog.platform)
        job, own_limits = _read_job(row, index, kernel, path, catalog)
        algorithms[kernel.name] = Algorithm(kernel, settings, (*so_far.jobs, job))
        limits |= own_limits
        if not algorithms[kernel.name].has_points(catalog.platform):
            raise row.error("", str(variants.no_point_error(kernel, catalog.platform, settings)))
    return Workload(
        path.stem, hardware, tuple(algorithms.values()), limits, other_cycles, minimize, clock_mhz
    )


def _read_objective(table: TomlTable) -> Limit:
    known = [objective.name for objective in OBJECTIVES]
    name = table.get("minimize", str, CYCLES.name)
    return Limit(names.choose(name, known, "figure to minimize", table.place("minimize")))


def _take_clock(hardware: TomlTable) -> float | None:
    """Leaves only knobs in the table."""
    for key, value in hardware.data.items():
        is_of_a_unit = "." in key or isinstance(value, dict)
        if not is_of_a_unit and names.nearest(key, [CLOCK_MHZ]) and not names.find(key, [CLOCK_MHZ]):
            raise names.unknown(key, [CLOCK_MHZ], "key", hardware.place(key))
    clock_mhz = _number(hardware, CLOCK_MHZ)
    if clock_mhz is not None and clock_mhz < SLOWEST_MHZ:
        problem = f"{CLOCK_MHZ} must be at least {SLOWEST_MHZ:g}"
        raise hardware.error(CLOCK_MHZ, f"{problem}; leave it out to run each choice at its fastest clock")
    hardware.data.pop(names.find(CLOCK_MHZ, hardware.data) or CLOCK_MHZ, None)
    return clock_mhz


def _read_limits(table: TomlTable) -> dict[Limit, float]:
    limits = {Limit(name): most for name in FIGURES if (most := _number(table, name)) is not None}
    limits |= {Limit(name): 0 for name in DEMANDS if table.get(name, bool, False)}
    table.close()
    return limits


def _read_kernel(row: TomlTable, key: str, file: Path, catalog: Catalog) -> Kernel:
    if key not in row and (misspelled := names.nearest(key, row)):
        raise names.unknown(misspelled, [key], "key", row.place(misspelled))
    name = row.get(key, str)
    folder = file.parent / user_path(name.replace("\\", "/"))
    is_folder = name.strip() and not names.find(name, catalog.algorithms) and folder.is_dir()
    return catalog.kernel(str(folder.resolve()) if is_folder else name, row.place(key))


def _read_job(
    row: TomlTable, index: int, kernel: Kernel, file: Path, catalog: Catalog
) -> tuple[WorkloadJob, dict[Limit, float]]:
    """Returns the job, and the limits that hold for it alone."""
    choice, weight, deadline = read_job(row), _number(row, "weight"), _number(row, DEADLINE)
    call = choice.for_kernel(kernel)
    baseline = _read_baseline(row, kernel, call, file, catalog)
    constant_time = row.optional(CONSTANT_TIME, bool)
    row.close()
    if weight == 0:
        raise row.error("weight", "weight must be above 0; give a rare job a small one, such as 0.001")
    limits = {} if deadline is None else {Limit(DEADLINE, index): deadline}
    if constant_time:
        limits[Limit(CONSTANT_TIME, index)] = 0
    may_leak, has_deadline = constant_time is False, deadline is not None
    job = WorkloadJob(
        index, call, weight or 1, may_leak=may_leak, baseline=baseline, has_deadline=has_deadline
    )
    return job, limits


def _read_baseline(row: TomlTable, own: Kernel, call: Job, file: Path, catalog: Catalog) -> Shipped | None:
    knobs = row.table("baseline_knobs")
    if row.optional("baseline", str) is None:
        if knobs.data:
            raise row.error("baseline_knobs", 'the job has no baseline; add one, as in baseline = "./old"')
        return None
    kernel = _read_kernel(row, "baseline", file, catalog)
    settings = read_settings(knobs, [kernel], catalog.platform)
    for name, values in settings.items():
        if name not in kernel.knobs or len(values) > 1:
            raise knobs.error(name, f"a baseline is one build; give one value to a knob of {kernel.name}")
    # A program decides for itself what it does. Two kernels do the same operations on the same lengths.
    has_program = own.interface.is_whole_program or kernel.interface.is_whole_program
    choice = JobChoice() if has_program else JobChoice.of(call)
    return Shipped(kernel, settings, replace(choice, place=row.place("baseline")).for_kernel(kernel))


def _narrowed_settings(algorithm: Algorithm, table: TomlTable, platform: Platform) -> Settings:
    """Returns the algorithm's settings without the values that one more job's `knobs` leave out."""
    settings = dict(algorithm.settings)
    for name, values in read_settings(table, [algorithm.kernel], platform).items():
        if name.partition(".")[0] in ("core", "units"):
            raise table.error(name, f"all jobs share the hardware; move {name} to [hardware]")
        settings[name] = [value for value in values if value in settings.get(name, values)]
        if not settings[name]:
            problem = f"[hardware] or an earlier job of {algorithm.kernel.name} sets {name} otherwise"
            raise table.error(name, f"{problem}; jobs of one algorithm share a variant, so make them agree")
    return settings


def _number(table: TomlTable, key: str) -> float | None:
    value = table.optional(key, float)
    if value is None:
        return None
    if not 0 <= value <= MAX_NUMBER:  # this refuses NaN too
        raise table.error(
            key, f"{key} = {value:g} is out of range; give 0 to {MAX_NUMBER:g}, or leave it out"
        )
    return int(value) if value.is_integer() else value
