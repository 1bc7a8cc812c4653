"""Regions are the named parts of a kernel that a profile counts separately.

Each instruction of a region carries the comment `# @NAME`, which survives scheduling and rewriting.
"""

import re

from dse.asm.printing import text_of
from dse.asm.syntax import Statement, lines_of, parse, parse_line

REGION_SYMBOL = "dse.region."
_TAG = re.compile(r"#\s*@([\w-]+)$")
# A symbol between these would be defined several times.
_REPETITION = {".macro": 1, ".rept": 1, ".irp": 1, ".irpc": 1, ".endm": -1, ".endr": -1}


def tag_region(name: str, text: str) -> str:
    """Tags each instruction that no inner region has tagged."""
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError(f"the region name {name!r} may hold only letters, digits, - and _")

    def needs_tag(line: str) -> bool:
        return any(statement.is_instruction and not _region_of(statement) for statement in parse_line(line))

    return "".join(f"{line} # @{name}\n" if needs_tag(line) else f"{line}\n" for line in lines_of(text))


def with_region_symbols(text: str) -> str:
    """Adds a symbol `dse.region.N.NAME` wherever the region changes. NAME is empty outside any region."""
    marked: list[Statement] = []
    current, depth = None, 0
    for number, statement in enumerate(parse(text)):
        if statement.label or statement.mnemonic in (".section", ".text"):
            current = None
        depth += _REPETITION.get(statement.mnemonic or "", 0)
        if statement.is_instruction and not depth and (region := _region_of(statement)) != current:
            marked.append(Statement(label=f'"{REGION_SYMBOL}{number}.{region}"'))
            current = region
        marked.append(statement)
    return text_of(marked)


def _region_of(statement: Statement) -> str:
    tag = _TAG.search(statement.comment)
    return tag[1] if tag else ""
