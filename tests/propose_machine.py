"""Random RV32 programs full of replaceable sequences, and an interpreter of their own."""

import random
import re

from dse.asm.decoding import InstructionSet
from dse.rewrite.algebra.operations import value_of
from dse.rewrite.code.replace import Analysis
from dse.rewrite.proposal import MAX_PATTERNS, Proposal

WORD = 0xFFFFFFFF
TEMPORARIES = [*(f"t{n}" for n in range(7)), *(f"a{n}" for n in range(8))]
SAVED = [f"s{n}" for n in range(12)]
SEEN_BY_CALLER = ["a0", "a1", "sp", *SAVED]
TABLE_ADDRESS, STACK = 0x10000, 0x80000


def signed(value, width=32):
    return value - (value >> width - 1 << width)


ALU = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "sll": lambda a, b: a << b % 32,
    "srl": lambda a, b: a >> b % 32,
    "sra": lambda a, b: signed(a) >> b % 32,
    "slt": lambda a, b: signed(a) < signed(b),
    "sltu": lambda a, b: a < b,
}


def analyse(*texts):
    return Analysis({f"{n}.s": text for n, text in enumerate(texts)}, InstructionSet(32))


def matches_of(analysis):
    return [match for block in analysis.blocks for match in analysis.matches(block)[1]]


def proposals_for(patterns):
    """Proposals that together compute all these patterns."""
    by_shape = {}
    for pattern in dict.fromkeys(patterns):
        by_shape.setdefault(pattern.shape, []).append(pattern)
    return [
        Proposal.of(alike[start : start + MAX_PATTERNS])
        for alike in by_shape.values()
        for start in range(0, len(alike), MAX_PATTERNS)
    ]


def execute(text, seed, proposals=()):
    """Calls `main`. Returns what its caller can see, and how many instructions ran."""
    rng, proposed = random.Random(seed), {proposal.name: proposal for proposal in proposals}
    registers = {name: rng.getrandbits(32) for name in TEMPORARIES + SAVED} | {
        "sp": STACK,
        "ra": WORD,
        "zero": 0,
    }
    code, labels, memory = _load(text)
    stored, pc, steps = {}, labels["main"], 0

    def value(operand):
        return registers[operand] if operand in registers else int(operand, 0) & WORD

    def address(operand):
        offset, base = operand.rstrip(")").split("(")
        return registers[base] + int(offset, 0) & WORD

    while pc != WORD:
        mnemonic, *operands = code[pc]
        pc, steps, result = pc + 1, steps + 1, None
        if mnemonic in proposed:
            proposal = proposed[mnemonic]
            sources = [*map(value, operands[1 : 1 + len(proposal.registers)]), 0]
            result = value_of(
                proposal.patterns[int(operands[-1]) if proposal.immediate_bits else 0], *sources[:2]
            )
        elif mnemonic.removesuffix("i") in ALU:
            result = ALU[mnemonic.removesuffix("i")](*map(value, operands[1:]))
        elif mnemonic in ("li", "mv", "not"):
            result = value(operands[1]) ^ -(mnemonic == "not")
        elif mnemonic == "la":
            result = labels[operands[1]]
        elif mnemonic in ("lw", "lbu", "lb"):
            places = range(start := address(operands[1]), start + (4 if mnemonic == "lw" else 1))
            result = int.from_bytes(
                bytes(stored.get(at, memory.get(at, at % 251)) for at in places), "little"
            )
            result = signed(result, 8) if mnemonic == "lb" else result
        elif mnemonic == "sw":
            stored |= dict(enumerate(value(operands[0]).to_bytes(4, "little"), address(operands[1])))
        elif mnemonic in ("bnez", "bltz"):
            taken = value(operands[0]) != 0 if mnemonic == "bnez" else value(operands[0]) >> 31
            pc = labels[operands[1]] if taken else pc
        elif mnemonic == "call":
            registers["ra"], pc = pc, labels[operands[0]]
        else:
            assert mnemonic == "ret", mnemonic
            pc = registers["ra"]
        if result is not None:
            registers[operands[0]] = result & WORD
    stored = {at: byte for at, byte in stored.items() if not STACK - 4 <= at < STACK}  # the return address
    return ([registers[name] for name in SEEN_BY_CALLER], stored), steps


def _load(text):
    code, labels, data, in_code = [], {}, bytearray(), True
    for line in text.splitlines():
        words = re.split(r"[\s,]+", line.partition("#")[0].strip())
        if words[0] in (".text", ".section"):
            in_code = words[0] == ".text"
        elif words[0].endswith(":"):
            labels[words[0][:-1]] = len(code) if in_code else TABLE_ADDRESS + len(data)
        elif words[0] == ".byte":
            data += bytes(int(word) for word in words[1:])
        elif words[0] and not words[0].startswith("."):
            code.append(words)
    return code, labels, dict(enumerate(data, TABLE_ADDRESS))


class _Generator:
    """Few registers make sequences overwrite each other's; many leave the rewriter none to spare."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.table, self.mask, self.counter, *others = rng.sample(TEMPORARIES + SAVED, 27)
        self.registers = others[: rng.choice([4, 7, 24])]
        self.labels = 0

    def sequence(self):
        rng = self.rng
        a, b, rd = rng.choices(self.registers, k=3)
        t, u = rng.sample(self.registers, 2)
        n, byte, op = rng.randrange(1, 32), rng.randrange(4), rng.choice(["xor", "or", "add", "sub", "and"])
        load = rng.choice(["lbu", "lb"])
        texts = [
            f"srli {t}, {a}, {n}; slli {u}, {a}, {32 - n}; or {u}, {u}, {t}; {op} {rd}, {u}, {b}",
            f"srli {t}, {a}, {n}; slli {u}, {b}, {32 - n}; or {rd}, {u}, {t}",
            f"srli {t}, {a}, {8 * byte}; andi {t}, {t}, 0xff; add {t}, {t}, {self.table}; "
            f"{load} {t}, {n}({t}); {op} {rd}, {b}, {t}",
            f"srli {t}, {a}, {n}; andi {t}, {t}, 0x3c; add {t}, {self.table}, {t}; lw {rd}, 8({t})",
            f"lbu {t}, {byte}(sp); add {u}, {t}, {self.table}; lbu {u}, 0({u}); "
            f"slli {u}, {u}, 8; or {rd}, {u}, {t}",
            f"srli {t}, {a}, {n}; xor {t}, {t}, {b}; and {t}, {t}, {self.mask}; xor {b}, {b}, {t}; "
            f"slli {t}, {t}, {n}; xor {a}, {a}, {t}",
            f"not {t}, {a}; {op} {u}, {t}, {b}; srai {rd}, {u}, {n}",
            f"li {t}, {rng.getrandbits(32)}; {op} {rd}, {a}, {t}",
            f"{rng.choice(list(ALU))} {t}, {a}, {b}; mv {rd}, {t}",
            f"sw {a}, {4 * byte}(sp); lw {rd}, {4 * rng.randrange(4)}(sp)",
            f"addi {t}, {a}, {n}; xori {rd}, {t}, -{n}; sw {t}, {4 * byte}(sp)",
        ]
        return rng.choice(texts).split("; ")

    def straight(self, count):
        lines, running = [], []
        while count or running:
            if count and len(running) < self.rng.choice([1, 1, 1, 2, 3]):
                running, count = [*running, self.sequence()], count - 1
            lines.append(self.rng.choice(running).pop(0))
            running = [rest for rest in running if rest]
        return lines

    def body(self, calls):
        rng, lines = self.rng, self.straight(self.rng.randrange(4, 16))
        for _ in range(rng.randrange(3)):
            first, second = sorted(rng.choices(range(len(lines)), k=2))
            self.labels += 1
            lines.insert(second, f".L{self.labels}:")
            lines.insert(first, f"bltz {rng.choice(self.registers)}, .L{self.labels}")
        upsets = [f"addi {self.table}, {self.table}, 4", f"li {self.mask}, 0x0f0f0f0f"]
        for line in [*["call private"] * rng.randrange(calls + 1), *upsets[: rng.choice([0, 0, 0, 1, 2])]]:
            lines.insert(rng.randrange(len(lines)), line)
        return lines

    def program(self):
        lines = [
            *(".text", ".globl main", "main:", "sw ra, -4(sp)"),
            *(f"la {self.table}, table", f"li {self.mask}, 0x00ff00ff", f"li {self.counter}, 3"),
            *self.body(1),
            ".Lloop:",
            *self.body(2),
            *(f"addi {self.counter}, {self.counter}, -1", f"bnez {self.counter}, .Lloop"),
            *self.body(0),
            *(
                f"sw {name}, {16 + 4 * n}(sp)"
                for n, name in enumerate(self.registers)
                if self.rng.random() < 0.8
            ),
            *("lw ra, -4(sp)", "ret", "private:", *self.body(0), "ret", ".section .rodata", "table:"),
            ".byte " + ", ".join(map(str, self.rng.randbytes(280))),
        ]
        return "\n".join(lines) + "\n"


def random_program(seed):
    return _Generator(seed).program()
