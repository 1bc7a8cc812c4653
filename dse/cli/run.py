from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.design import variants
from dse.design.isa import read_isa
from dse.design.job import JobChoice
from dse.design.settings import check_settings
from dse.errors import InputError
from dse.measure.bench import Bench
from dse.measure.design import Design
from dse.measure.simulator import DEFAULT_MAX_CYCLES, Simulator, check_program
from dse.report.tables import Table
from dse.workers.picks import hardware_of_pick, stored_pick
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    program: Annotated[Path, Argument(metavar="PROGRAM.elf")],
    isa: Annotated[
        str | None, Option(metavar="STRING", help="Such as rv32imc_zbkb; units' names work too.")
    ] = None,
    point_id: flag.PointId = None,
    signature: Annotated[Path | None, Option(metavar="FILE", help="Write the signature here.")] = None,
    vcd: Annotated[Path | None, Option(metavar="FILE", help="Write the waves here.")] = None,
    exact: Annotated[bool, Option("--exact", help="Simulate the whole RTL as one model.")] = False,
    settings: flag.Set = None,
    include: flag.Include = None,
    max_cycles: flag.MaxCycles = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Run a program from 0x80000000, in 16 MiB of RAM, until it stores to `tohost`; 1 there passes."""
    workspace = Workspace(results)
    flag.include(workspace, include)
    design = _design(workspace, isa, point_id, settings)
    elf = check_program(program, design.hardware)
    if signature and None in (elf.address_of("begin_signature"), elf.address_of("end_signature")):
        raise InputError(
            f"{program}: lacks begin_signature or end_signature; define both, or drop --signature"
        )
    for path in filter(None, (signature, vcd)):
        try:
            path.write_text("")  # now, so that a failed run leaves no earlier run's signature behind
        except OSError as error:
            raise InputError(f"{path}: cannot write it ({error.strerror}); check the path") from None
    ended = Simulator(design, exact, vcd).run_program(program, max_cycles or DEFAULT_MAX_CYCLES)
    if signature:
        data = ended.signature or b""
        words = (int.from_bytes(data[start : start + 4], "little") for start in range(0, len(data), 4))
        signature.write_text("".join(f"{word:08x}\n" for word in words))
    row = {
        "status": "ok" if ended.tohost == 1 else "failed",
        "tohost": ended.tohost,
        "cycles": ended.cycles,
        "instructions": ended.instructions,
        "isa": design.hardware.isa,
    }
    emit(output, row, Table([row]))
    if ended.tohost != 1:
        remark(f"dse: {program} stored {ended.tohost} to tohost, and only 1 passes")
        raise Exit(1)


def _design(workspace: Workspace, isa: str | None, point_id: str | None, flags: list[str] | None) -> Design:
    if isa and point_id:
        raise InputError("--isa and --point each name the hardware; give one of them")
    if point_id and (pick := stored_pick(workspace, point_id)):
        if flags:
            raise InputError(f"--set cannot change the pick {pick.id}; describe other hardware with --isa")
        return Design(hardware_of_pick(workspace, pick))
    if point_id:
        point = flag.chosen_point(workspace, None, point_id, flags, JobChoice([]))
        return Bench(workspace.request(point)).design
    platform = workspace.catalog.platform
    asked = read_isa(isa or "rv32i", platform)
    if asked.lacking:
        remark(f"warning: the core lacks {', '.join(asked.lacking)}; it stops if such an instruction runs")
    implied = check_settings({knob: [value] for knob, value in asked.knobs.items()}, [], platform, "--isa")
    settings = {**implied, **flag.scope(workspace, [], flags).settings}
    if "units" in implied and settings["units"] != implied["units"]:
        settings["units"] = [f"{implied['units'][0]}+{settings['units'][0]}"]
    return Design(variants.one_hardware(platform, settings))
