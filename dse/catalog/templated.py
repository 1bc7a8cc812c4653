"""A kernel whose folder has a kernel.toml: its sources are templates, chosen by its knobs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from dse import names, paths
from dse.catalog.expressions import Expression
from dse.catalog.files import Files
from dse.catalog.kernels import CORE_VARIABLES, VECTORS_FILE, Kernel
from dse.catalog.knobs import Knob, Rule, Value, Values, read_knobs
from dse.catalog.known_answers import with_kernel_answers
from dse.catalog.operations import read_interface
from dse.catalog.reading import TomlTable, read_toml
from dse.catalog.units import folder_name

# These keys say which variants there are, and what people call them. None changes a variant that stays.
_KEYS_OF_THE_SPACE = ("description", "aliases", "knobs", "rules", "sources", "units", "long", "uses")


@dataclass(frozen=True)
class Use:
    """Another kernel that this one links with."""

    kernel: Kernel
    keys: dict[str, str]  # each of its knobs, and that knob's name here

    def values(self, outer: Values) -> dict[str, Value]:
        return {**outer, **{inner: outer[key] for inner, key in self.keys.items()}}


@dataclass(frozen=True, kw_only=True)
class TemplatedKernel(Kernel):
    sources: dict[str, Expression]  # each source file, and when it is part of a variant
    uses: dict[str, Use]
    reference: dict[str, Value]  # the knob values of its portable C
    contract: str  # a hash of its known answers, and of the keys of its manifest that every variant uses

    @property
    def parts(self) -> list[Kernel]:
        return [*(part for use in self.uses.values() for part in use.kernel.parts), self]

    def variant(self, values: Values) -> object:
        sources = [file for file, when in self.sources.items() if when(values)]
        used = {
            role: [use.kernel.name, use.kernel.variant(use.values(values))] for role, use in self.uses.items()
        }
        return [self.contract, values, sources, used]


def read_kernel(folder: Path, find_kernel: Callable[[str], Kernel], *, built_in: bool) -> TemplatedKernel:
    name = folder_name(folder)
    table, family, files = _with_inheritance(folder)
    constants = _read_constants(table.table("constants"))
    uses = {role: _read_use(role, table.table("uses"), find_kernel) for role in table.table("uses")}
    interface = read_interface(table, constants)
    files = with_kernel_answers(files, folder, interface, constants)
    knobs, rules, unit_conditions = _inherited(list(uses.values()))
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
    unit_conditions += [(unit, condition(units, unit)) for unit in units]
    reference = {"lang": "c", "ise": "base", **table.get("reference", dict, {})}
    layer = table.optional("layer", str)
    kernel = TemplatedKernel(
        name=name,
        description=table.get("description", str, ""),
        aliases=tuple(table.items("aliases", str)),
        family=next((use.kernel.family for use in uses.values()), family or name),
        files=files,
        constants=constants,
        sources={
            names.choose(file, files.texts, "file", sources.place(file)): condition(sources, file)
            for file in sources
        },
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
        in_pieces=table.get("in_pieces", bool, False),
        layer=layer and names.choose(layer, files.texts, "file", table.place("layer")),
        fingerprint=names.digest(files.digest, table.data, [use.kernel.fingerprint for use in uses.values()]),
        folder=None if built_in else str(folder),
    )
    table.close()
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


def _read_constants(table: TomlTable) -> dict[str, Value]:
    for name in table:
        if name.endswith("_bytes") and not 0 <= table.get(name, int) <= 1 << 20:
            raise table.error(name, f"{name} must lie between 0 and {1 << 20}")
    return dict(table.data)


def _read_use(role: str, table: TomlTable, find_kernel: Callable[[str], Kernel]) -> Use:
    entry = table.table(role)
    kernel = find_kernel(entry.get("kernel", str, role))
    prefix, shared = entry.get("prefix", str, ""), entry.items("shared", str)
    entry.close()
    return Use(kernel, {knob: knob if knob in shared else prefix + knob for knob in kernel.knobs})


def _inherited(uses: list[Use]) -> tuple[dict[str, Knob], list[Rule], list[tuple[str, Expression]]]:
    knobs: dict[str, Knob] = {}
    rules: list[Rule] = []
    unit_conditions: list[tuple[str, Expression]] = []
    for use in uses:
        for knob in use.kernel.knobs.values():
            knob = knob.renamed(use.keys)
            if knobs.setdefault(knob.name, knob).values != knob.values:
                within = Expression.parse(f"{knob.name} in {knob.values}", use.kernel.name, [knob.name])
                rules.append(Rule(within, f"{use.kernel.name} lacks this value of {knob.name}"))
        rules += [Rule(rule.require.renamed(use.keys), rule.reason) for rule in use.kernel.rules]
        unit_conditions += [(unit, when.renamed(use.keys)) for unit, when in use.kernel.unit_conditions]
    return knobs, rules, unit_conditions
