"""Sorts records into the groups within which they may be compared, each with its front."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dse.design.hardware import wait_states
from dse.design.job import Job
from dse.design.technology import GENERIC_LIBRARY
from dse.measure.objectives import front
from dse.measure.record import Record


@dataclass(frozen=True, order=True)
class Conditions:
    algorithm: str
    job: Job
    code_wait: int
    data_wait: int
    library: str

    @classmethod
    def of(cls, record: Record) -> "Conditions":
        code_wait, data_wait = wait_states(record.changes)
        return cls(record.algorithm, Job.from_json(record.job), code_wait, data_wait, record.library)

    def __str__(self) -> str:
        parts = [str(self.job)]
        if self.code_wait or self.data_wait:
            parts.append(f"wait states {self.code_wait} (code) and {self.data_wait} (data)")
        if self.library != GENERIC_LIBRARY:
            parts.append(f"cells {self.library}")
        return f"{self.algorithm}: {', '.join(parts)}"


@dataclass(frozen=True)
class Group:
    conditions: Conditions
    records: list[Record]
    front: list[Record]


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
