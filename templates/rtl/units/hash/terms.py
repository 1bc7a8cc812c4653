"""The three terms that each hash instruction adds up, as Verilog."""


def rotated(amount: int, width: int) -> str:
    """The low `width` bits of rs1, rotated right."""
    return f"{{rs1[{amount - 1}:0], rs1[{width - 1}:{amount}]}}" if amount else f"rs1[{width - 1}:0]"


def shifted(amount: int, width: int) -> str:
    return f"{{{amount}'b0, rs1[{width - 1}:{amount}]}}"


def funnelled(amount: int) -> str:
    """The low word of {rs2, rs1}, rotated right."""
    low, high = ("rs1", "rs2") if amount < 32 else ("rs2", "rs1")
    return f"{{{high}[{amount % 32 - 1}:0], {low}[31:{amount % 32}]}}"


def sums(width: int, *amounts: int) -> list[str]:
    return [rotated(amount, width) for amount in amounts]


def sigma(width: int, first: int, second: int, shift: int) -> list[str]:
    return [rotated(first, width), rotated(second, width), shifted(shift, width)]


# FIPS 180-4, sections 4.1.2 and 4.1.3, and GB/T 32905, section 4.4.
WORD = {
    "sha256sig0": sigma(32, 7, 18, 3),
    "sha256sig1": sigma(32, 17, 19, 10),
    "sha256sum0": sums(32, 2, 13, 22),
    "sha256sum1": sums(32, 6, 11, 25),
    "sm3p0": sums(32, 0, 32 - 9, 32 - 17),
    "sm3p1": sums(32, 0, 32 - 15, 32 - 23),
}
DOUBLE_WORD = {
    "sha512sig0": sigma(64, 1, 8, 7),
    "sha512sig1": sigma(64, 19, 61, 6),
    "sha512sum0": sums(64, 28, 34, 39),
    "sha512sum1": sums(64, 14, 18, 41),
}
# A shift brings the other half's bits into the low half only.
HALF_OF_DOUBLE_WORD = {
    "sha512sig0?": [funnelled(1), funnelled(8), "{rs2[6:0] & {7{op_sha512sig0l}}, rs1[31:7]}"],
    "sha512sig1?": [funnelled(19), funnelled(61), "{rs2[5:0] & {6{op_sha512sig1l}}, rs1[31:6]}"],
    "sha512sum0r": [funnelled(28), funnelled(34), funnelled(39)],
    "sha512sum1r": [funnelled(14), funnelled(18), funnelled(41)],
}


def column(index: int, xlen: int, width: int) -> dict[str, str]:
    """One term of every instruction, `width` bits wide, by the pattern of the instruction's name."""
    words = {
        name: terms[index] if width == 32 else f"{{32'b0, {terms[index]}}}" for name, terms in WORD.items()
    }
    sha512 = DOUBLE_WORD if xlen == 64 else HALF_OF_DOUBLE_WORD
    patterns: dict[str, list[str]] = {}
    for name, term in (words | {name: terms[index] for name, terms in sha512.items()}).items():
        patterns.setdefault(term, []).append(name)
    return {" ".join(names): term for term, names in patterns.items()}
