"""Tells leaks from tests of whether a tag or signature is valid, which is public.

A test of validity goes one way for every genuine input and the other way for every forgery, and in each call
it looks at one value only. Code may then test that same value again, as a caller does with a function's
result. A comparison that stops at the first difference looks at one value after another, so it leaks.
So does code that asks more of the tags' difference than whether there is one.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from dse.measure.replies import SteeredSite
from dse.measure.script import Call


def may_test_validity(calls: Iterable[Call]) -> bool:
    """If so, only forgeries can show whether it does."""
    return any(steered.origin for call in calls if call.op.rejects for steered in call.reply.steered)


def leaking_sites(calls: Sequence[Call]) -> set[SteeredSite]:
    """The places at which secrets steer these calls of one job, other than by the validity of a tag."""
    sites: set[SteeredSite] = set()
    for name in {call.op.name for call in calls}:
        same = [call for call in calls if call.op.name == name]
        if forged := [call for call in same if call.vector.rejected]:
            sites |= _beyond_validity([call for call in same if not call.vector.rejected], forged)
        else:
            sites |= {steered.site for call in same for steered in call.reply.steered}
    return sites


def _beyond_validity(genuine: Sequence[Call], forged: Sequence[Call]) -> set[SteeredSite]:
    if_genuine, if_forged = _outcomes(genuine), _outcomes(forged)
    tests = {
        site
        for site in _in_every(genuine) & _in_every(forged)
        if site in if_genuine and site in if_forged and if_genuine[site] != if_forged[site]
    }
    leaks: set[SteeredSite] = set()
    for calls, outcomes in ((genuine, if_genuine), (forged, if_forged)):
        for call in calls:
            tested = _origins(call, tests)
            leaks |= {s.site for s in call.reply.steered if s.site not in outcomes or s.origin not in tested}
    # A value that changes from one forgery to the next holds more than the verdict.
    differences = _with_several_values(forged)
    leaks |= differences - tests
    tests_several_differences = any(len(_origins(call, tests & differences)) > 1 for call in forged)
    is_partial = tests_several_differences or _saw_a_part_of_the_tag(tests, genuine, forged)
    return leaks | tests if is_partial else leaks


def _saw_a_part_of_the_tag(tests: set[SteeredSite], genuine: Sequence[Call], forged: Sequence[Call]) -> bool:
    """Outcomes cannot show that where a forgery changes all of the computed tag, as it does in SIV modes."""
    if any(len(_roots(call, tests)) > 1 for call in (*genuine, *forged)):
        return True
    # If only the genuine calls go on to compute a secret result, it holds the rest of the comparison.
    forged_results_are_public = not any(call.reply.result_origin for call in forged)
    goes_on = any(call.reply.result_origin not in {0, *_origins(call, tests)} for call in genuine)
    return forged_results_are_public and goes_on


def _with_several_values(calls: Iterable[Call]) -> set[SteeredSite]:
    seen = {(steered.site, steered.value) for call in calls for steered in call.reply.steered}
    return {site for site, count in Counter(site for site, _ in seen).items() if count > 1}


def _outcomes(calls: Iterable[Call]) -> dict[SteeredSite, int]:
    """Of the sites that look at one value in each call, and go the same way in all calls."""
    seen: dict[SteeredSite, set[int | None]] = {}
    for call in calls:
        for steered in call.reply.steered:
            seen.setdefault(steered.site, set()).add(steered.outcome if steered.origin else None)
    return {site: outcome for site, (outcome, *others) in seen.items() if outcome is not None and not others}


def _in_every(calls: Sequence[Call]) -> set[SteeredSite]:
    sites = [{steered.site for steered in call.reply.steered} for call in calls]
    return set.intersection(*sites) if sites else set()


def _origins(call: Call, sites: set[SteeredSite]) -> set[int]:
    return {steered.origin for steered in call.reply.steered if steered.site in sites}


def _roots(call: Call, sites: set[SteeredSite]) -> set[int]:
    """Of the values that these sites look at, and of the call's result if that is secret."""
    tested = {steered.root for steered in call.reply.steered if steered.site in sites}
    return tested | {call.reply.result_root} - {0}
