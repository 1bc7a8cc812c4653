from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from dse.catalog.known_answers import AnswerFile, read_answers
from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.design.figures import FIGURES, caveats, requested
from dse.design.job import JobChoice
from dse.design.technology import Technology
from dse.errors import InputError, PointFailure, WrongAnswer
from dse.measure.bench import Bench
from dse.measure.evaluate import evaluate
from dse.measure.left_alone import unused_ise
from dse.measure.objectives import parse_objectives
from dse.measure.record import Record
from dse.measure.request import Options, Request
from dse.report.records import detail_rows, flat_row
from dse.report.tables import Table
from dse.workers.progress import progress
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    name: flag.KernelName = None,
    point_id: flag.PointId = None,
    vectors: Annotated[Path | None, Option(metavar="FILE", help="Also run these known answers.")] = None,
    exact: Annotated[bool, Option("--exact", help="Simulate and synthesize the whole RTL as one.")] = False,
    constant_time: Annotated[bool, Option("--constant-time", help="No effect: every job is tested.")] = False,
    objectives: Annotated[
        str | None, Option(metavar="A,B", help="Also measure these figures, such as toggles.")
    ] = None,
    timing: flag.Timing = False,
    settings: flag.Set = None,
    ops: flag.Ops = None,
    length: flag.Bytes = None,
    ad_length: flag.AdBytes = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    memory_pj: flag.MemoryPj = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Measure one point, store its record and print it. Knobs that are not set stay at their defaults."""
    technology = Technology.read(liberty).with_memories(memory_pj)
    options = Options(
        exact=exact,
        technology=technology,
        max_cycles=max_cycles,
        requested=requested(parse_objectives(flag.split(objectives)), technology, timing=timing),
    )
    workspace = Workspace(results, options)
    flag.include(workspace, include)
    point = flag.chosen_point(
        workspace, name, point_id, settings, JobChoice(flag.split(ops), length, ad_length)
    )
    request = workspace.request(point)
    given = read_answers(vectors, request.kernel.interface, request.kernel.constants) if vectors else None
    borrows_answers = given is not None and not request.kernel.vectors
    if given and borrows_answers:
        request = replace(request, kernel=request.kernel.with_known_answers(given.vectors))
    with workspace, progress(f"measuring {point.algorithm}", 1):
        record = evaluate(request)
        if record.ok or not borrows_answers:
            record = workspace.keep(record)
        if given and record.ok:
            record = _checked(record, request, given)
    printed = Bench(request).reference.printed if record.ok else None
    data = record.to_json() | ({} if printed is None else {"printed": printed})
    lines = Table([{"line": line} for line in (printed or "").splitlines()], "The program printed")
    emit(output, data, Table(detail_rows(record)), lines, csv=Table([flat_row(record)]))
    for caveat in caveats(name for name in FIGURES if getattr(record, name) is not None):
        remark(caveat)
    if (
        timing
        and liberty
        and (obstacle := technology.obstacle("period_ns") or technology.obstacle("energy_nj"))
    ):
        remark(obstacle)
    if unused := unused_ise(record):
        remark(unused)
    if not record.ok:
        remark(f"dse: {point.algorithm} {record.id} is {record.status}: {record.reason}")
        raise Exit(1)


def _checked(record: Record, request: Request, file: AnswerFile) -> Record:
    """The record after the file's vectors. The file may be at fault, so the store is not told."""
    try:
        count = Bench(request).check(file.vectors)
    except PointFailure as error:
        return replace(
            record, status="wrong" if isinstance(error, WrongAnswer) else "failed", reason=str(error)
        )
    if not count:
        raise InputError(
            f"{file.path}: no vector there fits {request.point.job}; check its op and field names"
        )
    remark(f"{count} of the {file.count} vectors of {file.path.name} fit the job, and pass")
    return record
