"""The proposals in a store."""

from dse import names
from dse.design.hardware import proposal_names
from dse.design.point import Point
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.notation import expression
from dse.store.database import Store

KIND = "proposal"
KNOB = "proposals"


class Proposals:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, Proposal] = {}

    def put(self, proposal: Proposal) -> None:
        self._store.put_document(
            KIND, proposal.name, {"expression": expression(proposal), **proposal.document()}
        )

    def get(self, name: str) -> Proposal:
        if name not in self._read:
            document = self._store.document(KIND, name)
            if document is None:
                raise names.unknown(name, self._store.documents(KIND), "proposal", str(self._store.path))
            self._read[name] = Proposal.from_document(name, document)
        return self._read[name]

    def of(self, point: Point) -> list[Proposal]:
        return [self.get(name) for name in proposal_names(point.changes)]


def with_proposals(point: Point, proposals: list[Proposal]) -> Point:
    return Point(
        point.algorithm, {**point.changes, KNOB: "+".join(sorted(p.name for p in proposals))}, point.job
    )
