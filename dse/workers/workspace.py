"""The driver's view: a catalog, a store, and workers for what the store lacks."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar, cast, get_type_hints

from dse import names
from dse.build.api_sizes import open_catalog
from dse.catalog.platform import Platform
from dse.design.hardware import Hardware
from dse.design.point import Point
from dse.errors import InputError
from dse.measure.evaluate import Evaluation
from dse.measure.record import Record
from dse.measure.request import Options, Request
from dse.rewrite.apply import rewriter
from dse.rewrite.offers import custom
from dse.rewrite.unit.build import units_of
from dse.store.database import Store
from dse.store.memo import Memo
from dse.store.proposals import Proposals
from dse.store.staleness import Staleness
from dse.tools import cache_size
from dse.workers.pool import LocalPool, Pool, as_finished, open_pool
from dse.workers.progress import progress
from dse.workers.task import RememberedTask, Task

DEFAULT_RESULTS = Path("results")
TASKS_WORTH_RAY = 24  # fewer are done here before Ray would have started
SHORTEST_ID = 4

R = TypeVar("R")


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
        self.catalog = open_catalog(toolchain=self.options.toolchain)
        self.store = Store(results)
        self.proposals = Proposals(self.store)
        self.library = self.options.technology.name
        self.measured = 0  # points measured since it was opened
        self._workers, self._ray_address = workers, ray_address
        self._pool: Pool | None = None
        self._cleanup = ExitStack()
        self._cache_limit = cache_size.size_limit()
        self._memo = Memo(self.store)
        self._platforms: dict[tuple[str, ...], Platform] = {}
        self._staleness = Staleness(results, self.catalog, self.options.toolchain, self._with_proposals)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception: object, *_: object) -> None:
        self._cleanup.close()
        if self.measured and exception is None:
            cache_size.trim_if_due(self._cache_limit)

    def pool_for(self, count: int) -> Pool:
        """Where to run `count` tasks: in this process if they are few, unless workers were asked for."""
        if self._pool is None:
            if not count or (count < TASKS_WORTH_RAY and not (self._workers or self._ray_address)):
                return LocalPool()
            self._pool = self._cleanup.enter_context(
                open_pool(self._workers, self._ray_address, self.options.toolchain)
            )
        return self._pool

    @property
    def worker_count(self) -> int:
        """How many tasks can run at once, with no more workers than have been started."""
        return self._pool.workers if self._pool else 1

    def platform_for(self, point: Point) -> Platform:
        """The catalog's platform, with the units of the proposals that the point names."""
        return self._with_proposals(point, self.catalog.platform)

    def _with_proposals(self, point: Point, platform: Platform) -> Platform:
        if not (proposals := self.proposals.of(point)):
            return platform
        key = (*platform.cores, *platform.units, *(proposal.name for proposal in proposals))
        if key not in self._platforms:
            self._platforms[key] = platform.with_units(units_of(custom(proposals)))
        return self._platforms[key]

    def request(self, point: Point) -> Request:
        kernel = self.catalog.kernel(point.algorithm)
        platform, rewrite = self.catalog.platform, None
        if proposals := self.proposals.of(point):
            hardware = Hardware(platform, point.changes)
            rewrite = rewriter(
                proposals, hardware.platform, hardware.xlen, may_read_devices=bool(kernel.folders)
            )
        return Request(point, kernel, self.platform_for(point), self.options, rewrite)

    def records(self, algorithm: str | None = None, *, stale: bool = False) -> list[Record]:
        """The current records of every cell library; with `stale` the others too, marked as such."""
        records = self._staleness.mark(self.store.records(algorithm))
        return [record for record in records if stale or not record.stale]

    def known(self, algorithm: str, max_cycles: int | None = None) -> dict[str, Record]:
        """By id, the records that need no measuring again under this workspace's options."""
        return {record.id: record for record in self.records(algorithm) if self._suffices(record, max_cycles)}

    def lookup(self, point: Point) -> Record | None:
        records = self._staleness.mark(self.store.records_with_id(point.id))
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
            hint = f"; did you mean {min(near)!r}?" if near else ""
            raise InputError(
                f"{self.store.path}: unknown point {point_id!r}{hint} (`dse pareto --all` lists the ids)"
            )
        if len(ids := {record.id for record in records}) > 1:
            raise InputError(f"{point_id} starts the ids {', '.join(sorted(ids))}; give more digits")
        self.include_folders(records[-1])
        return min(reversed(self._staleness.mark(records)), key=lambda record: record.stale)

    def include_folders(self, record: Record) -> None:
        """Adds the user's folders that the record was made from to the catalog."""
        for folder in self._staleness.folders_of(record):
            self.catalog.include(folder)

    def keep(self, record: Record) -> Record:
        """Stores a record, without losing what an earlier measurement of the same thing knew."""
        self.measured += 1
        key = (record.library, record.fingerprints)
        for earlier in self.store.records_with_id(record.id):
            if earlier.ok and (earlier.library, earlier.fingerprints) == key:
                # A low cycle limit, or a requested figure that fails, takes nothing from the other figures.
                if record.cycle_limit or (record.status == "failed" and self.options.requested):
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
        measured = self.evaluate([Evaluation(self.request(point)) for point in missing], title)
        records |= {record.id: record for record in measured}
        return [found for point in points if (found := records[point.id])]

    def evaluate(self, evaluations: Sequence[Evaluation], title: str) -> list[Record]:
        """Measures these points whatever the store holds, and stores each record as it comes."""
        finished = self._as_finished(evaluations, len(evaluations), title)
        kept = {id(evaluation): self.keep(record) for evaluation, record in finished}
        return [kept[id(evaluation)] for evaluation in evaluations]

    def run(self, tasks: Sequence[Task[R]], title: str = "") -> list[R]:
        """The tasks' results, in order. Progress is shown under the title, if there is one."""
        results = {id(task): result for task, result in self._as_finished(tasks, len(tasks), title)}
        return [results[id(task)] for task in tasks]

    def remembered(self, tasks: Sequence[RememberedTask[R]], title: str = "") -> list[R]:
        """Like `run`, but a task whose result is in the store's memo does not run again."""
        keys = {id(task): names.digest(type(task).__name__, task.identity) for task in tasks}
        missing = {
            keys[id(task)]: task
            for task in tasks
            if not self._memo.recall(keys[id(task)], _result_type(type(task)))
        }
        for finished, result in self._as_finished(missing.values(), len(missing), title):
            self._memo[keys[id(finished)]] = result
        return [cast(R, self._memo[keys[id(task)]]) for task in tasks]

    def _as_finished(self, tasks: Iterable[Task[R]], count: int, title: str) -> Iterator[tuple[Task[R], R]]:
        if not count:
            return
        with progress(title, count, quiet=self.quiet or not title) as advance:
            for task, result in as_finished(self.pool_for(count), tasks):
                yield task, result
                advance(result.algorithm if isinstance(result, Record) else "")

    def _suffices(self, record: Record, max_cycles: int | None = None) -> bool:
        if record.library != self.library:
            return False
        if not record.ok:
            limit = self.options.max_cycles or max_cycles or self.request(record.point).max_cycles
            return record.cycle_limit is None or record.cycle_limit >= limit
        options = self.options
        wanted = {
            "flat_area_ge": options.exact,
            **dict.fromkeys(options.requested, True),
        }
        return all(getattr(record, figure) is not None for figure, needed in wanted.items() if needed)


def results_flag(results: Path) -> str:
    """What a suggested command must end in, to use this folder."""
    return "" if results == DEFAULT_RESULTS else f" --results {shlex.quote(str(results))}"


@cache
def _result_type(task_type: Any) -> object:
    return get_type_hints(task_type.run)["return"]
