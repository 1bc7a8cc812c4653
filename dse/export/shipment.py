"""What is exported: the program image and hardware of a point or a pick, and its recorded figures."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec

from dse.build.image import Image
from dse.design.hardware import Hardware
from dse.design.technology import GENERIC
from dse.errors import InputError, PointFailure
from dse.measure.bench import Bench
from dse.measure.design import Design
from dse.measure.record import Record
from dse.measure.timing import BARE_CORE, Clock, TimeHardware
from dse.report.pick_review import review_pick
from dse.report.point_review import review_point
from dse.report.review import Review
from dse.rewrite.offers import custom
from dse.rewrite.proposal import Proposal
from dse.store.picks import Pick
from dse.workers.picks import image_of, is_current, selection_of, stored_pick
from dse.workers.workspace import Workspace

CYCLE_MARGIN = 4  # another compiler's code may be slower than the recorded one


@dataclass(frozen=True)
class Shipment:
    kind: str  # point or pick
    figures: dict[str, Any]  # as `dse eval` or `dse pick` printed them
    records: list[Record]  # one for each job
    image: Image
    benches: list[Bench]  # one for each job
    proposals: list[Proposal]
    review: Review
    pick: Pick | None = None

    @property
    def id(self) -> str:
        return str(self.figures["id"])

    @property
    def job_cycles(self) -> list[int | None]:
        """The cycles of one call of each job, in the exported image."""
        return [job.cycles for job in (self.pick.jobs if self.pick else self.records)]

    @property
    def max_cycles(self) -> int:
        """The cycles after which a call counts as hung."""
        recorded = (CYCLE_MARGIN * int(record.figure("cycles")) for record in self.records)
        return max(*(bench.request.max_cycles for bench in self.benches), *recorded)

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
        image = image_of(workspace, pick.selection)
        if pick.period_ratio is None:
            clock = _generic_clock(workspace, image.hardware)
            pick = msgspec.structs.replace(pick, **_ratio_of(clock), slows_clock=clock.slows_clock)
        benches, proposals = _benches(workspace, image), _proposals(workspace, image)
        return Shipment(
            "pick", pick.to_json(), pick.records, image, benches, proposals, review_pick(pick), pick
        )
    record = workspace.stored(stored_id)
    if record.stale:
        (record,) = workspace.measure([record.point], "measuring the stale point again")
    if not record.ok:
        raise PointFailure(
            f"the point {record.id} is {record.status}, so it is not exported: {record.reason}"
        )
    image = image_of(workspace, selection_of(workspace, [record]))
    if record.period_ratio is None:
        record = replace(record, **_ratio_of(_generic_clock(workspace, image.hardware)))
    review = review_point(record, workspace.records(record.algorithm))
    benches, proposals = _benches(workspace, image), _proposals(workspace, image)
    return Shipment("point", record.to_json(), [record], image, benches, proposals, review)


def _generic_clock(workspace: Workspace, hardware: Hardware) -> Clock:
    """No design is exported untimed. An export is given no cell library, so generic cells stand in."""
    return (
        workspace.remembered([TimeHardware(hardware, GENERIC)], "timing")[0] if hardware.groups else BARE_CORE
    )


def _ratio_of(clock: Clock) -> dict[str, Any]:
    return {"period_ratio": clock.period_ratio, "period_spread": clock.period_spread}


def _benches(workspace: Workspace, image: Image) -> list[Bench]:
    return [Bench(workspace.request(build.point)) for build in image.builds]


def _proposals(workspace: Workspace, image: Image) -> list[Proposal]:
    found = (proposal for build in image.builds for proposal in custom(workspace.proposals.of(build.point)))
    return list({proposal.name: proposal for proposal in found}.values())
