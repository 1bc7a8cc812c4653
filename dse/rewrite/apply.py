"""The step of a point's evaluation that rewrites its assembly and proves the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from dse.asm.decoding import InstructionSet
from dse.catalog.platform import Platform
from dse.errors import InputError
from dse.rewrite.code.replace import Analysis, rewrite
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.proof import prove


@dataclass(frozen=True)
class Rewriter:
    """Rewrites assembly to use some proposals. It is plain data, which can be sent to a worker."""

    proposals: tuple[Proposal, ...]
    instructions: InstructionSet

    def __call__(self, texts: Mapping[str, str]) -> dict[str, str]:
        """No text is returned before every replacement in it is proved."""
        rewritten = rewrite(_analysis(tuple(texts.items()), self.instructions), self.proposals)
        for proposal in self.proposals:
            prove(proposal, [claim for claim in rewritten.claims if claim.use.proposal == proposal])
        return rewritten.texts


def rewriter(proposals: Sequence[Proposal], platform: Platform, xlen: int) -> Rewriter:
    for proposal in proposals:
        if proposal.xlen != xlen:
            raise InputError(
                f"the proposal {proposal.name} needs XLEN {proposal.xlen}; set core.xlen to that"
            )

    return Rewriter(
        tuple(sorted(proposals, key=lambda proposal: proposal.name)), InstructionSet.of(platform, xlen)
    )


@lru_cache(4)
def _analysis(texts: tuple[tuple[str, str], ...], instructions: InstructionSet) -> Analysis:
    return Analysis(dict(texts), instructions)
