"""A proposed instruction: the patterns that its immediate selects among, and its form in the store."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from dse.errors import InputError
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import rebuilt, substituted
from dse.rewrite.algebra.words import REGISTERS, Word

FORMAT = 1
MAX_PATTERNS = 32  # the immediate has five bits
IMMEDIATE = "k"

# For each register of a proposal, the source of a match that it reads. None stands for the register zero.
Binding = tuple[int | None, ...]


class StoredTerm(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An operation or a register, rotated right and then masked."""

    op: str
    args: tuple["StoredWord", ...] = ()
    table: tuple[int, ...] = ()
    ror: int
    mask: int = msgspec.field(name="and")


class StoredWord(msgspec.Struct, frozen=True):
    """The XOR of some terms and a constant."""

    xor: tuple[StoredTerm, ...]
    constant: int


class StoredProposal(msgspec.Struct, frozen=True):
    """A proposal's name is a hash of this form, and its unit's fingerprint covers the order of the fields."""

    format: int
    xlen: int
    patterns: tuple[StoredWord, ...]


class ProposalUse(NamedTuple):
    """How a proposal computes some pattern."""

    proposal: "Proposal"
    immediate: int
    binding: Binding

    @property
    def immediates(self) -> tuple[int, ...]:
        """The immediates as the instruction is written. A proposal with one pattern has none."""
        return (self.immediate,) if self.proposal.immediate_bits else ()


@dataclass(frozen=True)
class Proposal:
    name: str
    patterns: tuple[Word, ...]  # all of one shape

    @classmethod
    def of(cls, patterns: list[Word]) -> "Proposal":
        ordered = tuple(sorted(patterns, key=lambda pattern: pattern.order))
        text = json.dumps(cls("", ordered).document(), sort_keys=True)
        return cls("x" + hashlib.sha256(text.encode()).hexdigest()[:8], ordered)

    @classmethod
    def from_document(cls, name: str, document: Mapping[str, Any]) -> "Proposal":
        if document["format"] > FORMAT:
            raise InputError(f"the proposal {name} was stored by a newer dse; upgrade to use it")
        stored = msgspec.convert(document, StoredProposal)
        return cls(name, tuple(_read_word(pattern, stored.xlen) for pattern in stored.patterns))

    def document(self) -> dict[str, Any]:
        stored = StoredProposal(FORMAT, self.xlen, tuple(map(_stored_word, self.patterns)))
        return dict(msgspec.to_builtins(stored))

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to a worker without its cached `uses`."""
        return Proposal, (self.name, self.patterns)

    @property
    def xlen(self) -> int:
        return self.patterns[0].xlen

    @property
    def registers(self) -> tuple[str, ...]:
        return REGISTERS[: self.patterns[0].inputs.bit_length()]

    @property
    def immediate_bits(self) -> int:
        return (len(self.patterns) - 1).bit_length()

    @cached_property
    def uses(self) -> dict[Word, ProposalUse]:
        found = {
            special: ProposalUse(self, immediate, binding)
            for immediate, pattern in enumerate(self.patterns)
            for special, binding in special_cases(pattern)
        }
        whole = tuple(range(len(self.registers)))
        return found | {
            pattern: ProposalUse(self, immediate, whole) for immediate, pattern in enumerate(self.patterns)
        }


def uses_of(proposals: Iterable[Proposal]) -> dict[Word, ProposalUse]:
    """How each pattern is computed. Where several proposals can compute it, the last by name does."""
    return {
        word: use
        for proposal in sorted(proposals, key=lambda p: p.name)
        for word, use in proposal.uses.items()
    }


def special_cases(pattern: Word) -> Iterator[tuple[Word, Binding]]:
    """What a pattern computes from one source fewer: with two registers alike, or with one of them zero."""
    count, xlen = len(pattern.registers), pattern.xlen
    if count < 2:
        return
    sources = list(range(count - 1))
    repeated = [(*sources[:place], twin, *sources[place:]) for place in range(count) for twin in range(place)]
    zeroed = [(*sources[:place], None, *sources[place:]) for place in range(count)]
    for binding in (*repeated, *zeroed):
        operands = (words.constant(0, xlen) if n is None else words.register(n, xlen) for n in binding)
        yield substituted(pattern, tuple(operands)), binding


def _stored_word(word: Word) -> StoredWord:
    terms = tuple(
        StoredTerm(
            op=atom.op, args=tuple(map(_stored_word, atom.args)), table=atom.table, ror=turn, mask=mask
        )
        for atom, turn, mask in word.terms
    )
    return StoredWord(terms, word.constant)


def _read_word(stored: StoredWord, xlen: int) -> Word:
    terms = [words.rewired(_read_atom(term, xlen), term.ror, term.mask) for term in stored.xor]
    return words.xor(words.constant(stored.constant, xlen), *terms)


def _read_atom(term: StoredTerm, xlen: int) -> Word:
    if term.op in REGISTERS:
        return words.register(REGISTERS.index(term.op), xlen)
    return rebuilt(term.op, [_read_word(arg, xlen) for arg in term.args], term.table)
