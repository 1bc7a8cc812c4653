"""The driver's view: a catalog, a store, and workers for what the store lacks."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from dse import names
from dse.catalog.catalog import Catalog
from dse.catalog.platform import Platform
from dse.design.point import Point
from dse.errors import InputError
from dse.measure.evaluate import CONSTANT_TIME_MAX_CYCLES, library_name
from dse.measure.fingerprints import WHOLE_TABLE, fingerprints, table_fingerprint
from dse.measure.record import Record
from dse.measure.request import Options, Request
from dse.store.database import Store
from dse.store.pool import LocalPool, Pool, open_pool
from dse.store.progress import progress
from dse.store.proposals import Proposals
from dse.tools import cache_size

DEFAULT_RESULTS = Path("results")
POINTS_WORTH_RAY = 24  # fewer are done here before Ray would have started
SHORTEST_ID = 4


class Workspace:
    """Use it in a `with` block: it starts workers only once there is work, and stops them at the end."""

    def __init__(
        self,
        results: Path = DEFAULT_RESULTS,
        options: Options | None = None,
        *,
        workers: int | None = None,
        ray_address: str | None = None,
        quiet: bool = False,
    ) -> None:
        self.results = results
        self.options = options or Options()
        self.quiet = quiet
        self.catalog = Catalog()
        self.store = Store(results)
        self.proposals = Proposals(self.store)
        self.library = library_name(self.options.liberty)
        self.measured = 0  # points measured since it was opened
        self._workers, self._ray_address = workers, ray_address
        self._pool: Pool | None = None
        self._cleanup = ExitStack()
        self._cache_limit = cache_size.size_limit()
        self._fingerprints: dict[object, dict[str, str] | None] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception: object, *_: object) -> None:
        self._cleanup.close()
        if self.measured and exception is None:
            cache_size.trim_if_due(self._cache_limit)

    def pool_for(self, count: int) -> Pool:
        """Where to measure `count` points: in this process if they are few, unless workers were asked for."""
        if self._pool is None:
            if not count or (count < POINTS_WORTH_RAY and not (self._workers or self._ray_address)):
                return LocalPool()
            self._pool = self._cleanup.enter_context(open_pool(self._workers, self._ray_address))
        return self._pool

    def platform_for(self, point: Point) -> Platform:
        return self.proposals.platform_for(point, self.catalog.platform)

    def request(self, point: Point) -> Request:
        kernel = self.catalog.kernel(point.algorithm)
        rewrite = self.proposals.rewriter_for(point, self.catalog.platform)
        return Request(point, kernel, self.platform_for(point), self.options, rewrite)

    def records(self, algorithm: str | None = None, *, stale: bool = False) -> list[Record]:
        """The current records of every cell library; with `stale` the others too, marked as such."""
        records = self._marked(self.store.records(algorithm))
        return [record for record in records if stale or not record.stale]

    def known(self, algorithm: str, max_cycles: int | None = None) -> dict[str, Record]:
        """By id, the records that need no measuring again under this workspace's options."""
        return {record.id: record for record in self.records(algorithm) if self._suffices(record, max_cycles)}

    def lookup(self, point: Point) -> Record | None:
        records = self._marked(self.store.records_with_id(point.id))
        return next((record for record in records if not record.stale and self._suffices(record)), None)

    def stored(self, point_id: str) -> Record:
        """The newest record whose id starts so, current or stale. Its folders join the catalog."""
        start = point_id.strip().lower()
        if len(start) < SHORTEST_ID:
            raise InputError(f"{point_id!r} is too short for an id; give at least {SHORTEST_ID} digits")
        records = self.store.records_with_id(start)
        if not records:
            ids = {record.id for record in self.store.records()}
            near = [other for other in ids if sum(a != b for a, b in zip(other, start, strict=False)) <= 2]
            problem = names.unknown(point_id, near[:1], "point", str(self.store.path))
            raise InputError(str(problem).partition(" Choose")[0] + " (`dse pareto --all` lists the ids)")
        if len(ids := {record.id for record in records}) > 1:
            raise InputError(f"{point_id} starts the ids {', '.join(sorted(ids))}; give more digits")
        self._include_folders(records[-1])
        return min(reversed(self._marked(records)), key=lambda record: record.stale)

    def keep(self, record: Record) -> Record:
        """Stores a record, without losing what an earlier measurement of the same thing knew."""
        self.measured += 1
        key = (record.library, record.fingerprints)
        for earlier in self.store.records_with_id(record.id):
            if earlier.ok and (earlier.library, earlier.fingerprints) == key:
                # A low cycle limit, or toggles that cannot be counted, take nothing from the other figures.
                if record.cycle_limit or (record.status == "failed" and self.options.toggles):
                    return record
                if record.ok:
                    known = {name: old for name, old in vars(earlier).items() if vars(record)[name] is None}
                    record = replace(record, **known)
        self.store.put(record)
        return record

    def measure(self, points: Iterable[Point], title: str = "measuring") -> list[Record]:
        """A record for each point, in order: from the store where it has one."""
        points = list(points)
        records = {point.id: self.lookup(point) for point in points}
        missing = [point for point in dict.fromkeys(points) if records[point.id] is None]
        with progress(title, len(missing), quiet=self.quiet or not missing) as advance:
            for record in self._evaluate(missing):
                records[record.id] = self.keep(record)
                advance(record.algorithm)
        return [found for point in points if (found := records[point.id])]

    def _evaluate(self, points: list[Point]) -> Iterator[Record]:
        pool = self.pool_for(len(points))
        waiting = points[::-1]
        while waiting or pool.is_busy:
            while waiting and pool.has_room:
                pool.submit(self.request(waiting.pop()))
            yield pool.next_record()

    def _suffices(self, record: Record, max_cycles: int | None = None) -> bool:
        if record.library != self.library:
            return False
        if not record.ok:
            limit = self.options.max_cycles or max_cycles or self.request(record.point).max_cycles
            return record.cycle_limit is None or record.cycle_limit >= limit
        options = self.options
        # A short job is always tested; if it still has no verdict, it has no secret.
        is_long = record.figure("cycles") > CONSTANT_TIME_MAX_CYCLES
        wanted = {
            "flat_area_ge": options.exact,
            "constant_time": options.constant_time and is_long,
            "toggles": options.toggles,
        }
        return all(getattr(record, figure) is not None for figure, needed in wanted.items() if needed)

    def _marked(self, records: list[Record]) -> list[Record]:
        """Newest first: of two folders with one name the later counts, and a point has one current record."""
        current = set()
        for record in reversed(records):
            unlinked = len(self.catalog.platform.units) if WHOLE_TABLE in record.fingerprints else None
            proposals = record.changes.get("proposals")
            key = (record.algorithm, record.core, unlinked, proposals, *record.units, *record.folders)
            if key not in self._fingerprints:
                self._fingerprints[key] = self._fingerprints_today(record)
            record.stale = (
                record.fingerprints != self._fingerprints[key] or (record.id, record.library) in current
            )
            if not record.stale:
                current.add((record.id, record.library))
        return records

    def _fingerprints_today(self, record: Record) -> dict[str, str] | None:
        """None if the record's kernel, core or one of its units is gone or broken."""
        try:
            with suppress(InputError):  # another folder has the name; the fingerprints say if it is alike
                self._include_folders(record)
            kernel, platform = self.catalog.kernel(record.algorithm), self.platform_for(record.point)
            table = table_fingerprint(platform) if WHOLE_TABLE in record.fingerprints else {}
            return fingerprints(kernel, platform, str(record.core), record.units) | table
        except (InputError, KeyError):
            return None

    def _include_folders(self, record: Record) -> None:
        """A folder that is gone may have moved together with the results folder."""
        home = self.results.absolute().parent
        for folder in map(Path, record.folders):
            beside = (home.joinpath(*folder.parts[n:]) for n in range(1, len(folder.parts)))
            if found := next(filter(Path.is_dir, [folder, *beside]), None):
                self.catalog.include(found)
