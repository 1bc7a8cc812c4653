"""What is exported: the program image and hardware of a point or a pick, and its recorded figures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dse.errors import InputError, PointFailure
from dse.measure.design import Design
from dse.measure.record import Record
from dse.pick.image import Image, load_selection, stored_pick
from dse.store.workspace import Workspace


@dataclass(frozen=True)
class Subject:
    kind: str  # point or pick
    figures: dict[str, Any]  # as `dse eval` or `dse pick` printed them
    records: list[Record]  # one for each job
    weights: list[float]
    image: Image

    @property
    def id(self) -> str:
        return str(self.figures["id"])

    @cached_property
    def design(self) -> Design:
        return Design(self.image.hardware)


def load_subject(workspace: Workspace, subject_id: str) -> Subject:
    """The files are rendered from today's templates, so the figures must be today's too."""
    if pick := stored_pick(workspace, subject_id):
        records = [Record.from_json(job) for job in pick["jobs"]]
        if pick["stale"]:
            raise InputError(
                f"the templates or tools of the pick {pick['id']} have changed since; run `dse pick` again"
            )
        image = Image(workspace, load_selection(workspace, subject_id))
        return Subject("pick", pick, records, [job["weight"] for job in pick["jobs"]], image)
    record = workspace.stored(subject_id)
    if record.stale:
        (record,) = workspace.measure([record.point], "measuring the stale point again")
    if not record.ok:
        raise PointFailure(
            f"the point {record.id} is {record.status}, so it is not exported: {record.reason}"
        )
    image = Image(workspace, load_selection(workspace, record.id))
    return Subject("point", record.to_json(), [record], [1], image)
