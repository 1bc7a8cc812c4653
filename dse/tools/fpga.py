"""The FPGA resources of a module, by Yosys's mapping for a family. Nothing is placed or routed."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dse.errors import PointFailure
from dse.tools import yosys
from dse.tools.cache import cached_json
from dse.tools.programs import yosys_version
from dse.tools.synthesis import front_end

# `memory_luts` is the part of `luts` that serves as distributed RAM or shift registers.
RESOURCES = ("luts", "registers", "wide_muxes", "dsps", "block_rams", "memory_luts", "carries")


def _each(cells: str, **uses: int) -> dict[str, dict[str, int]]:
    return dict.fromkeys(cells.split(), uses)


def _memory(cells: str, luts: int) -> dict[str, dict[str, int]]:
    return _each(cells, luts=luts, memory_luts=luts)


@dataclass(frozen=True)
class Family:
    script: tuple[str, ...]  # ends in the command that takes -top
    uses: Mapping[str, Mapping[str, int]]  # the resources that each cell takes

    def resources(self, cells: Mapping[str, int]) -> dict[str, int]:
        if unknown := sorted(cells.keys() - self.uses.keys()):
            raise PointFailure(
                f"no FPGA resource is known for the cell {unknown[0]}; use plain logic and flip-flops"
            )
        return {
            resource: sum(self.uses[cell].get(resource, 0) * count for cell, count in cells.items())
            for resource in RESOURCES
        }


FAMILIES = {
    # The 7 series. We skip the script's first step, which spends seconds on primitives that it never infers.
    "xilinx": Family(
        (
            "read_verilog -lib -specify +/xilinx/cells_sim.v",
            "synth_xilinx -family xc7 -flatten -noiopad -noclkbuf -run prepare:",
        ),
        {
            **_each("INV LUT1 LUT2 LUT3 LUT4 LUT5 LUT6", luts=1),
            **_each("FDRE FDSE FDCE FDPE FDRE_1 FDSE_1 FDCE_1 FDPE_1", registers=1),
            **_each("MUXF7 MUXF8", wide_muxes=1),
            **_each("CARRY4", carries=1),
            **_each("DSP48E1", dsps=1),
            **_each("RAMB18E1", block_rams=1),
            **_each("RAMB36E1", block_rams=2),
            **_memory("SRL16E SRLC32E RAM64X1S", 1),
            **_memory("RAM64X1D RAM128X1S", 2),
            **_memory("RAM32M RAM64M RAM128X1D RAM256X1S", 4),
        },
    ),
    # The UltraPlus parts, which alone have multipliers.
    "ice40": Family(
        ("synth_ice40 -dsp",),
        {
            **_each("SB_LUT4", luts=1),
            **{
                f"SB_DFF{edge}{enable}{reset}": {"registers": 1}
                for edge in ("", "N")
                for enable in ("", "E")
                for reset in ("", "R", "S", "SR", "SS")
            },
            **_each("SB_CARRY", carries=1),
            **_each("SB_MAC16", dsps=1),
            **_each("SB_RAM40_4K SB_RAM40_4KNR SB_RAM40_4KNW SB_RAM40_4KNRNW", block_rams=1),
        },
    ),
    "ecp5": Family(
        ("synth_ecp5",),
        {
            **_each("LUT4", luts=1),
            **_each("TRELLIS_FF", registers=1),
            **_each("PFUMX L6MUX21", wide_muxes=1),
            **_each("CCU2C", luts=2, carries=1),
            **_each("MULT18X18D", dsps=1),
            **_each("DP16KD PDPW16KD", block_rams=1),
            **_memory("TRELLIS_DPR16X4", 6),  # four hold the bits, and two are taken by the write port
        },
    ),
}


def map_cells(
    files: Mapping[str, str], top: str, family: str, boxes: Mapping[str, Mapping[str, str]] | None = None
) -> dict[str, int]:
    """How many of each cell. `boxes` has the files of each submodule that is mapped apart."""
    boxes = boxes or {}
    box_files = {name: text for box in boxes.values() for name, text in box.items()}
    *preparation, synthesis = FAMILIES[family].script
    commands = [
        *yosys.read_commands(box_files, ports_only=True),
        *front_end(files, top),
        *preparation,
        f"{synthesis} -top {top}",
        "delete t:$scopeinfo",
        "tee -q -o cells.json stat -json",
    ]

    def count(folder: Path) -> object:
        yosys.run_script(commands, {**files, **box_files}, folder)
        cells = json.loads((folder / "cells.json").read_text())["modules"][f"\\{top}"]["num_cells_by_type"]
        return {cell: number for cell, number in sorted(cells.items()) if cell not in boxes}

    return dict(cached_json("fpga", [files, box_files, commands, yosys_version()], count))
