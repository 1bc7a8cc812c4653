"""Says in the user's terms why code did not build, and what would cure it."""

import re
from collections.abc import Iterator, Mapping

from dse.design.hardware import Hardware
from dse.errors import PointFailure, ToolFailure

SHOWN_NAMES = 4

_UNDEFINED = re.compile(r"undefined reference to `([^']+)'|required symbol `([^']+)' not defined")
_DEFINED_TWICE = re.compile(r"multiple definition of `([^']+)'")
_MISSING_HEADER = re.compile(r"fatal error: '?([^\s:']+)(?:: No such file|' file not found)")
_PRIMITIVE_HEADER = re.compile(r"(crypto_[a-z]+)_([a-z0-9]+)\.h")
_OTHER_PROCESSORS = re.compile(r"\w*intrin\.h|arm_\w+\.h|altivec\.h|cpuid\.h|avr/\w+\.h")
# What a compiler or the assembler says of code for a larger core, and the setting that gives one.
_LARGER_CORES = {
    "core.m=fast": r"unrecognized opcode `(mul|div|rem)",
    "core.c=true": r"unrecognized opcode `c\.",
    "core.xlen=64": r"unrecognized opcode `(ld|sd|lwu|\w+w) |__u?int128",
}


def with_remedy(error: ToolFailure, hardware: Hardware, left_out: Mapping[str, str]) -> PointFailure:
    """`left_out` has the error of each source that does not compile, and that nothing seemed to need."""
    if names := undefined_names(error):
        lines = [f"no source defines {_listed(names)}; add the file that does"]
        lines += [f"{name} was left out, because {reason}" for name, reason in left_out.items()]
        return PointFailure("\n".join(lines))
    if names := _DEFINED_TWICE.findall(error.log):
        return PointFailure(f"two sources define {_listed(names)}; keep only the one that is meant")
    error.args = ("\n".join([str(error), *_remedies(error.log, hardware)]),)
    return error


def undefined_names(error: ToolFailure) -> list[str]:
    return [referenced or required for referenced, required in _UNDEFINED.findall(error.log)]


def _listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(distinct[:SHOWN_NAMES])
    return shown if len(distinct) <= SHOWN_NAMES else f"{shown} and {len(distinct) - SHOWN_NAMES} more"


def _remedies(log: str, hardware: Hardware) -> Iterator[str]:
    for setting, pattern in _LARGER_CORES.items():
        is_set = setting == "core.xlen=64" and hardware.xlen == 64
        if re.search(pattern, log) and not is_set:
            yield f"The code is written for another core; try --set {setting}"
    for header in _MISSING_HEADER.findall(log)[:1]:
        if primitive := _PRIMITIVE_HEADER.fullmatch(header):
            yield (
                f"It calls SUPERCOP's {primitive[1]}/{primitive[2]}; keep both in one tree, "
                "each at OPERATION/PRIMITIVE/IMPLEMENTATION"
            )
        elif _OTHER_PROCESSORS.fullmatch(header):
            yield "The code is written for another processor; name a portable implementation"
