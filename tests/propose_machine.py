"""Random RV32 programs full of replaceable sequences, and an interpreter of their own."""

import random
import re

from dse.asm.decoding import InstructionSet
from dse.catalog.platform import built_in_platform
from dse.proposing.mine import site_of
from dse.rewrite.algebra.integers import value_of
from dse.rewrite.code import program
from dse.rewrite.code.analysis import Analysis
from dse.rewrite.code.replace import BlockReplacer
from dse.rewrite.offers import Ratified
from dse.rewrite.proposal import Proposal, most_patterns
from tests.unit_models import MODELS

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
    "mul": lambda a, b: a * b,
    "mulh": lambda a, b: signed(a) * signed(b) >> 32,
    "mulhu": lambda a, b: a * b >> 32,
}
BRANCHES = {
    "beq": lambda a, b: a == b,
    "bne": lambda a, b: a != b,
    "blt": lambda a, b: signed(a) < signed(b),
    "bge": lambda a, b: signed(a) >= signed(b),
    "bgt": lambda a, b: signed(a) > signed(b),
    "ble": lambda a, b: signed(a) <= signed(b),
    "bltu": lambda a, b: a < b,
    "bgeu": lambda a, b: a >= b,
    "bgtu": lambda a, b: a > b,
    "bleu": lambda a, b: a <= b,
}
ROWS = {row.name: row for row in built_in_platform().instructions(32)}
ALL_RATIFIED = Ratified.of((name for name, row in ROWS.items() if row.status == "ratified"), 32)


def analyse(*texts, inputs=2):
    instructions = InstructionSet.of(built_in_platform(), 32)
    return Analysis({f"{n}.s": text for n, text in enumerate(texts)}, instructions, inputs)


def matches_of(analysis):
    graphs = [graph for stretch in analysis.stretches for graph in analysis.graphs(stretch)]
    return [match for graph in graphs for match in analysis.matched(graph).matches]


def sites_of(analysis):
    return [site_of(analysis, stretch, 0.05) for stretch in analysis.stretches if stretch.body]


def rewrite(analysis, offers, **options):
    return program.rewrite(analysis, BlockReplacer(tuple(offers), **options))


def proposals_for(patterns):
    """Proposals that together compute all these patterns."""
    by_shape = {}
    for pattern in dict.fromkeys(patterns):
        by_shape.setdefault(pattern.shape, []).append(pattern)
    return [
        Proposal.of(alike[start : start + most_patterns(alike[0])])
        for alike in by_shape.values()
        for start in range(0, len(alike), most_patterns(alike[0]))
    ]


def execute(text, seed, proposals=()):
    """Calls `main`. Returns what its caller can see, and how many instructions ran."""
    registers, stored, steps = run(text, seed, proposals)
    stored = {at: byte for at, byte in stored.items() if not STACK - 4 <= at < STACK}  # the return address
    return ([registers[name] for name in SEEN_BY_CALLER], stored), steps


def run(text, seed, proposals=()):
    """Calls `main`. Returns the registers, the bytes stored, and how many instructions ran."""
    rng, proposed = random.Random(seed), {proposal.name: proposal for proposal in proposals}
    registers = {name: rng.getrandbits(32) for name in TEMPORARIES + SAVED}
    registers |= {"sp": STACK, "ra": WORD, "zero": 0}
    code, labels, memory = _load(text)
    stored, pc, steps = {}, labels["main"], 0

    def value(operand):
        return registers[operand] if operand in registers else int(operand, 0) & WORD

    def address(operand):
        offset, base = operand.rstrip(")").split("(")
        return registers[base] + int(offset, 0) & WORD

    def target(label):
        return min(at for at in labels["1"] if at >= pc) if label == "1f" else labels[label]

    while pc != WORD:
        mnemonic, *operands = code[pc]
        pc, steps, result = pc + 1, steps + 1, None
        if mnemonic in proposed:
            proposal, values = proposed[mnemonic], list(map(value, operands[1:]))
            result = value_of(proposal.patterns[values[-1] if proposal.immediate_bits else 0], *values)
        elif mnemonic in ROWS:
            row, values = ROWS[mnemonic], list(map(value, operands[1:]))
            immediates = dict(
                zip((field.name for field in row.immediates), values[len(row.sources) :], strict=True)
            )
            result = MODELS[mnemonic](32, *[*values[: len(row.sources)], 0][:2], **immediates)
        elif mnemonic.removesuffix("i") in ALU:
            result = ALU[mnemonic.removesuffix("i")](*map(value, operands[1:]))
        elif mnemonic in ("li", "mv", "not"):
            result = value(operands[1]) ^ -(mnemonic == "not")
        elif mnemonic == "la":
            label, _, offset = operands[1].partition("+")
            result = labels[label] + int(offset or 0)
        elif mnemonic in ("lw", "lbu", "lb"):
            places = range(start := address(operands[1]), start + (4 if mnemonic == "lw" else 1))
            result = int.from_bytes(
                bytes(stored.get(at, memory.get(at, at % 251)) for at in places), "little"
            )
            result = signed(result, 8) if mnemonic == "lb" else result
        elif mnemonic in ("sw", "sb"):
            data = value(operands[0]).to_bytes(4, "little")[: 4 if mnemonic == "sw" else 1]
            stored |= dict(enumerate(data, address(operands[1])))
        elif test := BRANCHES.get(mnemonic.removesuffix("z")):
            pc = target(operands[-1]) if test(*[*map(value, operands[:-1]), 0][:2]) else pc
        elif mnemonic == "j":
            pc = labels[operands[0]]
        elif mnemonic == "call":
            registers["ra"], pc = pc, labels[operands[0]]
        else:
            assert mnemonic == "ret", mnemonic
            pc = registers["ra"]
        if result is not None:
            registers[operands[0]] = int(result) & WORD
    return registers, stored, steps


def _load(text):
    code, labels, data, in_code = [], {}, bytearray(), True
    for line in text.splitlines():
        words = re.split(r"[\s,]+", line.partition("#")[0].strip())
        if words[0] in (".text", ".section"):
            in_code = words[0] == ".text"
        elif words[0] == "1:":
            labels.setdefault("1", []).append(len(code))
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
            f"mul {t}, {a}, {b}; add {t}, {t}, {u}; sltu {u}, {t}, {u}; "
            f"{rng.choice(['mulh', 'mulhu'])} {rd}, {a}, {b}; add {rd}, {rd}, {u}",
            f"srli {t}, {a}, {n}; {op} {rd}, {b}, {t}; lw {u}, 0(sp); {op} {rd}, {rd}, {u}; "
            f"slli {t}, {a}, {32 - n}; {op} {rd}, {t}, {rd}",
            f"and {t}, {a}, {b}; or {u}, {a}, {b}; and {u}, {u}, {rd}; {op} {rd}, {t}, {u}",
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

    def branching(self):
        """A short branch or loop, as one item of a list of lines, so that nothing comes between them."""
        rng, self.labels = self.rng, self.labels + 2
        (a, b, c), n = rng.choices(self.registers, k=3), rng.randrange(1, 8)
        t, count = rng.sample([name for name in self.registers if name != a], 2)
        first, second, branch = f".L{self.labels - 1}", f".L{self.labels}", rng.choice(list(BRANCHES))
        arm, other = (
            rng.choice([f"mv {a}, {b}", f"li {c}, {n}", f"srli {t}, {a}, {n}; xor {c}, {c}, {t}"])
            for _ in "12"
        )
        again = f"addi {count}, {count}, -1; bnez {count}, {first}"
        texts = [
            f"{branch} {a}, {b}, {first}; {arm}; {first}:",
            f"{branch[:3]}z {a}, {first}; {arm}; j {second}; {first}:; {other}; {second}:",
            f"{branch} {a}, {b}, {second}; {arm}; bltz {c}, {second}; {other}; {second}:",
            f"li {count}, {n}; {first}:; andi {t}, {a}, 1; srli {a}, {a}, 1; beqz {t}, {second}; "
            f"xori {a}, {a}, 0x5a3; {second}:; {again}",
            f"li {count}, {n}; {first}:; slli {t}, {a}, 3; xor {a}, {a}, {t}; {again}",
        ]
        return rng.choice(texts).replace("; ", "\n")

    def body(self, calls):
        rng, lines = self.rng, self.straight(self.rng.randrange(4, 16))
        for _ in range(rng.randrange(3)):
            lines.insert(rng.randrange(len(lines)), self.branching())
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
