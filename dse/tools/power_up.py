"""Checks that a circuit does the same whatever its flip-flops hold when the power comes on."""

import random
from collections.abc import Collection
from pathlib import Path

from dse.errors import PointFailure
from dse.tools.activity import LANES, Frame, Start, first_difference, initial_start
from dse.tools.circuit import Circuit, Register

SEED = 0


def check_every_start(circuit: Circuit, recording: Path, frame: Frame, parts: Collection[str]) -> None:
    """Replays the recording from the initial values, and with these parts all zeros, all ones and random."""
    initial = initial_start(circuit)
    varied = sum(1 << index for index, flop in enumerate(circuit.flip_flops) if flop.register.part in parts)
    generator = random.Random(SEED)
    values = [0, varied, *(generator.getrandbits(len(circuit.flip_flops)) for _ in range(LANES - 3))]
    starts = list(dict.fromkeys([initial, *(_mixed(initial, value, varied) for value in values)]))
    difference = first_difference(circuit, recording, frame, starts)
    if difference is None:
        return
    if difference.start == initial:
        raise difference.failure
    register = _register_at_fault(circuit, recording, frame, difference.start)
    raise PointFailure(
        f"{register.place or register.part}: the register {register.name} needs a reset. On silicon it "
        "starts with any value, even if it has an initial one, and the job then goes differently; set it "
        "while rst is high, or write it before it is read"
    )


def _register_at_fault(circuit: Circuit, recording: Path, frame: Frame, failing: Start) -> Register:
    """Goes from the initial values to the failing ones, a register at a time, and sees which step fails."""
    initial, taken = initial_start(circuit), 0
    bits: dict[Register, int] = {}
    for index, flop in enumerate(circuit.flip_flops):
        if (initial ^ failing) >> index & 1:
            bits[flop.register] = bits.get(flop.register, 0) | 1 << index
    steps: dict[Start, Register] = {}
    for register, mask in bits.items():
        taken |= mask
        steps[_mixed(initial, failing, taken)] = register
    starts = list(steps)
    batches = (starts[first : first + LANES] for first in range(0, len(starts), LANES))
    differences = (first_difference(circuit, recording, frame, batch) for batch in batches)
    return steps[next(filter(None, differences)).start]


def _mixed(start: Start, other: Start, mask: int) -> Start:
    """`start`, with the bits of `other` under the mask."""
    return start & ~mask | other & mask
