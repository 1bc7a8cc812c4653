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

# For rs1 and rs2, which of a match's sources it reads; None for the register zero.
Binding = tuple[int | None, ...]


class Use(NamedTuple):
    """How a proposal computes some pattern."""

    proposal: "Proposal"
    immediate: int
    binding: Binding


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
    def uses(self) -> dict[Word, Use]:
        found = {
            special: Use(self, immediate, binding)
            for immediate, pattern in enumerate(self.patterns)
            for special, binding in special_cases(pattern)
        }
        whole = tuple(range(len(self.registers)))
        return found | {
            pattern: Use(self, immediate, whole) for immediate, pattern in enumerate(self.patterns)
        }


def uses_of(proposals: Iterable[Proposal]) -> dict[Word, Use]:
    """Where several compute one pattern, the last by name does it."""
    return {
        word: use
        for proposal in sorted(proposals, key=lambda p: p.name)
        for word, use in proposal.uses.items()
    }


def special_cases(pattern: Word) -> Iterator[tuple[Word, Binding]]:
    """The functions of one register that a pattern of two computes too."""
    if pattern.inputs == 0b11:
        operands = {0: words.register(0, pattern.xlen), None: words.constant(0, pattern.xlen)}
        for binding in ((0, 0), (None, 0), (0, None)):
            yield substituted(pattern, *(operands[source] for source in binding)), binding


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
