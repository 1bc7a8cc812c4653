"""The instructions of one hardware, as a foreign build can be given them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from dse.rewrite.apply import Rewriter

_ARCHITECTURE = re.compile(r"^\s*\.attribute\s+(?:arch|5)\b.*\n", re.MULTILINE)
_FIRST_WORD = re.compile(r"^[ \t]*([a-z][\w.]*)[ \t].*$", re.MULTILINE)
_LATER_EXTENSIONS = re.compile(r"(?=_[sx])|$")  # in -march, those that start with z come before these


@dataclass(frozen=True)
class AddedInstructions:
    xlen: int
    rewriter: Rewriter
    feature_flags: dict[str, str]  # by the macro that each one defines
    for_the_compiler: tuple[str, ...]  # the complete extensions that a compiler can use by itself
    for_the_assembler: tuple[str, ...]  # the complete extensions that an assembler knows
    singles: dict[str, str]  # each ratified mnemonic outside those, and an extension that has it
    macros: str  # for the mnemonics that no assembler knows

    def flags(self, march: str | None, defined: Collection[str]) -> list[str]:
        """What to add to a command with this -march, under which the compiler defines these macros."""
        new = [name for name in self.for_the_compiler if f"__riscv_{name}" not in defined] if march else []
        known = {*defined, *(f"__riscv_{name}" for name in new)}
        flags = [flag for macro, flag in self.feature_flags.items() if macro not in known]
        if march and new:
            flags.append("-march=" + _LATER_EXTENSIONS.sub("".join(f"_{name}" for name in new), march, 1))
        return flags

    def for_any_assembler(self, assembly: str) -> str:
        """Lets the assembler take just these instructions, so it still refuses what the hardware lacks."""

        def allowed(line: re.Match[str]) -> str:
            extension = self.singles.get(line[1])
            return (
                f"\t.option push\n\t.option arch, +{extension}\n{line[0]}\n\t.option pop"
                if extension
                else line[0]
            )

        head = "".join(f"\t.option arch, +{name}\n" for name in self.for_the_assembler) + self.macros
        text = _FIRST_WORD.sub(allowed, assembly)
        # The attribute sets the extensions anew, so ours must follow it.
        start = found.end() if (found := _ARCHITECTURE.search(text)) else 0
        return text[:start] + head + text[start:]
