"""The whole of `dse reproduce`: it reads the papers, measures their tables and finds our best points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from dse import names
from dse.errors import InputError
from dse.report.tables import Table
from dse.reproducing import views
from dse.reproducing.best import Contest, contests
from dse.reproducing.comparison import Comparison, compare
from dse.reproducing.papers import Paper, read_paper, shipped_papers
from dse.workers.workspace import Workspace


@dataclass(frozen=True)
class Reproduction:
    paper: Paper
    comparisons: list[Comparison]
    contests: list[Contest]

    @property
    def rows(self) -> list[dict[str, object]]:
        return views.rows(self.paper, self.comparisons, self.contests)

    @property
    def tables(self) -> list[Table]:
        return [*views.tables(self.paper, self.comparisons), *views.best_tables(self.paper, self.contests)]

    @property
    def problems(self) -> list[str]:
        return [found.problem for found in self.comparisons if found.failed]


def reproductions(
    workspace: Workspace, name: str | None, tables: Sequence[str], sources: Path | None, *, best: bool
) -> Iterator[Reproduction]:
    """Without `name`, every shipped paper in turn. Without `tables`, all of a paper's."""
    papers = [
        read_paper(file, workspace.catalog, sources, has_library=workspace.options.technology.has_timing)
        for file in ([name] if name else shipped_papers())
    ]
    if sources and not any(paper.ranked for paper in papers):
        raise InputError(f"--sources: {name} measures no folders of yours; leave the flag out")
    for paper, chosen in _chosen_tables(papers, tables):
        comparisons = compare(paper, workspace, chosen)
        yield Reproduction(paper, comparisons, contests(paper, comparisons, workspace) if best else [])


def _chosen_tables(papers: list[Paper], wanted: Sequence[str]) -> list[tuple[Paper, list[str]]]:
    if not wanted:
        return [(paper, list(paper.titles)) for paper in papers]
    if len(papers) > 1:
        raise InputError(f"--table needs a paper; name one of {', '.join(paper.name for paper in papers)}")
    [paper] = papers
    spellings = [table.lower().removeprefix("table").strip() for table in wanted]
    return [(paper, [names.choose(table, paper.titles, "table", paper.name) for table in spellings])]
