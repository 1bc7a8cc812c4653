"""Reading papers' files. Nothing here measures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dse import names, paths
from dse.catalog.catalog import Catalog
from dse.catalog.reading import TomlTable, parse_toml, read_text
from dse.design.point import Point
from dse.design.space import include_folders, shipped_file
from dse.reproducing.cells import PLACEHOLDER, CellKey, PaperCell, read_cells
from dse.reproducing.sources import Sources
from dse.reproducing.targets import Targets

FOLDER = "papers"
QUANTITIES = ("value", "speedup", "reduction")


@dataclass(frozen=True)
class Chart:
    """A `[[figure]]` of the paper's file, which draws some of its cells."""

    title: str
    tables: Sequence[str]
    rows: Sequence[str] = ()  # an empty list stands for all
    columns: Sequence[str] = ()
    along: str = "column"  # or `row`: the labels on the axis; the others become the series
    show: str = "value"
    log: bool = False
    scatter: bool = False  # the second column against the first, in place of bars

    def includes(self, key: CellKey) -> bool:
        chosen = (self.tables, self.rows, self.columns)
        return all(label in labels or not labels for label, labels in zip(key, chosen, strict=True))


@dataclass(frozen=True)
class Paper:
    name: str
    title: str
    citation: str
    titles: dict[str, str]  # of the tables, by their names
    cells: dict[CellKey, PaperCell]
    charts: list[Chart]
    points: TomlTable  # the named points
    targets: Targets
    ranked: list[str]  # the tables whose rows are different people's code


def shipped_papers() -> list[Path]:
    return sorted((paths.data_folder("search_spaces") / FOLDER).glob("*.toml"))


def read_paper(
    name: str | Path, catalog: Catalog, source_folder: Path | None = None, *, has_library: bool = False
) -> Paper:
    """A shipped paper by its name, or a file. The folders that it includes join the catalog."""
    path = shipped_file(name, FOLDER)
    text = read_text(path)
    table = parse_toml(text, str(path))
    include_folders(table, path, catalog)
    points, blocks = table.table("points"), table.tables("table")
    title, citation = table.get("title", str), table.get("citation", str, "")
    labels, figures, common = table.table("labels"), table.tables("figure"), table.get("set", str, "")
    sources = Sources(table.table("sources"), catalog, source_folder)
    table.close()
    if not blocks:
        raise table.error("", "the paper has no [[table]]; add one")
    cells = read_cells(blocks, labels, set(PLACEHOLDER.findall(text)), sources, has_library)
    titles: dict[str, str] = {}
    for block in blocks:
        titles.setdefault(str(block.get("name", object)), block.get("title", str, ""))
    return Paper(
        name=path.stem,
        title=title,
        citation=citation,
        titles=titles,
        cells=cells,
        charts=[_read_chart(figure, cells) for figure in figures],
        points=points,
        targets=Targets(catalog, {name: points.get(name, str) for name in points}, common),
        ranked=sources.tables,
    )


def published_points(catalog: Catalog) -> dict[Point, list[str]]:
    """The named points of the shipped papers, each with labels such as `nisanci2022: AES rv32i`."""
    labels: dict[Point, list[str]] = {}
    for path in shipped_papers():
        paper = read_paper(path, catalog)
        for name in paper.points:
            target = paper.targets.resolve(name, paper.points.place(name))
            if isinstance(target, Point):
                labels.setdefault(target, []).append(f"{paper.name}: {name}")
    return labels


def _read_chart(table: TomlTable, cells: dict[CellKey, PaperCell]) -> Chart:
    def labels(key: str, part: str) -> list[str]:
        known = dict.fromkeys(getattr(cell, part) for cell in cells)
        return [names.choose(label, known, part, table.place(key)) for label in table.items(key, object)]

    def choice(key: str, known: tuple[str, ...]) -> str:
        return names.choose(table.get(key, str, known[0]), known, f"value of {key}", table.place(key))

    chart = Chart(
        title=table.get("title", str),
        tables=labels("tables", "table"),
        rows=labels("rows", "row"),
        columns=labels("columns", "column"),
        along=choice("along", ("column", "row")),
        show=choice("show", QUANTITIES),
        log=table.get("log", bool, False),
        scatter=table.get("scatter", bool, False),
    )
    table.close()
    if chart.scatter and len(chart.columns) != 2:
        raise table.error("scatter", "a scatter plot needs two `columns`; give those for x and y")
    return chart
