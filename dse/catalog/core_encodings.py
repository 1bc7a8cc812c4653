"""The encodings that the cores keep for themselves, and that no unit may take."""

OPCODE, FUNCT3, FUNCT6, FUNCT7 = 0x7F, 0x7000, 0xFC000000, 0xFE000000
OP_IMM, OP_IMM_32, OP, OP_32 = 0b0010011, 0b0011011, 0b0110011, 0b0111011
WHOLE_OPCODES = {
    0b0000011: "the loads",
    0b0100011: "the stores",
    0b1100011: "the branches",
    0b1101111: "jal",
    0b1100111: "jalr",
    0b0110111: "lui",
    0b0010111: "auipc",
    0b0001111: "fence",
    0b1110011: "ecall",
}
_ANY_FUNCT7 = OPCODE | FUNCT3
_SHIFTS = ((0, 1), (0, 5), (0b0100000, 5))  # funct7 and funct3
_IN_WORDS = ((0, 0), (0b0100000, 0), *_SHIFTS, *((1, funct3) for funct3 in (0, 4, 5, 6, 7)))


def _word(opcode: int, funct3: int = 0, funct7: int = 0) -> int:
    return funct7 << 25 | funct3 << 12 | opcode


# Each is a mask, the bits under it, and what they encode.
_PATTERNS = [
    *((0b11, low, "the compressed instructions") for low in range(3)),
    *((OPCODE, opcode, name) for opcode, name in WHOLE_OPCODES.items()),
    *((_ANY_FUNCT7, _word(OP_IMM, f3), "arithmetic on an immediate") for f3 in (0, 2, 3, 4, 6, 7)),
    (_ANY_FUNCT7, _word(OP_IMM_32), "addiw"),
    *((_ANY_FUNCT7 | FUNCT6, _word(OP_IMM, f3, f7), "a shift") for f7, f3 in _SHIFTS),
    *((_ANY_FUNCT7 | FUNCT7, _word(OP_IMM_32, f3, f7), "a shift") for f7, f3 in _SHIFTS),
    (OPCODE | FUNCT7, _word(OP), "arithmetic on registers"),
    (OPCODE | FUNCT7, _word(OP, funct7=1), "the M extension"),
    *((_ANY_FUNCT7 | FUNCT7, _word(OP, f3, 0b0100000), name) for f3, name in ((0, "sub"), (5, "sra"))),
    *((_ANY_FUNCT7 | FUNCT7, _word(OP_32, f3, f7), "arithmetic on 32-bit words") for f7, f3 in _IN_WORDS),
]


def core_clash(mask: int, match: int) -> str | None:
    """What a core would take such a word for."""
    return next((name for bits, value, name in _PATTERNS if not (match ^ value) & mask & bits), None)
