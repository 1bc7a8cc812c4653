"""Divides the steps of gf-flex's long division among its cycles."""

SHIFTER_STEPS = 3  # a shifter takes about as long as so many steps


def bounds(degree: int, cycles: int) -> list[int]:
    """How many steps are left before each cycle, and after the last.

    The last cycle has both shifters on its longest path, and the others have one.
    """
    steps = degree - 1
    share = (steps + SHIFTER_STEPS) / cycles
    return [max(0, round(steps - cycle * share)) for cycle in range(cycles)] + [0]
