"""The instructions of a core whose time depends on the value of an operand."""

from dataclasses import dataclass

from dse import names
from dse.catalog.expressions import Expression
from dse.catalog.knobs import Knob
from dse.catalog.reading import TomlTable

SOURCES = ("rs1", "rs2")
# Those that real cores give a variable time, by funct7 and funct3.
FUNCTIONS = {
    "sll": (0, 1),
    "srl": (0, 5),
    "sra": (0b0100000, 5),
    **{name: (1, funct3) for funct3, name in enumerate(("mul", "mulh", "mulhsu", "mulhu"))},
    **{name: (1, funct3) for funct3, name in enumerate(("div", "divu", "rem", "remu"), 4)},
}
SHIFTS = ("sll", "srl", "sra")


@dataclass(frozen=True)
class VariableTime:
    instructions: tuple[str, ...]
    operands: tuple[str, ...]
    when: Expression | None = None


def read_variable_times(table: TomlTable, knobs: dict[str, Knob]) -> tuple[VariableTime, ...]:
    """A core that does not say is taken to vary in every way, so that no leak is missed."""
    is_declared = "variable_time" in table
    declared = tuple(_read_entry(entry, knobs) for entry in table.tables("variable_time"))
    return declared if is_declared else (VariableTime(tuple(FUNCTIONS), SOURCES),)


def _read_entry(entry: TomlTable, knobs: dict[str, Knob]) -> VariableTime:
    def chosen(key: str, known: tuple[str, ...], kind: str) -> tuple[str, ...]:
        if not (words := entry.items(key, str, list(known))):
            raise entry.error(key, f"{key} is empty; name at least one, or remove the whole entry")
        return tuple(names.choose(word, known, kind, entry.place(key)) for word in words)

    when = entry.optional("when", str)
    found = VariableTime(
        chosen("instructions", tuple(FUNCTIONS), "instruction"),
        chosen("operands", SOURCES, "operand"),
        Expression.parse(when, entry.place("when"), knobs) if when else None,
    )
    entry.close()
    return found
