"""Widens an instruction to every rotation amount, so that it also serves code that was not mined."""

from dse.rewrite.algebra import words
from dse.rewrite.algebra.words import Term, Word, ones
from dse.rewrite.proposal import Proposal, most_patterns


def with_every_rotation(proposal: Proposal) -> Proposal | None:
    """None unless its patterns differ only in how far they rotate one part, and the immediate has room."""
    first, xlen = proposal.patterns[0], proposal.xlen
    if not 1 < len(proposal.patterns) < xlen <= most_patterns(first):
        return None
    common = set(first.terms).intersection(*(pattern.terms for pattern in proposal.patterns))
    turning = _word_of([term for term in first.terms if term not in common], xlen)
    fixed = words.xor(first, turning)
    every = {words.xor(fixed, words.rewired(turning, amount, ones(xlen))) for amount in range(xlen)}
    alike = {pattern for pattern in every if pattern.shape == first.shape}
    return Proposal.of(alike) if len(alike) == xlen and alike.issuperset(proposal.patterns) else None


def _word_of(terms: list[Term], xlen: int) -> Word:
    parts = (words.rewired(words.whole(atom, xlen), rotation, mask) for atom, rotation, mask in terms)
    return words.xor(words.constant(0, xlen), *parts)
