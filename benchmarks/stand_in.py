"""Tasks that cost a worker nothing, in a module of their own so that the workers can import them."""

from dataclasses import dataclass

from dse.measure.record import Record
from dse.measure.request import Request


@dataclass(frozen=True)
class StandIn:
    """It travels with the real request, and comes back with a record that was measured before."""

    request: Request
    record: Record

    def run(self) -> Record:
        return self.record
