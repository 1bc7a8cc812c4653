"""What is exported: the program image and hardware of a point or a pick, and its recorded figures."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dse.build.image import Image
from dse.errors import InputError, PointFailure
from dse.measure.bench import Bench
from dse.measure.design import Design
from dse.measure.record import Record
from dse.store.picks import Pick
from dse.workers.picks import image_of, is_current, selection_of, stored_pick
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Shipment:
    kind: str  # point or pick
    figures: dict[str, Any]  # as `dse eval` or `dse pick` printed them
    records: list[Record]  # one for each job
    weights: list[float]
    image: Image
    benches: list[Bench]  # one for each job
    pick: Pick | None = None

    @property
    def id(self) -> str:
        return str(self.figures["id"])

    @cached_property
    def design(self) -> Design:
        return Design(self.image.hardware)


def load_shipment(workspace: Workspace, stored_id: str) -> Shipment:
    """The files are rendered from today's templates, so the figures must be today's too."""
    if pick := stored_pick(workspace, stored_id):
        if not is_current(workspace, pick):
            raise InputError(
                f"the templates or tools of the pick {pick.id} have changed since; run `dse pick` again"
            )
        image, weights = image_of(workspace, pick.selection), [job.weight for job in pick.jobs]
        return Shipment(
            "pick", pick.to_json(), pick.records, weights, image, _benches(workspace, image), pick
        )
    record = workspace.stored(stored_id)
    if record.stale:
        (record,) = workspace.measure([record.point], "measuring the stale point again")
    if not record.ok:
        raise PointFailure(
            f"the point {record.id} is {record.status}, so it is not exported: {record.reason}"
        )
    image = image_of(workspace, selection_of(workspace, [record]))
    return Shipment("point", record.to_json(), [record], [1], image, _benches(workspace, image))


def _benches(workspace: Workspace, image: Image) -> list[Bench]:
    return [Bench(workspace.request(build.point)) for build in image.builds]
