"""A proposal in words, whether it is new or ratified."""

from typing import NamedTuple

from dse.proposing.ratified import rows_of
from dse.rewrite.existing import BASE, equals
from dse.rewrite.offers import Offer, Ratified
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.label import label
from dse.rewrite.unit.notation import expression, pattern_texts, table_names


class Description(NamedTuple):
    label: str
    status: str
    equals: list[str]
    inputs: int
    expression: str
    patterns: list[str]
    tables: dict[str, list[int]]

    @property
    def title(self) -> str:
        if self.status == "ratified":
            return f"Ratified: {self.label}"
        return f"{self.label}, as {' and '.join(self.equals)} is" if self.equals else self.label


def describe(offer: Offer) -> Description:
    if isinstance(offer, Ratified):
        rows = rows_of(offer)
        names, texts = [row.name for row in rows], [f"{row.name}: {row.does}" for row in rows]
        inputs = max(len(row.sources) for row in rows)
        return Description(", ".join(names), "ratified", names, inputs, "; ".join(texts), texts, {})
    tables = {name: list(table) for table, name in table_names(offer).items()}
    texts = pattern_texts(offer)
    return Description(
        label(offer), "custom", _equals(offer), len(offer.registers), expression(offer), texts, tables
    )


def _equals(proposal: Proposal) -> list[str]:
    """The built-in units' instructions that compute its patterns, if there is one for each."""
    found = [[each for each in equals(pattern) if each.status != BASE] for pattern in proposal.patterns]
    return list(dict.fromkeys(each[0].mnemonic for each in found)) if all(found) else []
