"""Registers for the constants that a loop turns out to need."""

from collections.abc import Sequence


class Constants:
    """Gives each number or table a register on first use, so that a template can load just those."""

    def __init__(self, free: Sequence[str]) -> None:
        self._free = iter(free)
        self.registers: dict[int | str, str] = {}

    def __call__(self, value: int | str) -> str:
        """The register that holds a number, or the address that a string names."""
        if value not in self.registers:
            self.registers[value] = next(self._free)
        return self.registers[value]
