"""Seeded random programs that run unchanged on a core and on QEMU.

A program is a row of blocks. Each block works on a handful of registers, so that most instructions
depend on their neighbours, and then logs them. The log and the data are the program's signature.
"""

import random
import subprocess
from dataclasses import dataclass
from itertools import count

DATA_BYTES = 512
STEPS_PER_BLOCK = 8
REGISTERS_PER_BLOCK = 4

ZERO, LINK, STACK, LOG, DATA = "x0", "x1", "x2", "x3", "x8"  # STACK and DATA both point at the data
FREE = [f"x{n}" for n in range(1, 32) if f"x{n}" not in (STACK, LOG, DATA)]
SHORT = [f"x{n}" for n in range(9, 16)]  # those that every compressed instruction can name

EXTENSIONS = ("zba", "zbb", "zbc", "zbs", "zbkb", "zbkc", "zbkx", "zkne", "zknd", "zknh", "zksed", "zksh")
BRANCHES = ("beq", "bne", "blt", "bge", "bltu", "bgeu")
SIZES = {"b": 1, "h": 2, "w": 4, "d": 8}


@dataclass(frozen=True)
class Form:
    """An instruction that computes: each operand is a register's role, or the range of an immediate."""

    name: str
    operands: tuple


def base_forms(xlen, m):
    def forms(names, *sources):
        return [Form(name, ("rd", *sources)) for name in names.split()]

    signed12 = range(-2048, 2048)
    found = forms("add sub sll slt sltu xor srl sra or and", "rs1", "rs2")
    found += forms("addi slti sltiu xori ori andi", "rs1", signed12)
    found += forms("slli srli srai", "rs1", range(xlen))
    found += forms("lui auipc", range(1 << 20))
    if m:
        found += forms("mul mulh mulhsu mulhu div divu rem remu", "rs1", "rs2")
    if xlen == 64:
        found += forms("addw subw sllw srlw sraw", "rs1", "rs2")
        found += forms("addiw", "rs1", signed12)
        found += forms("slliw srliw sraiw", "rs1", range(32))
        if m:
            found += forms("mulw divw divuw remw remuw", "rs1", "rs2")
    return found


class Generator:
    def __init__(self, seed, xlen, forms, c, misaligned):
        self.random = random.Random(seed)
        self.xlen, self.forms, self.c, self.misaligned = xlen, forms, c, misaligned
        self.word = xlen // 8
        self.load_word, self.store_word = ("ld", "sd") if xlen == 64 else ("lw", "sw")
        self.labels = (f".L{n}" for n in count())
        self.hot = []

    def value(self):
        """Half are corner cases of carries, signs, shifts and division."""
        bits = self.random.choice([self.xlen, 32])
        corners = [0, 1, -1, 2, bits - 1, bits, 1 << bits - 1, -(1 << bits - 1), (1 << bits - 1) - 1]
        plain = [self.random.getrandbits(self.xlen) for _ in corners]
        return self.random.choice(corners + plain) % (1 << self.xlen)

    def register(self):
        return ZERO if self.random.random() < 0.06 else self.random.choice(self.hot)

    def immediate(self, values):
        small = [n for n in range(-32, 32) if n in values]
        return self.random.choice(self.random.choice([small, values, values, [values[0], values[-1]]]))

    def compute(self, form=None, **fixed):
        form = form or self.random.choice(self.forms)
        named = {"rd": self.register(), "rs1": self.register(), "rs2": self.register()}
        if "rs3" in form.operands:
            named["rs3"] = self.register()
        if self.c and self.random.random() < 0.5:
            named["rs1"] = named["rd"]  # the assembler compresses what it can
        named |= fixed
        operands = [named.get(kind) or str(self.immediate(kind)) for kind in form.operands]
        line = f"{form.name} {', '.join(operands)}"
        if form.name == "ctzw":  # QEMU 7.2 counts on into the upper half, so clear that
            return [f"{shift} {named['rs1']}, {named['rs1']}, 32" for shift in ("slli", "srli")] + [line]
        return [line]

    def access(self):
        """A load or store, often through an address that was computed or loaded just before."""
        letter = self.random.choice("bhwd" if self.xlen == 64 else "bhw")
        size = SIZES[letter]
        step = 1 if self.misaligned else size
        names = [f"s{letter}", f"s{letter}", f"l{letter}", f"l{letter}" + "u" * (size < self.word)]
        offset = self.random.randrange(0, self.random.choice([16, 128]), step)
        pointer = self.random.choice(self.hot)
        base, before = self.random.choice(
            [
                (DATA, []),
                (STACK, []),
                (pointer, [f"andi {pointer}, {pointer}, {256 - step}", f"add {pointer}, {pointer}, {DATA}"]),
                (pointer, [f"{self.load_word} {pointer}, -{self.word}({DATA})"]),
            ]
        )
        return [*before, f"{self.random.choice(names)} {self.register()}, {offset}({base})"]

    def shadow(self):
        """Instructions that a jump leaves out."""
        steps = self.random.choices(
            [self.compute, self.access, self.jump], [4, 3, 1], k=self.random.randrange(3)
        )
        return [line for step in steps for line in step()]

    def branch(self):
        label = next(self.labels)
        other = self.random.choice([ZERO, self.register(), self.register()])
        return [
            f"{self.random.choice(BRANCHES)} {self.register()}, {other}, {label}",
            *self.shadow(),
            f"{label}:",
        ]

    def jump(self):
        label, pointer = next(self.labels), self.random.choice(self.hot)
        offset = self.random.choice([0, self.random.randrange(-2048, 2047)])
        odd = self.random.randrange(2)  # jalr drops that bit
        aim = f"lla {pointer}, {label} + {odd - offset}"
        reload = [f"{self.store_word} {pointer}, 0({DATA})", f"{self.load_word} {pointer}, 0({DATA})"]
        jalr = f"jalr {self.register()}, {offset}({pointer})"
        ways = [[f"jal {self.register()}, {label}"], [f"j {label}"], [aim, jalr], [aim, *reload, jalr]]
        if self.c:
            ways += [[f"lla {pointer}, {label}", f"{name} {pointer}"] for name in ("c.jr", "c.jalr")]
        never = self.random.choice([[], [".word 0"], ["ebreak"], [f"sw {ZERO}, 1({DATA})"]])
        return [*self.random.choice(ways), *never, *self.shadow(), f"{label}:"]

    def loop(self):
        label = next(self.labels)
        counter = self.random.choice([name for name in FREE if name not in (*self.hot, LINK)])
        body = self.shadow()
        return [
            f"li {counter}, 3",
            f"{label}:",
            *body,
            f"addi {counter}, {counter}, -1",
            f"bnez {counter}, {label}",
        ]

    def fence(self):
        return ["fence"]

    def log(self, registers):
        stores = [f"{self.store_word} {name}, {self.word * i}({LOG})" for i, name in enumerate(registers)]
        return [*stores, f"addi {LOG}, {LOG}, {self.word * len(registers)}"]

    def fresh(self, register):
        return f"{self.load_word} {register}, {self.random.randrange(-DATA_BYTES, 0, self.word)}({DATA})"

    def block(self, form):
        """Random steps, after one use of `form` whose result is sure to reach the log."""
        self.hot = self.random.sample(self.random.choice([FREE, SHORT]), REGISTERS_PER_BLOCK)
        rd, rs1, rs2 = self.hot[:3]
        lines = [
            self.fresh(rs1),
            self.fresh(rs2),
            *self.compute(form, rd=rd, rs1=rs1, rs2=rs2),
            *self.log([rd]),
        ]
        kinds = [self.compute, self.access, self.branch, self.jump, self.loop, self.fence]
        for step in self.random.choices(kinds, [20, 12, 5, 3, 1, 0.3], k=STEPS_PER_BLOCK):
            lines += step()
        return lines + self.log(self.random.sample(self.hot, len(self.hot)))

    def table(self):
        return [f".{self.word}byte {self.value():#x}" for _ in range(DATA_BYTES // self.word)]

    def program(self, rounds):
        forms = self.random.sample(self.forms * rounds, len(self.forms) * rounds)
        code = [f"lla {DATA}, data", f"mv {STACK}, {DATA}", f"lla {LOG}, log", *map(self.fresh, FREE)]
        code += [line for form in forms for line in self.block(form)] + self.log(FREE)
        log_words = len(forms) * (REGISTERS_PER_BLOCK + 1) + len(FREE)
        # Below `data` lie constants that no store reaches, the last of them a pointer to it.
        data = [*self.table(), f".{self.word}byte data", "begin_signature:", "data:", *self.table()]
        data += ["log:", f".zero {log_words * self.word}", "end_signature:"]
        return FRAME.format(code="\n".join(code), data="\n".join(data))


# A core stops at the store to `tohost`. Under QEMU the program goes on and prints its signature.
FRAME = """
.globl _start, tohost, begin_signature, end_signature
.text
_start:
{code}
li a0, 1
lla a1, tohost
sw a0, 0(a1)
lla a1, begin_signature
lla a2, end_signature
sub a2, a2, a1
li a7, 64
ecall
li a0, 0
li a7, 93
ecall
.data
.balign 8
tohost: .8byte 0
{data}
"""


def random_program(seed, *, xlen=32, m=False, c=False, misaligned=False, extra=(), rounds=1):
    """Assembly that uses each base instruction, and each form in `extra`, at least `rounds` times."""
    return Generator(seed, xlen, base_forms(xlen, m) + list(extra), c, misaligned).program(rounds)


def assemble(source, elf, *, xlen=32, m=False, c=False, extensions=EXTENSIONS):
    """Link at the cores' reset address with the stock tools, whose encodings owe nothing to ours."""
    march = "_".join([f"rv{xlen}i{'m' * m}{'c' * c}", *extensions])
    text, obj = elf.with_suffix(".s"), elf.with_suffix(".o")
    text.write_text(source + "\n")
    subprocess.run(["riscv64-unknown-elf-as", f"-march={march}", "-mno-relax", text, "-o", obj], check=True)
    subprocess.run(
        ["riscv64-unknown-elf-ld", f"-melf{xlen}lriscv", "-Ttext=0x80000000", "-e0x80000000", obj, "-o", elf],
        check=True,
    )
    return elf


def qemu_signature(elf, xlen):
    cpu = ",".join([f"rv{xlen}", *(f"{name}=true" for name in EXTENSIONS)])
    run = subprocess.run(
        [f"qemu-riscv{xlen}", "-cpu", cpu, elf], check=True, stdout=subprocess.PIPE, timeout=60
    )
    return [int.from_bytes(run.stdout[i : i + 4], "little") for i in range(0, len(run.stdout), 4)]
