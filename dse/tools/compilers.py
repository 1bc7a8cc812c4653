"""The command that starts each C compiler. Everywhere else, flags are spelled as for GCC with picolibc."""

import re
from collections.abc import Sequence

from dse.tools.toolchain import CLANG, PICOLIBC_SPECS, Toolchain

_ONLY_FOR_GCC = ("-mno-riscv-attribute",)
# The GNU assembler reads Clang's output. It knows neither Clang's own directives nor its DWARF 5.
_FOR_THE_GNU_ASSEMBLER = ("-fno-integrated-as", "-fdebug-default-version=4")
_ATTRIBUTE = re.compile(r"^\s*\.attribute\s.*\n", re.MULTILINE)


def c_command(toolchain: Toolchain, compiler: str, flags: Sequence[str]) -> list[str]:
    """The program and its flags, to which the caller adds what to read and write."""
    flags = [*flags, *toolchain.extra_flags]
    if compiler == CLANG:
        xlen = 64 if "-mabi=lp64" in flags else 32
        own = [f"--target=riscv{xlen}-unknown-elf", "-nostdlibinc", *_FOR_THE_GNU_ASSEMBLER]
        shared = [flag for flag in flags if flag not in _ONLY_FOR_GCC]
        return [toolchain.clang.program, *own, *_without_specs(toolchain, shared)]
    has_picolibc = toolchain.picolibc.gcc == toolchain.gcc
    return [toolchain.gcc.program, *(flags if has_picolibc else _without_specs(toolchain, flags))]


def without_attributes(assembly: str) -> str:
    """The attributes would hold the assembler to the extensions that the compiler was allowed."""
    return _ATTRIBUTE.sub("", assembly)


def _without_specs(toolchain: Toolchain, flags: Sequence[str]) -> list[str]:
    """Spells out what picolibc's specs file does to a compilation."""
    spelled_out = [f"-isystem{toolchain.picolibc.headers}", "-ftls-model=local-exec"]
    return [word for flag in flags for word in (spelled_out if flag == PICOLIBC_SPECS else [flag])]
