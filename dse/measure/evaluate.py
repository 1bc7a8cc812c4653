"""Measures one point."""

from dataclasses import dataclass, replace

from dse.build.point_build import WHOLE_JOB
from dse.catalog.cores import Core
from dse.catalog.units import Unit
from dse.design.figures import TIMING_FIGURES
from dse.design.hardware import Hardware
from dse.errors import CycleLimit, PointFailure, WrongAnswer
from dse.measure.answers import check_answers
from dse.measure.area import flat_area_ge, measure_area
from dse.measure.bench import Bench
from dse.measure.caches import warm_cycles
from dse.measure.constant_time import follow_secrets
from dse.measure.energy import measure_energy
from dse.measure.fingerprints import hardware_fingerprints, kernel_fingerprint, table_fingerprint
from dse.measure.netlist_check import check_netlists
from dse.measure.portability import cause_of_wrong_answer
from dse.measure.record import Record
from dse.measure.request import Request
from dse.measure.script import Script
from dse.measure.stops import UnknownInstruction
from dse.measure.timing import Clock, measure_clock
from dse.measure.toggles import measure_toggles
from dse.render.data_files import WHOLE_FOLDER
from dse.render.source import files_read


@dataclass(frozen=True)
class Evaluation:
    """The task of measuring one point."""

    request: Request

    def run(self) -> Record:
        return evaluate(self.request)


def evaluate(request: Request) -> Record:
    """A wrong or failed point gives a record with the reason and no figures. A MachineFault gives none."""
    bench = Bench(request)
    hardware, files = bench.forced_hardware, {WHOLE_FOLDER}
    try:
        hardware = bench.design.hardware
        files = files_read(bench.build.sources)
        check_answers(bench)
        record = _describe(request, hardware)
        _add_figures(record, bench)
    except PointFailure as error:
        record = _describe(request, hardware)
        if hardware is bench.forced_hardware or isinstance(error, UnknownInstruction):
            record.fingerprints |= table_fingerprint(request.kernel, request.platform)
        record.status = "wrong" if isinstance(error, WrongAnswer) else "failed"
        cause = cause_of_wrong_answer(bench) if isinstance(error, WrongAnswer) else None
        record.reason = f"{error}\n{cause}" if cause else str(error)
        record.cycle_limit = request.max_cycles if isinstance(error, CycleLimit) else None
    record.files_read = sorted(files | bench.reference.files_read)
    record.fingerprints |= kernel_fingerprint(
        request.point, request.kernel, record.files_read, request.platform
    )
    return record


def _describe(request: Request, hardware: Hardware) -> Record:
    point, kernel, platform = request.point, request.kernel, request.platform
    units = [unit.name for unit in hardware.units]
    parts: list[Core | Unit] = [hardware.core, *hardware.units]
    toolchain = request.options.toolchain
    compiler = toolchain.added_versions(point.changes.get("cc"))
    return Record(
        id=point.id,
        algorithm=point.algorithm,
        knobs=point.shown_knobs(kernel, platform),
        job=point.job.to_json(),
        library=request.options.technology.name,
        core=hardware.core.name,
        isa=hardware.isa,
        units=units,
        groups=hardware.groups_by_unit,
        added_instructions=hardware.added_instructions,
        changes=dict(point.changes),
        folders=list(dict.fromkeys([*kernel.folders, *(part.folder for part in parts if part.folder)])),
        tools=toolchain.versions() | compiler,
        fingerprints=hardware_fingerprints(hardware, toolchain) | compiler,
    )


def _add_figures(record: Record, bench: Bench) -> None:
    options, sizes = bench.request.options, bench.program.sizes
    script, verdict = follow_secrets(bench)
    record.ops = {op: {"cycles": 0, "instructions": 0, "code_bytes": sizes[op].code} for op in bench.job.ops}
    for call in script.calls:
        if call.timed:
            figures = record.ops[bench.build.counted_as[call.op.name]]
            figures["cycles"] += call.reply.cycles
            figures["instructions"] += call.reply.instructions
            if count := call.op.reports:
                figures[count] = figures.get(count, 0) + call.reply.result
    record.cycles = sum(op["cycles"] for op in record.ops.values())
    record.instructions = sum(op["instructions"] for op in record.ops.values())
    record.warm_cycles = warm_cycles(bench)
    if verdict:
        record.constant_time = verdict.constant_time
        record.leaks, record.accepted_leaks = verdict.leaks, verdict.accepted_leaks

    whole = sizes[WHOLE_JOB]
    record.code_bytes, record.library_code_bytes = whole.code, whole.library_code
    record.static_bytes, record.build = whole.static, whole.digest
    own = bench.own_calls(script)
    # A read does not show its width, so the context also counts whichever earlier call wrote it.
    record.context_bytes = max(call.reply.context for call in script.calls[: script.calls.index(own[-1]) + 1])
    record.stack_bytes = max(call.reply.stack for call in own)
    record.heap_bytes = max(call.reply.heap for call in own)
    record.data_bytes = bench.build.data_bytes
    record.ram_bytes = record.context_bytes + record.data_bytes + record.stack_bytes + record.heap_bytes
    record.known_answers = bench.source_of_answers
    record.timed_answer = bench.reference.oracle_name

    area = measure_area(bench.design, options.technology)
    record.area_ge, record.ise_area_ge = area.area_ge, area.ise_area_ge
    record.library_area = area.library_area
    record.core_depth, record.ise_depth = area.core_depth, area.ise_depth
    if any(unit.folder for unit in bench.design.hardware.units):
        check_netlists(bench, script)
    if options.requested & {*TIMING_FIGURES, "energy_nj"}:
        _add_timing(record, measure_clock(bench.design, options.technology))
    if "energy_nj" in options.requested:
        energy = measure_energy(bench)
        record.energy_nj, record.energy_by_module = energy.total, energy.by_module
        record.memory_accesses, record.memory_pj = energy.accesses, options.technology.memory_pj
    if "toggles" in options.requested:
        record.toggles_by_module = measure_toggles(bench)
        record.toggles = sum(record.toggles_by_module.values())
    if options.exact:
        _compare_with_separate_models(bench, script)
        record.flat_area_ge = flat_area_ge(bench.design, options.technology)


def _add_timing(record: Record, clock: Clock) -> None:
    record.period_ratio, record.period_spread = clock.period_ratio, clock.period_spread
    record.period_ns, record.time_us = clock.period_ns, clock.time_us(int(record.figure("cycles")))
    record.critical_path, record.critical_ends = clock.critical_path, clock.critical_ends


def _compare_with_separate_models(bench: Bench, whole: Script) -> None:
    request = bench.request
    separate = Bench(replace(request, options=replace(request.options, exact=False))).timed_run()
    if _behaviour(separate) != _behaviour(whole):
        cycles = [sum(call.reply.cycles for call in script.calls) for script in (whole, separate)]
        raise PointFailure("the whole RTL takes {} cycles, and core and units apart {}".format(*cycles))


def _behaviour(script: Script) -> list[tuple[int, int]]:
    return [(call.reply.cycles, call.reply.trace) for call in script.calls]
