"""A proposed instruction: the patterns that its immediate selects among, and its form in the store."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import PRODUCTS, rebuilt, substituted
from dse.rewrite.algebra.patterns import as_pattern, parts_of
from dse.rewrite.algebra.tables import Entries, lowered
from dse.rewrite.algebra.words import REGISTERS, Word
from dse.rewrite.existing import Binding

FORMAT = 2
MAX_PATTERNS = 32  # the immediate has five bits
MAX_PATTERNS_BESIDE_RS3 = 4  # which leaves it two
IMMEDIATE = "k"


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


class StoredProposal(msgspec.Struct, frozen=True, omit_defaults=True):
    """Without `source_names`, its hash is the name. The unit's fingerprint covers the order of the fields."""

    format: int
    xlen: int
    patterns: tuple[StoredWord, ...]
    source_names: tuple[tuple[str, Entries], ...] = ()


class ProposalUse(NamedTuple):
    """How a proposal computes some pattern."""

    proposal: "Proposal"
    immediate: int
    binding: Binding

    @property
    def mnemonic(self) -> str:
        return self.proposal.name

    @property
    def immediates(self) -> tuple[int, ...]:
        """The immediates as the instruction is written. A proposal with one pattern has none."""
        return (self.immediate,) if self.proposal.immediate_bits else ()


@dataclass(frozen=True)
class Proposal:
    name: str
    patterns: tuple[Word, ...]  # all of one shape
    source_names: tuple[tuple[str, Entries], ...] = ()  # what the mined code calls its tables

    @classmethod
    def of(cls, patterns: Iterable[Word], source_names: Mapping[Entries, str] | None = None) -> "Proposal":
        ordered = tuple(sorted(patterns, key=lambda pattern: pattern.order))
        atoms = (atom for pattern in ordered for atom in parts_of(pattern))
        tables = {lowered(atom.table, ordered[0].xlen).entries for atom in atoms if atom.table}
        known = sorted((name, table) for table, name in (source_names or {}).items() if table in tables)
        return cls("x" + short_hash(cls("", ordered).document()), ordered, tuple(known))

    @classmethod
    def from_document(cls, name: str, document: Mapping[str, Any]) -> "Proposal":
        stored = msgspec.convert(document, StoredProposal)
        patterns = tuple(_read_word(pattern, stored.xlen) for pattern in stored.patterns)
        return cls(name, patterns, stored.source_names)

    def document(self) -> dict[str, Any]:
        # A proposal keeps the oldest format that can hold it, and so its name.
        ops = {atom.op for pattern in self.patterns for atom in parts_of(pattern)}
        is_plain = len(self.registers) < len(REGISTERS) and ops.isdisjoint((*PRODUCTS, "select"))
        patterns = tuple(map(_stored_word, self.patterns))
        stored = StoredProposal(1 if is_plain else FORMAT, self.xlen, patterns, self.source_names)
        return dict(msgspec.to_builtins(stored))

    def __reduce__(self) -> tuple[Any, ...]:
        """It goes to a worker without its cached `uses`."""
        return Proposal, (self.name, self.patterns, self.source_names)

    @property
    def xlen(self) -> int:
        return self.patterns[0].xlen

    @property
    def registers(self) -> tuple[str, ...]:
        return REGISTERS[: self.patterns[0].inputs.bit_length()]

    @property
    def immediate_bits(self) -> int:
        return (len(self.patterns) - 1).bit_length()

    @property
    def multiplies(self) -> bool:
        return any(atom.op in PRODUCTS for atom in parts_of(self.patterns[0]))

    @cached_property
    def uses(self) -> dict[Word, ProposalUse]:
        special = {
            word: ProposalUse(self, immediate, binding)
            for immediate, pattern in enumerate(self.patterns)
            for word, binding in special_cases(pattern)
        }
        registers = tuple(range(len(self.registers)))
        whole = (_bound(pattern, registers) for pattern in self.patterns)
        return special | {word: ProposalUse(self, n, binding) for n, (word, binding) in enumerate(whole)}


def short_hash(document: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:8]


def most_patterns(pattern: Word) -> int:
    """How many of its kind one instruction can select among."""
    return MAX_PATTERNS if len(pattern.registers) < len(REGISTERS) else MAX_PATTERNS_BESIDE_RS3


def special_cases(pattern: Word) -> Iterator[tuple[Word, Binding]]:
    """What a pattern computes from one source fewer: with two registers alike, or with one of them zero."""
    if (count := len(pattern.registers)) < 2:
        return
    sources = list(range(count - 1))
    repeated = [(*sources[:place], twin, *sources[place:]) for place in range(count) for twin in range(place)]
    zeroed = [(*sources[:place], None, *sources[place:]) for place in range(count)]
    for binding in (*repeated, *zeroed):
        yield _bound(pattern, binding)


def _bound(pattern: Word, binding: Binding) -> tuple[Word, Binding]:
    """The pattern that these operands give, in the form that matches have, and the binding for that form."""
    xlen = pattern.xlen
    operands = (words.constant(0, xlen) if n is None else words.register(n, xlen) for n in binding)
    word, places = as_pattern(substituted(pattern, tuple(operands)))
    return word, tuple(places.index(n) if n in places else None for n in binding)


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
