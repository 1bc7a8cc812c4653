"""The built-in kernels, units and cores together with the user's own, found by name or folder."""

from collections.abc import Iterable
from pathlib import Path

from dse import names, paths
from dse.catalog.cores import read_core
from dse.catalog.kernels import Kernel
from dse.catalog.platform import built_in_platform
from dse.catalog.programs import is_program, read_program
from dse.catalog.submissions import SizeReader, is_submission, read_submission, short_names, submission_name
from dse.catalog.templated import read_kernel
from dse.catalog.units import read_unit
from dse.errors import InputError
from dse.inputs import user_path


class Catalog:
    """It runs no tool, so `read_sizes` comes from outside: see `dse.build.api_sizes.open_catalog`."""

    def __init__(self, read_sizes: SizeReader, include: Iterable[Path] = ()) -> None:
        self._read_sizes = read_sizes
        self.platform = built_in_platform()
        manifests = sorted(paths.data_folder("kernels").glob("*/kernel.toml"))
        self._built_in = {path.parent.name: path.parent for path in manifests}
        self._own: dict[str, Path] = {}
        self._kernels: dict[str, Kernel] = {}
        self._reading: list[str] = []
        for folder in include:
            self.include(folder)

    @property
    def algorithms(self) -> list[str]:
        return [*self._built_in, *self._own]

    def include(self, folder: Path) -> list[str]:
        """Adds the folder of a kernel, unit or core, or a folder of those. Returns the kernels' names."""
        folder = user_path(folder)
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder; check the path")
        folder = folder.resolve()
        members = [folder] if _is_definition(folder) else sorted(filter(_is_definition, folder.iterdir()))
        if not members:
            manifests = "kernel.toml, program.toml, unit.toml, core.toml or api.h"
            raise InputError(f"{folder}: holds no {manifests}; {_remedy(folder)}")
        units = [read_unit(path, built_in=False) for path in members if (path / "unit.toml").is_file()]
        cores = [read_core(path, built_in=False) for path in members if (path / "core.toml").is_file()]
        self.platform = self.platform.with_units(units).with_cores(cores)
        return [self._add_kernel(path) for path in members if _is_kernel(path)]

    def kernel(self, name: str, place: str = "") -> Kernel:
        """A kernel by its name, an alias or its folder."""
        name = self._resolve(name.strip(), place)
        if name not in self._kernels:
            folder = self._own.get(name) or self._built_in[name]
            if name in self._reading:
                raise InputError(f"{folder}: the kernel uses itself; remove that from [uses]")
            self._reading.append(name)
            try:
                self._kernels[name] = self._read(folder, built_in=name not in self._own)
            finally:
                self._reading.pop()
        return self._kernels[name]

    def kernels(self, chosen: Iterable[str], place: str = "") -> list[Kernel]:
        """The kernels named, where `all` stands for every one, and a folder for every one in it."""
        found: list[Kernel] = []
        for name in chosen:
            members = self.algorithms if name.lower() == "all" else self._members(name.strip())
            found += [self.kernel(member, place) for member in members or [name]]
        return list({kernel.name: kernel for kernel in found}.values())

    def _read(self, folder: Path, *, built_in: bool) -> Kernel:
        if is_program(folder):
            return read_program(folder, self.kernel)
        if is_submission(folder):
            return read_submission(folder, self._read_sizes)
        return read_kernel(folder, self.kernel, built_in=built_in)

    def _members(self, name: str) -> list[str] | None:
        """The kernels in a folder; None if the name is not a folder's."""
        is_folder = "/" in name or (name and Path(name).is_dir())
        return self.include(Path(name)) if is_folder and not names.find(name, self.algorithms) else None

    def _resolve(self, name: str, place: str) -> str:
        if known := names.find(name, self.algorithms):
            return known
        if (added := self._members(name)) is not None:
            if len(added) != 1:
                raise InputError(f"{name}: holds {len(added)} kernels; name the folder of one")
            return added[0]
        submissions = {known: folder for known, folder in self._own.items() if is_submission(folder)}
        others = [known for known in self.algorithms if known not in submissions]
        aliases = {alias: known for known in others for alias in self.kernel(known).aliases}
        if alias := names.find(name, aliases):
            return aliases[alias]
        meant = [known for known, folder in submissions.items() if names.find(name, short_names(folder))]
        if len(meant) > 1:
            folders = " and ".join(str(submissions[known]) for known in meant)
            raise InputError(names.at(place, f"{name} stands for {folders}; give the path of one"))
        if not meant:
            raise names.unknown(name, self.algorithms, "algorithm", place)
        return meant[0]

    def _add_kernel(self, folder: Path) -> str:
        name = submission_name(folder) if is_submission(folder) else folder.name
        taken = names.find(name, self.algorithms)
        if taken is None:
            self._own[name] = folder
        elif (other := self._own.get(taken) or self._built_in[taken]) != folder:
            raise InputError(f"{folder}: the name {taken} is taken by {other}; rename the folder")
        return name


def _is_kernel(folder: Path) -> bool:
    return (folder / "kernel.toml").is_file() or is_program(folder) or is_submission(folder)


def _is_definition(folder: Path) -> bool:
    return _is_kernel(folder) or any((folder / manifest).is_file() for manifest in ("unit.toml", "core.toml"))


def _remedy(folder: Path) -> str:
    """A submission's package keeps its code some levels down."""
    deeper = (path for depth in range(2, 5) for path in sorted(folder.glob("*/" * depth + "api.h")))
    header = next(deeper, None)
    return f"name one implementation, such as {header.parent}" if header else "`dse new` writes examples"
