"""Seeded random C with the habits of cryptographic libraries, and near misses of those habits."""

import random
import subprocess

from tests.unit_models import AES_SBOX, MODELS, SM4_SBOX, join, ror, split

CLANG = "clang-22"
QEMU_EXTENSIONS = ("zbkb", "zbkc", "zbkx", "zknd", "zkne", "zknh", "zksed", "zksh")
# The rotations to the right, and the shift, of SHA-256's and SM3's functions.
MIXERS = [((2, 13, 22), 0), ((6, 11, 25), 0), ((7, 18), 3), ((17, 19), 10), ((0, 23, 15), 0), ((0, 17, 9), 0)]
WIDE_MIXERS = [((28, 34, 39), 0), ((14, 18, 41), 0), ((1, 8), 7), ((19, 61), 6)]

HEAD = """
typedef unsigned u32; typedef unsigned char u8; typedef unsigned long long u64;
#define ROR(x, n) ((u32)(x) >> (n) | (u32)(x) << (-(n) & 31))
#define ROR64(x, n) ((x) >> (n) | (x) << (64 - (n)))
#define B(x, n) ((x) >> 8 * (n) & 255)
"""
DRIVER = """
typedef unsigned u32;
u32 run(u32 *state), memory[64];
void _start(void) {
    u32 seed = 1;
    static u32 out[65 * 24];
    for (int call = 0; call < 24; call++) {
        for (int n = 0; n < 64; n++) seed = seed * 1664525 + 1013904223, memory[n] = seed ^ seed >> 15;
        if (call < 2) for (int n = 0; n < 64; n++) ((volatile u32 *)memory)[n] = -call;
        out[65 * call] = run(memory);
        for (int n = 0; n < 64; n++) out[65 * call + 1 + n] = ((volatile u32 *)memory)[n];
    }
    register long a0 asm("a0") = 1, a1 asm("a1") = (long)out, a2 asm("a2") = sizeof out;
    asm volatile("li a7, 64; ecall; li a0, 0; li a7, 93; ecall"
        : "+r"(a0) : "r"(a1), "r"(a2) : "a7", "memory");
}
"""


def swapped(word):
    return join(split(word, 32)[::-1])


def table_of(mnemonic, *, big_endian=False, left=0):
    """The entries for a word's lowest byte, or for its highest in big-endian code."""
    entries = [MODELS[mnemonic](32, 0, x, bs=0) % 2**32 for x in range(256)]
    return [ror(swapped(entry) if big_endian else entry, -left) for entry in entries]


def c_table(name, entries, kind="static const u32"):
    return f"{kind} {name}[{len(entries)}] = {{{', '.join(f'{entry}u' for entry in entries)}}};\n"


class _Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.variables, self.callees = [], []

    def tables(self):
        rng, nearly = self.rng, table_of("aes32esmi")
        nearly[rng.randrange(256)] ^= 1 << rng.randrange(32)
        mixing = rng.choice(["aes32esmi", "aes32dsmi", "sm4ed"])
        return [
            *(c_table(f"L{n}", table_of(mixing, left=8 * n)) for n in range(4)),
            c_table("BIG", table_of(mixing, big_endian=True)),
            c_table("NEARLY", nearly),
            c_table("changing", table_of("aes32esmi"), "u32"),
            c_table("S", AES_SBOX, "const u8"),
            c_table("SIGNED", AES_SBOX, "static const signed char"),
            c_table("SM4", SM4_SBOX, "static const u8"),
        ]

    def xor(self, terms):
        """The terms in any order, among others."""
        terms = [*terms, *self.rng.sample(self.variables, self.rng.randrange(3))]
        self.rng.shuffle(terms)
        return f"({' ^ '.join(terms)})"

    def mixer(self, x):
        rng = self.rng
        rotations, shift = rng.choice(MIXERS)
        if rng.random() < 0.15:
            rotations = (*rotations[:-1], rotations[-1] + 1)
        shifted = [f"{x} >> {shift}"] if shift else []
        if (form := rng.randrange(3)) == 0:
            return self.xor([f"ROR({x}, {n})" for n in rotations] + shifted)
        if form == 1:
            halves = [f"{x} >> {n}" for n in rotations] + [f"{x} << {32 - n}" for n in rotations if n]
            return self.xor(halves + shifted)
        nested, amounts = x, sorted(rotations, reverse=True)
        for outer, inner in zip(amounts[1:], amounts, strict=False):
            nested = f"({x} ^ ROR({nested}, {inner - outer}))"
        return self.xor([f"ROR({nested}, {amounts[-1]})", *shifted])

    def expression(self):
        rng = self.rng
        a, b, c, d = words = rng.choices(self.variables, k=4)
        n, at, byte = rng.randrange(1, 32), rng.randrange(250), rng.randrange(4)
        order = rng.choice([(0, 1, 2, 3), (3, 2, 1, 0), rng.sample(range(4), 4)])
        joint = rng.choice("|^+")
        sm4 = " | ".join(f"(u32)SM4[B({a}, {k})] << {8 * k}" for k in range(4))
        last_round = joint.join(f"((u32)S[B({words[k]}, {order[k]})] << {8 * k})" for k in range(4))
        odd_table = rng.choice(["NEARLY", "changing", "SIGNED", f"({b} & 1 ? L0 : L1)", "p"])
        return rng.choice([
            self.mixer(a),
            self.mixer(f"({a} {rng.choice('^+')} {b})"),
            self.xor(f"L{k}[B({words[k]}, {k})]" for k in range(4)),
            self.xor(f"ROR(L0[B({words[k]}, {order[k]})], {-8 * k % 32})" for k in range(4)),
            self.xor(f"ROR(BIG[B({words[k]}, {3 - k})], {8 * k})" for k in range(4)),
            self.xor([f"({last_round})"]),
            f"({{ u32 t = {sm4}; {self.xor(f'ROR(t, {-k % 32})' for k in (0, 2, 10, 18, 24))}; }})",
            self.xor([f"{odd_table}[B({a}, {byte})]", f"L{byte}[{b} >> {n} & {rng.choice([63, 255])}]"]),
            f"S[(({a} & 255) + {rng.randrange(2)}) & 255]",
            f"({a} >> {n} {joint} {rng.choice([a, a, b])} << {rng.choice([32 - n, 32 - n, n])})".replace(
                " + ", " | "
            ),
            f"(((int){a} >> {n}) | {a} << {32 - n})",
            rng.choice([f"ROR({a}, {b} & 31)", f"ROR({a}, -{b} & 31)"]),
            f"({joint.join(f'(B({a}, {order[k]}) << {8 * k})' for k in range(4))})",
            f"({joint.join(f'((u32)((u8 *)m)[{at + order[k]}] << {8 * k})' for k in range(4))})",
            f"(({a} & {rng.choice([0xFF, 0xFFFF, 0x1FFFF])}) | {b} << {rng.choice([8, 16])})",
            f"__builtin_bswap32({a})",
            rng.choice([f"({a} & ~{b})", f"({a} | ~{b})", f"~({a} ^ {b})", f"({a} & {b} ^ ~{a} & {c})"]),
            f"(({a} + {d}) ^ {rng.getrandbits(rng.choice([8, 32]))}u)",
            f"m[{at % 64}]",
        ])  # fmt: skip

    def statement(self, depth):
        rng = self.rng
        a, b = rng.sample(self.variables, 2)
        kind = rng.randrange(22 if depth else 18)
        if kind < 12:
            return f"{a} {rng.choice(['=', '^=', '+='])} {self.expression()};"
        if kind < 14:
            return f"m[{rng.randrange(64)}] ^= {self.expression()};"
        if kind == 14:
            rotations, shift = rng.choice(WIDE_MIXERS)
            terms = [f"ROR64(w, {n})" for n in rotations] + ([f"w >> {shift}"] if shift else [])
            return f"{{ u64 w = (u64){a} << 32 | {b}; w = {' ^ '.join(terms)}; {a} = w >> 32; {b} = w; }}"
        if kind == 15:
            asm = rng.choice(["", "slli %0, %0, 3", "add %0, %0, %1"])
            return f'asm volatile("{asm}" : "+r"({a}) : "r"({b})); changing[B({a}, 1)] ^= {b};'
        if kind == 16:
            return rng.choice(
                [f"p = {a} & 4 ? L2 : L3;", "p = L0;", "choose(&p, m[3]);" * (rng.random() < 0.3)]
            )
        if kind == 17:
            callee = rng.choice([*self.callees, "hook"])
            return f"{a} += {callee}(m, {b});"
        if kind == 18:
            return f"if ({a} & 16) {{ {self.block(depth - 1)} }} else {{ {self.block(0, 2)} }}"
        if kind == 19:
            cases = " ".join(f"case {n}: {self.block(0, 2)} {rng.choice(['break;', ''])}" for n in range(7))
            return f"switch ({a} & 7) {{ {cases} }}"
        return f"for (u32 i = (m[1] & 1) + 2; i--;) {{ {self.block(depth - 1)} }}"

    def block(self, depth, most=8):
        return "\n".join(self.statement(depth) for _ in range(self.rng.randrange(1, most + 1)))

    def function(self, name, depth):
        """Few variables make values overwrite each other; many make the compiler spill."""
        self.variables = [f"v{n}" for n in range(self.rng.choice([3, 6, 14, 26]))]
        loads = ", ".join(f"{name} = m[{n}] + x" for n, name in enumerate(self.variables))
        stores = " ".join(f"m[{32 + n}] += {name};" for n, name in enumerate(self.variables[1:]))
        body = f"const u32 *p = L1; u32 {loads};\n{self.block(depth, 14)}\n{stores} return v0;"
        self.callees.append(name)
        return f"static __attribute__((noinline)) u32 {name}(u32 *m, u32 x) {{\n{body}\n}}\n"

    def program(self):
        return "".join([
            HEAD,
            *self.tables(),
            "static u32 turn(u32 *m, u32 x) { return ROR(x, 9) + m[2]; }\n",
            "u32 (*hook)(u32 *, u32) = turn;\n",
            "__attribute__((noinline)) void choose(const u32 **p, u32 x) { if (x & 2) *p = NEARLY; }\n",
            *(self.function(f"f{n}", depth) for n, depth in enumerate((0, 1, 2))),
            "u32 run(u32 *m) { u32 x = f0(m, 1); x += f1(m, x); return f2(m, x); }\n",
        ])  # fmt: skip


def random_c(seed):
    """It defines `u32 run(u32 *memory)`, for 64 words."""
    return _Generator(seed).program()


def _target(xlen, extensions=()):
    march = "_".join([f"rv{xlen}im", *extensions])
    return [f"-march={march}", "-mabi=ilp32" if xlen == 32 else "-mabi=lp64"]


def compiled(text, *flags, xlen=32, compiler="gcc"):
    command = ["riscv64-unknown-elf-gcc", "-mno-riscv-attribute"]
    if compiler == "clang":
        command = [CLANG, f"--target=riscv{xlen}-unknown-elf", "-fno-integrated-as"]
    command += [*_target(xlen), "-w", "-ffreestanding", *flags, "-S", "-xc", "-o-", "-"]
    assembly = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
    return "".join(line for line in assembly.splitlines(True) if ".attribute" not in line)


def outputs(folder, *assemblies, xlen=32):
    """What `run` returns and leaves in memory, for some inputs, on QEMU."""
    files = []
    for number, text in enumerate([compiled(DRIVER, "-O1", xlen=xlen), *assemblies]):
        files.append(folder / f"{number}.s")
        files[-1].write_text(text)
    march = f"-Wa,{_target(xlen, QEMU_EXTENSIONS)[0]}"
    link = ["riscv64-unknown-elf-gcc", *_target(xlen), march, "-nostdlib", "-Wl,--no-relax", *files, "-lgcc"]
    subprocess.run([*link, "-Wl,--no-warn-rwx-segments", "-o", folder / "run"], check=True)
    cpu = ",".join([f"rv{xlen}", *(f"{name}=true" for name in QEMU_EXTENSIONS)])
    command = [f"qemu-riscv{xlen}", "-cpu", cpu, folder / "run"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout
    assert len(printed) == 4 * 65 * 24
    return printed
