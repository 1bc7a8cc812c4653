"""How to read and connect a core that was not written for dse: the keys of core.toml beside `top`."""

import importlib.metadata
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from dse import names
from dse.catalog.files import Files
from dse.catalog.reading import TomlTable, read_text
from dse.errors import InputError, MachineFault

BUSES = ("native", "shared", "wishbone", "obi")
LANGUAGES = ("verilog", "systemverilog")
TRACE_SIGNALS = ("valid", "pc", "rd", "value", "trap")
PACKAGED = "package/"  # before the name of each file that comes from the package
_HEADER_SUFFIXES = (".v", ".vh", ".sv", ".svh")
_NAME = re.compile(r"[A-Za-z_]\w*")


@dataclass(frozen=True)
class Text:
    """Verilog or assembly from the manifest. It is a template that sees the core's knobs."""

    template: str
    place: str


@dataclass(frozen=True)
class Edit:
    """A replacement in the tools' copy of one source."""

    file: str
    old: str
    new: str
    reason: str
    place: str


@dataclass(frozen=True)
class Package:
    """An installed Python package that holds a core's sources. They are read only when a tool needs them."""

    name: str
    version: str
    folder: str
    sources: tuple[str, ...]
    include_dirs: tuple[str, ...]
    license: str | None
    place: str

    @property
    def requirement(self) -> str:
        return f"{self.name}=={self.version}"

    def root(self) -> Path:
        remedy = f"run `pip install {self.requirement}`"
        try:
            found = importlib.metadata.distribution(self.name)
        except importlib.metadata.PackageNotFoundError:
            raise MachineFault(f"this core comes from the package {self.name}; {remedy}") from None
        if found.version != self.version:
            raise MachineFault(f"this core needs another {self.name} than {found.version}; {remedy}")
        return Path(str(found.locate_file(self.folder)))

    def read(self) -> tuple[Files, list[str]]:
        """Its sources with all that they may include, and the sources' names in their order."""
        root = self.root()
        sources = []
        for pattern in self.sources:
            if not (found := sorted(root.glob(pattern))):
                raise InputError(f"{self.place}: {root} has no {pattern}; correct the sources or the folder")
            sources += found
        headers = [path for folder in self.include_dirs for path in sorted((root / folder).glob("*"))]
        paths = [*sources, *(path for path in headers if path.suffix in _HEADER_SUFFIXES)]
        named = {path: PACKAGED + path.relative_to(root).as_posix() for path in paths}
        files = Files(
            {name: read_text(path) for path, name in named.items()},
            {name: str(path) for path, name in named.items()},
        )
        return files, [named[path] for path in dict.fromkeys(sources)]


@dataclass(frozen=True)
class Wrapping:
    top: str
    top_place: str
    package: Package | None
    sources: tuple[str, ...]  # of the core's own folder; they are read after the package's
    include_dirs: tuple[str, ...]
    language: str
    defines: tuple[str, ...]
    edits: tuple[Edit, ...]
    parameters: Mapping[str, Text]
    pins: Mapping[str, Text]
    pins_place: str
    bus: str
    trace: Mapping[str, Text]  # each of TRACE_SIGNALS
    trace_defines: tuple[str, ...]  # for simulation alone

    @property
    def texts(self) -> list[Text]:
        return [*self.parameters.values(), *self.pins.values(), *self.trace.values()]


def read_wrapping(table: TomlTable, trace: TomlTable, files: Files) -> Wrapping:
    package = _read_package(table.table("package")) if "package" in table else None
    sources = _own_sources(table, files)
    if not sources and not package:
        raise table.error("sources", "list the core's Verilog files under `sources`, or name a [package]")
    if "trace" not in table:
        raise table.error("", "the table [trace] is missing; add it, as docs/own-core.md describes")
    top = table.get("top", str)
    if top == "core" or not _NAME.fullmatch(top):
        raise table.error("top", f"the top module cannot be called {top!r}; rename it")
    return Wrapping(
        top=top,
        top_place=table.place("top"),
        package=package,
        sources=sources,
        include_dirs=tuple(map(posixpath.normpath, table.items("include_dirs", str))),
        language=names.choose(
            table.get("language", str, "verilog"), LANGUAGES, "language", table.place("language")
        ),
        defines=_defines(table),
        edits=tuple(map(_read_edit, table.tables("edits"))),
        parameters=_texts(table.table("parameters")),
        pins=_texts(table.table("pins")),
        pins_place=table.place("pins"),
        bus=names.choose(table.get("bus", str), BUSES, "bus", table.place("bus")),
        trace=_read_trace(trace),
        trace_defines=_defines(trace),
    )


def _read_package(table: TomlTable) -> Package:
    name, _, version = (part.strip() for part in table.get("requirement", str).partition("=="))
    if not name or not version:
        raise table.error("requirement", "give the package with its exact version, as NAME==VERSION")
    sources = table.items("sources", str)
    for part in (part for pattern in sources for part in pattern.split("/")):
        if part in ("", ".", "..") or ("**" in part and part != "**"):
            raise table.error("sources", "write each source as a path within the folder, such as rtl/**/*.v")
    package = Package(
        name,
        version,
        table.get("folder", str),
        tuple(sources),
        tuple(table.items("include_dirs", str)),
        table.optional("license", str),
        table.place(),
    )
    table.close()
    return package


def _own_sources(table: TomlTable, files: Files) -> tuple[str, ...]:
    found: list[str] = []
    for pattern in (posixpath.normpath(path.replace("\\", "/")) for path in table.items("sources", str)):
        if pattern.startswith(("../", "/")):
            remedy = "move it in, or put a symbolic link to its folder there"
            raise table.error("sources", f"{pattern} is outside the core's folder; {remedy}")
        matching = sorted(name for name in files.texts if _matches(name.split("/"), pattern.split("/")))
        found += matching or [names.choose(pattern, files.texts, "file", table.place("sources"))]
    return tuple(dict.fromkeys(found))


def _matches(path: list[str], pattern: list[str]) -> bool:
    """Both are split at their slashes. `**` stands for any number of folders."""
    if not path or not pattern:
        return path == pattern
    if pattern[0] == "**":
        return _matches(path, pattern[1:]) or _matches(path[1:], pattern)
    return fnmatchcase(path[0], pattern[0]) and _matches(path[1:], pattern[1:])


def _defines(table: TomlTable) -> tuple[str, ...]:
    """Each as it follows `define."""
    defines = table.items("defines", str)
    for define in defines:
        if "\n" in define or not _NAME.fullmatch(define.partition("=")[0]):
            raise table.error("defines", f"cannot read {define!r}; write NAME or NAME=VALUE")
    return tuple(define.replace("=", " ", 1) for define in defines)


def _read_edit(table: TomlTable) -> Edit:
    file, old, new, reason = (table.get(key, str) for key in ("file", "old", "new", "reason"))
    table.close()
    return Edit(posixpath.normpath(file), old, new, reason, table.place())


def _texts(table: TomlTable) -> dict[str, Text]:
    texts = {}
    for name, value in table.data.items():  # Verilog's names differ by their letter case
        if not _NAME.fullmatch(name) or not isinstance(value, str | int):
            raise table.error(name, f"write {name} as a Verilog name, `=`, and a number or Verilog in quotes")
        if str(value).strip():  # an empty one is left open, as in Verilog
            texts[name] = Text(str(value), table.place(name))
    return texts


def _read_trace(table: TomlTable) -> dict[str, Text]:
    if (instance := table.optional("rvfi", str)) is None:
        return {name: Text(table.get(name, str), table.place(name)) for name in TRACE_SIGNALS}
    rvfi = f"{instance}.rvfi_"
    signals = {
        "valid": f"{rvfi}valid",
        "pc": f"{rvfi}pc_rdata",
        "rd": f"{rvfi}rd_addr",
        "value": f"{rvfi}rd_wdata",
        "trap": f"{rvfi}valid && |{rvfi}trap",
    }
    return {name: Text(table.get(name, str, text), table.place("rvfi")) for name, text in signals.items()}
