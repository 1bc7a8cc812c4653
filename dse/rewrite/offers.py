"""What the knob `proposals` offers to the rewriter: new instructions, and sets of ratified ones."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from dse.design.hardware import RATIFIED_PREFIX
from dse.errors import InputError
from dse.rewrite.algebra.words import Word
from dse.rewrite.code.matches import DEFAULT_INPUTS
from dse.rewrite.existing import Existing, ratified_equals
from dse.rewrite.proposal import FORMAT, Proposal, ProposalUse, short_hash


@dataclass(frozen=True)
class Ratified:
    """Instructions of the built-in units, which keep their names, encodings and hardware."""

    name: str
    xlen: int
    mnemonics: tuple[str, ...]

    @classmethod
    def of(cls, mnemonics: Iterable[str], xlen: int) -> "Ratified":
        ordered = tuple(sorted(set(mnemonics)))
        return cls(RATIFIED_PREFIX + short_hash(cls("", xlen, ordered).document()), xlen, ordered)

    def document(self) -> dict[str, Any]:
        return {"format": FORMAT, "xlen": self.xlen, "ratified": list(self.mnemonics)}


Offer = Proposal | Ratified
Use = ProposalUse | Existing


def from_document(name: str, document: Mapping[str, Any]) -> Offer:
    if document["format"] > FORMAT:
        raise InputError(f"the proposal {name} was stored by a newer dse; upgrade to use it")
    if "ratified" in document:
        return Ratified(name, document["xlen"], tuple(document["ratified"]))
    return Proposal.from_document(name, document)


def custom(offers: Iterable[Offer]) -> list[Proposal]:
    return [offer for offer in offers if isinstance(offer, Proposal)]


def most_inputs(offers: Iterable[Offer]) -> int:
    return max([DEFAULT_INPUTS, *(len(proposal.registers) for proposal in custom(offers))])


def uses_of(offers: Sequence[Offer], patterns: Set[Word]) -> dict[Word, Use]:
    """How the offers compute those of the patterns that they can.

    Where several can, a new instruction does, since its unit is there anyway: the last one by name.
    """
    uses: dict[Word, Use] = {}
    if mnemonics := {name for offer in offers if isinstance(offer, Ratified) for name in offer.mnemonics}:
        for pattern in patterns:
            if found := [each for each in ratified_equals(pattern) if each.mnemonic in mnemonics]:
                uses[pattern] = found[0]
    for proposal in sorted(custom(offers), key=lambda proposal: proposal.name):
        uses |= {pattern: use for pattern, use in proposal.uses.items() if pattern in patterns}
    return uses
