"""What each instruction computes, written from its specification and sharing nothing with the RTL.

A model takes (xlen, rs1, rs2, **immediates). Its value is taken modulo 2**xlen.
"""

from functools import partial, reduce
from operator import xor

WORD = 0xFFFFFFFF


def signed(value, width):
    value &= (1 << width) - 1
    return value - (value >> (width - 1) << width)


def ror(value, amount, width=32):
    value &= (1 << width) - 1
    amount %= width
    return (value >> amount | value << (width - amount)) & ((1 << width) - 1)


def split(value, width, size=8):
    return [value >> place & ((1 << size) - 1) for place in range(0, width, size)]


def join(parts, size=8):
    return sum(part << size * place for place, part in enumerate(parts))


def clmul(a, b):
    return reduce(xor, (a << i for i in range(b.bit_length()) if b >> i & 1), 0)


def move_bits(value, width, destination):
    return sum((value >> i & 1) << destination(i) for i in range(width))


def grev(value, k, width=32):
    return move_bits(value, width, lambda i: i ^ k)


def shuffle(value, stages, order):
    for n in order:
        if stages >> n & 1:
            value = move_bits(value, 32, lambda i, n=n: i ^ 3 << n if i >> n & 3 in (1, 2) else i)
    return value


def xperm(size, xlen, a, b):
    table = split(a, xlen, size)
    return join([table[index] if index < len(table) else 0 for index in split(b, xlen, size)], size)


def trailing_zeros(value, width):
    return next((i for i in range(width) if value >> i & 1), width)


BITS = {
    "ror": lambda xlen, a, b: ror(a, b, xlen),
    "rol": lambda xlen, a, b: ror(a, -b, xlen),
    "rori": lambda xlen, a, b, shamt: ror(a, shamt, xlen),
    "rorw": lambda xlen, a, b: signed(ror(a, b), 32),
    "rolw": lambda xlen, a, b: signed(ror(a, -b), 32),
    "roriw": lambda xlen, a, b, shamtw: signed(ror(a, shamtw), 32),
    "rev8": lambda xlen, a, b: join(split(a, xlen)[::-1]),
    "brev8": lambda xlen, a, b: join([int(f"{byte:08b}"[::-1], 2) for byte in split(a, xlen)]),
    "zip": lambda xlen, a, b: move_bits(a, 32, lambda i: 2 * i if i < 16 else 2 * (i - 16) + 1),
    "unzip": lambda xlen, a, b: join(split(a, 32, 1)[0::2] + split(a, 32, 1)[1::2], 1),
    "grev": lambda xlen, a, b: grev(a, b & 31),
    "grevi": lambda xlen, a, b, shamt: grev(a, shamt),
    "shfl": lambda xlen, a, b: shuffle(a, b, (3, 2, 1, 0)),
    "shfli": lambda xlen, a, b, stages: shuffle(a, stages, (3, 2, 1, 0)),
    "unshfl": lambda xlen, a, b: shuffle(a, b, (0, 1, 2, 3)),
    "unshfli": lambda xlen, a, b, stages: shuffle(a, stages, (0, 1, 2, 3)),
    "clmul": lambda xlen, a, b: clmul(a, b),
    "clmulh": lambda xlen, a, b: clmul(a, b) >> xlen,
    "xperm4": partial(xperm, 4),
    "xperm8": partial(xperm, 8),
    "andn": lambda xlen, a, b: a & ~b,
    "orn": lambda xlen, a, b: a | ~b,
    "xnor": lambda xlen, a, b: a ^ ~b,
    "pack": lambda xlen, a, b: a % 2 ** (xlen // 2) | b << xlen // 2,
    "packw": lambda xlen, a, b: signed(a & 0xFFFF | b << 16, 32),
    "packh": lambda xlen, a, b: join([a & 0xFF, b & 0xFF]),
    "clz": lambda xlen, a, b: xlen - a.bit_length(),
    "clzw": lambda xlen, a, b: 32 - (a & WORD).bit_length(),
    "ctz": lambda xlen, a, b: trailing_zeros(a, xlen),
    "ctzw": lambda xlen, a, b: trailing_zeros(a, 32),
    "cpop": lambda xlen, a, b: a.bit_count(),
    "cpopw": lambda xlen, a, b: (a & WORD).bit_count(),
    "min": lambda xlen, a, b: min(signed(a, xlen), signed(b, xlen)),
    "max": lambda xlen, a, b: max(signed(a, xlen), signed(b, xlen)),
    "minu": lambda xlen, a, b: min(a, b),
    "maxu": lambda xlen, a, b: max(a, b),
    "sext.b": lambda xlen, a, b: signed(a, 8),
    "sext.h": lambda xlen, a, b: signed(a, 16),
    "zext.h": lambda xlen, a, b: a & 0xFFFF,
    "orc.b": lambda xlen, a, b: join([0xFF if byte else 0 for byte in split(a, xlen)]),
}

ADDRESSES = {
    "sboxaddr": lambda xlen, a, b, bs, scale: b + (split(a, 32)[bs] << min(scale, 2)),
    "sh1add": lambda xlen, a, b: b + 2 * a,
    "sh2add": lambda xlen, a, b: b + 4 * a,
    "sh3add": lambda xlen, a, b: b + 8 * a,
    "add.uw": lambda xlen, a, b: b + (a & WORD),
    "sh1add.uw": lambda xlen, a, b: b + 2 * (a & WORD),
    "sh2add.uw": lambda xlen, a, b: b + 4 * (a & WORD),
    "sh3add.uw": lambda xlen, a, b: b + 8 * (a & WORD),
    "slli.uw": lambda xlen, a, b, shamt: (a & WORD) << shamt,
}


def linear(value, width, rotations, shift=None):
    total = reduce(xor, (ror(value, amount, width) for amount in rotations))
    return total if shift is None else total ^ value % 2**width >> shift


HASHES = {
    "sha256sig0": lambda xlen, a, b: signed(linear(a, 32, (7, 18), 3), 32),
    "sha256sig1": lambda xlen, a, b: signed(linear(a, 32, (17, 19), 10), 32),
    "sha256sum0": lambda xlen, a, b: signed(linear(a, 32, (2, 13, 22)), 32),
    "sha256sum1": lambda xlen, a, b: signed(linear(a, 32, (6, 11, 25)), 32),
    "sha512sig0": lambda xlen, a, b: linear(a, 64, (1, 8), 7),
    "sha512sig1": lambda xlen, a, b: linear(a, 64, (19, 61), 6),
    "sha512sum0": lambda xlen, a, b: linear(a, 64, (28, 34, 39)),
    "sha512sum1": lambda xlen, a, b: linear(a, 64, (14, 18, 41)),
    "sha512sig0l": lambda xlen, a, b: linear(b << 32 | a, 64, (1, 8), 7),
    "sha512sig0h": lambda xlen, a, b: linear(a << 32 | b, 64, (1, 8), 7) >> 32,
    "sha512sig1l": lambda xlen, a, b: linear(b << 32 | a, 64, (19, 61), 6),
    "sha512sig1h": lambda xlen, a, b: linear(a << 32 | b, 64, (19, 61), 6) >> 32,
    "sha512sum0r": lambda xlen, a, b: linear(b << 32 | a, 64, (28, 34, 39)),
    "sha512sum1r": lambda xlen, a, b: linear(b << 32 | a, 64, (14, 18, 41)),
    "sm3p0": lambda xlen, a, b: signed(linear(a, 32, (0, -9, -17)), 32),
    "sm3p1": lambda xlen, a, b: signed(linear(a, 32, (0, -15, -23)), 32),
}


def times(a, b, modulus=0x11B):
    product = clmul(a, b)
    while product > 0xFF:
        product ^= modulus << (product.bit_length() - 9)
    return product


def reciprocals(generator, modulus):
    powers = [1]
    while len(powers) < 255:
        powers.append(times(powers[-1], generator, modulus))
    return {0: 0} | {power: powers[-exponent] for exponent, power in enumerate(powers)}


def sm4_affine(byte):
    return linear(byte, 8, (0, 1, 2, 5, 7)) ^ 0xD3


AES_RECIPROCAL, SM4_RECIPROCAL = reciprocals(3, 0x11B), reciprocals(2, 0x1F5)
AES_SBOX = [linear(AES_RECIPROCAL[x], 8, (0, 4, 5, 6, 7)) ^ 0x63 for x in range(256)]
SM4_SBOX = [sm4_affine(SM4_RECIPROCAL[sm4_affine(x)]) for x in range(256)]
ROUND_CONSTANTS = [0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1B, 0x36]


class Direction:
    """SubBytes, ShiftRows and MixColumns of FIPS 197, or their inverses, on lists of bytes."""

    def __init__(self, sbox, shift, coefficients):
        self.sbox, self.shift, self.coefficients = sbox, shift, coefficients

    def sub(self, state):
        return [self.sbox[byte] for byte in state]

    def shift_rows(self, state):
        return [state[(i + 4 * self.shift * (i % 4)) % 16] for i in range(16)]

    def mix(self, state):
        return [
            reduce(xor, (times(state[i // 4 * 4 + (i + j) % 4], self.coefficients[j]) for j in range(4)))
            for i in range(len(state))
        ]


ENCRYPT = Direction(AES_SBOX, 1, (2, 3, 1, 1))
DECRYPT = Direction([AES_SBOX.index(x) for x in range(256)], -1, (14, 11, 13, 9))


def aes32(direction, mixes, xlen, a, b, bs):
    column = [byte if row == bs else 0 for row, byte in enumerate(direction.sub(split(b, 32)))]
    return a ^ join(direction.mix(column) if mixes else column)


def sm4(rotations, xlen, a, b, bs):
    """The standard's linear layer, on a word that was loaded little-endian."""
    word = SM4_SBOX[split(b, 32)[bs]] << 8 * (3 - bs)
    return signed(a ^ join(split(linear(word, 32, [-left for left in rotations]), 32)[::-1]), 32)


def aes64(direction, mixes, xlen, a, b):
    columns = direction.sub(direction.shift_rows(split(a, 64) + split(b, 64)))[:8]
    return join(direction.mix(columns) if mixes else columns)


def aes64ks1i(xlen, a, b, rnum):
    word = join(ENCRYPT.sub(split(a >> 32, 32)))
    if rnum < 10:
        word = ror(word, 8) ^ ROUND_CONSTANTS[rnum]
    return word << 32 | word


def aes64ks2(xlen, a, b):
    low = a >> 32 ^ b & WORD
    return (low ^ b >> 32) << 32 | low


def gathered(step, places):
    """The model that applies `step` to the bytes named as in "a0 b1 a2 b3"."""
    return lambda xlen, a, b: join(
        step([split({"a": a, "b": b}[source], 32)[int(index)] for source, index in places.split()])
    )


def v5_mix(direction, xlen, a, b):
    p = gathered(direction.mix, "a0 a1 b0 b1")(xlen, a, b)
    q = gathered(direction.mix, "a2 a3 b2 b3")(xlen, a, b)
    return p & 0xFFFF | q << 16


CIPHERS = {
    "aes32esi": partial(aes32, ENCRYPT, False),
    "aes32esmi": partial(aes32, ENCRYPT, True),
    "aes32dsi": partial(aes32, DECRYPT, False),
    "aes32dsmi": partial(aes32, DECRYPT, True),
    "sm4ed": partial(sm4, (0, 2, 10, 18, 24)),
    "sm4ks": partial(sm4, (0, 13, 23)),
    "aes64es": partial(aes64, ENCRYPT, False),
    "aes64esm": partial(aes64, ENCRYPT, True),
    "aes64ds": partial(aes64, DECRYPT, False),
    "aes64dsm": partial(aes64, DECRYPT, True),
    "aes64im": lambda xlen, a, b: join(DECRYPT.mix(split(a, 64))),
    "aes64ks1i": aes64ks1i,
    "aes64ks2": aes64ks2,
    "aes.v1.encs": gathered(ENCRYPT.sub, "a0 a1 a2 a3"),
    "aes.v1.decs": gathered(DECRYPT.sub, "a0 a1 a2 a3"),
    "aes.v1.encm": gathered(ENCRYPT.mix, "a0 a1 a2 a3"),
    "aes.v1.decm": gathered(DECRYPT.mix, "a0 a1 a2 a3"),
    "aes.v2.encs": gathered(ENCRYPT.sub, "a0 b1 a2 b3"),
    "aes.v2.decs": gathered(DECRYPT.sub, "a0 b1 a2 b3"),
    "aes.v2.encm": gathered(ENCRYPT.mix, "a0 a1 b2 b3"),
    "aes.v2.decm": gathered(DECRYPT.mix, "a0 a1 b2 b3"),
    "aes.v5.esrsub.lo": gathered(ENCRYPT.sub, "a0 b3 a2 a1"),
    "aes.v5.esrsub.hi": gathered(ENCRYPT.sub, "b0 a3 b2 b1"),
    "aes.v5.dsrsub.lo": gathered(DECRYPT.sub, "a0 a3 a2 b1"),
    "aes.v5.dsrsub.hi": gathered(DECRYPT.sub, "b0 b3 b2 a1"),
    "aes.v5.emix": partial(v5_mix, ENCRYPT),
    "aes.v5.dmix": partial(v5_mix, DECRYPT),
    "aes.v5.sub": gathered(ENCRYPT.sub, "a0 a1 a2 a3"),
}

KECCAK = {
    "keccak.xrol": lambda xlen, a, b, amount: ror(a ^ b, -amount),
    "keccak.unzip": lambda xlen, a, b, half: join(split(b << 32 | a, 64, 1)[half::2], 1),
    "keccak.zip": lambda xlen, a, b, half: (
        move_bits(b << 32 | a, 64, lambda i: 2 * (i % 32) + i // 32) >> 32 * half
    ),
    "keccak.chi": lambda xlen, a, b, c: a ^ ~b & c,
}

MODELS = KECCAK | BITS | ADDRESSES | HASHES | CIPHERS
