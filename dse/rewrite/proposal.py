"""A proposed instruction: the patterns that its immediate selects among, and its form in the store."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from dse.errors import InputError
from dse.rewrite.algebra import words
from dse.rewrite.algebra.operations import rebuilt, substituted
from dse.rewrite.algebra.words import REGISTERS, Atom, Word

FORMAT = 1
MAX_PATTERNS = 32  # the immediate has five bits
IMMEDIATE = "k"

# For each register of a proposal, the source of a match that it reads. None stands for the register zero.
Binding = tuple[int | None, ...]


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
        return cls(name, tuple(_read_word(pattern, document["xlen"]) for pattern in document["patterns"]))

    def document(self) -> dict[str, Any]:
        return {"format": FORMAT, "xlen": self.xlen, "patterns": [_word_document(w) for w in self.patterns]}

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


def _word_document(word: Word) -> dict[str, Any]:
    terms = [{**_atom_document(atom), "ror": rotation, "and": mask} for atom, rotation, mask in word.terms]
    return {"xor": terms, "constant": word.constant}


def _atom_document(atom: Atom) -> dict[str, Any]:
    document = {"op": atom.op, "args": [_word_document(arg) for arg in atom.args], "table": list(atom.table)}
    return {key: value for key, value in document.items() if value}


def _read_word(document: Mapping[str, Any], xlen: int) -> Word:
    terms = [words.rewired(_read_atom(term, xlen), term["ror"], term["and"]) for term in document["xor"]]
    return words.xor(words.constant(document["constant"], xlen), *terms)


def _read_atom(document: Mapping[str, Any], xlen: int) -> Word:
    if document["op"] in REGISTERS:
        return words.register(REGISTERS.index(document["op"]), xlen)
    args = [_read_word(arg, xlen) for arg in document["args"]]
    return rebuilt(document["op"], args, tuple(document.get("table", ())))
