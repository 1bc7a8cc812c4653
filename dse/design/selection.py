"""A selection: one hardware configuration, and a point for each job that runs on it."""

from dataclasses import dataclass
from typing import Any

from dse import names
from dse.catalog.knobs import Values
from dse.design.hardware import Group, groups_from_json
from dse.design.job import Job
from dse.design.point import ID_DIGITS, Point


@dataclass(frozen=True)
class Selection:
    knobs: Values  # the hardware knobs that are not at their default; `groups` stands for `units`
    groups: frozenset[Group]
    points: tuple[Point, ...]  # one for each job, in order

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Selection":
        points = (Point(p["algorithm"], p["changes"], Job.from_json(p["job"])) for p in data["points"])
        return cls(data["knobs"], frozenset(groups_from_json(data["groups"])), tuple(points))

    def to_json(self) -> dict[str, Any]:
        groups: dict[str, list[str]] = {}
        for unit, group in sorted(self.groups):
            groups.setdefault(unit, []).append(group)
        points = [
            {"algorithm": point.algorithm, "changes": dict(point.changes), "job": point.job.to_json()}
            for point in self.points
        ]
        return {"knobs": dict(self.knobs), "groups": groups, "points": points}

    def pick_id(self, *terms: object) -> str:
        """`terms` are whatever else a pick's figures depend on, so that one pick never replaces another."""
        return names.digest(self.to_json(), *terms)[:ID_DIGITS]
