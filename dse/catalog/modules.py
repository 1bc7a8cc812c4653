"""Imports the Python modules of a kernel or unit from their text, as one package per folder."""

import importlib
import importlib.abc
import importlib.machinery
import sys
from collections.abc import Sequence
from functools import cache
from types import ModuleType

from dse.catalog.files import Files


class _FolderImporter(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self) -> None:
        self.packages: dict[str, Files] = {}

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, _, module = fullname.partition(".")
        if package not in self.packages or (module and f"{module}.py" not in self.packages[package].texts):
            return None
        return importlib.machinery.ModuleSpec(fullname, self, is_package=not module)

    def exec_module(self, module: ModuleType) -> None:
        package, _, name = module.__name__.partition(".")
        if name:
            files = self.packages[package]
            exec(compile(files.texts[f"{name}.py"], files.origin(f"{name}.py"), "exec"), vars(module))


_IMPORTER = _FolderImporter()
sys.meta_path.append(_IMPORTER)


@cache
def python_modules(files: Files) -> dict[str, ModuleType]:
    package = f"dse_folder_{files.digest}"
    _IMPORTER.packages[package] = files
    stems = [name.removesuffix(".py") for name in files.texts if name.endswith(".py")]
    return {stem: importlib.import_module(f"{package}.{stem}") for stem in stems}
