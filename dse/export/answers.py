"""Each job as a script for the simulator, with the replies that it must give. See sim/check.awk."""

from collections.abc import Iterator, Mapping

from dse.measure.bench import Bench
from dse.measure.record import Record
from dse.measure.script import GUARD, POISON, Script
from dse.report.tables import show


def job_script(bench: Bench, symbols: Mapping[str, str], record: Record) -> str:
    """The timed run comes first, since it was recorded on freshly reset hardware."""
    source = "known answers" if bench.has_known_answers else "answers from the host build"
    checking, count = bench.checking_script(bench.known_answers)
    lines = [
        f"job {bench.kernel.name} ({bench.job})",
        f"recorded {record.cycles}",
        f"answers {count} {source}",
        *_with_expectations(bench.timed_script(), symbols),
        *_with_expectations(checking, symbols),
    ]
    return "".join(f"{line}\n" for line in lines)


def _with_expectations(script: Script, symbols: Mapping[str, str]) -> Iterator[str]:
    commands = iter(script.text.splitlines())
    for call in script.calls:
        yield from ("", f"case {show(f'{call.op.name} on {call.vector.label}')}")
        for line in commands:
            if not line.startswith("write "):
                break
            yield line
        verb, _, *arguments = line.split()
        yield " ".join([verb, symbols[call.op.name], *arguments])
        reads = [(next(commands), expected) for _, expected in call.outputs]
        if call.vector.rejected:
            yield "rejects"
            continue
        if call.op.returns is not None:
            yield f"returns {call.op.returns}"
        for read, expected in reads:
            spare = POISON * call.op.spare_bytes
            if call.op.returns_length:
                yield f"returns {len(expected)}"
            if spare:  # whatever the call left there is fine
                yield f"write {int(read.split()[1], 16) + len(expected):x} {spare.hex()}"
            yield from (read, f"expect {(expected + spare + GUARD).hex()}")
