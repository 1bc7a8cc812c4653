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


def read_core(folder: Path) -> Core:
    table = read_toml(folder / "core.toml")
    files = rtl_files(folder, table)
    core = Core(
        name=folder.name,
        description=table.get("description", str, ""),
        verilog=verilog_file(table, files),
        files=files,
        knobs=read_knobs(table.table("knobs")),
    )
    table.close()
    return core
