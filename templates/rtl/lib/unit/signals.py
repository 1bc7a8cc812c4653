"""Names a unit's select signals, and finds the ports that its Verilog uses."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase


def matching(patterns: str, instructions: Sequence[str]) -> list[str]:
    """The instructions that fit one of the space-separated shell patterns."""
    return [name for name in instructions if any(fnmatchcase(name, each) for each in patterns.split())]


def condition(patterns: str, instructions: Sequence[str]) -> str:
    """A Verilog operand that is high while a matching instruction executes."""
    ops = ["op_" + name.replace(".", "_") for name in matching(patterns, instructions)]
    if not ops:
        return "1'b0"
    if len(ops) == len(instructions):
        return "1'b1"
    return ops[0] if len(ops) == 1 else f"({' | '.join(ops)})"


def conditions(users: Mapping[str, str], instructions: Sequence[str]) -> dict[str, str]:
    """The condition for each key whose patterns match some instruction."""
    return {key: condition(each, instructions) for key, each in users.items() if matching(each, instructions)}


def mentioned(names: Sequence[str], verilog: str) -> list[str]:
    """Those of `names` that the code uses as signals; comments and a submodule's ports do not count."""
    words = set(re.findall(r"(?<![.\w])\w+", re.sub(r"//.*", "", verilog)))
    return [name for name in names if name in words]


def ports(body: str, ops: Sequence[str], immediates: Mapping[str, int], xlen: int) -> list[str]:
    """Declares the ports that a unit's body uses, all but `result`."""
    bit, word = "", f"[{xlen - 1}:0]"
    inputs = {
        **dict.fromkeys(("clk", "rst", "valid", *ops), bit),
        **{name: f"[{width - 1}:0]" for name, width in immediates.items()},
        **dict.fromkeys(("rs1", "rs2", "rs3"), word),
        **{"mul_ready": bit, "mul_lower": word, "mul_upper": word},
    }
    outputs = {"mul_valid": bit, "mul_a": word, "mul_a_signed": bit, "mul_b": word, "mul_b_signed": bit}
    return [
        f"{direction:6} wire {ranges[name]:6} {name}"
        for direction, ranges in (("input", inputs), ("output", {**outputs, "ready": bit}))
        for name in mentioned(list(ranges), body)
    ]
