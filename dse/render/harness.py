"""Renders what surrounds a program under test: the harness's C++ sources and the link script."""

from collections.abc import Iterable, Mapping
from functools import cache

from dse.catalog.core_encodings import OP
from dse.catalog.files import Files
from dse.catalog.variable_time import FUNCTIONS, SHIFTS
from dse.design.hardware import Hardware
from dse.design.memory_map import MEMORY_MAP
from dse.design.memory_timing import MemoryTiming
from dse.render.engine import render
from dse.render.wrapper import expand

FOLDER = "rtl/harness/"
HOST_MAIN, PORT_MAIN = "host.cpp", "port.cpp"
FUNCTION_AND_OPCODE, ON_WORDS = 0xFE00707F, 0b1000


def simulator_sources(hardware: Hardware) -> dict[str, str]:
    """main.cpp and its headers, which make a simulator of the Verilated core."""
    shared = hardware.platform.shared
    files = [name for name in shared.under(FOLDER) if name not in (HOST_MAIN, PORT_MAIN)]
    variables = {
        "core": hardware.core,
        "has_compressed": hardware.variables["c"],
        "has_flash": MemoryTiming.of(hardware.knobs).has_flash,
        "has_units": bool(hardware.groups),
        "variable_times": [_variable_time(*row, hardware.xlen) for row in hardware.variable_times.items()],
    }
    return _sources(files, shared, variables)


def start_up_code(hardware: Hardware) -> str:
    """start.s, which calls functions for the harness."""
    variables = {
        "xlen": hardware.xlen,
        "start_up": own_start_up(hardware),
        "caches": hardware.core.caches,
        "is_wrapped": hardware.core.wrapping is not None,
    }
    return render("asm/start.s.j2", hardware.platform.shared, variables)


def own_start_up(hardware: Hardware) -> str:
    """What the core must run before anything else."""
    text = hardware.core.start_up
    return expand(text, hardware.own_core_values) if text.template else ""


def port_sources(shared: Files) -> dict[str, str]:
    """port.cpp and its header, which make a shared library of the Verilated units."""
    return _sources((PORT_MAIN, "port.h"), shared, {})


@cache
def host_sources(shared: Files) -> dict[str, str]:
    """host.cpp and its headers, which run scripts on C that was built for this computer."""
    return _sources((HOST_MAIN, "memory_map.h.j2", "script.h", "stop.h"), shared, {})


@cache
def link_script(shared: Files) -> str:
    return render("asm/link.ld.j2", shared, {"memory_map": MEMORY_MAP})


def _variable_time(name: str, operands: set[str], xlen: int) -> dict[str, object]:
    """The instruction with its form for 32-bit words, and the operands' bits that its time depends on."""
    funct7, funct3 = FUNCTIONS[name]
    every_bit = (1 << xlen) - 1
    return {
        "name": name,
        "mask": FUNCTION_AND_OPCODE & ~ON_WORDS,
        "match": funct7 << 25 | funct3 << 12 | OP,
        "rs1": every_bit if "rs1" in operands else 0,
        "rs2": (xlen - 1 if name in SHIFTS else every_bit) if "rs2" in operands else 0,
    }


def _sources(files: Iterable[str], shared: Files, variables: Mapping[str, object]) -> dict[str, str]:
    variables = {"memory_map": MEMORY_MAP, **variables}
    return {name.removesuffix(".j2"): render(FOLDER + name, shared, variables) for name in files}
