"""What the instructions of the units mac and madd compute, on Python's integers."""

from tests.unit_models import WORD, signed

MADD = {
    "maddlu": lambda a, b, c: a * b + c,
    "maddhu": lambda a, b, c: a * b + c >> 32,
    "cacc": lambda a, b, c: c + (a + b >> 32),
}
MAC_TERMS = {
    "mac.mul": lambda a, b: a * b,
    "mac.add": lambda a, b: a + b,
    "mac.sub": lambda a, b: a - b,
}


class CarryUnits:
    def __init__(self):
        self.accumulator = None  # it has no reset

    def execute(self, name, *operands):
        """The operands come in the order of the assembly."""
        if name in MADD:
            return MADD[name](*operands) & WORD
        a, b, fresh, shift = operands
        total = signed((0 if fresh else self.accumulator) + MAC_TERMS[name](a, b), 72)
        self.accumulator = total >> 32 if shift else total
        return total & WORD
