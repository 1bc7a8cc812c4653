"""Names the places at which secrets steer a job, in the terms of its sources."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from dse.build.point_build import Build
from dse.measure.locate import Place, places_of
from dse.measure.record import Leak
from dse.measure.replies import SteeredSite


@dataclass(frozen=True)
class Verdict:
    leaks: list[Leak]
    accepted_leaks: list[Leak]  # those within functions that the manifest calls public

    @property
    def constant_time(self) -> bool:
        return not self.leaks


def name_leaks(sites: Collection[SteeredSite], build: Build) -> Verdict:
    places = places_of({address for site in sites for address in (site.address, *site.callers)}, build)
    public = build.subject.public_functions
    leaks: list[Leak] = []
    accepted: list[Leak] = []
    for site in sites:
        # The callers alternate between a function's start and the call of it. At the start, only the
        # outermost name counts: its first instruction may belong to something that was inlined there.
        starts, calls = site.callers[::2], site.callers[1::2]
        frames = [place for address in (site.address, *calls) for place in places[address]]
        running = {place.function for place in (*frames, *(places[start][-1] for start in starts))}
        (accepted if running & public else leaks).append(_leak(site, frames))
    return Verdict(_in_order(leaks), _in_order(accepted))


def _leak(site: SteeredSite, frames: list[Place]) -> Leak:
    """A leak in the C library gets the file and line of the call that led there."""
    known = next((place for place in frames if place.file), frames[0])
    return Leak(kind=site.kind, function=frames[0].function, file=known.file, line=known.line)


def _in_order(leaks: Iterable[Leak]) -> list[Leak]:
    """Each once, although a line may leak at many addresses and on many paths of calls."""
    unique = {(leak["file"] or "", leak["line"] or 0, leak["function"], leak["kind"]): leak for leak in leaks}
    return [unique[key] for key in sorted(unique)]
