"""Compiles C to assembly with the team's own compiler and flags, rewrites it, and lets the compiler go on."""

import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dse import paths
from dse.errors import InputError, ToolFailure
from dse.launcher.arguments import BY_SUFFIX, CompilerCall, InputFile
from dse.launcher.instructions import AddedInstructions
from dse.launcher.stored import stored_instructions
from dse.tools.runner import run, run_in_foreground

_MACRO = re.compile(r"^#define (\w+) ?(.*)", re.MULTILINE)
# Link-time optimization would make the code only in the link, where no launcher sees it.
_NO_LTO = "-fno-lto"
# Clang's assembler would check inline assembly already now, before it is told of the instructions.
_CLANG_COMPILING = ("-Qunused-arguments", "-fno-integrated-as")
_CLANG_ASSEMBLING = ("-Qunused-arguments",)


def launch(call: CompilerCall, results: Path, stored_id: str, remark: Callable[[str], None]) -> int | None:
    """The compiler's exit status; None if the command is not for RISC-V, and should run as it is."""
    defined = _predefined_macros(call)
    if "__riscv_xlen" not in defined:
        return None
    instructions = stored_instructions(results, stored_id)
    if int(defined["__riscv_xlen"]) != instructions.xlen:
        raise InputError(
            f"{stored_id} is for RV{instructions.xlen}, and {call.c_files[0].path} is compiled for "
            f"RV{defined['__riscv_xlen']}; correct -march and -mabi"
        )
    with tempfile.TemporaryDirectory(prefix="dse-cc-") as folder:
        return _Compilation(call, instructions, defined, remark).run(Path(folder))


def _predefined_macros(call: CompilerCall) -> dict[str, str]:
    """They tell which compiler it is, and its target. If it refuses the flags, there are none."""
    try:
        listing = run(
            [*call.program, *call.compiling_flags(dependencies=False), "-w", "-dM", "-E", "-xc", "-"]
        )
    except ToolFailure:
        return {}
    return dict(_MACRO.findall(listing))


@dataclass(frozen=True)
class _Compilation:
    call: CompilerCall
    instructions: AddedInstructions
    defined: Mapping[str, str]
    remark: Callable[[str], None]

    def run(self, folder: Path) -> int:
        assemblies: dict[InputFile, Path] = {}
        for number, file in enumerate(self.call.c_files):
            # The compiler writes to the real output, from which it names dependency and coverage files.
            output = self.call.output_of(file)
            if status := run_in_foreground(self._compiling(file, output)):
                return status
            compiled = output.read_text(errors="surrogateescape")
            output.unlink()
            # The name stays, since without -o it gives the name of the object.
            copy = folder / str(number) / f"{Path(file.path).stem}.s"
            assemblies[file] = output if self.call.has("-S") else copy
            copy.parent.mkdir()
            text = self.instructions.for_any_assembler(self._rewritten(file, compiled))
            assemblies[file].write_text(text, errors="surrogateescape")
        return 0 if self.call.has("-S") else run_in_foreground(self._finishing(assemblies))

    @property
    def _is_clang(self) -> bool:
        return "__clang__" in self.defined

    def _compiling(self, file: InputFile, output: Path) -> list[str]:
        flags = [*self.call.compiling_flags(), _NO_LTO, *(_CLANG_COMPILING if self._is_clang else ())]
        flags += self.instructions.flags(self.call.last_value("-march="), self.defined)
        flags.append(f"-I{paths.data_folder('templates') / 'intrinsics'}")
        return [*self.call.program, *flags, "-S", "-o", str(output), *file.words]

    def _rewritten(self, file: InputFile, assembly: str) -> str:
        if "__riscv_32e" in self.defined or self.call.last_value("-ffixed-"):
            self.remark(
                f"{file.path} is not rewritten: rewriting may use any register, and the flags forbid some"
            )
            return assembly
        rewritten = self.instructions.rewriter.one_file(assembly)
        for sentence in rewritten.unproved:
            self.remark(f"{file.path}: {sentence}")
        if tables := rewritten.foreign_tables:
            self.remark(
                f"{file.path}: the look-ups in {', '.join(tables)} stay, and show their indexes, because "
                "another file defines the data; if it is constant, compile both files as one"
            )
        return rewritten.text

    def _finishing(self, assemblies: Mapping[InputFile, Path]) -> list[str]:
        """The original command, with each C file replaced by its assembly."""
        words = [*self.call.program, *(_CLANG_ASSEMBLING if self._is_clang else ())]
        for part in self.call.parts:
            if isinstance(part, InputFile):
                words += (InputFile(str(assemblies[part]), BY_SUFFIX) if part in assemblies else part).words
            else:
                words += part
        return [*words, *(["-o", self.call.output] if self.call.output else [])]
