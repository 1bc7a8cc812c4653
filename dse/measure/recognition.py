"""Finds known algorithms in a program by their constants, and the functions that belong to each."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from dse.catalog.signatures import WIDTHS, RotationSignature, Signature, TableSignature
from dse.measure.code_survey import CodeSurvey
from dse.tools.elf import Elf

WORD_BYTES = 4
WORD_MASK = 0xFFFFFFFF
WHOLE_BYTES = {8, 16, 24}
SMALLEST_TELLING_WORD = 0x1000  # any code has smaller ones
# A function is one step of a round, such as SubBytes, if it is this short and its caller runs it this often.
LONGEST_STEP = 500  # instructions
FEWEST_ROUNDS = 8

_BYTE_ORDERS: tuple[Literal["little", "big"], ...] = ("little", "big")


@dataclass(frozen=True)
class Recognized:
    algorithm: str
    found_by: list[str]  # the names of the signatures
    functions: list[str]  # the costliest first
    cycles: int


def recognize(known: Mapping[str, Sequence[Signature]], elf: Elf, code: CodeSurvey) -> list[Recognized]:
    """Only algorithms whose constants some function uses that ran in the timed calls, the costliest first."""
    every = [signature for signatures in known.values() for signature in signatures]
    tables = [signature for signature in every if isinstance(signature, TableSignature)]
    users: dict[Signature, set[int]] = {table: _table_users(table, tables, elf, code) for table in tables}
    users |= {each: _rotating(each, code) for each in every if isinstance(each, RotationSignature)}
    all_users = {function for functions in users.values() for function in functions}
    found = []
    for algorithm, signatures in known.items():
        if own := {function for signature in signatures for function in users[signature]}:
            members = sorted(_completed(own, all_users - own, code), key=lambda f: (-code.cycles[f], f))
            names = [signature.name for signature in signatures if users[signature]]
            cycles = sum(code.cycles[function] for function in members)
            found.append(Recognized(algorithm, names, [code.names[function] for function in members], cycles))
    return sorted(found, key=lambda each: -each.cycles)


def _rotating(signature: RotationSignature, code: CodeSurvey) -> set[int]:
    """The functions that rotate by these amounts and by no others, apart from moving whole bytes."""
    allowed = signature.amounts | WHOLE_BYTES
    return {function for function in code.cycles if signature.amounts <= code.rotations(function) <= allowed}


def _table_users(
    signature: TableSignature, every: Sequence[TableSignature], elf: Elf, code: CodeSurvey
) -> set[int]:
    """The functions that form an address within the table, or that have the constants as immediates."""
    tables, words = list(_tables(signature, elf)), _words(signature)
    # The constants of SHA-512 contain those of SHA-256.
    wider = [_words(other) for other in every if words < _words(other)]

    def uses_it(function: int) -> bool:
        formed = code.constants[function] | code.upper_parts[function]
        points_into_it = any(constant in table for table in tables for constant in code.constants[function])
        if points_into_it or any(table.start in formed for table in tables):
            return True
        return bool(words) and words <= formed and not any(other <= formed for other in wider)

    return set(filter(uses_it, code.cycles))


def _tables(signature: TableSignature, elf: Elf) -> Iterator[range]:
    """The addresses of each variable that holds the numbers."""
    for pattern in _layouts(signature):
        for section in elf.sections:
            for match in re.finditer(pattern, section.data, re.DOTALL):
                start, end = section.address + match.start(), section.address + match.end()
                around = [
                    s for s in elf.symbols if s.address <= start < s.address + s.size and not s.is_function
                ]
                yield (
                    range(around[0].address, around[0].address + around[0].size)
                    if around
                    else range(start, end)
                )


def _layouts(signature: TableSignature) -> set[bytes]:
    """Small numbers may lie in wider entries, as an S-box does in each table that also mixes columns."""
    width = signature.width
    strides = [stride for stride in WIDTHS if stride >= width] if width < WORD_BYTES else [width]
    return {
        (b"." * (stride - width)).join(
            re.escape(number.to_bytes(width, order)) for number in signature.numbers
        )
        for stride in strides
        for order in _BYTE_ORDERS
    }


def _words(signature: TableSignature) -> set[int]:
    """What unrolled code would have as immediates in place of the table."""
    if signature.width < WORD_BYTES:
        return set()
    halves = {number >> shift & WORD_MASK for number in signature.numbers for shift in (0, 32)}
    return {word for word in halves if word >= SMALLEST_TELLING_WORD}


def _completed(users: set[int], foreign: set[int], code: CodeSurvey) -> set[int]:
    """Adds the functions that the users are steps of, and then those that only these call."""
    callers: dict[int, set[int]] = defaultdict(set)
    for caller, callee in code.calls:
        callers[callee].add(caller)

    def is_step_of(function: int, caller: int) -> bool:
        is_short = code.instructions_per_call(function) < LONGEST_STEP
        return is_short and code.calls[caller, function] >= FEWEST_ROUNDS * code.entries[caller]

    members = set(users)
    while more := {up for f in members for up in callers[f] if is_step_of(f, up)} - members - foreign:
        members |= more
    while (
        more := {callee for callee, above in callers.items() if above and above <= members}
        - members
        - foreign
    ):
        members |= more
    return members
