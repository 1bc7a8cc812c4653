"""Reads a `-march` string, or the `Tag_RISCV_arch` attribute of an ELF file, as hardware knobs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dse import names
from dse.catalog.knobs import Value
from dse.catalog.platform import Platform
from dse.design.hardware import unit_words
from dse.errors import InputError

# Extensions that stand for others.
SHORTHANDS = {
    "g": ("m", "a", "f", "d", "zicsr", "zifencei"),
    "b": ("zba", "zbb", "zbs"),
    "zk": ("zkn", "zkr", "zkt"),
}
CORE_KNOBS: dict[str, tuple[str, Value]] = {
    "m": ("core.m", "fast"),
    "zmmul": ("core.m", "fast"),
    "c": ("core.c", True),
    "zca": ("core.c", True),
}
# These ask nothing more of a core. RV32E is a subset, hints are base instructions, and Zkt only promises
# that the time of certain instructions does not depend on their data.
NEED_NOTHING = ("i", "e", "zkt", "zihintpause", "zihintntl", "zicbop")
# The other standard extensions. Knowing them tells a misspelling from something that the core lacks.
STANDARD = (
    *("a", "f", "d", "q", "v", "h", "zicsr", "zifencei", "zicntr", "zihpm", "zicond", "zicbom", "zicboz"),
    *(
        "zimop",
        "zicfilp",
        "zicfiss",
        "zilsd",
        "zic64b",
        "ziccamoa",
        "ziccamoc",
        "ziccif",
        "zicclsm",
        "ziccrse",
    ),
    *("zaamo", "zalrsc", "zalasr", "zabha", "zacas", "zawrs", "za64rs", "za128rs", "zama16b", "ztso"),
    *("zfa", "zfh", "zfhmin", "zfbfmin", "zfinx", "zdinx", "zqinx", "zhinx", "zhinxmin"),
    *("zcb", "zcd", "zce", "zcf", "zclsd", "zcmop", "zcmp", "zcmt", "zbc", "zbs", "zkr"),
)
# The families of vector, privileged and vendors' extensions.
_OTHER_FAMILIES = re.compile(r"(zv|s[dhmsuv]|x)[a-z0-9]+")
_VERSION = r"(?:\d+(?:p\d+)?)"
_LETTERS = rf"(?:[iegmafdqcbvh]{_VERSION}?)+"


@dataclass(frozen=True)
class IsaChoice:
    knobs: dict[str, Value]
    lacking: list[str]  # the extensions that no core or unit has


def read_isa(text: str, platform: Platform, place: str = "--isa") -> IsaChoice:
    """Beside extensions, the string may name units and their groups."""
    spelled = text.strip().strip("\"'").lower().removeprefix("-march=")
    parts = re.fullmatch(rf"rv(32|64)(?=[ieg])({_LETTERS})((?:[_zsx][\w:.+-]*)?)", spelled)
    if parts is None:
        raise InputError(
            f"{place}: cannot read {text!r}; write it as for -march, such as rv32i or rv64imc_zbkb_zkne"
        )
    offered = unit_words(platform)
    knobs: dict[str, Value] = {"core.xlen": int(parts[1])}
    units, lacking = [], []
    words = [
        *_letters(parts[2]),
        *(name for word in re.split("[_+]", parts[3]) for name in _names(word, offered)),
    ]
    for name in dict.fromkeys(part for word in words for part in SHORTHANDS.get(word, [word])):
        if name in CORE_KNOBS:
            knobs.update([CORE_KNOBS[name]])
        elif unit := names.find(name, offered):
            units.append(unit)
        elif name in STANDARD or _OTHER_FAMILIES.fullmatch(name):
            lacking.append(name)
        elif name not in NEED_NOTHING:
            known = [*offered, *CORE_KNOBS, *SHORTHANDS, *NEED_NOTHING, *STANDARD]
            raise names.unknown(name, known, "unit, group or extension", place)
    return IsaChoice({**knobs, "units": "+".join(units)} if units else knobs, lacking)


def _letters(text: str) -> list[str]:
    return list(re.sub(_VERSION, "", text))


def _names(word: str, offered: list[str]) -> Iterator[str]:
    """The extensions between two underscores, without their versions. A unit's name may end in a digit."""
    if names.find(word, offered):
        yield word
    elif re.fullmatch(_LETTERS, word):
        yield from _letters(word)
    elif word:
        yield re.sub(rf"{_VERSION}$", "", word)
