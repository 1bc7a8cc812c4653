"""Every file of an export, by its path."""

from dse.design.memory_timing import MemoryTiming
from dse.design.technology import GENERIC_LIBRARY
from dse.export.adapters import ADAPTERS, adapters_for, taken_by_picorv32
from dse.export.answers import job_scripts
from dse.export.datasheet import datasheet
from dse.export.header import declarations
from dse.export.layer.building import LAYER_FLAGS, Layer
from dse.export.shipment import Shipment
from dse.export.software import FOLDER, Software
from dse.export.templates import render_files
from dse.export.timing import timing_files
from dse.export.verilog import hardware_files, modules
from dse.measure.area import measure_area
from dse.render.harness import link_script, simulator_sources, start_up_code
from dse.tools import gnu, synthesis, verilator

TEMPLATES = (
    *("Makefile", "README.md", "sw/kernels.h"),
    *("sim/check.awk", "synth/synth.ys", "synth/area.awk"),
)
LAYER_SCRIPT = "tests/dse_crypto.txt"


def export_files(shipment: Shipment, layer: Layer) -> dict[str, str]:
    design, image = shipment.design, shipment.image
    hardware, shared = image.hardware, image.hardware.platform.shared
    verilog, software, scripts = hardware_files(design), Software(shipment), job_scripts(shipment)
    variables = {
        "shipment": shipment,
        "hardware": hardware,
        "top": design.top,
        "wired": design.wired_units,
        "adapters": adapters_for(design),
        "lacking": {adapter.port.name: adapter.lacks(design) for adapter in ADAPTERS},
        "every_adapter": ADAPTERS,
        "memories": MemoryTiming.of(hardware.knobs),
        "loans": design.port_needs.loans,
        "taken_by_picorv32": [row.name for row in taken_by_picorv32(hardware)],
        "software": software,
        "declarations": declarations(shipment),
        "functions": image.roots,
        "scripts": scripts,
        "max_cycles": shipment.max_cycles,
        "layer": layer,
        "layer_flags": LAYER_FLAGS,
        "layer_script": LAYER_SCRIPT,
        "target": gnu.Target(hardware.base_isa),
        "extensions": gnu.RATIFIED_EXTENSIONS,
        "synthesis": synthesis.flat_script(modules(design.files), design.top),
        "verilog_flags": verilator.LANGUAGE_FLAGS,
        "transistors": synthesis.TRANSISTORS,
        "recorded_area": _generic_area(shipment),
    }
    return {
        **render_files(TEMPLATES, variables),
        "DATASHEET.md": datasheet(shipment, layer),
        **verilog,
        **timing_files(shipment),
        **software.files,
        **{f"{FOLDER}/{name}": text for name, text in layer.files.items()},
        **scripts,
        LAYER_SCRIPT: layer.script,
        **{f"sim/{name}": text for name, text in simulator_sources(hardware).items()},
        "sim/link.ld": link_script(shared),
        "sim/start.s": start_up_code(hardware),
    }


def _generic_area(shipment: Shipment) -> dict[str, float | None]:
    """`make synth` counts generic gates, whatever library the record was measured in."""
    if shipment.figures["library"] != GENERIC_LIBRARY:
        return {"summed": measure_area(shipment.design).area_ge, "flat": None}
    return {"summed": shipment.figures["area_ge"], "flat": shipment.figures.get("flat_area_ge")}
