"""A kernel whose folder has a kernel.toml: its sources are templates, chosen by its knobs."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from dse import names, paths
from dse.catalog.c_options import located, read_defines, read_include_dirs
from dse.catalog.expressions import Expression
from dse.catalog.files import Files
from dse.catalog.kernels import CORE_VARIABLES, VECTORS_FILE, Kernel
from dse.catalog.knobs import Knob, Rule, Value, Values, read_knobs, read_unit_conditions
from dse.catalog.known_answers import with_kernel_answers
from dse.catalog.operations import read_interface
from dse.catalog.public_functions import check_public_functions
from dse.catalog.reading import TomlTable, read_toml
from dse.catalog.signatures import read_signatures
from dse.catalog.units import folder_name
from dse.catalog.uses import Use, inherited, needs_multiplier, read_uses

# These keys say which variants there are, and what people call them. None changes a variant that stays.
_KEYS_OF_THE_SPACE = (
    "description",
    "aliases",
    "signatures",
    "knobs",
    "rules",
    "sources",
    "units",
    "long",
    "needs_multiplier",
    "uses",
)
UPWARDS = "__"  # stands for `..`


@dataclass(frozen=True, kw_only=True)
class TemplatedKernel(Kernel):
    sources: dict[str, Expression]  # each source file, and when it is part of a variant
    include_dirs: tuple[str, ...]  # as folders among its `files`
    defines: tuple[str, ...]  # as the compiler's flags
    uses: dict[str, Use]
    reference: dict[str, Value]  # the knob values of its portable C
    contract: str  # a hash of its known answers, and of the keys of its manifest that every variant uses

    @property
    def parts(self) -> list[Kernel]:
        return [*(part for use in self.uses.values() for part in use.kernel.parts), self]

    def variant(self, values: Values) -> object:
        sources = [file for file, when in self.sources.items() if when(values)]
        used = {role: use.variant(values) for role, use in self.uses.items()}
        return [self.contract, values, sources, used]


def read_kernel(folder: Path, find_kernel: Callable[[str], Kernel], *, built_in: bool) -> TemplatedKernel:
    name = folder_name(folder)
    table, family, files = _with_inheritance(folder)
    constants = _read_constants(table.table("constants"))
    uses = read_uses(table.table("uses"), find_kernel)
    interface = read_interface(table, constants)
    files = with_kernel_answers(files, folder, interface, constants)
    knobs, rules, unit_conditions = inherited(list(uses.values()))
    knobs |= read_knobs(table.table("knobs"), [*CORE_VARIABLES, *knobs], constants)
    knobs.setdefault("ise", Knob("ise", "Instructions beyond the core's", ("base",)))

    def condition(entry: TomlTable, key: str) -> Expression:
        return Expression.parse(
            entry.get(key, object), entry.place(key), [*CORE_VARIABLES, *knobs], constants
        )

    for entry in table.tables("rules"):
        rules.append(Rule(condition(entry, "require"), entry.get("reason", str)))
        entry.close()
    sources, units = table.table("sources").flattened(), table.table("units")
    include_dirs = read_include_dirs(table, folder)
    source_paths = {file: located(file, folder) for file in sources}
    files |= _from_outside([*include_dirs, *(path.parent for path in source_paths.values())], folder)
    unit_conditions += read_unit_conditions(units, [*CORE_VARIABLES, *knobs], constants)
    reference = {"lang": "c", "ise": "base", **table.get("reference", dict, {})}
    layer = table.optional("layer", str)
    kernel = TemplatedKernel(
        name=name,
        description=table.get("description", str, ""),
        aliases=tuple(table.items("aliases", str)),
        signatures=read_signatures(table.table("signatures")),
        family=next((use.kernel.family for use in uses.values()), family or name),
        files=files,
        constants=constants,
        sources={
            names.choose(_inside(path, folder), files.texts, "file", sources.place(file)): condition(
                sources, file
            )
            for file, path in source_paths.items()
        },
        include_dirs=tuple(_inside(path, folder) for path in include_dirs),
        defines=tuple(read_defines(table)),
        knobs=knobs,
        rules=tuple(rules),
        public_functions=tuple(table.items("public", str)),
        interface=interface,
        uses=uses,
        unit_conditions=tuple(unit_conditions),
        long=condition(table, "long") if table.optional("long", object) is not None else None,
        reference={knob: value for knob, value in reference.items() if knob in knobs},
        contract=names.digest(
            {key: value for key, value in table.data.items() if names.find(key, _KEYS_OF_THE_SPACE) is None},
            files.texts.get(VECTORS_FILE),
        ),
        needs_multiplier=table.get("needs_multiplier", bool, False) or needs_multiplier(uses.values()),
        in_pieces=table.get("in_pieces", bool, False),
        layer=layer and names.choose(layer, files.texts, "file", table.place("layer")),
        fingerprint=names.digest(files.digest, table.data, [use.kernel.fingerprint for use in uses.values()]),
        folder=None if built_in else str(folder),
    )
    table.close()
    check_public_functions(kernel, table)
    return kernel


def _with_inheritance(folder: Path) -> tuple[TomlTable, str | None, Files]:
    """kernel.toml over its family's table over its kind's, the family, and all the files that it can use."""

    def sibling(name: str, key: str) -> Path:
        roots = (paths.data_folder("kernels"), folder.parent)
        folders = {path.name: path for root in roots for path in root.iterdir() if path.is_dir()}
        return folders[names.choose(name, folders, "folder", table.place(key))]

    table = read_toml(folder / "kernel.toml")
    if family := table.optional("family", str):
        table = table.over(read_toml(sibling(family, "family") / "family.toml"))
    if kind := table.optional("kind", str):
        kinds = {path.stem: path for path in (paths.data_folder("templates") / "kinds").glob("*.toml")}
        table = table.over(read_toml(kinds[names.choose(kind, sorted(kinds), "kind", table.place("kind"))]))
    table.optional("kind", str)  # the merged table must know the key too, or `close` would refuse it
    files = Files()
    for key in ("borrows", "family"):
        for name in table.items(key, str):
            lent = Files.read_whole(sibling(name, key))
            texts = {file: text for file, text in lent.texts.items() if file != VECTORS_FILE}
            files |= replace(lent, texts=texts)
    return table, family, files | Files.read_whole(folder)


def _inside(path: Path, folder: Path) -> str:
    """A path's name among the kernel's files. The tools see one folder, so no name may lead out of it."""
    return "/".join(
        UPWARDS if part == os.pardir else part for part in os.path.relpath(path, folder).split("/")
    )


def _from_outside(named: Iterable[Path], folder: Path) -> Files:
    """The files of the folders that the manifest names beside its own, such as those of a library."""
    files = Files()
    for other in dict.fromkeys(named):
        if other.is_dir() and not other.is_relative_to(folder):
            files |= Files.read_whole(other).moved_to(f"{_inside(other, folder)}/")
    return files


def _read_constants(table: TomlTable) -> dict[str, Value]:
    for name in table:
        if name.endswith("_bytes") and not 0 <= table.get(name, int) <= 1 << 20:
            raise table.error(name, f"{name} must lie between 0 and {1 << 20}")
    return dict(table.data)
