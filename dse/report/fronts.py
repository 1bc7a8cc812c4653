"""Sorts records into the groups within which they may be compared, each with its front."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dse.design.job import Job
from dse.design.memory_timing import MemoryTiming
from dse.design.point import Point
from dse.design.technology import GENERIC_LIBRARY
from dse.measure.objectives import front
from dse.measure.record import Record


@dataclass(frozen=True, order=True)
class Conditions:
    algorithm: str
    job: Job
    memories: MemoryTiming
    library: str

    @classmethod
    def of(cls, record: Record) -> "Conditions":
        return cls.of_point(record.point, record.library)

    @classmethod
    def of_point(cls, point: Point, library: str = GENERIC_LIBRARY) -> "Conditions":
        return cls(point.algorithm, point.job, MemoryTiming.of(point.changes), library)

    def __str__(self) -> str:
        parts = [str(self.job)]
        if self.memories != MemoryTiming():
            parts.append(str(self.memories))
        if self.library != GENERIC_LIBRARY:
            parts.append(f"cells {self.library}")
        return f"{self.algorithm}: {', '.join(parts)}"


@dataclass(frozen=True)
class Published:
    """A paper's own figures for one of its implementations."""

    label: str
    point: Point  # ours, with the same method and job
    figures: Mapping[str, float]


@dataclass(frozen=True)
class Group:
    conditions: Conditions
    records: list[Record]
    front: list[Record]

    def of_papers(self, published: Iterable[Published]) -> list[Published]:
        """Those for the same job, on a core as wide as one of the group's."""
        conditions = replace(self.conditions, library=GENERIC_LIBRARY)
        widths = {record.changes.get("core.xlen") for record in self.records}
        return [
            each
            for each in published
            if Conditions.of_point(each.point) == conditions and each.point.changes.get("core.xlen") in widths
        ]


def groups(records: Iterable[Record], objectives: Sequence[str]) -> list[Group]:
    members: dict[Conditions, list[Record]] = {}
    for record in records:
        members.setdefault(Conditions.of(record), []).append(record)
    return [
        Group(
            conditions,
            members[conditions],
            front((r for r in members[conditions] if not r.stale), objectives),
        )
        for conditions in sorted(members)
    ]
