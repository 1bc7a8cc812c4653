"""A core: its knobs and Verilog."""

from dataclasses import dataclass
from pathlib import Path

from dse.catalog.files import Files
from dse.catalog.knobs import Knob, read_knobs
from dse.catalog.reading import read_toml
from dse.catalog.units import rtl_files, verilog_file

DEFAULT_CORE = "pipe5"


@dataclass(frozen=True)
class Core:
    name: str
    description: str
    verilog: str
    files: Files
    knobs: dict[str, Knob]
    # Cycles from an instruction's last memory access to its retirement, by which the harness pairs them.
    load_store_lead: int
    unit_access_lead: int


def read_core(folder: Path) -> Core:
    table = read_toml(folder / "core.toml")
    files, trace = rtl_files(folder, table), table.table("trace")
    core = Core(
        name=folder.name,
        description=table.get("description", str, ""),
        verilog=verilog_file(table, files),
        files=files,
        knobs=read_knobs(table.table("knobs")),
        load_store_lead=trace.get("load_store_lead", int, 0),
        unit_access_lead=trace.get("unit_access_lead", int, 0),
    )
    trace.close()
    table.close()
    return core
