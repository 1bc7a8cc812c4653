"""The `[uses.NAME]` tables of a manifest: other kernels to link with, whose knobs become the user's own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from dse import names
from dse.catalog.expressions import Expression
from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Knob, Rule, Value, Values
from dse.catalog.reading import TomlTable


@dataclass(frozen=True)
class Use:
    """Another kernel that this one links with."""

    kernel: Kernel
    keys: dict[str, str]  # each of its knobs, and that knob's name here

    def values(self, outer: Values) -> dict[str, Value]:
        return {**outer, **{inner: outer[key] for inner, key in self.keys.items()}}

    def variant(self, outer: Values) -> object:
        return [self.kernel.name, self.kernel.variant(self.values(outer))]


def read_uses(
    table: TomlTable, find_kernel: Callable[[str], Kernel], *, prefixed: bool = False
) -> dict[str, Use]:
    """If they are `prefixed`, a kernel's knobs start with its NAME unless its table says otherwise."""
    uses = {}
    for role in table:
        entry = table.table(role)
        kernel = find_kernel(entry.get("kernel", str, role))
        if kernel.interface.is_whole_program:
            raise table.error(role, f"{kernel.name} is a whole program; only a kernel can be used")
        prefix = entry.get("prefix", str, f"{names.identifier(role)}_" if prefixed else "")
        shared = entry.items("shared", str)
        entry.close()
        uses[role] = Use(kernel, {knob: knob if knob in shared else prefix + knob for knob in kernel.knobs})
    return uses


def needs_multiplier(uses: Iterable[Use]) -> bool:
    return any(use.kernel.needs_multiplier for use in uses)


def inherited(uses: list[Use]) -> tuple[dict[str, Knob], list[Rule], list[tuple[str, Expression]]]:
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
