"""Imports the Python modules of a kernel or unit from their text, as one package for each folder."""

import importlib
import importlib.abc
import importlib.machinery
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from types import ModuleType

from dse import paths
from dse.catalog.files import Files
from dse.render.data_files import WHOLE_FOLDER, DataFiles

# Python tells of files that are opened, but not of those that are only looked for.
_LOOKS_FOR_FILES = re.compile(r"\.(exists|is_?file)\(")


class FolderModules:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.package = f"dse_folder_{files.digest}"
        self._names = [name for name in files.texts if name.endswith(".py") and "/" not in name]
        shipped = tuple(f"{paths.data_folder(name)}/" for name in ("kernels", "templates"))
        is_users = not all(files.origin(name).startswith(shipped) for name in self._names)
        self._data = DataFiles(files) if self._names and (is_users or files.data) else None

    @contextmanager
    def running(self) -> Iterator[dict[str, ModuleType]]:
        """Gives the modules by name. Call their functions only within the block."""
        with self._data.watching() if self._data else nullcontext():
            stems = (name.removesuffix(".py") for name in self._names)
            yield {stem: importlib.import_module(f"{self.package}.{stem}") for stem in stems}

    @property
    def files_read(self) -> set[str]:
        """The short names of the modules, and of the data files that they have opened so far."""
        read = {*self._names, *(self._data.opened if self._data else ())}
        if any(_LOOKS_FOR_FILES.search(self.files.texts[name]) for name in self._names):
            read.add(WHOLE_FOLDER)
        return read

    def execute(self, module: ModuleType, name: str) -> None:
        module.__file__ = str(self._data.copy / name) if self._data else self.files.origin(name)
        exec(compile(self.files.texts[name], self.files.origin(name), "exec"), vars(module))


class _FolderImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self) -> None:
        self.packages: dict[str, FolderModules] = {}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, _, module = fullname.partition(".")
        folder = self.packages.get(package)
        if folder is None or (module and f"{module}.py" not in folder.files.texts):
            return None
        return importlib.machinery.ModuleSpec(fullname, self, is_package=not module)

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.partition(".")
        if name:
            self.packages[package].execute(module, f"{name}.py")


_IMPORTER = _FolderImporter()
sys.meta_path.append(_IMPORTER)


@cache
def python_modules(files: Files) -> FolderModules:
    modules = FolderModules(files)
    _IMPORTER.packages[modules.package] = modules
    return modules
