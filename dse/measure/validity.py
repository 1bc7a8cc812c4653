"""Tells leaks from tests of whether a tag or signature is valid, which is public.

The test is a call's first branch or address that goes one way for every genuine input, and another way for
every forgery. It must tell nothing but the verdict, so a prover must show that it settles the call's result.
Whatever else secrets steer must be settled by it too, as when a caller tests that result again.
"""

from collections.abc import Iterable, Sequence

from dse.design.hardware import Hardware
from dse.measure.implication import Implication, Premise, unproved
from dse.measure.replies import CallReply, SteeredSite
from dse.measure.script import Call

Outcomes = dict[SteeredSite, int]


def may_test_validity(calls: Iterable[Call]) -> bool:
    """If so, only forgeries can show whether it does."""
    return any(steered.looks for call in calls for steered in call.reply.steered)


def leaking_sites(calls: Sequence[Call], hardware: Hardware) -> set[SteeredSite]:
    """The places at which secrets steer these calls of one job, other than by the validity of a tag."""
    sites: set[SteeredSite] = set()
    for name in {call.op.name for call in calls}:
        genuine = [call.reply for call in calls if call.op.name == name and not call.vector.rejected]
        forged = [call.reply for call in calls if call.op.name == name and call.vector.rejected]
        sites |= _beyond_validity(genuine, forged, hardware)
    return sites


def _beyond_validity(
    genuine: Sequence[CallReply], forged: Sequence[CallReply], hardware: Hardware
) -> set[SteeredSite]:
    if_genuine, if_forged = _steady_outcomes(genuine), _steady_outcomes(forged)
    everywhere = _in_every(genuine) & _in_every(forged) & if_genuine.keys() & if_forged.keys()
    candidates = {site for site in everywhere if if_genuine[site] != if_forged[site]}
    if not candidates:
        return _sites(*genuine, *forged)
    test = min((s for s in genuine[0].steered if s.site in candidates), key=lambda s: s.looks[0]).site
    both_outcomes = (if_genuine[test], if_forged[test])
    leaks = (_sites(*genuine) - if_genuine.keys()) | (_sites(*forged) - if_forged.keys())
    # A site that is known to leak needs no proof, and refuting one can take the solver many seconds.
    premises = [
        _premise(reply, test, both_outcomes, {site: outcomes[site] for site in outcomes.keys() - leaks})
        for replies, outcomes in ((genuine, if_genuine), (forged, if_forged))
        for reply in {frozenset(_sites(reply)): reply for reply in replies}.values()  # one for each path
    ]
    return leaks | unproved(premises, hardware)


def _premise(
    reply: CallReply, test: SteeredSite, both_outcomes: tuple[int, int], outcomes: Outcomes
) -> Premise:
    """What must follow in this call, once the test has gone the way that it did."""
    first = next(steered.looks[0] for steered in reply.steered if steered.site == test)
    claims = [
        Implication(steered.site, look, (outcomes[steered.site],))
        for steered in reply.steered
        if steered.site in outcomes
        for look in steered.looks
        if look != first
    ]
    if reply.result_step:
        claims.append(Implication(test, reply.result_step, (0,), is_negated=reply.result != 0))
    if set(both_outcomes) != {0, 1}:  # an address, which might take a third value
        claims.append(Implication(test, first, both_outcomes, is_unconditional=True))
    return Premise(reply.derivation, first, outcomes[test], claims)


def _steady_outcomes(replies: Iterable[CallReply]) -> Outcomes:
    """Of the sites that go the same way whenever they run."""
    seen: dict[SteeredSite, set[int | None]] = {}
    for reply in replies:
        for steered in reply.steered:
            seen.setdefault(steered.site, set()).add(steered.outcome)
    return {site: outcome for site, (outcome, *others) in seen.items() if outcome is not None and not others}


def _sites(*replies: CallReply) -> set[SteeredSite]:
    return {steered.site for reply in replies for steered in reply.steered}


def _in_every(replies: Sequence[CallReply]) -> set[SteeredSite]:
    return set.intersection(*map(_sites, replies)) if replies else set()
