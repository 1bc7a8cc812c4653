"""What each stateless row of the built-in instruction table computes. Tests hold each against its RTL.

`semantics` has the base instructions and the rows that only move bits. The others are here, as are products.
"""

from collections.abc import Callable, Iterable
from functools import cache, partial, reduce

from dse.rewrite.algebra import fields
from dse.rewrite.algebra.operations import PRODUCTS
from dse.rewrite.algebra.semantics import Formula, Lookup, exchanged, extended, formula_of
from dse.rewrite.algebra.words import ones

Definitions = dict[str, Callable[..., Formula]]  # each takes its instruction's immediates

# For each linear function of a hash: its rotations to the right, and its shift to the right if it has one.
HASH_FUNCTIONS: dict[str, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "sha256sum0": ((2, 13, 22), ()),
    "sha256sum1": ((6, 11, 25), ()),
    "sha256sig0": ((7, 18), (3,)),
    "sha256sig1": ((17, 19), (10,)),
    "sha512sum0": ((28, 34, 39), ()),
    "sha512sum1": ((14, 18, 41), ()),
    "sha512sig0": ((1, 8), (7,)),
    "sha512sig1": ((19, 61), (6,)),
    "sm3p0": ((0, 23, 15), ()),
    "sm3p1": ((0, 17, 9), ()),
}
FIXED_MODULI = (0x11B, 0x11D, 0x1009, 0x13, 0x1100B)  # by the immediate that selects them
KEM_PRIME, DSA_PRIME = 3329, 8380417
LOW_WORD: Formula = ("and", "a", ones(32))


@cache
def row_formula(mnemonic: str, registers: int, immediates: tuple[int, ...], xlen: int) -> "Formula | None":
    """The formula of a base instruction, or of a built-in unit's that holds no state."""
    if (formula := formula_of(mnemonic, registers, immediates, xlen)) is not None:
        return formula
    define = _definitions(xlen).get(mnemonic)
    return define(*immediates) if define else None


@cache
def _definitions(xlen: int) -> Definitions:
    return {
        **_products(xlen),
        **_bit_manipulation(xlen),
        **_hashes(xlen),
        **_keccak(),
        **_block_ciphers(xlen),
        **_fixed_fields(),
        **_multiply_add(),
        **_lattices(),
    }


def _joined(op: str, parts: Iterable[Formula]) -> Formula:
    return reduce(lambda left, right: (op, left, right), parts)


def _bits(formula: Formula, low: int, width: int) -> Formula:
    return ("and", ("srl", formula, low), ones(width))


def _if(bit: Formula, formula: Formula) -> Formula:
    """The formula where the bit is 1, and otherwise 0."""
    return ("and", formula, ("sub", 0, bit))


def _either(bit: Formula, if_set: Formula, if_clear: Formula) -> Formula:
    return ("xor", if_clear, _if(bit, ("xor", if_set, if_clear)))


def _carry_less(a: Formula, b: Formula, width: int) -> Formula:
    return _joined("xor", (_if(_bits(b, bit, 1), ("sll", a, bit)) for bit in range(width)))


def _products(xlen: int) -> Definitions:
    whole: Definitions = {op: partial(_joined, op, "ab") for op in PRODUCTS}
    return whole | ({"mulw": lambda: extended(("mul", "a", "b"), 32, xlen)} if xlen > 32 else {})


def _bit_manipulation(xlen: int) -> Definitions:
    def crossbar(size: int) -> Formula:
        def element(low: int) -> Formula:
            index = _bits("b", low, size)
            chosen = ("and", ("srl", "a", ("sll", index, size.bit_length() - 1)), ones(size))
            return ("sll", _if(("sltu", index, xlen // size), chosen), low)

        return _joined("or", map(element, range(0, xlen, size)))

    def network(steps: Iterable[int], *, shuffles: bool) -> Formula:
        """Stages of exchanges, each switched on by a bit of rs2."""
        formula: Formula = "a"
        for step in steps:
            lower = [bit for bit in range(32) if (bit & 3 * step == step if shuffles else not bit & step)]
            formula = _either(_bits("b", step.bit_length() - 1, 1), exchanged(formula, lower, step), formula)
        return formula

    def count_zero(masks: Iterable[int]) -> Formula:
        return _joined("add", (("sltu", ("and", "a", mask), 1) for mask in masks))

    def counts(width: int, suffix: str) -> Definitions:
        return {
            f"clz{suffix}": lambda: count_zero(ones(width) ^ ones(n) for n in range(width)),
            f"ctz{suffix}": lambda: count_zero(ones(n + 1) for n in range(width)),
            f"cpop{suffix}": lambda: _joined("add", (_bits("a", n, 1) for n in range(width))),
        }

    return {
        **counts(xlen, ""),
        **counts(32, "w"),
        "min": lambda: _either(("slt", "a", "b"), "a", "b"),
        "minu": lambda: _either(("sltu", "a", "b"), "a", "b"),
        "max": lambda: _either(("slt", "a", "b"), "b", "a"),
        "maxu": lambda: _either(("sltu", "a", "b"), "b", "a"),
        "orc.b": lambda: _joined(
            "or", (_if(("sltu", 0, _bits("a", low, 8)), 0xFF << low) for low in range(0, xlen, 8))
        ),
        "clmul": lambda: _carry_less("a", "b", xlen),
        "clmulh": lambda: _joined(
            "xor", (_if(_bits("b", bit, 1), ("srl", "a", xlen - bit)) for bit in range(1, xlen))
        ),
        "xperm4": lambda: crossbar(4),
        "xperm8": lambda: crossbar(8),
        "grev": lambda: network((1, 2, 4, 8, 16), shuffles=False),
        "shfl": lambda: network((8, 4, 2, 1), shuffles=True),
        "unshfl": lambda: network((1, 2, 4, 8), shuffles=True),
        "add.uw": lambda: ("add", LOW_WORD, "b"),
        "sh1add.uw": lambda: ("add", ("sll", LOW_WORD, 1), "b"),
        "sh2add.uw": lambda: ("add", ("sll", LOW_WORD, 2), "b"),
        "sh3add.uw": lambda: ("add", ("sll", LOW_WORD, 3), "b"),
        "slli.uw": lambda amount: ("sll", LOW_WORD, amount),
    }


def _hashes(xlen: int) -> Definitions:
    def whole(name: str) -> Formula:
        width, (rotations, shifts) = 64 if name.startswith("sha512") else 32, HASH_FUNCTIONS[name]
        value = _bits("a", 0, width)
        parts: list[Formula] = [("srl", value, amount) for amount in (*rotations, *shifts)]
        parts += [("sll", value, width - amount) for amount in rotations if amount]
        return extended(_joined("xor", parts), width, xlen)

    def half(name: str, *, is_high: bool) -> Formula:
        """The half of a 64-bit result that matches the half in rs1. The other half is in rs2."""
        rotations, shifts = HASH_FUNCTIONS[name]
        parts: list[Formula] = [("srl", "a", amount) for amount in shifts if is_high]
        for amount in rotations if is_high else (*rotations, *shifts):
            near, far = "ab" if amount < 32 else "ba"
            parts += [("srl", near, amount % 32), ("sll", far, -amount % 32)]
        return _joined("xor", parts)

    definitions: Definitions = {name: partial(whole, name) for name in HASH_FUNCTIONS}
    for n in "01":
        definitions[f"sha512sum{n}r"] = partial(half, f"sha512sum{n}", is_high=False)
        definitions[f"sha512sig{n}l"] = partial(half, f"sha512sig{n}", is_high=False)
        definitions[f"sha512sig{n}h"] = partial(half, f"sha512sig{n}", is_high=True)
    return definitions


def _keccak() -> Definitions:
    def gathered(moves: Iterable[tuple[str, int]]) -> Formula:
        """A word of these bits of the sources, from the lowest up."""
        return _joined("or", (("sll", _bits(source, bit, 1), to) for to, (source, bit) in enumerate(moves)))

    return {
        "keccak.xrol": lambda amount: ("ror", ("xor", "a", "b"), -amount % 32),
        "keccak.unzip": lambda half: gathered((source, bit) for source in "ab" for bit in range(half, 32, 2)),
        "keccak.zip": lambda half: gathered(
            (source, 16 * half + bit) for bit in range(16) for source in "ab"
        ),
        "keccak.chi": lambda: ("xor", "a", ("and", ("xor", "b", -1), "c")),
    }


def _aes_byte(source: str, place: int, *, substitutes: bool, mixes: bool, inverse: bool) -> Formula:
    """The share of one byte, such as `a2`, in the column that holds byte `place` of the result."""

    def entry(byte: int) -> int:
        byte = fields.aes_sbox(inverse=inverse)[byte] if substitutes else byte
        column = fields.aes_column(byte, place % 4, inverse=inverse) if mixes else byte << 8 * (place % 4)
        return column << 32 * (place // 4)

    return Lookup(entry, _bits(source[0], 8 * int(source[1]), 8))


def _aes(sources: str, *, substitutes: bool = True, mixes: bool = False, inverse: bool = False) -> Formula:
    """SubBytes, MixColumns or both, of the bytes named as in `a0 b1 a2 b3`."""
    share = partial(_aes_byte, substitutes=substitutes, mixes=mixes, inverse=inverse)
    return _joined("xor", (share(source, place) for place, source in enumerate(sources.split())))


def _block_ciphers(xlen: int) -> Definitions:
    def aes32(place: int, *, mixes: bool, inverse: bool) -> Formula:
        return ("xor", "a", _aes_byte(f"b{place}", place, substitutes=True, mixes=mixes, inverse=inverse))

    def sm4(rotations: tuple[int, ...], place: int) -> Formula:
        def entry(byte: int) -> int:
            """The standard's words are big-endian, and the instructions' are little-endian."""
            word = fields.rotations_left(fields.sm4_sbox()[byte] << 24 - 8 * place, rotations, 32)
            return int.from_bytes(word.to_bytes(4, "big"), "little")

        return extended(("xor", "a", Lookup(entry, _bits("b", 8 * place, 8))), 32, xlen)

    def key_word(number: int) -> Formula:
        word = _aes("a4 a5 a6 a7")
        if number < 10:
            word = ("xor", _aes("a5 a6 a7 a4"), fields.times(1 << number, 1, fields.AES_MODULUS))
        return ("or", word, ("sll", word, 32))

    def mixed_quadrants(*, inverse: bool) -> Formula:
        low, high = (mix(sources, inverse=inverse) for sources in ("a0 a1 b0 b1", "a2 a3 b2 b3"))
        return ("or", _bits(low, 0, 16), ("sll", high, 16))

    mix = partial(_aes, substitutes=False, mixes=True)
    shifted, unshifted = "a0 a5 b2 b7 a4 b1 b6 a3", "a0 b5 b2 a7 a4 a1 b6 b3"
    next_word: Formula = ("xor", ("srl", "a", 32), _bits("b", 0, 32))
    return {
        "aes32esi": partial(aes32, mixes=False, inverse=False),
        "aes32esmi": partial(aes32, mixes=True, inverse=False),
        "aes32dsi": partial(aes32, mixes=False, inverse=True),
        "aes32dsmi": partial(aes32, mixes=True, inverse=True),
        "sm4ed": partial(sm4, (0, 2, 10, 18, 24)),
        "sm4ks": partial(sm4, (0, 13, 23)),
        "aes64es": partial(_aes, shifted),
        "aes64esm": partial(_aes, shifted, mixes=True),
        "aes64ds": partial(_aes, unshifted, inverse=True),
        "aes64dsm": partial(_aes, unshifted, mixes=True, inverse=True),
        "aes64im": partial(mix, "a0 a1 a2 a3 a4 a5 a6 a7", inverse=True),
        "aes64ks1i": key_word,
        "aes64ks2": lambda: ("or", next_word, ("sll", ("xor", next_word, ("srl", "b", 32)), 32)),
        "aes.v1.encs": partial(_aes, "a0 a1 a2 a3"),
        "aes.v1.decs": partial(_aes, "a0 a1 a2 a3", inverse=True),
        "aes.v1.encm": partial(mix, "a0 a1 a2 a3"),
        "aes.v1.decm": partial(mix, "a0 a1 a2 a3", inverse=True),
        "aes.v2.encs": partial(_aes, "a0 b1 a2 b3"),
        "aes.v2.decs": partial(_aes, "a0 b1 a2 b3", inverse=True),
        "aes.v2.encm": partial(mix, "a0 a1 b2 b3"),
        "aes.v2.decm": partial(mix, "a0 a1 b2 b3", inverse=True),
        "aes.v5.sub": partial(_aes, "a0 a1 a2 a3"),
        "aes.v5.esrsub.lo": partial(_aes, "a0 b3 a2 a1"),
        "aes.v5.esrsub.hi": partial(_aes, "b0 a3 b2 b1"),
        "aes.v5.dsrsub.lo": partial(_aes, "a0 a3 a2 b1", inverse=True),
        "aes.v5.dsrsub.hi": partial(_aes, "b0 b3 b2 a1", inverse=True),
        "aes.v5.emix": partial(mixed_quadrants, inverse=False),
        "aes.v5.dmix": partial(mixed_quadrants, inverse=True),
    }


def _in_field(operation: str, modulus: int) -> Formula:
    degree = modulus.bit_length() - 1
    a, b = _bits("a", 0, degree), _bits("b", 0, degree)
    if operation == "ffadd":
        return ("xor", a, b)
    if operation == "ffinv":
        return Lookup(partial(fields.reciprocal, modulus=modulus), a)
    product = _carry_less(a, a if operation == "ffsqr" else b, degree)
    return Lookup(partial(fields.times, b=1, modulus=modulus), product)


def _fixed_fields() -> Definitions:
    def selected(operation: str, index: int) -> Formula:
        return _in_field(operation, FIXED_MODULI[index]) if index < len(FIXED_MODULI) else 0

    definitions: Definitions = {}
    for operation in ("ffadd", "ffmul", "ffinv", "ffsqr"):
        definitions[operation] = partial(selected, operation)
        definitions |= {f"{operation}.{m:x}": partial(_in_field, operation, m) for m in FIXED_MODULI}
    return definitions


def _times(a: Formula, b: Formula, width: int) -> Formula:
    """The low word of the product with the low bits of `b`."""
    return _joined("add", (_if(_bits(b, bit, 1), ("sll", a, bit)) for bit in range(width)))


def _multiply_add() -> Definitions:
    def high_word() -> Formula:
        """By halves, so that no sum overflows."""
        a_low, a_high, b_high = _bits("a", 0, 16), _bits("a", 16, 16), _bits("b", 16, 16)
        lowest = ("add", _times(a_low, "b", 16), _bits("c", 0, 16))
        first = _joined("add", (_times(a_high, "b", 16), ("srl", lowest, 16), ("srl", "c", 16)))
        second = ("add", _times(a_low, b_high, 16), _bits(first, 0, 16))
        return _joined("add", (_times(a_high, b_high, 16), ("srl", first, 16), ("srl", second, 16)))

    return {
        "maddlu": lambda: ("add", _times("a", "b", 32), "c"),
        "maddhu": high_word,
        "cacc": lambda: ("add", "c", ("sltu", ("add", "a", "b"), "a")),
    }


def _modulo(prime: int, operation: str, *sources: Formula) -> Formula:
    """As many bits of each source count as the prime has."""
    a, b, c = (_bits(source, 0, prime.bit_length()) for source in sources)

    def residue(formula: Formula, shift: int = 0) -> Formula:
        return Lookup(lambda value: (value << shift) % prime, formula)

    negated: Formula = ("sub", 2 * prime, b)
    product = [residue(_times(a, ("srl", b, low), 8), low) for low in range(0, prime.bit_length(), 8)]
    terms = {
        "add": [a, b],
        "sub": [a, negated],
        "mirror": [a, a, negated],
        "mul": product,
        "mac": [*product, c],
    }
    return residue(_joined("add", terms[operation]))


def _lattices() -> Definitions:
    def in_halves(operation: str, low: Iterable[Formula], high: Iterable[Formula]) -> Formula:
        return ("or", _modulo(KEM_PRIME, operation, *low), ("sll", _modulo(KEM_PRIME, operation, *high), 16))

    a_high, b_high, c_high = (_bits(source, 16, 16) for source in "abc")
    definitions: Definitions = {"kem.fold": partial(in_halves, "add", ("a", a_high, 0), ("b", b_high, 0))}
    for op in ("add", "sub", "mirror", "mul", "mac"):
        definitions[f"dsa.{op}"] = partial(_modulo, DSA_PRIME, op, *"abc")
        definitions[f"kem.{op}"] = partial(in_halves, op, "abc", (a_high, b_high, c_high))
    for op in ("mul", "mac"):
        definitions[f"kem.{op}x"] = partial(in_halves, op, ("a", b_high, "c"), (a_high, "b", c_high))
    return definitions
