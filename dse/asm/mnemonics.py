"""The mnemonics that compilers and the GNU assembler know without an instruction table."""

from typing import NamedTuple

LOAD_BYTES = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "lwu": 4, "ld": 8}
STORE_BYTES = {"sb": 1, "sh": 2, "sw": 4, "sd": 8}
BRANCHES = frozenset(
    f"b{test}{suffix}" for test in ("eq", "ne", "lt", "ge", "gt", "le") for suffix in ("", "u", "z")
)
JUMPS = frozenset(("j", "jal", "jr", "jalr", "jump", "call", "tail"))


_BASE = """
    lui auipc jal jalr beq bne blt bge bltu bgeu addi slti sltiu xori ori andi slli srli srai add sub sll slt
    sltu xor srl sra or and fence fence.i ecall ebreak addiw slliw srliw sraiw addw subw sllw srlw sraw
"""
_MULTIPLYING = "mul mulh mulhsu mulhu div divu rem remu mulw divw divuw remw remuw"
_COMPRESSED = """
    addi4spn lw ld sw sd nop addi addiw jal li addi16sp lui srli srai andi sub xor or and subw addw j
    beqz bnez slli lwsp ldsp jr mv ebreak jalr add swsp sdsp
"""
# What a core itself can run, as a disassembler names it. No pseudo-instruction is among these.
CORE_INSTRUCTIONS = (
    *_BASE.split(),
    *LOAD_BYTES,
    *STORE_BYTES,
    *_MULTIPLYING.split(),
    *(f"c.{name}" for name in _COMPRESSED.split()),
)


class Signature(NamedTuple):
    """The operands of an instruction, in the order in which they are written."""

    has_result: bool
    sources: int
    immediates: int


def _computing(mnemonics: str, sources: int, immediates: int) -> dict[str, Signature]:
    return dict.fromkeys(mnemonics.split(), Signature(True, sources, immediates))


# The assembler also takes an immediate for the second source of these: `add a0, a0, 4` is `addi`.
TAKES_EITHER = _computing("add and or xor sll srl sra slt sltu ror addw sllw srlw sraw rorw", 2, 0)

# Compilers use these by themselves.
_BIT_MANIPULATION = {
    **_computing("clz ctz cpop clzw ctzw cpopw orc.b rev8 brev8 zip unzip", 1, 0),
    **_computing("rori roriw slli.uw bclri bexti binvi bseti", 1, 1),
    **_computing("andn orn xnor rol rolw ror rorw min minu max maxu pack packh packw", 2, 0),
    **_computing("bclr bext binv bset", 2, 0),
    **_computing("add.uw sh1add sh2add sh3add sh1add.uw sh2add.uw sh3add.uw", 2, 0),
}

# The instructions that do nothing but compute a register.
COMPUTING = {
    "nop": Signature(False, 0, 0),
    **TAKES_EITHER,
    **_computing("li lui la lla", 0, 1),
    **_computing("mv not neg negw seqz snez sltz sgtz sext.b sext.h sext.w zext.b zext.h zext.w", 1, 0),
    **_computing("addi andi ori xori slli srli srai slti sltiu addiw slliw srliw sraiw", 1, 1),
    **_computing("sub subw sgt sgtu", 2, 0),
    **_computing(_MULTIPLYING, 2, 0),
    **_BIT_MANIPULATION,
}
PSEUDO_INSTRUCTIONS = (
    frozenset((*COMPUTING, *BRANCHES, *JUMPS, "ret")) - set(CORE_INSTRUCTIONS) - _BIT_MANIPULATION.keys()
)
