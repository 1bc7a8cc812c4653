"""Results go to standard output, in the format asked for; remarks go to standard error."""

import json
import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from dse.report import tables
from dse.report.tables import Table


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


class PlotFormat(StrEnum):
    HTML = "html"
    SVG = "svg"
    PDF = "pdf"


_WRITERS = {Format.TABLE: tables.as_text, Format.MARKDOWN: tables.as_markdown, Format.LATEX: tables.as_latex}


def resolve(chosen: Format | None) -> Format:
    """Tables for a person at a terminal, JSON for a program."""
    return chosen or (Format.TABLE if sys.stdout.isatty() else Format.JSON)


def emit(chosen: Format | None, data: object, *views: Table, csv: Table | None = None) -> None:
    """Prints `data` as JSON, or else its views. A CSV file holds one table: `csv`, or the first view."""
    chosen = resolve(chosen)
    if chosen is Format.JSON:
        # With an indent the encoder is several times slower, so a list gets a line for each item.
        lines = ",\n ".join(map(json.dumps, data)) if isinstance(data, list) else None
        print(json.dumps(data, indent=1) if lines is None else f"[{lines}]")
    elif chosen is Format.CSV:
        sys.stdout.write("".join(map(tables.as_csv, [csv] if csv else views[:1])))
    else:
        sys.stdout.write("\n".join(_WRITERS[chosen](view) for view in views if view.rows))


def remark(text: str) -> None:
    print(text, file=sys.stderr)


def remark_on_written(paths: Sequence[Path]) -> None:
    others = f" and {len(paths) - 1} more beside it" if len(paths) > 1 else ""
    remark(f"wrote {paths[0]}{others}" if paths else "there is nothing to draw")
