"""How alike a paper and we rank a table's rows: Spearman's rank correlation."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean

from dse.report.tables import Table
from dse.reproducing.comparison import DECIMALS, Comparison
from dse.reproducing.papers import Paper

FEWEST_ROWS = 3  # two rows always give 1 or -1


@dataclass(frozen=True)
class Ranking:
    """The rank correlations of one table."""

    columns: dict[str, float]  # the coefficient of each column
    rows: dict[str, int]  # how many were measured in each of those columns

    @property
    def overall(self) -> float:
        return round(mean(self.columns.values()), DECIMALS)


def rankings(paper: Paper, comparisons: Sequence[Comparison]) -> dict[str, Ranking]:
    """For each of the paper's tables that ranks code, where enough of it is measured."""
    pairs: dict[tuple[str, str], list[tuple[float, float]]] = {}
    for found in comparisons:
        key, theirs, ours = found.cell.key, found.published, found.measured
        if key.table in paper.ranked and isinstance(theirs, int | float) and isinstance(ours, int | float):
            pairs.setdefault((key.table, key.column), []).append((theirs, ours))
    tables: dict[str, Ranking] = {}
    for (table, column), values in pairs.items():
        if (coefficient := spearman(values)) is not None:
            ranking = tables.setdefault(table, Ranking({}, {}))
            ranking.columns[column], ranking.rows[column] = coefficient, len(values)
    return tables


def spearman(pairs: Sequence[tuple[float, float]]) -> float | None:
    """The coefficient, or None if the pairs are too few or one side is all ties."""
    theirs, ours = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    if len(pairs) < FEWEST_ROWS or len(set(theirs)) == 1 or len(set(ours)) == 1:
        return None
    from scipy.stats import spearmanr  # this import takes a second, and few papers rank anything

    return round(float(spearmanr(theirs, ours).statistic), DECIMALS)


def ranking_fields(ranking: Ranking | None, column: str) -> dict[str, object]:
    if ranking is None:
        return {}
    return {"rank_correlation": ranking.overall, "column_rank_correlation": ranking.columns.get(column)}


def ranking_table(table: str, ranking: Ranking) -> Table:
    lines: list[dict[str, object]] = [
        {"column": column, "rows": ranking.rows[column], "rank_correlation": f"{coefficient:.3f}"}
        for column, coefficient in ranking.columns.items()
    ]
    return Table(
        lines, f"{table}: Spearman rank correlation with the paper {ranking.overall:.3f}, the mean of"
    )
