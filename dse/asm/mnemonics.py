"""The mnemonics that compilers and the GNU assembler know without an instruction table."""

from typing import NamedTuple

LOAD_BYTES = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "lwu": 4, "ld": 8}
STORE_BYTES = {"sb": 1, "sh": 2, "sw": 4, "sd": 8}
BRANCHES = frozenset(
    f"b{test}{suffix}" for test in ("eq", "ne", "lt", "ge", "gt", "le") for suffix in ("", "u", "z")
)
JUMPS = frozenset(("j", "jal", "jr", "jalr", "jump", "call", "tail"))


class Signature(NamedTuple):
    """The operands of an instruction, in the order in which they are written."""

    has_result: bool
    sources: int
    immediates: int


def _computing(mnemonics: str, sources: int, immediates: int) -> dict[str, Signature]:
    return dict.fromkeys(mnemonics.split(), Signature(True, sources, immediates))


# The assembler also takes an immediate for the second source of these: `add a0, a0, 4` is `addi`.
TAKES_EITHER = _computing("add and or xor sll srl sra slt sltu ror addw sllw srlw sraw rorw", 2, 0)

# The instructions that do nothing but compute a register.
COMPUTING = {
    "nop": Signature(False, 0, 0),
    **TAKES_EITHER,
    **_computing("li lui la lla", 0, 1),
    **_computing("mv not neg negw seqz snez sltz sgtz sext.b sext.h sext.w zext.b zext.h zext.w", 1, 0),
    **_computing("addi andi ori xori slli srli srai slti sltiu addiw slliw srliw sraiw", 1, 1),
    **_computing("sub subw sgt sgtu", 2, 0),
    **_computing("mul mulh mulhu mulhsu div divu rem remu mulw divw divuw remw remuw", 2, 0),
    # Bit manipulation, which compilers use by themselves.
    **_computing("clz ctz cpop clzw ctzw cpopw orc.b rev8 brev8 zip unzip", 1, 0),
    **_computing("rori roriw slli.uw bclri bexti binvi bseti", 1, 1),
    **_computing("andn orn xnor rol rolw min minu max maxu pack packh packw bclr bext binv bset", 2, 0),
    **_computing("add.uw sh1add sh2add sh3add sh1add.uw sh2add.uw sh3add.uw", 2, 0),
}
