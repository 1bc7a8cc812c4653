"""A paper's tables, unfolded into cells that each know all their settings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dse import names
from dse.catalog.reading import TomlTable
from dse.errors import InputError
from dse.reproducing.sources import Sources

BASES = ("same", "other-core", "other-tool", "other-code", "other-library", "echoed")
ECHOED = "echoed"
ABSENT = "-"  # the paper has no such cell
UNPRINTED = "?"  # the paper only plots it
LIMITED_FIGURES = ("code_bytes", "static_bytes")
PLACEHOLDER = re.compile(r"\{([a-z_]\w*)\}")

_JOINED = ("set", "note")  # every level adds to these; of the others, the innermost counts
_TEXTS = ("unit", "basis", "point", "measure", "empty", "why_higher", "why_lower", "baseline_row")
_SETTINGS = (*_JOINED, *_TEXTS, "normalise", "printed", "best_within")
_WITH_LIBRARY = "with_library"  # settings that apply only with a cell library that has timing tables
_STRUCTURE = ("name", "title", "columns", "rows", "published", _WITH_LIBRARY)


class CellKey(NamedTuple):
    table: str
    row: str
    column: str

    def __str__(self) -> str:
        return f"table {self.table}, row {self.row!r}, column {self.column!r}"


@dataclass(frozen=True)
class PaperCell:
    """One published value, and its settings. docs/papers.md explains them."""

    key: CellKey
    published: float | str | None
    place: str
    block: int  # which [[table]] of the file it came from
    unit: str
    basis: str
    point: str
    set: str
    measure: str
    empty: str  # why nothing can be measured
    note: str
    why_higher: str
    why_lower: str
    baseline_row: str
    normalise: bool
    printed: bool  # the paper gives the number, in a table or its text
    best_within: dict[str, CellKey]  # the cells whose published figures limit our best point


def read_cells(
    blocks: Sequence[TomlTable],
    labels: TomlTable,
    placeholders: set[str],
    sources: Sources,
    has_library: bool,
) -> dict[CellKey, PaperCell]:
    """Every cell of the paper's tables.

    `placeholders` are the names that the file uses in braces. Any other unknown key is a mistake.
    """
    cells: dict[CellKey, PaperCell] = {}
    for number, block in enumerate(blocks):
        for key, published, place, levels in _unfold(block, labels):
            levels += sources.settings(key.table, key.row)
            with_library = [_inner(level, _WITH_LIBRARY) for level in levels]
            for level in (*levels, *with_library):
                _check_keys(level, placeholders)
            if has_library:
                levels += with_library
            if key in cells:
                raise InputError(f"{place}: this cell is given twice; keep one")
            cells[key] = _cell(key, published, place, number, levels)
    sources.check_used()
    for cell in cells.values():
        baseline = [cell.key._replace(row=cell.baseline_row)] if cell.baseline_row else []
        for key in (*cell.best_within.values(), *baseline):
            find_cell(cells, key, cell.place)
    return cells


def find_cell(cells: dict[CellKey, PaperCell], key: CellKey, place: str) -> PaperCell:
    if key not in cells:
        raise InputError(f"{place}: there is no cell at {key}; spell its table, row and column as they stand")
    return cells[key]


def _unfold(block: TomlTable, labels: TomlTable) -> Iterator[tuple[CellKey, object, str, list[TomlTable]]]:
    """Each cell of a grid, with the tables that hold its settings from the outermost inwards."""
    name, rows = str(block.get("name", object)), block.table("rows")
    columns = [_as_table(entry, "name", block) for entry in block.items("columns", object)]
    if not columns or not rows.data:
        raise block.error("", f"table {name} needs `columns` and [table.rows]; add them")
    for label, entry in rows.data.items():
        row, place = _as_table(entry, "published", rows, label), rows.place(label)
        values = row.items("published", object)
        if len(values) != len(columns):
            problem = f"row {label!r} has {len(values)} values for {len(columns)} columns"
            raise InputError(f'{place}: {problem}; write "{ABSENT}" where the paper has none')
        for column, value in zip(columns, values, strict=True):
            own, key = (
                _as_table(value, "published", rows, label),
                CellKey(name, label, column.get("name", str)),
            )
            if (published := own.get("published", object)) != ABSENT:
                of_column, of_row = (_inner(labels, label) for label in (key.column, key.row))
                yield key, published, f"{place}: {key}", [block, of_column, column, of_row, row, own]


def _as_table(entry: object, key: str, parent: TomlTable, label: str = "columns") -> TomlTable:
    """An inline table, or the bare value of its main key. Its mistakes are reported at the label's line."""
    return TomlTable(entry if isinstance(entry, dict) else {key: entry}, parent.place(label))


def _inner(table: TomlTable, name: str) -> TomlTable:
    return (
        TomlTable(table.get(name, dict), table.place(name))
        if name in table.data
        else TomlTable({}, table.file)
    )


def _check_keys(level: TomlTable, placeholders: set[str]) -> None:
    for key in level:
        if key not in (*_SETTINGS, *_STRUCTURE, *placeholders):
            raise names.unknown(key, [*_SETTINGS, *sorted(placeholders)], "key", level.place(key))


def _cell(key: CellKey, published: object, place: str, block: int, levels: list[TomlTable]) -> PaperCell:
    if isinstance(published, bool) or not isinstance(published, int | float | str):
        raise InputError(f"{place}: {published!r} is not a published value; write a number or text")
    variables: dict[str, object] = {name: value for level in levels for name, value in level.data.items()}
    variables |= key._asdict()

    def fill(text: str) -> str:
        for name in PLACEHOLDER.findall(text):
            if name not in variables:
                raise InputError(f"{place}: nothing sets {{{name}}}; give it in the table, row or column")
        return " ".join(PLACEHOLDER.sub(lambda match: str(variables[match[1]]), text).split())

    def given(name: str, kind: type) -> list[Any]:
        return [level.get(name, kind) for level in levels if name in level.data]

    def innermost(name: str, kind: type, default: object) -> Any:
        return [default, *given(name, kind)][-1]

    texts = {name: fill(" ".join(given(name, str))) for name in _JOINED}
    texts |= {name: fill(innermost(name, str, "")) for name in _TEXTS}
    texts["basis"] = names.choose(texts["basis"], BASES, "basis", place)
    if not (texts["empty"] or texts["basis"] == ECHOED or texts["measure"]):
        raise InputError(f"{place}: nothing is measured here; give `measure`, or the reason in `empty`")
    limits = {}
    for figure, labels in innermost("best_within", dict, {}).items():
        if not isinstance(labels, list) or len(labels) != len(key):
            raise InputError(f"{place}: best_within.{figure} must name a cell; write [TABLE, ROW, COLUMN]")
        limits[names.choose(figure, LIMITED_FIGURES, "figure", place)] = CellKey(*map(fill, map(str, labels)))
    return PaperCell(
        key=key,
        published=None if published == UNPRINTED else published,
        place=place,
        block=block,
        normalise=innermost("normalise", bool, False),
        printed=published != UNPRINTED and innermost("printed", bool, True),
        best_within=limits,
        **texts,
    )
