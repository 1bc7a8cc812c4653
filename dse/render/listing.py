"""Assembly text, line by line: parsing, region tags and layout."""

import re
from dataclasses import dataclass
from functools import lru_cache

TEMPORARIES = ("t0", "t1", "t2", "t3", "t4", "t5", "t6")
ARGUMENTS = ("a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7")
SAVED = tuple(f"s{index}" for index in range(12))
REGISTERS = (
    "zero",
    "ra",
    "sp",
    "gp",
    "tp",
    *TEMPORARIES[:3],
    *SAVED[:2],
    *ARGUMENTS,
    *SAVED[2:],
    *TEMPORARIES[3:],
)

LOAD_BYTES = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "lwu": 4, "ld": 8}
STORE_BYTES = {"sb": 1, "sh": 2, "sw": 4, "sd": 8}
CONTROL = re.compile(r"b(eq|ne|lt|ge|gt|le)[uz]?|j|jal|jalr|jr|ret|call|tail|ecall|ebreak|fence|auipc")

REGION_TAG = re.compile(r"#\s*@([\w-]+)\s*$")
REGION_SYMBOL = "dse.region."
_LABEL = re.compile(r"\s*([\w.$]+:)")


@dataclass(frozen=True)
class Line:
    label: str = ""
    mnemonic: str = ""  # or directive
    operands: str = ""
    comment: str = ""

    @staticmethod
    @lru_cache(maxsize=1 << 14)  # nested regions and filters each read their lines again
    def parse(text: str) -> "Line":
        label = _LABEL.match(text)
        rest = text[label.end() :] if label else text
        code, mark, comment = (rest, "", "") if '"' in rest.partition("#")[0] else rest.partition("#")
        mnemonic, operands = [*code.split(None, 1), "", ""][:2]
        return Line(label[1] if label else "", mnemonic, operands.strip(), (mark + comment).rstrip())

    @property
    def is_instruction(self) -> bool:
        return bool(self.mnemonic) and (self.mnemonic == ".insn" or not self.mnemonic.startswith("."))

    def __str__(self) -> str:
        code = f"    {self.mnemonic:7} {self.operands}".rstrip() if self.mnemonic else ""
        text = f"{code:39} {self.comment}".rstrip() if code else f"    {self.comment}".rstrip()
        return "\n".join(part for part in (self.label, text) if part)


def parse(text: str) -> list[Line]:
    return [Line.parse(line) for line in text.splitlines() if line.strip()]


def tidy(text: str) -> str:
    """Aligns what macros left ragged, with a blank line before each section and each paragraph's comment."""
    rows: list[str] = []
    previous = Line()
    for line in parse(text):
        opens = line.mnemonic == ".section" or not (line.mnemonic or line.label)
        if opens and previous.mnemonic:
            rows.append("")
        rows.append(str(line))
        previous = line
    return "\n".join(rows) + "\n"


def tag_region(name: str, text: str) -> str:
    """Tags ride on each instruction as a comment, so that they survive scheduling and rewriting."""
    if not re.fullmatch(r"[\w-]+", name):
        raise ValueError(f"the region name {name!r} may hold only letters, digits, - and _")
    lines = text.splitlines()
    untagged = (Line.parse(line).is_instruction and not REGION_TAG.search(line) for line in lines)
    return "".join(
        f"{line} # @{name}\n" if tag else f"{line}\n" for line, tag in zip(lines, untagged, strict=True)
    )


def with_region_symbols(text: str) -> str:
    """Adds a symbol `dse.region.N.NAME` wherever the region changes; NAME is empty outside any."""
    rows, current = [], None
    for number, row in enumerate(text.splitlines()):
        line = Line.parse(row)
        if line.mnemonic in (".section", ".text") or line.label:
            current = None
        if line.is_instruction and (region := tag[1] if (tag := REGION_TAG.search(row)) else "") != current:
            rows.append(f'"{REGION_SYMBOL}{number}.{region}":')
            current = region
        rows.append(row)
    return "\n".join(rows) + "\n"
