"""The proposals in a store."""

from collections.abc import Iterable

from dse import names
from dse.design.hardware import proposal_names
from dse.design.point import Point
from dse.rewrite.offers import Offer, Ratified, from_document
from dse.rewrite.unit.notation import expression
from dse.store.database import Store

KIND = "proposal"
KNOB = "proposals"


class Proposals:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: dict[str, Offer] = {}

    def put(self, proposal: Offer) -> None:
        """One that is stored already stays as it is, even if other code gave its tables other names."""
        if self._store.document(KIND, proposal.name) is None:
            readable = {} if isinstance(proposal, Ratified) else {"expression": expression(proposal)}
            self._store.put_document(KIND, proposal.name, readable | proposal.document())

    def get(self, name: str) -> Offer:
        if name not in self._read:
            document = self._store.document(KIND, name)
            if document is None:
                raise names.unknown(name, self._store.documents(KIND), "proposal", str(self._store.path))
            self._read[name] = from_document(name, document)
        return self._read[name]

    def of(self, point: Point) -> list[Offer]:
        return [self.get(name) for name in proposal_names(point.changes)]


def with_proposals(point: Point, proposals: Iterable[Offer]) -> Point:
    return Point(
        point.algorithm, {**point.changes, KNOB: "+".join(sorted(p.name for p in proposals))}, point.job
    )
