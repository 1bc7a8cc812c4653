"""Finds out whether a wrong answer comes from C that relies on what another compiler happens to do."""

from contextlib import suppress
from dataclasses import replace

from dse.errors import PointFailure
from dse.measure.answers import check_answers
from dse.measure.bench import Bench

# A flag that gives such C its habitual meaning, and what the code relies on if that flag makes it right.
HABITS = {
    "-fsigned-char": "plain `char` being signed, as on x86. On RISC-V it is unsigned; write `signed char`",
    "-fno-strict-aliasing": "reading an object through a pointer to another type; copy it with `memcpy`",
    "-fwrapv": "a signed number wrapping around when it overflows; make it unsigned",
}


def cause_of_wrong_answer(bench: Bench) -> str | None:
    """A sentence for the user, if one of the flags alone makes the point right."""
    request = bench.request
    if not request.kernel.folders:
        return None
    for flag, habit in HABITS.items():
        toolchain = replace(request.options.toolchain, extra_flags=(flag,))
        trial = Bench(replace(request, options=replace(request.options, toolchain=toolchain)))
        with suppress(PointFailure):
            if trial.build.compiled != bench.build.compiled:
                check_answers(trial)
                trial.timed_run()
                return f"With {flag} it is right, so the code relies on {habit}"
    return None
