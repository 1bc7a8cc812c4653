"""Tables as aligned text, CSV, Markdown or LaTeX. In every one of them, users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from dse import names
from dse.catalog.knobs import spell

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # this and the next would be read as part of the line break before them
    "*": "{*}",
}


class Precise(float):
    """A number that is shown to four digits, however small it is."""


@dataclass(frozen=True)
class Table:
    rows: Sequence[Mapping[str, object]]
    title: str = ""

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    def is_numeric(self, column: str) -> bool:
        return all(type(row.get(column)) in (int, float, Precise, type(None)) for row in self.rows)

    def cells(self) -> list[list[str]]:
        columns = self.columns
        return [[show(row.get(column)) for column in columns] for row in self.rows]


def with_columns(tables: Sequence[Table], wanted: Sequence[str]) -> list[Table]:
    """The tables with only these columns, in this order. Each must occur in one of them."""
    known = dict.fromkeys(column for table in tables for column in table.columns)
    chosen = [names.choose(name, known, "column", "--columns") for name in wanted] if known else []
    return [
        Table([{name: row.get(name) for name in chosen} for row in each.rows], each.title) for each in tables
    ]


def show(value: object, grouping: str = ",") -> str:
    """A value for people to read, on one line and with no control characters."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:{grouping}}"
    if isinstance(value, Precise) and 0 < abs(value) < 1000:
        return format(Decimal(f"{value:.4g}"), "f")
    if isinstance(value, Precise):
        return f"{value:{grouping}.0f}"
    if isinstance(value, float):
        return f"{value:{grouping}.2f}".rstrip("0").rstrip(".") if abs(value) >= 0.1 else f"{value:.2g}"
    if isinstance(value, Mapping):
        return " ".join(f"{k}={spell(v) if isinstance(v, int) else show(v, '')}" for k, v in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(show(item, "") for item in value)
    return re.sub(r"\s*[\x00-\x1f\x7f-\x9f]\s*", " ", str(value))


def as_text(table: Table) -> str:
    lines = [table.columns, *table.cells()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    aligners = [str.rjust if table.is_numeric(column) else str.ljust for column in table.columns]
    lines.insert(1, ["-" * min(width, 40) for width in widths])
    rows = [
        "  ".join(map(lambda align, cell, width: align(cell, width), aligners, line, widths))
        for line in lines
    ]
    return "".join(f"{row.rstrip()}\n" for row in [show(table.title), *rows] if row)


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\|*`<>\[\]&]|(?<!\w)_|_(?!\w))", r"\\\1", text)


def as_markdown(table: Table) -> str:
    header, *body = (list(map(escape_markdown, row)) for row in (table.columns, *table.cells()))
    rules = ["---:" if table.is_numeric(column) else "---" for column in table.columns]
    heading = f"### {escape_markdown(show(table.title))}\n\n" if table.title else ""
    return heading + "".join(f"| {' | '.join(line)} |\n" for line in (header, rules, *body))


def as_latex(table: Table) -> str:
    def escape(text: str) -> str:
        return "".join(_LATEX.get(character, character) for character in text)

    def row(cells: Sequence[str]) -> str:
        return " & ".join(map(escape, cells)) + r" \\"

    alignment = "".join("r" if table.is_numeric(column) else "l" for column in table.columns)
    body = [r"\toprule", row(table.columns), r"\midrule", *map(row, table.cells()), r"\bottomrule"]
    title = [f"% {show(table.title)}"] if table.title else []
    return "\n".join([*title, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])


def as_csv(table: Table) -> str:
    import pandas as pd  # slow to import, and most output needs none of it

    def cell(value: object) -> object:
        if value is None or isinstance(value, int | float):
            return spell(value) if isinstance(value, bool) else value
        text = value if isinstance(value, str) else show(value, "")
        return f"'{text}" if text.startswith(_FORMULA_STARTS) else text

    columns = table.columns
    rows = [[cell(row.get(column)) for column in columns] for row in table.rows]
    return pd.DataFrame(rows, columns=columns, dtype=object).to_csv(index=False, lineterminator="\n")
