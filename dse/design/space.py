"""A search space: which algorithms, jobs and knob values to explore."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dse import names, paths
from dse.catalog.catalog import Catalog
from dse.catalog.kernels import Kernel
from dse.catalog.platform import Platform
from dse.catalog.reading import TomlTable, read_toml
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.sampling import Variants
from dse.design.settings import Settings, read_settings
from dse.errors import InputError
from dse.inputs import user_path


@dataclass(frozen=True)
class Scope:
    """Knob values and a job: for all of a space, for one of its algorithms, or from flags."""

    settings: Settings = field(default_factory=dict)
    job: JobChoice = field(default_factory=JobChoice)

    def over(self, base: "Scope") -> "Scope":
        return Scope({**base.settings, **self.settings}, self.job.over(base.job))


@dataclass(frozen=True)
class Space:
    algorithms: Sequence[str]
    common: Scope
    per_algorithm: dict[str, Scope]
    overrides: Scope = field(default_factory=Scope)

    def overridden(self, overrides: Scope) -> "Space":
        return replace(self, overrides=overrides.over(self.overrides))

    def with_defaults(self, settings: Settings) -> "Space":
        """These values, for the knobs that the space does not list."""
        return replace(self, common=self.common.over(Scope(settings)))

    def scope(self, kernel: Kernel) -> Scope:
        return self.overrides.over(self.per_algorithm.get(kernel.name, Scope()).over(self.common))

    def variants(self, kernel: Kernel, platform: Platform) -> Variants:
        scope = self.scope(kernel)
        return Variants(kernel, platform, scope.settings, scope.job.for_kernel(kernel))

    def points(self, kernel: Kernel, platform: Platform) -> list[Point]:
        return list(self.variants(kernel, platform))


def shipped_file(name: str | Path, folder: str = "") -> Path:
    """A file of the user's, or else a shipped one in `search_spaces/FOLDER` by its bare name.

    A name with a folder or a suffix always means the user's file. If that is missing, a shipped one of the
    same name must not answer in its place.
    """
    path = user_path(name)
    if path.is_file():
        return path
    shipped = {
        file.stem: file for file in sorted((paths.data_folder("search_spaces") / folder).glob("*.toml"))
    }
    if "/" not in str(name) and not path.suffix:
        return shipped[names.choose(name, shipped, "file or shipped name")]
    if not path.exists() and (namesake := names.find(path.stem, shipped)):
        raise InputError(
            f"{name}: there is no such file; check the path, or write {namesake} for the shipped one"
        )
    return path


def read_space(name: str | Path, catalog: Catalog) -> Space:
    """Reads a space, and adds the folders that it includes to the catalog."""
    path = shipped_file(name)
    table = read_toml(path)
    table.optional("description", str)
    include_folders(table, path, catalog)
    algorithms = table.items("algorithms", str, ["all"])
    if not algorithms:
        raise table.error("algorithms", "algorithms is empty; name some, or remove the line for all")
    sections = table.table("algorithm")
    per_algorithm = {}
    for algorithm in sections:
        kernel, section = catalog.kernel(algorithm, sections.place(algorithm)), sections.table(algorithm)
        if kernel.name in per_algorithm:
            raise sections.error(algorithm, f"{kernel.name} has two sections; join them")
        per_algorithm[kernel.name] = _read_scope(section, [kernel], catalog.platform)
        section.close()
    if algorithms != ["all"]:
        algorithms = [kernel.name for kernel in catalog.kernels(algorithms, table.place("algorithms"))]
    # Reading every kernel takes a while, and only a kernel's knob needs them.
    needs_kernels = any("." not in knob and knob != "core" for knob in table.table("knobs").flattened())
    common = _read_scope(table, catalog.kernels(algorithms) if needs_kernels else [], catalog.platform)
    table.close()
    return Space(algorithms, common, per_algorithm)


def include_folders(table: TomlTable, file: Path, catalog: Catalog) -> None:
    for folder in table.items("include", str):
        path = file.parent / user_path(folder.replace("\\", "/"))
        if not path.is_dir():
            raise table.error("include", f"there is no folder {path}; write its path from this file's folder")
        catalog.include(path)


def read_job(table: TomlTable) -> JobChoice:
    return JobChoice(
        table.items("ops", str), table.optional("bytes", int), table.optional("ad_bytes", int), table.place()
    )


def _read_scope(table: TomlTable, kernels: Sequence[Kernel], platform: Platform) -> Scope:
    return Scope(read_settings(table.table("knobs"), kernels, platform), read_job(table))
