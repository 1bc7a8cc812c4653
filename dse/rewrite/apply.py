"""The step of a point's evaluation that rewrites its assembly and proves the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dse.catalog.instructions import Instruction
from dse.catalog.platform import Platform
from dse.errors import InputError
from dse.rewrite.code.instructions import Reader
from dse.rewrite.code.replace import Analysis, rewrite
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.proof import prove


@dataclass(frozen=True)
class Rewriter:
    """Plain data, which can be sent to a worker."""

    documents: dict[str, dict[str, Any]]
    xlen: int
    rows: tuple[Instruction, ...]

    def __call__(self, texts: Mapping[str, str]) -> dict[str, str]:
        """No text is returned before every replacement in it is proved."""
        proposals = [Proposal.from_document(name, document) for name, document in self.documents.items()]
        rewritten = rewrite(_analysis(tuple(texts.items()), self.xlen, self.rows), proposals)
        for proposal in proposals:
            prove(proposal, [claim for claim in rewritten.claims if claim.use.proposal == proposal])
        return rewritten.texts


def rewriter(proposals: Sequence[Proposal], platform: Platform, xlen: int) -> Rewriter:
    for proposal in proposals:
        if proposal.xlen != xlen:
            raise InputError(
                f"the proposal {proposal.name} needs XLEN {proposal.xlen}; set core.xlen to that"
            )

    rows = tuple(platform.instructions(xlen))
    return Rewriter({p.name: p.document() for p in sorted(proposals, key=lambda p: p.name)}, xlen, rows)


@lru_cache(4)
def _analysis(texts: tuple[tuple[str, str], ...], xlen: int, rows: tuple[Instruction, ...]) -> Analysis:
    return Analysis(dict(texts), Reader(xlen, rows))
