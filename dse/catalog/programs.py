"""A folder with a program.toml: a whole firmware, whose one operation is to run `main`."""

import glob
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dse import names, paths
from dse.catalog import pinning
from dse.catalog.c_options import (
    FILE_FLAGS,
    COptions,
    located,
    read_cflags,
    read_defines,
    read_include_dirs,
)
from dse.catalog.compile_commands import read_compile_commands
from dse.catalog.files import Files
from dse.catalog.header_search import HeaderSearch
from dse.catalog.kernels import CORE_VARIABLES, Kernel
from dse.catalog.knobs import Values, read_knobs, read_unit_conditions
from dse.catalog.operations import read_interface
from dse.catalog.public_functions import check_public_functions
from dse.catalog.reading import TomlTable, read_toml
from dse.catalog.source_tree import COMPILED
from dse.catalog.units import folder_name
from dse.catalog.uses import Use, inherited, needs_multiplier, read_uses

MANIFEST = "program.toml"
MAIN = "main"

_HEADER_BY_ITS_PATH = re.compile(r'(-D\w+=["<])(/[^">]+)([">])')


@dataclass(frozen=True)
class TranslationUnit:
    """One file to compile. Every path starts with the program's `prefix`, which stands for its `root`."""

    name: str
    flags: tuple[str, ...]
    headers: tuple[str, ...]  # all that it might include
    folders: tuple[str, ...]  # its include folders


@dataclass(frozen=True, kw_only=True)
class Firmware(Kernel):
    """Its `files` are the user's, and those of templates/program/ and templates/supercop/."""

    root: str  # the nearest folder that holds all of its files
    units: tuple[TranslationUnit, ...]
    uses: dict[str, Use]
    secret_variables: tuple[str, ...]

    @property
    def parts(self) -> list[Kernel]:
        return [*(part for use in self.uses.values() for part in use.kernel.parts), self]

    def function(self, operation: str) -> str:
        return f"dse_{self.prefix}_{operation}"  # many a firmware in a folder `app` has an `app_main`

    def variant(self, values: Values) -> object:
        commands = [(unit.name, unit.flags) for unit in self.units]
        used = {role: use.variant(values) for role, use in self.uses.items()}
        watched = [self.interface.ops[MAIN].timed_functions, self.secret_variables, self.public_functions]
        return [values, commands, watched, used]


def is_program(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read_program(folder: Path, find_kernel: Callable[[str], Kernel]) -> Firmware:
    name, table = folder_name(folder), read_toml(folder / MANIFEST)
    description = table.get("description", str, f"The program in {folder}")
    timed, secret, public = (_read_symbols(table, key) for key in ("timed", "secret", "public"))
    uses = read_uses(table.table("uses"), find_kernel, prefixed=True)
    commands = _read_commands(table, folder)

    search = HeaderSearch()
    reached = {source: search.reachable(source, options) for source, options in commands.items()}
    texts = _pinned(search.texts, timed, secret, uses, table)
    folders = {path for options in commands.values() for path in options.folders if path.is_dir()}
    root = Path(os.path.commonpath([folder, *folders, *(path.parent for path in (*texts, *search.binaries))]))
    copies = _Copies(root, names.identifier(name))
    units = tuple(copies.unit(source, options, reached[source]) for source, options in commands.items())

    templates = paths.data_folder("templates")
    supplied = Files.read(templates / "supercop") | Files.read(templates / "program")
    supplied |= Files.read(templates / "supercop/include", "include/")
    files = supplied | copies.files(texts, search.binaries)
    interface = read_interface(read_toml(templates / "program/interface.toml"), {})
    of_submissions = read_toml(templates / "supercop/kernel.toml")
    knobs = read_knobs(of_submissions.table("knobs"), CORE_VARIABLES)
    knobs |= read_knobs(read_toml(templates / "program/knobs.toml").table("knobs"), CORE_VARIABLES)
    used_knobs, rules, unit_conditions = inherited(list(uses.values()))
    unit_conditions += read_unit_conditions(of_submissions.table("units"), [*CORE_VARIABLES, *knobs])
    if clash := next((knob for knob in used_knobs if knob in knobs), None):
        raise table.error("uses", f"the program has a knob {clash} of its own; remove `prefix` and `shared`")
    used = [(use.kernel.fingerprint, use.keys) for use in uses.values()]
    program = Firmware(
        name=name,
        description=description,
        family=name,
        files=files,
        constants={},
        knobs=knobs | used_knobs,
        rules=tuple(rules),
        unit_conditions=tuple(unit_conditions),
        interface=interface.timing_only(tuple(timed or [MAIN])),
        secret_variables=tuple(secret),
        public_functions=tuple(public),
        fingerprint=names.digest(files.digest, repr(units), timed, secret, public, used),
        folder=str(folder),
        root=str(root),
        units=units,
        uses=uses,
        needs_multiplier=needs_multiplier(uses.values()),
    )
    check_public_functions(program, table)
    return program


@dataclass(frozen=True)
class _Copies:
    """The tools see copies of the user's files, in a folder `home` that stands for `root`."""

    root: Path
    home: str

    def name(self, path: Path) -> str:
        return f"{self.home}/{str(path).removeprefix(str(self.root)).lstrip('/')}".rstrip("/")

    def files(self, texts: Mapping[Path, str], binaries: Mapping[Path, bytes]) -> Files:
        return Files(
            {self.name(path): texts[path] for path in sorted(texts)},
            {self.name(path): str(path) for path in (*texts, *binaries)},
            {self.name(path): binaries[path] for path in sorted(binaries)},
        )

    def unit(self, source: Path, options: COptions, reached: set[Path]) -> TranslationUnit:
        def to_the_copy(match: re.Match[str]) -> str:
            path = Path(os.path.normpath(match[2]))
            return f"{match[1]}{self.name(path)}{match[3]}" if path in reached else match[0]

        present = [(flag, path) for flag, path in options.paths if flag in FILE_FLAGS or path.is_dir()]
        flags = (
            *(flag + self.name(path) for flag, path in present),
            *(_HEADER_BY_ITS_PATH.sub(to_the_copy, flag) for flag in options.flags),
        )
        headers = sorted(map(self.name, reached - {source}))
        folders = (self.name(path) for flag, path in present if flag not in FILE_FLAGS)
        return TranslationUnit(self.name(source), flags, tuple(headers), tuple(folders))


def _read_symbols(table: TomlTable, key: str) -> list[str]:
    symbols = [symbol.strip().removesuffix("()") for symbol in table.items(key, str)]
    if (wrong := next((symbol for symbol in symbols if not symbol.isidentifier()), None)) is not None:
        raise table.error(key, f'{wrong!r} is not a name in C; write {key} = ["one_name", "another"]')
    return list(dict.fromkeys(symbols))


def _read_commands(table: TomlTable, folder: Path) -> dict[Path, COptions]:
    """Each file to compile, and its options. It reads the last of the manifest's keys."""
    include_dirs = tuple(("-I", path) for path in read_include_dirs(table, folder))
    common = COptions(include_dirs, tuple(read_defines(table))) + read_cflags(table, folder)
    database = table.optional("compile_commands", str)
    sources, excluded = (_read_globs(table, key, folder) for key in ("sources", "exclude"))
    table.close()

    listed = read_compile_commands(located(database, folder)) if database else {}
    # A pattern such as `src/*` also matches headers.
    listed |= {path: COptions() for path in sources if path not in listed and path.suffix != ".h"}
    commands = {path: own + common for path, own in listed.items() if not {path, *path.parents} & {*excluded}}
    if not commands:
        raise table.error("", 'there is nothing to compile; add sources = ["*.c"], or compile_commands')
    for path in commands:
        key = "sources" if path in sources else "compile_commands"
        if path.suffix not in COMPILED:
            raise table.error(key, f"{path} is not a .c, .S or .s file; list it under `exclude`")
        if not path.is_file():
            raise table.error(key, f"{path} is not there; generate it, or list it under `exclude`")
    return commands


def _read_globs(table: TomlTable, key: str, folder: Path) -> list[Path]:
    found = []
    for pattern in table.items(key, str):
        spelling = str(Path(pattern.strip().replace("\\", "/")).expanduser())
        matches = glob.glob(spelling, root_dir=folder, recursive=True)  # noqa: PTH207 (it may lead outside)
        if not matches and key == "sources":
            raise table.error(key, f"no file matches {pattern!r}; paths start from {folder}")
        found += [located(match, folder) for match in sorted(matches)]
    return found


def _pinned(
    originals: Mapping[Path, str],
    timed: list[str],
    secret: list[str],
    uses: Mapping[str, Use],
    table: TomlTable,
) -> dict[Path, str]:
    texts = dict(originals)

    def pin(change: Callable[[str, str], str], name: str) -> bool:
        changed = {path: new for path, text in texts.items() if (new := change(text, name)) != text}
        texts.update(changed)
        return bool(changed)

    def is_in_assembly(name: str) -> bool:
        label = re.compile(rf"^\s*{name}:", re.MULTILINE)
        return any(label.search(text) for path, text in texts.items() if path.suffix in (".S", ".s"))

    linked = {use.kernel.function(op) for use in uses.values() for op in use.kernel.interface.ops}
    for name in timed:
        if name not in (MAIN, *linked) and not pin(pinning.pin_function, name) and not is_in_assembly(name):
            remedy = "if a macro or a library does, time a function of your own that calls it"
            raise table.error("timed", f"no source defines a function {name}; {remedy}")
    for name in secret:
        if not pin(pinning.pin_variable, name) and not is_in_assembly(name):
            remedy = "name the array, number or structure that holds the secret, and not a pointer to it"
            raise table.error("secret", f"no source defines a global or static variable {name}; {remedy}")
        pin(pinning.pin_writes, name)
    return texts
