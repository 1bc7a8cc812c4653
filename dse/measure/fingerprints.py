"""What a record's figures depend on. A change to any of it, and to nothing else, makes it stale."""

import re
from collections.abc import Collection
from functools import cache

from dse import names
from dse.catalog.files import Files
from dse.catalog.instructions import Instruction
from dse.catalog.kernels import Kernel
from dse.catalog.platform import Platform
from dse.catalog.units import Unit
from dse.design.hardware import Hardware
from dse.design.point import Point
from dse.errors import PointFailure
from dse.render import rtl
from dse.render.data_files import WHOLE_FOLDER
from dse.rewrite.unit.build import REWRITER_VERSION
from dse.tools.toolchain import Toolchain

METHOD_VERSION = 3  # raise it when a change to the Python code can change a figure
DIGITS = 12
WHOLE_TABLE = "instructions"
_MANIFEST = ".toml"


def kernel_fingerprint(
    point: Point, kernel: Kernel, files_read: Collection[str], platform: Platform
) -> dict[str, str]:
    """Covers what the manifest says of this point, and the files with those short names."""
    rewriter = {"rewriter": str(REWRITER_VERSION)} if "proposals" in point.changes else {}
    if WHOLE_FOLDER in files_read:
        return {"kernel": names.digest(kernel.fingerprint, platform.shared.digest)[:DIGITS], **rewriter}
    values = point.values(kernel, platform)
    folders = (platform.shared, *(part.files for part in kernel.parts))
    contents = [_digest_of(files, frozenset(files_read)) for files in folders]
    return {
        "kernel": names.digest(kernel.variant(values), kernel.allows(values), contents)[:DIGITS],
        **rewriter,
    }


def hardware_fingerprints(hardware: Hardware, toolchain: Toolchain) -> dict[str, str]:
    """One for the method, one for the core, and one for each unit."""
    core = hardware.core
    found = {
        "method": method_digest(hardware.platform, toolchain),
        "core": names.digest(_without_manifest(core.files), core.contract, hardware.core_values),
        **{f"unit {unit.name}": _unit_digest(unit, hardware) for unit in hardware.units},
    }
    return {name: digest[:DIGITS] for name, digest in found.items()}


def method_digest(platform: Platform, toolchain: Toolchain) -> str:
    return names.digest(METHOD_VERSION, toolchain.versions(), _used_by_every_point(platform.shared))


def catalog_digest(kernel: Kernel, platform: Platform, toolchain: Toolchain) -> str:
    """Covers all that any point of the kernel could use, for tasks that keep no list of files."""
    folders = [core.files for core in platform.cores.values()]
    folders += [unit.files for unit in platform.units.values()]
    contents = [files.digest for files in (platform.shared, *folders)]
    return names.digest(method_digest(platform, toolchain), kernel.fingerprint, contents)


def table_fingerprint(kernel: Kernel, platform: Platform) -> dict[str, str]:
    """For a point that did not link, or met an unknown instruction: a unit may yet bring what it lacked.

    A user's unit counts only if the kernel could mean it, by a name or by spelling out encodings.
    """
    text = "".join(text for part in kernel.parts for text in part.texts)
    spells_encodings = any(directive in text for directive in (".insn", ".word", ".4byte", ".long"))

    def may_be_meant(unit: Unit) -> bool:
        words = (unit.name, *(word for row in unit.instructions for word in (row.name, row.identifier)))
        return unit.folder is None or spells_encodings or any(word in text for word in words)

    units = {unit.name: unit.files.digest for unit in platform.units.values() if may_be_meant(unit)}
    return {WHOLE_TABLE: names.digest(units)[:DIGITS]}


def _unit_digest(unit: Unit, hardware: Hardware) -> str:
    def limits(row: Instruction) -> list[int]:
        return [field.highest for field in row.immediates]

    rows = [
        (row.name, row.group, row.encoding, row.sources, row.status, row.extensions, row.within, limits(row))
        for row in hardware.instructions
        if row.unit == unit.name
    ]
    if unit.folder is None:  # rendering some of ours is slow, and their folders hold nothing else
        return names.digest(rows, unit.stateful, hardware.values_of(unit), _without_manifest(unit.files))
    try:
        return names.digest(rows, unit.stateful, rtl.render_unit(unit, hardware))
    except PointFailure:
        return unit.files.digest


@cache
def _digest_of(files: Files, short_names: frozenset[str]) -> str:
    return files.digest_of(short_names)


@cache
def _without_manifest(files: Files) -> str:
    return names.digest({name: text for name, text in files.texts.items() if not name.endswith(_MANIFEST)})


@cache
def _used_by_every_point(shared: Files) -> str:
    """Headers and macros are left out: they count for the points that include them."""
    is_for_kernels = re.compile(r"c/.*|asm/.*\.S\.j2").fullmatch
    return names.digest({name: text for name, text in shared.texts.items() if not is_for_kernels(name)})
