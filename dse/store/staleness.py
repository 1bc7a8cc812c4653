"""Which stored records still hold, given today's kernels, units, templates and tools."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dse.build.api_sizes import open_catalog
from dse.catalog.catalog import Catalog
from dse.catalog.platform import Platform
from dse.design.hardware import Hardware, groups_from_json
from dse.design.point import Point
from dse.errors import InputError, InstructionClash, MachineFault
from dse.measure.fingerprints import (
    DIGITS,
    WHOLE_TABLE,
    hardware_fingerprints,
    kernel_fingerprint,
    method_digest,
    table_fingerprint,
)
from dse.measure.record import Record
from dse.tools.toolchain import Toolchain

WithProposals = Callable[[Point, Platform], Platform]  # adds the units of the point's proposals


class Staleness:
    def __init__(
        self, results: Path, catalog: Catalog, toolchain: Toolchain, with_proposals: WithProposals
    ) -> None:
        self._results, self._catalog, self._toolchain = results, catalog, toolchain
        self._with_proposals = with_proposals
        self._catalogs: dict[tuple[str, ...], Catalog] = {}  # by the folders of a record
        self._hardware: dict[object, dict[str, str]] = {}  # many records share their hardware

    def mark(self, records: list[Record]) -> list[Record]:
        """Sets `stale` in each of the records, which come oldest first.

        A point has at most one current record in each cell library, the newest. And of two folders with one
        name, that of the newer record joins the catalog.
        """
        current = set()
        for record in reversed(records):
            record.stale = (record.id, record.library) in current or not self._holds(record)
            if not record.stale:
                current.add((record.id, record.library))
        return records

    def folders_of(self, record: Record) -> list[Path]:
        """Where the record's folders are today. One that is gone may have moved with the results."""
        home, found = self._results.absolute().parent, []
        for folder in map(Path, record.folders):
            beside = (home.joinpath(*folder.parts[n:]) for n in range(1, len(folder.parts)))
            if today := next(filter(Path.is_dir, [folder, *beside]), None):
                found.append(today)
        return found

    def _holds(self, record: Record) -> bool:
        """False also if the record's kernel, its core or one of its units is gone or broken."""
        try:
            catalog = self._catalog_for(record)
            method = method_digest(catalog.platform, self._toolchain)[:DIGITS]
            return record.fingerprints.get("method") == method and record.fingerprints == self._today(
                record, catalog
            )
        except (InputError, KeyError):
            return False

    def _today(self, record: Record, catalog: Catalog) -> dict[str, str]:
        point, kernel = record.point, catalog.kernel(record.algorithm)
        platform = self._with_proposals(point, catalog.platform)
        knobs, groups = point.hardware_knobs(kernel), frozenset(groups_from_json(record.groups))
        key = (*record.folders, *sorted(knobs.items()), groups)
        if key not in self._hardware:
            self._hardware[key] = hardware_fingerprints(Hardware(platform, knobs, groups), self._toolchain)
        table = table_fingerprint(kernel, platform) if WHOLE_TABLE in record.fingerprints else {}
        own = kernel_fingerprint(point, kernel, record.files_read, platform)
        return own | self._hardware[key] | table | self._compiler_of(point)

    def _compiler_of(self, point: Point) -> dict[str, str]:
        """Where Clang is gone, its records are stale, and all others can still be shown."""
        with suppress(MachineFault):
            return self._toolchain.added_versions(point.changes.get("cc"))
        return {}

    def _catalog_for(self, record: Record) -> Catalog:
        """The record's folders join the one catalog, unless their instructions clash with another unit's."""
        key = tuple(record.folders)
        if key not in self._catalogs:
            folders = self.folders_of(record)
            self._catalogs[key] = self._catalog
            for folder in folders:
                with suppress(InputError):  # another folder has the name; the fingerprints say if it is alike
                    try:
                        self._catalog.include(folder)
                    except InstructionClash:
                        self._catalogs[key] = open_catalog(folders, self._toolchain)
        return self._catalogs[key]
