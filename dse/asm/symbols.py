"""The symbols that an assembly file defines, shares with other files and refers to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from dse.asm.syntax import Statement, lines_of, parse, parse_line

ASSIGNMENTS = (".set", ".equ", ".equiv", ".eqv")
GLOBALS = (".globl", ".global")


@dataclass(frozen=True)
class SymbolUse:
    defined: frozenset[str]  # by a label or an assignment
    declared_global: frozenset[str]
    weak: frozenset[str]
    common: frozenset[str]  # variables that the linker joins with those of the same name in other files
    mentioned: frozenset[str]  # in any operand

    @property
    def exported(self) -> frozenset[str]:
        """The symbols that no other file of a program may define."""
        return self.defined & self.declared_global


@lru_cache(256)
def symbols_of(text: str) -> SymbolUse:
    statements = set(parse(text))

    def declared_by(*directives: str) -> frozenset[str]:
        declarations = (statement for statement in statements if statement.mnemonic in directives)
        return frozenset(name for statement in declarations for name in statement.names)

    return SymbolUse(
        defined=frozenset(name for statement in statements for name in _defined_by(statement)),
        declared_global=declared_by(*GLOBALS),
        weak=declared_by(".weak"),
        common=declared_by(".comm") - declared_by(".local"),
        mentioned=frozenset(name for statement in statements for name in statement.names),
    )


def defines(text: str, symbol: str) -> bool:
    """Whether the text defines the symbol. This parses only the lines that hold it, so it is cheap."""
    lines = (line for line in lines_of(text) if symbol in line)
    return symbol in text and any(symbol in _defined_by(s) for line in lines for s in parse_line(line))


def with_symbols_renamed(text: str, new_names: Mapping[str, str]) -> str:
    """Renames symbols, and the names made from them, such as the section `.text.NAME`."""
    if not new_names:
        return text
    use = symbols_of(text)
    derived = {name: _renamed_by_parts(name, new_names) for name in use.defined | use.mentioned}
    new_names = {old: new for old, new in {**derived, **new_names}.items() if new != old}
    rows: list[str] = []
    for line in lines_of(text):
        statements = parse_line(line)
        renamed = tuple(statement.renamed(new_names) for statement in statements)
        rows += [line] if renamed == statements else map(str, renamed)
    return "\n".join(rows) + "\n"


def _renamed_by_parts(name: str, new_names: Mapping[str, str]) -> str:
    return ".".join(new_names.get(part, part) for part in name.split("."))


def _defined_by(statement: Statement) -> Iterator[str]:
    if statement.label:
        yield statement.label
    if statement.mnemonic in ASSIGNMENTS:
        yield from statement.arguments[:1]
