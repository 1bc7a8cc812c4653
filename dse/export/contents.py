"""Every file of an export, by its path."""

from dse.design.technology import GENERIC_LIBRARY
from dse.export.answers import job_scripts
from dse.export.datasheet import datasheet_tables
from dse.export.shipment import Shipment
from dse.export.software import Software, declarations
from dse.export.templates import render_files
from dse.export.verilog import PCPI_ADAPTER, hardware_files, modules, taken_by_picorv32
from dse.measure.area import measure_area
from dse.render.engine import render
from dse.render.harness import link_script, simulator_sources
from dse.tools import gnu, synthesis, verilator

TEMPLATES = (
    *("Makefile", "README.md", "DATASHEET.md", "sw/kernels.h"),
    *("sim/check.awk", "synth/synth.ys", "synth/area.awk"),
)
CYCLE_MARGIN = 4  # another compiler's code may be slower than the recorded one


def export_files(shipment: Shipment) -> dict[str, str]:
    design, image = shipment.design, shipment.image
    hardware, shared = image.hardware, image.hardware.platform.shared
    verilog, software, scripts = hardware_files(design), Software(shipment), job_scripts(shipment)
    variables = {
        "shipment": shipment,
        "hardware": hardware,
        "top": design.top,
        "wired": design.wired_units,
        "has_adapter": PCPI_ADAPTER in verilog,
        "taken_by_picorv32": [row.name for row in taken_by_picorv32(hardware)],
        "software": software,
        "declarations": declarations(shipment),
        "functions": image.roots,
        "scripts": scripts,
        "max_cycles": max(
            *(bench.request.max_cycles for bench in shipment.benches),
            *(CYCLE_MARGIN * int(record.figure("cycles")) for record in shipment.records),
        ),
        "target": gnu.Target(hardware.base_isa),
        "extensions": gnu.RATIFIED_EXTENSIONS,
        "synthesis": synthesis.flat_script(modules(design.files), design.top),
        "verilog_flags": verilator.LANGUAGE_FLAGS,
        "transistors": synthesis.TRANSISTORS,
        "recorded_area": _generic_area(shipment),
        "tables": datasheet_tables(shipment),
    }
    return {
        **render_files(TEMPLATES, variables),
        **verilog,
        **software.files,
        **scripts,
        **{f"sim/{name}": text for name, text in simulator_sources(hardware).items()},
        "sim/link.ld": link_script(shared),
        "sim/start.s": render("asm/start.s.j2", shared, {"xlen": hardware.xlen}),
    }


def _generic_area(shipment: Shipment) -> dict[str, float | None]:
    """`make synth` counts generic gates, whatever library the record was measured in."""
    if shipment.figures["library"] != GENERIC_LIBRARY:
        return {"summed": measure_area(shipment.design).area_ge, "flat": None}
    return {"summed": shipment.figures["area_ge"], "flat": shipment.figures.get("flat_area_ge")}
