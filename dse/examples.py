"""Working kernels, programs, units, cores, spaces and workloads for users to start from."""

import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from dse import names, paths
from dse.build.api_sizes import open_catalog
from dse.catalog.files import TEMPLATE, Files
from dse.catalog.units import folder_name
from dse.design.hardware import unit_words
from dse.errors import InputError
from dse.render.engine import render
from dse.rewrite.offers import Offer, Ratified
from dse.rewrite.unit import build
from dse.rewrite.unit.label import label
from dse.rewrite.unit.notation import expression

CUSTOM_3 = "1111011"


def write_kernel(folder: Path, kind: str) -> list[Path]:
    name = _free_name(folder, open_catalog().algorithms)
    return _write_folder(
        folder, "kernel", {"kernel.toml": "kernel.toml", f"{name}.c": f"{kind}.c"}, kind=kind
    )


def write_program(folder: Path) -> list[Path]:
    _free_name(folder, open_catalog().algorithms)
    files = Files.read_whole(paths.data_folder("templates") / "new" / "program")
    texts = {name: render(name, files, {}) for name in files.texts if not name.endswith(".py")}
    return [_create(folder / name.removesuffix(TEMPLATE), text) for name, text in texts.items()]


def write_unit(folder: Path) -> list[Path]:
    """The folder is a kernel too, which uses the unit."""
    name = _free_unit_name(folder)
    bits = _opcode_bits(name)
    same = {file: file for file in ("unit.toml", "kernel.toml", "simon.c.j2", "vectors.json")}
    return _write_folder(folder, "unit", {f"{name}.v": "NAME.v", **same}, funct7=bits[:7], funct3=bits[7:])


def write_unit_from(folder: Path, proposal: Offer) -> list[Path]:
    """The proposal's Verilog under the folder's name, with an encoding among the user's own."""
    if isinstance(proposal, Ratified):
        raise InputError(
            f"{proposal.name} stands for the ratified {', '.join(proposal.mnemonics)}, which built-in units "
            "have; `dse export` writes their Verilog"
        )
    name = _free_unit_name(folder)
    prefix, bits = names.identifier(name), _opcode_bits(name)
    variables = {
        "name": name,
        "proposal": proposal.name,
        "label": label(proposal),
        "xlen": proposal.xlen,
        "mnemonic": f"{prefix.lower()}.{names.identifier(label(proposal))}",
        "encoding": build.encoding(proposal, int(bits[7:], 2), int(bits[:2], 2), CUSTOM_3),
        "does": expression(proposal),
        "highest_immediate": len(proposal.patterns) - 1,
    }
    manifest = render(
        "unit.toml.j2", Files.read(paths.data_folder("templates") / "new" / "proposal"), variables
    )
    verilog = build.verilog(proposal, f"unit_{prefix}")
    return [_create(folder / "unit.toml", manifest), _create(folder / f"{name}.v", verilog)]


def write_core(folder: Path) -> list[Path]:
    platform = open_catalog().platform
    name = _free_name(folder, [*platform.cores, *platform.units, "core"])
    return _write_folder(folder, "core", {"core.toml": "core.toml", f"{name}.v": "NAME.v"})


def write_toml(path: Path, what: str) -> list[Path]:
    """A space or a workload."""
    if path.name in ("", ".."):
        raise InputError(f"{path}: this is a folder; give the {what} a name")
    path = path if path.suffix == ".toml" else path.with_name(f"{path.name}.toml")
    _refuse_existing(path)
    return [_create(path, render(f"{what}.toml.j2", Files.read(paths.data_folder("templates") / "new"), {}))]


def _free_unit_name(folder: Path) -> str:
    catalog = open_catalog()
    words = unit_words(catalog.platform)
    return _free_name(folder, [*catalog.algorithms, *catalog.platform.cores, *words, "core", "none"])


def _opcode_bits(name: str) -> str:
    """Ten bits for funct7 and funct3, so that two units rarely clash."""
    return f"{zlib.crc32(name.encode()) % 1024:010b}"


def _free_name(folder: Path, taken: Iterable[str]) -> str:
    name = folder_name(folder)
    if other := names.find(name, [*taken, "all"]):
        raise InputError(f"{folder}: dse has the name {other} already; choose another, such as my-{name}")
    if not folder.is_dir() or any(folder.iterdir()):
        _refuse_existing(folder)
    return name


def _refuse_existing(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path}: exists already; choose another name, or move it away")


def _write_folder(folder: Path, example: str, templates: Mapping[str, str], **values: str) -> list[Path]:
    files = Files.read(paths.data_folder("templates") / "new" / example)
    variables = {"name": folder.name, "prefix": names.identifier(folder.name), **values}
    texts = {file: render(f"{template}.j2", files, variables) for file, template in templates.items()}
    return [_create(folder / file, text) for file, text in texts.items()]


def _create(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(text)
    return path
