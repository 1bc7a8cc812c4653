"""The Verilog of the module `core`: rendered from a template, or wrapped around a core's own sources."""

from dataclasses import replace
from pathlib import Path

from dse import names
from dse.catalog.cores import Core
from dse.catalog.wrapping import Wrapping
from dse.design.hardware import Hardware
from dse.errors import InputError, ToolFailure
from dse.render import rtl
from dse.render.rtl import CORE_MODULE
from dse.render.signals import Loans
from dse.render.wrapper import check_arrays, check_pins, check_top, wrapped_files
from dse.tools import verilator
from dse.tools.cache import cached_json
from dse.tools.programs import VERILATOR
from dse.tools.verilog_files import NAMED_FILES

WRAPPING_VERSION = 1  # raise it when the same manifest and sources would give other files

_wrapped: dict[str, dict[str, str]] = {}  # the sources of a large core take long to read, even from the cache


def files_of_core(hardware: Hardware, loans: Loans | None) -> dict[str, str]:
    """The core with a unit port that lends these, or with no port at all."""
    core = hardware.core
    if core.wrapping is None:
        return {f"{CORE_MODULE}.v": rtl.render_core(hardware, loans)}
    wrapping, has_units = core.wrapping, loans is not None
    templates = [hardware.platform.shared.under(folder) for folder in ("rtl/wrapper/", "rtl/adapters/")]
    key = names.digest(core.name, core.files.digest, hardware.own_core_values, has_units, templates)
    if key not in _wrapped:
        inputs = [key, WRAPPING_VERSION, VERILATOR.version()]
        _wrapped[key] = dict(
            cached_json(
                "wrap", inputs, lambda folder: list(_wrap(hardware, wrapping, has_units, folder).items())
            )
        )
    return _wrapped[key]


def _wrap(hardware: Hardware, wrapping: Wrapping, has_units: bool, folder: Path) -> dict[str, str]:
    """A fault here is the core's and not any point's."""
    unconnected = wrapped_files(hardware, replace(wrapping, pins={}), has_units=has_units)
    try:
        directions = verilator.directions_of_ports(unconnected, CORE_MODULE, wrapping.top, folder)
    except ToolFailure as error:
        check_top(wrapping, unconnected)
        raise InputError(
            f"the core {hardware.core.name}: {with_real_paths(str(error), hardware.core)}"
        ) from None
    check_pins(wrapping, directions, hardware)
    if caches := hardware.core.caches:
        check_arrays(caches, unconnected)
    return wrapped_files(hardware, wrapping, has_units=has_units)


def with_real_paths(message: str, core: Core) -> str:
    """Tools see copies of the sources."""
    copies = f"{NAMED_FILES}{CORE_MODULE}/"
    manifest = Path(core.files.origin("core.toml"))
    message = message.replace(f"{copies}dse_wrapper", f"(the wrapper made from {manifest}) dse_wrapper")
    return message.replace(f"{copies}package/", "(in its package) ").replace(copies, f"{manifest.parent}/")
