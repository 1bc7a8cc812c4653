"""Measures which instructions take a time that depends on their operands."""

from itertools import product

from dse.catalog.variable_time import FUNCTIONS, SHIFTS
from dse.conformance.rig import Miswired, Rig

VALUES = (0, 1, 6, 0x1F, 0xFFFF, 0x12345678, 0x80000000, 0xFFFFFFFF)
MOST_CYCLES_A_TURN = 500
OPENS, CLOSES = 28, 29  # the registers written before and after the instruction
LOOP = """
    la s0, data; li s1, {turns}
1:  lw a1, 0(s0); lw a2, 4(s0); .fill 4, 4, 0x13
    li x{opens}, 0; {name} a0, a1, a2; mv a3, a0; nop; li x{closes}, 0
    addi s0, s0, 8; addi s1, s1, -1; bnez s1, 1b
"""


def variable_times(rig: Rig) -> dict[str, set[str]]:
    """As `Hardware.variable_times` has them. Operands that are not tried here may show more."""
    rig = rig.with_knobs({"core.code_wait": 0, "core.data_wait": 0})
    names = SHIFTS if rig.hardware.variables["m"] == "none" else FUNCTIONS
    return {name: operands for name in names if (operands := _steering_operands(rig, name))}


def check_variable_times(rig: Rig) -> None:
    declared = rig.hardware.variable_times
    for name, operands in variable_times(rig).items():
        if missing := sorted(operands - declared.get(name, set())):
            raise Miswired(
                f"the time of `{name}` depends on {' and '.join(missing)}. "
                "Add that to `variable_time`, or leaks go unseen"
            )


def _steering_operands(rig: Rig, name: str) -> set[str]:
    pairs = list(product(VALUES, VALUES))
    turns = [pairs[0], *pairs]  # the first fills any cache
    code = LOOP.format(turns=len(turns), name=name, opens=OPENS, closes=CLOSES)
    log = rig.run(code, [value for pair in turns for value in pair], MOST_CYCLES_A_TURN * len(turns))
    opened, closed = ([step.cycle for step in log.retired if step.rd == rd] for rd in (OPENS, CLOSES))
    if len(closed) != len(turns):
        raise Miswired(f"it hangs or traps in `{name}`")
    cycles = {pair: end - start for pair, start, end in zip(turns, opened, closed, strict=True)}
    steers = {
        "rs1": any(cycles[a, b] != cycles[VALUES[0], b] for a, b in pairs),
        "rs2": any(cycles[a, b] != cycles[a, VALUES[0]] for a, b in pairs),
    }
    return {operand for operand, does in steers.items() if does}
