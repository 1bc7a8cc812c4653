"""MISTY1's S-boxes (RFC 2994), from the equations in Matsui, "New Block Encryption Algorithm MISTY"."""

# Output bits y0, y1, ... as polynomials in the input bits; bit 0 is the lowest.
S7_EQUATIONS = (
    "x0 + x1x3 + x0x3x4 + x1x5 + x0x2x5 + x4x5 + x0x1x6 + x2x6 + x0x5x6 + x3x5x6 + 1",
    "x0x2 + x0x4 + x3x4 + x1x5 + x2x4x5 + x6 + x0x6 + x3x6 + x2x3x6 + x1x4x6 + x0x5x6 + 1",
    "x1x2 + x0x2x3 + x4 + x1x4 + x0x1x4 + x0x5 + x0x4x5 + x3x4x5 + x1x6 + x3x6 + x0x3x6 + x4x6 + x2x4x6",
    "x0 + x1 + x0x1x2 + x0x3 + x2x4 + x1x4x5 + x2x6 + x1x3x6 + x0x4x6 + x5x6 + 1",
    "x2x3 + x0x4 + x1x3x4 + x5 + x2x5 + x1x2x5 + x0x3x5 + x1x6 + x1x5x6 + x4x5x6 + 1",
    "x0 + x1 + x2 + x0x1x2 + x0x3 + x1x2x3 + x1x4 + x0x2x4 + x0x5 + x0x1x5 + x3x5 + x0x6 + x2x5x6",
    "x0x1 + x3 + x0x3 + x2x3x4 + x0x5 + x2x5 + x3x5 + x1x3x5 + x1x6 + x1x2x6 + x0x3x6 + x4x6 + x2x5x6",
)
S9_EQUATIONS = (
    "x0x4 + x0x5 + x1x5 + x1x6 + x2x6 + x2x7 + x3x7 + x3x8 + x4x8 + 1",
    "x0x2 + x3 + x1x3 + x2x3 + x3x4 + x4x5 + x0x6 + x2x6 + x7 + x0x8 + x3x8 + x5x8 + 1",
    "x0x1 + x1x3 + x4 + x0x4 + x2x4 + x3x4 + x4x5 + x0x6 + x5x6 + x1x7 + x3x7 + x8",
    "x0 + x1x2 + x2x4 + x5 + x1x5 + x3x5 + x4x5 + x5x6 + x1x7 + x6x7 + x2x8 + x4x8",
    "x1 + x0x3 + x2x3 + x0x5 + x3x5 + x6 + x2x6 + x4x6 + x5x6 + x6x7 + x2x8 + x7x8",
    "x2 + x0x3 + x1x4 + x3x4 + x1x6 + x4x6 + x7 + x3x7 + x5x7 + x6x7 + x0x8 + x7x8",
    "x0x1 + x3 + x1x4 + x2x5 + x4x5 + x2x7 + x5x7 + x8 + x0x8 + x4x8 + x6x8 + x7x8 + 1",
    "x1 + x0x1 + x1x2 + x2x3 + x0x4 + x5 + x1x6 + x3x6 + x0x7 + x4x7 + x6x7 + x1x8 + 1",
    "x0 + x0x1 + x1x2 + x4 + x0x5 + x2x5 + x3x6 + x5x6 + x0x7 + x0x8 + x3x8 + x6x8 + 1",
)


def _monomials(equations: tuple[str, ...]) -> dict[int, int]:
    """For each product of input bits, as a mask, the output bits in which it appears."""
    outputs: dict[int, int] = {}
    for bit, equation in enumerate(equations):
        for term in equation.split(" + "):
            inputs = sum(1 << int(index) for index in term.split("x")[1:])
            outputs[inputs] = outputs.get(inputs, 0) | 1 << bit
    return outputs


def _tabulate(monomials: dict[int, int], bits: int) -> list[int]:
    values = [0] * (1 << bits)
    for inputs, outputs in monomials.items():
        for x in range(1 << bits):
            if x & inputs == inputs:
                values[x] ^= outputs
    return values


def c_expression(monomials: dict[int, int]) -> str:
    """All output bits at once, by Horner's rule. It reads xN, which is all ones if input bit N is set."""
    terms = [hex(monomials[0])] if 0 in monomials else []
    for bit in range(9):
        cofactor = {inputs ^ 1 << bit: value for inputs, value in monomials.items() if inputs >> bit == 1}
        if cofactor:
            inner = c_expression(cofactor)
            terms.append(f"(x{bit} & ({inner}))" if len(cofactor) > 1 else f"(x{bit} & {inner})")
    return " ^ ".join(terms)


def spread(d7: int, d9: int) -> int:
    """The middle of FI as one word: d7 at both its places in the output, and d9 at the top."""
    return d9 << 23 | d7 << 9 | d7


def _split(s9: list[int]) -> list[int]:
    """Three tables of 64 entries with S9(x) = A[low] ^ B[high] ^ C[low ^ high], where low and high are the
    lowest and the highest six bits of x. S9 is quadratic, so only C needs products of its outer thirds."""
    c = [s9[i & 7 | i >> 3 << 6] for i in range(64)]
    rest = [s9[x] ^ c[(x ^ x >> 3) & 63] for x in range(512)]
    return rest[:64] + [rest[high << 3] ^ rest[(high & 7) << 3] for high in range(64)] + c


S7_MONOMIALS, S9_MONOMIALS = _monomials(S7_EQUATIONS), _monomials(S9_EQUATIONS)
S7, S9 = _tabulate(S7_MONOMIALS, 7), _tabulate(S9_MONOMIALS, 9)
S9_SPLIT = _split(S9)

# What each part of FI's input adds to the middle of FI.
S7_MERGED = [spread(s ^ x, x) for x, s in enumerate(S7)]
S9_MERGED = [spread(s & 0x7F, s) for s in S9]
