"""Rows that measure the user's own folders (`--sources`), or else a built-in kernel that stands in."""

from pathlib import Path

from dse import names
from dse.catalog.catalog import Catalog
from dse.catalog.reading import TomlTable
from dse.catalog.submissions import is_submission
from dse.errors import InputError

PACKAGE_DEPTH = 4  # as in Implementations/crypto_aead/VARIANT/ref


class Sources:
    """A paper's `[sources]`, and the folder that the user gave for it."""

    def __init__(self, table: TomlTable, catalog: Catalog, root: Path | None) -> None:
        self.tables = table.items("tables", str)
        self._whole_tables = table.get("folder_of", dict, {})
        self._stand_ins = table.get("stand_ins", dict, {})
        self._settings = {case: table.table(case) for case in ("folder", "stand_in", "neither")}
        table.close()
        self._catalog, self._root = catalog, root
        self._kernels: dict[str, str | None] = {}
        if root is not None and not root.is_dir():
            raise InputError(f"--sources {root}: no such folder; check the path")

    def settings(self, table: str, row: str) -> list[TomlTable]:
        """What a cell gains, with `{kernel}` for its point. Stand-ins never mix with the user's folders."""
        if table not in self.tables:
            return []
        name = self._whole_tables.get(table, row)
        if name not in self._kernels:
            self._kernels[name] = (
                self._kernel_in(self._root, name) if self._root else self._stand_ins.get(name)
            )
        kernel = self._kernels[name]
        case = "neither" if kernel is None else "folder" if self._root else "stand_in"
        return [self._settings[case], TomlTable({"kernel": kernel or ""}, "--sources")]

    def check_used(self) -> None:
        """Call it once every cell has its settings."""
        if self._root and self.tables and not any(self._kernels.values()):
            rows = ", ".join(self._kernels)
            raise InputError(
                f"--sources {self._root}: no folder there is named after a row; use the names {rows}"
            )

    def _kernel_in(self, root: Path, row: str) -> str | None:
        folders = {path.name: path for path in sorted(root.iterdir()) if path.is_dir()}
        name = names.find(row, folders)
        return name and self._catalog.include(_implementation(folders[name]))[0]


def _implementation(folder: Path) -> Path:
    """The folder itself; or below it the only implementation, or the only one called `ref`."""
    if is_submission(folder):
        return folder
    headers = [path for depth in range(PACKAGE_DEPTH) for path in folder.glob("*/" * (depth + 1) + "api.h")]
    found = sorted(
        header.parent for header in headers if "crypto_hash" not in header.relative_to(folder).parts
    )
    chosen = [path for path in found if path.name == "ref"] or found
    if len(chosen) != 1:
        problem = f"{len(chosen)} implementations, such as {chosen[0]}" if chosen else "no api.h"
        raise InputError(f"{folder}: holds {problem}; let it hold just the one that the study measured")
    return chosen[0]
