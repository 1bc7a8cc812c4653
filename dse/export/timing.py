"""The timing constraints of an export, and what `make timing` needs to check them."""

from dse.export.shipment import Shipment
from dse.export.templates import render_files
from dse.export.verilog import modules
from dse.measure.timing import NS_PER_US
from dse.render.signals import inputs, outputs, signals_at
from dse.tools import delay_mapping, synthesis
from dse.tools.liberty.generic import generic_library
from dse.tools.liberty.writing import as_liberty

TEMPLATES = ("synth/constraints.sdc", "synth/timing.ys", "synth/timing.tcl", "synth/driver.awk")
PLACEHOLDER_PERIOD_NS = 10


def timing_files(shipment: Shipment) -> dict[str, str]:
    design, figures = shipment.design, shipment.figures
    pins = signals_at(design.hardware.xlen).core
    pins = tuple(pin for pin in pins if pin.name != "clk" and not pin.name.startswith("trace_"))
    clock_mhz, period_ns = figures.get("clock_mhz"), figures.get("period_ns")
    variables = {
        "top": design.top,
        "clock_mhz": clock_mhz,
        "period_ns": period_ns,
        "target_ns": NS_PER_US / clock_mhz if clock_mhz else period_ns or PLACEHOLDER_PERIOD_NS,
        "inputs": inputs(pins),
        "outputs": outputs(pins),
        "synthesis": synthesis.flat_script(modules(design.files), design.top, mapping=()),
        "abc_script": f"strash; {delay_mapping.ABC_SCRIPT}".replace("; ", ";").replace(" ", ","),
    }
    generic = as_liberty(generic_library().cells, timing=True)
    return {**render_files(TEMPLATES, variables), "synth/generic.lib": generic}
