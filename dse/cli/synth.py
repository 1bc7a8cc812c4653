from typing import Annotated

from typer import Argument, Option

from dse import names
from dse.cli import options as flag
from dse.cli.output import Format, emit, remark
from dse.design import variants
from dse.design.hardware import Hardware
from dse.design.job import JobChoice
from dse.design.technology import Technology
from dse.errors import InputError
from dse.measure.area import measure_area, synthesize_unit
from dse.measure.bench import Bench
from dse.measure.design import Design
from dse.measure.fpga import map_hardware, map_unit
from dse.measure.timing import measure_clock
from dse.report.records import spell_path
from dse.report.tables import Table
from dse.tools.fpga import FAMILIES
from dse.workers.progress import progress
from dse.workers.workspace import DEFAULT_RESULTS, Workspace

GATES = "ge"
TARGETS = (GATES, *FAMILIES)


def command(
    name: Annotated[
        str | None,
        Argument(metavar="UNIT|CORE", help="A core, a unit, or some of its groups: hash:sha256+sm3."),
    ] = None,
    point_id: flag.PointId = None,
    target: Annotated[
        str, Option(metavar="|".join(TARGETS), help="Gate equivalents, or the resources of an FPGA family.")
    ] = GATES,
    timing: flag.Timing = False,
    settings: flag.Set = None,
    include: flag.Include = None,
    liberty: flag.LibertyFile = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Print the area or the FPGA resources of a unit on its own, of a core, or of a point's hardware."""
    if (name is None) == (point_id is None):
        raise InputError("give a unit or a core, or else --point ID")
    target = names.choose(target, TARGETS, "target", "--target")
    if (liberty or timing) and target != GATES:
        given = "--liberty" if liberty else "--timing"
        raise InputError(
            f"{given} is for --target {GATES}, and {target} has its own cells; drop one of the two"
        )
    workspace, technology = Workspace(results), Technology.read(liberty)
    flag.include(workspace, include)
    if name is None:
        point = flag.chosen_point(workspace, None, point_id, settings, JobChoice([]))
        name, hardware, alone = point.id, Bench(workspace.request(point)).design.hardware, False
    else:
        name, hardware, alone = _named_hardware(workspace, name, settings)
    if target == GATES:
        figures = (_unit_figures if alone else _system_figures)(hardware, technology)
    else:
        figures = _fpga_figures(hardware, target, alone)
    row = {"name": name, "target": target, **figures}
    if timing:
        _emit_with_timing(output, row, hardware, technology)
    else:
        emit(output, row, Table([row]))


def _emit_with_timing(
    output: Format | None, row: dict[str, object], hardware: Hardware, technology: Technology
) -> None:
    """A unit is timed within its core, where its paths start and end."""
    with progress("timing", 1):
        clock = measure_clock(Design(hardware), technology)
    row = row | {"core": hardware.core.name} | vars(clock) | {"slows_clock": clock.slows_clock}
    flat = row | {"critical_path": spell_path(clock.critical_path)}
    emit(
        output,
        row,
        Table([{"field": name, "value": value} for name, value in flat.items()]),
        csv=Table([flat]),
    )
    if not technology.is_generic and (obstacle := technology.obstacle("period_ns")):
        remark(obstacle)


def _named_hardware(workspace: Workspace, text: str, flags: list[str] | None) -> tuple[str, Hardware, bool]:
    """The name as it is known, the hardware, and whether that stands for one unit on its own."""
    platform = workspace.catalog.platform
    spelling, _, groups = text.partition(":")
    name = names.choose(spelling, [*platform.cores, *platform.units], "unit or core")
    if name in platform.cores:
        if groups:
            raise InputError(f"{text}: a core has no groups; run `dse synth {name} --set units={groups}`")
        settings = flag.scope(workspace, [], [*(flags or ()), f"core={name}"]).settings
        return name, variants.one_hardware(platform, settings), False
    words = [f"{name}:{group}" for group in flag.split(groups.replace("+", ","))] or [name]
    settings = flag.scope(workspace, [], [*(flags or ()), f"units={'+'.join(words)}"]).settings
    hardware = variants.one_hardware(platform, {"core.xlen": platform.units[name].xlens[:1], **settings})
    if len(hardware.units) > 1:
        raise InputError(f"--set units adds to a core; run `dse synth {hardware.core.name} --set units=...`")
    return name, hardware, True


def _fpga_figures(hardware: Hardware, family: str, alone: bool) -> dict[str, object]:
    found = map_unit(hardware.units[0], hardware, family) if alone else map_hardware(hardware, family)
    return {
        **found.resources,
        "cells": sum(found.cells.values()),
        **({"groups": hardware.groups_of(hardware.units[0])} if alone else {"isa": hardware.isa}),
        "cell_types": found.cells,
    }


def _unit_figures(hardware: Hardware, technology: Technology) -> dict[str, object]:
    unit = hardware.units[0]
    found = synthesize_unit(unit, hardware, technology)
    return {
        "area_ge": round(technology.gate_equivalents(found.area), 2),
        **({} if technology.is_generic else {"library_area": found.area}),
        "depth": found.depth,
        "cells": sum(found.cells.values()),
        "groups": hardware.groups_of(unit),
        "cell_types": found.cells,
    }


def _system_figures(hardware: Hardware, technology: Technology) -> dict[str, object]:
    area = measure_area(Design(hardware), technology)
    return {
        "area_ge": area.area_ge,
        **({} if technology.is_generic else {"library_area": area.library_area}),
        "depth": max(area.core_depth, area.ise_depth),
        "cells": sum(area.cells.values()),
        "ise_area_ge": area.ise_area_ge,
        "core_depth": area.core_depth,
        "ise_depth": area.ise_depth,
        "isa": hardware.isa,
        "cell_types": area.cells,
    }
