"""Which stored records still hold, given today's kernels, units, templates and tools."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dse.catalog.catalog import Catalog
from dse.catalog.platform import Platform
from dse.design.point import Point
from dse.errors import InputError
from dse.measure.fingerprints import WHOLE_TABLE, fingerprints, table_fingerprint
from dse.measure.record import Record
from dse.tools.toolchain import Toolchain


class Staleness:
    """`platform_for` gives the platform of a point, with the units of its proposals."""

    def __init__(
        self, results: Path, catalog: Catalog, toolchain: Toolchain, platform_for: Callable[[Point], Platform]
    ) -> None:
        self._results, self._catalog, self._toolchain = results, catalog, toolchain
        self._platform_for = platform_for
        self._today: dict[object, dict[str, str] | None] = {}

    def mark(self, records: list[Record]) -> list[Record]:
        """Sets `stale` in each of the records, which come oldest first.

        A point has at most one current record in each cell library, the newest. And of two folders with one
        name, that of the newer record joins the catalog.
        """
        current = set()
        for record in reversed(records):
            is_replaced = (record.id, record.library) in current
            record.stale = record.fingerprints != self._fingerprints_today(record) or is_replaced
            if not record.stale:
                current.add((record.id, record.library))
        return records

    def include_folders(self, record: Record) -> None:
        """Adds the record's folders to the catalog. One that is gone may have moved with the results."""
        home = self._results.absolute().parent
        for folder in map(Path, record.folders):
            beside = (home.joinpath(*folder.parts[n:]) for n in range(1, len(folder.parts)))
            if found := next(filter(Path.is_dir, [folder, *beside]), None):
                self._catalog.include(found)

    def _fingerprints_today(self, record: Record) -> dict[str, str] | None:
        """None if the record's kernel, its core or one of its units is gone or broken."""
        known_units = len(self._catalog.platform.units) if WHOLE_TABLE in record.fingerprints else None
        proposals = record.changes.get("proposals")
        key = (record.algorithm, record.core, known_units, proposals, *record.units, *record.folders)
        if key not in self._today:
            try:
                self._today[key] = self._fingerprints(record)
            except (InputError, KeyError):
                self._today[key] = None
        return self._today[key]

    def _fingerprints(self, record: Record) -> dict[str, str]:
        with suppress(InputError):  # another folder has the name; the fingerprints say if it is alike
            self.include_folders(record)
        kernel, platform = self._catalog.kernel(record.algorithm), self._platform_for(record.point)
        table = table_fingerprint(platform) if WHOLE_TABLE in record.fingerprints else {}
        return fingerprints(kernel, platform, self._toolchain, str(record.core), record.units) | table
