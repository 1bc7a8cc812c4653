"""What an access to memory costs. Memories are outside the netlist, so this is stated and not measured."""

import math
from collections.abc import Mapping

from dse import names
from dse.errors import InputError

ACCESSES = ("fetch", "read", "write")  # of one word: an instruction, and data
# A placeholder of the order of a small SRAM, which follows the library's voltage: 32.4 pJ at 1.8 V.
DEFAULT_PJ_PER_VOLT_SQUARED = 10.0


def default_energies(voltage: float) -> dict[str, float]:
    return dict.fromkeys(ACCESSES, round(DEFAULT_PJ_PER_VOLT_SQUARED * voltage**2, 3))


def parse_energies(text: str, place: str) -> dict[str, float]:
    """Reads `fetch=45,read=20` or one number for every kind of access, in picojoules."""
    found: dict[str, float] = {}
    for item in filter(str.strip, text.split(",")):
        name, has_name, number = item.rpartition("=")
        try:
            energy = float(number)
        except ValueError:
            energy = math.nan
        if not 0 <= energy < math.inf:
            raise InputError(f"{place} {text}: write picojoules as plain numbers, as in fetch=45,read=20")
        kinds = [names.choose(name.strip(), ACCESSES, "kind of access", place)] if has_name else ACCESSES
        found |= dict.fromkeys(kinds, energy)
    return found


def spell_energies(energies: Mapping[str, float]) -> str:
    return ",".join(f"{access}={energies[access]:.12g}" for access in ACCESSES)
