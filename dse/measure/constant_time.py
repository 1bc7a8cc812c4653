"""Tests whether a job's addresses and cycles depend on its secrets."""

from collections.abc import Iterable

from dse.catalog.operations import Operation
from dse.measure.bench import Bench
from dse.measure.reference import ALL_ONES, ALL_ZEROS
from dse.measure.script import Call, Script, forgeries

# A branch on one derived bit escapes n further secrets once in 2**n, so a short job gets many.
OTHER_SECRETS = (ALL_ZEROS, ALL_ONES, *range(3, 12))
FEWEST_OTHERS = 3
CYCLES_TO_SPEND = 200_000

Behaviour = list[tuple[int, int]]


def behaviour(calls: Iterable[Call]) -> Behaviour:
    return [(call.reply.cycles, call.reply.trace) for call in calls]


def is_constant_time(bench: Bench, timed: Script) -> bool | None:
    """None for a kernel that has no secret to vary."""
    if bench.timed_script([OTHER_SECRETS[FEWEST_OTHERS - 1]]).text == timed.text:
        return None
    ops = bench.job.checked_ops(bench.kernel.interface)
    return _hides_secrets(bench, timed) and all(_hides_tag(bench, op) for op in ops if op.rejects)


def _hides_secrets(bench: Bench, timed: Script) -> bool:
    expected = behaviour(bench.own_calls(timed))

    def agree(*secrets: int) -> bool:
        return behaviour(bench.own_calls(bench.timed_run(secrets))) == expected * len(secrets)

    cycles = sum(call.reply.cycles for call in timed.calls)
    first, *rest = OTHER_SECRETS[: max(FEWEST_OTHERS, CYCLES_TO_SPEND // cycles)]
    # One run for all is quicker. But a kernel that keeps state, such as a table that it fills on first use,
    # repeats itself only after a reset.
    return agree(first) and (agree(*rest) or all(map(agree, rest)))


def _hides_tag(bench: Bench, op: Operation) -> bool:
    """Valid tags alone would never show a comparison that stops at the first difference."""
    seen = []
    for forgery in forgeries(bench.kernel, op, bench.reference.sample(op, bench.job)):
        script = Script(bench.kernel, bench.ops)
        script.add(op, forgery)
        bench.run(script)
        seen.append(behaviour(bench.own_calls(script)))
    return all(each == seen[0] for each in seen)
