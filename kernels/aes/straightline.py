"""Straight-line programs in which each value is assigned once, and their register allocation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Step(NamedTuple):
    """`result = op(operands)`. An operand that names no value is an immediate or a fixed register."""

    op: str
    result: str
    operands: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.op} {self.result}, {', '.join(self.operands)}"


def allocate(
    steps: Sequence[Step], inputs: Mapping[str, str], outputs: Mapping[str, str], pool: Sequence[str]
) -> list[Step]:
    """The same steps on registers, with no move or spill.

    `inputs` and `outputs` fix the registers of those values; all others may also use `pool`.
    """
    last_use = {operand: time for time, step in enumerate(steps) for operand in step.operands}
    last_use |= dict.fromkeys(outputs, len(steps))
    claimed_at = {outputs[step.result]: time for time, step in enumerate(steps) if step.result in outputs}
    candidates = list(
        dict.fromkeys([*sorted(claimed_at, key=claimed_at.__getitem__), *inputs.values(), *pool])
    )
    home = dict(inputs)
    busy_until = {register: last_use[value] for value, register in inputs.items()}

    def fits(register: str, value: str, time: int) -> bool:
        if busy_until.get(register, 0) > time:
            return False
        if value in outputs:
            return register == outputs[value]
        return last_use[value] <= claimed_at.get(register, len(steps))

    allocated = []
    for time, (op, result, operands) in enumerate(steps):
        register = next((each for each in candidates if fits(each, result, time)), None)
        if register is None:
            raise ValueError(f"no register is free for {result}; reorder the steps or widen the pool")
        allocated.append(Step(op, register, tuple(home.get(operand, operand) for operand in operands)))
        home[result], busy_until[register] = register, last_use[result]
    return allocated
