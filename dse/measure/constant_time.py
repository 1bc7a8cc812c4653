"""Runs a job with its secrets marked, and finds the instructions that they steer.

The harness follows each secret bit, so one run shows every branch, address and latency that can depend on the
secrets, whatever their values in that run.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from dse.asm.symbols import defines
from dse.build.point_build import Build
from dse.catalog.vectors import Vector
from dse.errors import PointFailure
from dse.measure.bench import Bench
from dse.measure.leaks import Verdict, name_leaks
from dse.measure.reference import ALL_ONES, ALL_ZEROS
from dse.measure.replies import SteeredSite
from dse.measure.script import Call, Script
from dse.measure.validity import leaking_sites, may_test_validity
from dse.tools.elf import Elf

# A job this short always runs again on extreme secrets, which also checks its longest carries.
SHORT_JOB_CYCLES = 1_000_000
# A branch on some other secret that the tag changes looks like a test of validity once in 2**16 kernels.
FORGERIES = 16

_COPY_SUFFIX = re.compile(r"_v\d+$")  # of a symbol that two jobs of one image both define


def follow_secrets(bench: Bench) -> tuple[Script, Verdict | None]:
    """The timed run, and the verdict on it. There is none for a job without secrets."""
    timed = bench.timed_run(tracked=True)
    if bench.kernel.interface.is_whole_program:
        _refuse_constant_secrets(bench.build)
    return timed, name_leaks(_leaking_alone(bench, timed), bench.build) if timed.has_secrets else None


def stays_constant_time(bench: Bench, calls: Sequence[Call], program: Path) -> bool:
    """Whether a job that is constant-time alone still is so in these tracked calls of a larger program.

    There it may meet secrets that other jobs have left in memory or in a unit. The calls must include
    those of `forgery_script`, or else a test of a tag's validity counts as a leak.
    """
    sites = leaking_sites(calls, bench.design.hardware)
    if not sites or not bench.build.subject.public_functions:
        return not sites
    accepted = _leaking_alone(bench, bench.timed_run(tracked=True))
    return _by_function(sites, program) <= _by_function(accepted, bench.program.path)


def forgery_script(bench: Bench) -> Script:
    """The job's operations that check a tag, on the timed input with one bit of the tag changed at a time."""
    script = Script(bench.kernel, bench.ops, bench.build.subject.secrets)
    for op in bench.job.checked_ops(bench.kernel.interface):
        if op.rejects and op.name in bench.build.counted_as:
            genuine = bench.reference.sample(op, bench.job)
            field = genuine.fields[op.rejects]
            tag_bits = 8 * min(len(field), int(bench.kernel.constants.get("tag_bytes", 0)) or len(field))
            for bit in sorted({index * (tag_bits - 1) // (FORGERIES - 1) for index in range(FORGERIES)}):
                script.add(op, _forged(genuine, op.rejects, bit))
    return script


def _refuse_constant_secrets(build: Build) -> None:
    """The compiler may have computed with such a secret's value, where the tracker cannot see it."""
    elf = Elf(build.program.path)
    constants = [section for section in elf.sections if not section.is_writable]
    in_assembly = [source.text for source in build.sources if not source.name.endswith(".c")]
    for symbol in (symbol for symbol in elf.symbols if not symbol.is_function):
        # A static variable's symbol can have its function's name before it, or a number after it.
        for name in build.subject.secrets.intersection(symbol.name.split(".")):
            is_constant = any(0 <= symbol.address - each.address < each.size for each in constants)
            if is_constant and not any(defines(text, name) for text in in_assembly):
                raise PointFailure(
                    f"the secret {name} is const by way of a macro or a type, so the compiler can compute "
                    "with its value; write `const` in its own declaration, or leave it out"
                )


def _leaking_alone(bench: Bench, timed: Script) -> set[SteeredSite]:
    calls = bench.own_calls(timed)
    if further := _further_runs(bench, timed):
        calls += bench.own_calls(bench.timed_run(further, tracked=True))
    if may_test_validity(calls):
        forged = forgery_script(bench)
        bench.run(forged)
        calls += bench.own_calls(forged)
    return leaking_sites(calls, bench.design.hardware)


def _by_function(sites: Iterable[SteeredSite], program: Path) -> Counter[tuple[str, str]]:
    """What two programs with the same code have in common, although their addresses differ."""
    elf = Elf(program)
    return Counter((site.kind, _COPY_SUFFIX.sub("", elf.function_at(site.address) or "")) for site in sites)


def _further_runs(bench: Bench, timed: Script) -> Sequence[int]:
    """The secrets of a run of the job twice over. None are needed if a second time cannot differ."""
    if bench.kernel.interface.is_whole_program:
        return ()
    is_short = sum(call.reply.cycles for call in timed.calls) <= SHORT_JOB_CYCLES
    keeps_state = timed.calls[-1].reply.keeps_state or bench.design.port_needs.clock
    return (ALL_ZEROS, ALL_ONES) if is_short or keeps_state else ()


def _forged(vector: Vector, field: str, bit: int) -> Vector:
    genuine = vector.fields[field]
    forged = (int.from_bytes(genuine) ^ 1 << bit).to_bytes(len(genuine))
    label = f"{vector.label} with bit {bit} of its tag changed, counted from the end"
    return replace(vector, fields=vector.fields | {field: forged}, label=label, rejected=True)
