"""Which ratified extensions a set of instructions completes."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from dse.catalog.instructions import Instruction, parse_encoding

Encoding = tuple[int, int]  # a mask, and the bits under it
VENDOR_PREFIX = "x"
# The built-in units have all of each, so no other instruction belongs to one.
BUILT_IN_EXTENSIONS = {"zba", "zbb", "zbkb", "zbkc", "zbkx", "zknd", "zkne", "zknh", "zksed", "zksh"}

# bclr, bext, binv and bset, each of which takes the bit's number from a register or an immediate.
_SINGLE_BIT = ("010010 {} rs1 001", "010010 {} rs1 101", "011010 {} rs1 001", "001010 {} rs1 001")


def _without_built_in_unit(xlen: int) -> dict[str, list[str]]:
    """The other ratified extensions that units can implement, as the RISC-V ISA manual encodes them."""
    amount = "0 shamt:5" if xlen == 32 else "shamt:6"
    return {
        "zbc": [f"0000101 rs2 rs1 {funct3} rd 0110011" for funct3 in ("001", "010", "011")],
        "zbs": [
            *(f"{start.format('0 rs2')} rd 0110011" for start in _SINGLE_BIT),
            *(f"{start.format(amount)} rd 0010011" for start in _SINGLE_BIT),
        ],
        "zicond": [f"0000111 rs2 rs1 {funct3} rd 0110011" for funct3 in ("101", "111")],
    }


def extension_members(table: Sequence[Instruction], xlen: int) -> dict[str, set[Encoding]]:
    """What each extension that the table names consists of.

    A standard extension is what the standard says, and one whose instructions we do not know is left out.
    A vendor's extension is all the instructions that name it.
    """
    standard = _without_built_in_unit(xlen)
    members: dict[str, set[Encoding]] = {}
    for row in table:
        for extension in row.extensions:
            if extension in standard:
                members[extension] = set(map(_encoding, standard[extension]))
            elif row.built_in or extension.startswith(VENDOR_PREFIX):
                members.setdefault(extension, set()).add((row.mask, row.match))
    return members


def without_false_claims(row: Instruction) -> Instruction:
    """A user's instruction, less the extensions that it names though they are known not to hold it."""

    def may_hold(extension: str, xlen: int) -> bool:
        standard = _without_built_in_unit(xlen)
        if extension in standard:
            return (row.mask, row.match) in map(_encoding, standard[extension])
        return extension not in BUILT_IN_EXTENSIONS

    kept = tuple(name for name in row.extensions if any(may_hold(name, xlen) for xlen in row.xlens))
    return replace(row, extensions=kept, status="custom" if row.extensions and not kept else row.status)


def complete_extensions(
    present: Collection[Instruction], table: Sequence[Instruction], xlen: int
) -> list[str]:
    encodings = {(row.mask, row.match) for row in present}
    return sorted(name for name, members in extension_members(table, xlen).items() if members <= encodings)


def _encoding(text: str) -> Encoding:
    match, fields = parse_encoding(text, "the table of extensions")
    return 0xFFFFFFFF ^ sum(field.mask for field in fields), match
