"""Renders what surrounds a program under test: the harness's C++ sources and the link script."""

from collections.abc import Iterable, Mapping
from functools import cache

from dse.catalog.files import Files
from dse.design.hardware import Hardware
from dse.design.memory_map import MEMORY_MAP
from dse.render.engine import render

FOLDER = "rtl/harness/"
HOST_MAIN, PORT_MAIN = "host.cpp", "port.cpp"


def simulator_sources(hardware: Hardware) -> dict[str, str]:
    """main.cpp and its headers, which make a simulator of the Verilated core."""
    shared = hardware.platform.shared
    files = [name for name in shared.under(FOLDER) if name not in (HOST_MAIN, PORT_MAIN)]
    return _sources(files, shared, {"core": hardware.core})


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


def _sources(files: Iterable[str], shared: Files, variables: Mapping[str, object]) -> dict[str, str]:
    variables = {"memory_map": MEMORY_MAP, **variables}
    return {name.removesuffix(".j2"): render(FOLDER + name, shared, variables) for name in files}
