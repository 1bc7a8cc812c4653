"""A workload file: the jobs of a product, the hardware that they may run on, and its limits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from dse import names
from dse.catalog.catalog import Catalog
from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Value
from dse.catalog.platform import Platform
from dse.catalog.reading import TomlTable, read_toml
from dse.design import variants
from dse.design.figures import FIGURES
from dse.design.job import Job
from dse.design.settings import Settings, read_settings
from dse.design.space import include_folders, read_job, shipped_file
from dse.errors import InputError

CONSTANT_TIME, STANDARD_ONLY, DEADLINE = "constant_time", "standard_only", "max_cycles"
DEMANDS = (CONSTANT_TIME, STANDARD_ONLY)
BASE_ISE = "base"
MAX_NUMBER = 1e18


class Limit(NamedTuple):
    name: str
    job: int | None = None  # its index, for a limit of one job

    def __str__(self) -> str:
        return self.name if self.job is None else f"{self.name} of job {self.job + 1}"


Limits = Mapping[Limit, float]  # the most that each may be; a demand allows 0 violations


@dataclass(frozen=True)
class Task:
    """One `[[job]]`."""

    index: int
    job: Job
    weight: float
    may_leak: bool  # it has `constant_time = false`, whatever `[limits]` says
    has_secret: bool = True

    def needs_constant_time(self, limits: Limits) -> bool:
        is_general = Limit(CONSTANT_TIME) in limits and not self.may_leak
        return is_general or Limit(CONSTANT_TIME, self.index) in limits


@dataclass(frozen=True)
class Part:
    """One algorithm's jobs, which share a variant."""

    kernel: Kernel
    settings: Settings
    tasks: tuple[Task, ...]

    @property
    def jobs(self) -> list[Job]:
        """The different jobs, the one with the most work first."""
        tasks = sorted(self.tasks, key=lambda task: -task.weight * (1 + task.job.bytes))
        return list(dict.fromkeys(task.job for task in tasks))

    @property
    def ise_knobs(self) -> list[str]:
        return [name for name in self.kernel.knobs if name.rpartition("_")[2] == "ise"]

    def has_points(self, platform: Platform) -> bool:
        return any(variants.points(self.kernel, platform, self.settings, self.jobs[0]))

    def with_base_code(self, platform: Platform) -> "Part":
        """Itself, unless its knobs rule out the base ISA, against which speed-ups are measured."""
        base: dict[str, Sequence[Value]] = dict.fromkeys(self.ise_knobs, (BASE_ISE,))
        near = replace(self, settings={**self.settings, **base})
        if not near.has_points(platform):
            hardware = {
                name: values for name, values in self.settings.items() if name not in self.kernel.knobs
            }
            return replace(self, settings={**hardware, **base})
        return self if all(BASE_ISE in self.settings.get(name, [BASE_ISE]) for name in base) else near


@dataclass(frozen=True)
class Workload:
    name: str
    hardware: Settings
    parts: tuple[Part, ...]
    limits: Limits
    other_cycles: float

    @property
    def tasks(self) -> list[Task]:
        return sorted((task for part in self.parts for task in part.tasks), key=lambda task: task.index)


def read_workload(name: str | Path, catalog: Catalog) -> Workload:
    """Reads a workload, and adds the folders that it includes to the catalog."""
    path = shipped_file(name, "workloads")
    table = read_toml(path)
    table.optional("description", str)
    include_folders(table, path, catalog)
    other_cycles = _number(table, "other_cycles") or 0
    hardware_table, limits_table, rows = table.table("hardware"), table.table("limits"), table.tables("job")
    table.close()
    if not rows:
        raise InputError(f'{path}: there is no job; add [[job]] with a line such as algorithm = "aes128"')
    hardware = read_settings(hardware_table, [], catalog.platform)
    if not any(variants.hardware_choices(catalog.platform, hardware)):
        raise table.error("hardware", "no core has these knob values; `dse list cores` shows their knobs")
    limits = _read_limits(limits_table)
    # Forced units change no figure of the code, so points are measured without them.
    inherited = {name: values for name, values in hardware.items() if name != "units"}
    parts: dict[str, Part] = {}
    for index, row in enumerate(rows):
        kernel = _read_kernel(row, path, catalog)
        part = parts.get(kernel.name, Part(kernel, inherited, ()))
        settings = _narrowed(part, row.table("knobs"), catalog.platform)
        task, own_limits = _read_task(row, index, kernel)
        parts[kernel.name] = Part(kernel, settings, (*part.tasks, task))
        limits |= own_limits
        if not parts[kernel.name].has_points(catalog.platform):
            raise row.error("", str(variants.no_point_error(kernel, catalog.platform, settings)))
    return Workload(path.stem, hardware, tuple(parts.values()), limits, other_cycles)


def _read_limits(table: TomlTable) -> dict[Limit, float]:
    limits = {Limit(name): most for name in FIGURES if (most := _number(table, name)) is not None}
    limits |= {Limit(name): 0 for name in DEMANDS if table.get(name, bool, False)}
    table.close()
    return limits


def _read_kernel(row: TomlTable, file: Path, catalog: Catalog) -> Kernel:
    if "algorithm" not in row:
        for key in row:
            if "'algorithm'?" in str(problem := names.unknown(key, ["algorithm"], "key", row.place(key))):
                raise problem
    name = row.get("algorithm", str)
    folder = file.parent / Path(name.replace("\\", "/")).expanduser()
    is_folder = name.strip() and not names.find(name, catalog.algorithms) and folder.is_dir()
    return catalog.kernel(str(folder.resolve()) if is_folder else name, row.place("algorithm"))


def _read_task(row: TomlTable, index: int, kernel: Kernel) -> tuple[Task, dict[Limit, float]]:
    choice, weight, deadline = read_job(row), _number(row, "weight"), _number(row, DEADLINE)
    constant_time = row.optional(CONSTANT_TIME, bool)
    row.close()
    if weight == 0:
        raise row.error("weight", "weight must be above 0; give a rare job a small one, such as 0.001")
    limits = {} if deadline is None else {Limit(DEADLINE, index): deadline}
    if constant_time:
        limits[Limit(CONSTANT_TIME, index)] = 0
    return Task(index, choice.for_kernel(kernel), weight or 1, constant_time is False), limits


def _narrowed(part: Part, table: TomlTable, platform: Platform) -> Settings:
    """The part's settings, less the values that this job's knobs leave out."""
    settings = dict(part.settings)
    for name, values in read_settings(table, [part.kernel], platform).items():
        if name.partition(".")[0] in ("core", "units"):
            raise table.error(name, f"all jobs share the hardware; move {name} to [hardware]")
        settings[name] = [value for value in values if value in settings.get(name, values)]
        if not settings[name]:
            problem = f"[hardware] or an earlier job of {part.kernel.name} sets {name} otherwise"
            raise table.error(name, f"{problem}; jobs of one algorithm share a variant, so make them agree")
    return settings


def _number(table: TomlTable, key: str) -> float | None:
    value = table.optional(key, float)
    if value is None:
        return None
    if not 0 <= value <= MAX_NUMBER:  # NaN too
        raise table.error(
            key, f"{key} = {value:g} is out of range; give 0 to {MAX_NUMBER:g}, or leave it out"
        )
    return int(value) if value.is_integer() else value
