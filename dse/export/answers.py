"""Each job as a script for the simulator, with the replies that it must give. See sim/check.awk."""

from collections.abc import Iterator

from dse.export.shipment import Shipment
from dse.measure.interleaving import Interleaving, JobScripts, Turn, input_count
from dse.measure.script import GUARD, POISON, Call
from dse.report.tables import show


def job_scripts(shipment: Shipment) -> dict[str, str]:
    """Returns a file for each job. Sorted together by their turns, they give the measured run."""
    pick, records = shipment.pick, shipment.records
    inputs = [job.inputs for job in pick.jobs] if pick else [input_count(record) for record in records]
    interleaving = Interleaving(shipment.image, shipment.benches, records, inputs)
    lines = [list(_heading(shipment, job)) for job in interleaving.jobs]
    lines[0] += interleaving.tracking.splitlines()
    steady = {id(call) for job in interleaving.jobs for call in _steady_calls(shipment, job)}
    for number, turn in enumerate([*interleaving.turns, *interleaving.further_turns], 1):
        lines[turn.job.index] += [
            "",
            f"turn {number}",
            f"job {_title(shipment, turn.job)}",
            *_case(turn, id(turn.call) in steady),
        ]
    return {
        f"tests/{job.index + 1}-{job.bench.kernel.name}.txt": "".join(
            f"{line}\n" for line in lines[job.index]
        )
        for job in interleaving.jobs
    }


def _title(shipment: Shipment, job: JobScripts) -> str:
    title = f"{job.bench.kernel.name} ({job.bench.job})"
    return f"{title}, job {job.index + 1}" if len(shipment.records) > 1 else title


def _heading(shipment: Shipment, job: JobScripts) -> Iterator[str]:
    source = "known answers" if job.bench.has_known_answers else "answers from the host build"
    answers = f"{job.known_answer_count} {source}"
    if job.bench.kernel.interface.is_whole_program:
        answers = "main returns 0, and prints what the base point prints"
    yield from ("turn 0", f"job {_title(shipment, job)}", f"answers {answers}")
    if shipment.pick is None:
        yield f"recorded {shipment.records[job.index].cycles}"
    else:
        picked = shipment.pick.jobs[job.index]
        yield from (f"recorded {picked.cycles}", f"worst {picked.worst_cycles}")


def _steady_calls(shipment: Shipment, job: JobScripts) -> list[Call]:
    """Returns the calls in which no secret may steer anything. A test of a tag may, by its outcome."""
    record = shipment.records[job.index]
    measured = shipment.pick.jobs[job.index] if shipment.pick else record
    if not measured.constant_time or record.accepted_leaks:
        return []
    return [call for script in job.inputs for call in job.bench.own_calls(script) if not call.op.rejects]


def _case(turn: Turn, is_steady: bool) -> Iterator[str]:
    call = turn.call
    label = f"input {turn.input + 1}" if turn.input else call.vector.label
    yield f"case {show(f'{call.op.name} on {label}')}"
    if turn.input:
        yield f"input {turn.input + 1}"
    yield from (command for command in turn.commands if command not in call.reads)
    if is_steady:
        yield "steady"
    if call.vector.rejected:
        yield "rejects"
        return
    if call.op.returns is not None:
        yield f"returns {call.op.returns}"
    for read, (_, expected) in zip(call.reads, call.outputs, strict=True):
        spare = POISON * call.op.spare_bytes
        if call.op.returns_length:
            yield f"returns {len(expected)}"
        if spare:  # whatever the call left there is fine
            yield f"write {int(read.split()[1], 16) + len(expected):x} {spare.hex()}"
        yield from (read, f"expect {(expected + spare + GUARD).hex()}")
