"""The RISC-V GNU toolchain: compile to assembly, assemble, link."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from dse import names
from dse.errors import PointFailure
from dse.tools.cache import cached, cached_json
from dse.tools.compilers import c_command, without_attributes
from dse.tools.runner import run, write_files
from dse.tools.toolchain import CLANG, GCC, PICOLIBC_SPECS, Stage, Toolchain

RATIFIED_EXTENSIONS = ("zba", "zbb", "zbkb", "zbkc", "zbkx", "zknd", "zkne", "zknh", "zksed", "zksh")
C_FLAGS = (
    PICOLIBC_SPECS,
    "-ffunction-sections",
    "-fdata-sections",
    "-msmall-data-limit=0",
    "-mno-riscv-attribute",  # the assembler is told of more extensions than the compiler may use
)
READ_LIST = "read.d"
C_LIST_FLAGS = ("-MMD", "-MF", READ_LIST)

_EARLY_SECTION = re.compile(r'(\s*\.section\s+)\.gnu\.debuglto_(?!\.debug_line,)(\.\w+),"e')


@dataclass(frozen=True)
class SourceFrame:
    """A function and a place in its source. The line is 0 where the program has no debugging information."""

    function: str
    path: str
    line: int


class Disassembled(NamedTuple):
    mnemonic: str
    operands: list[str]


@dataclass(frozen=True)
class Target:
    base_isa: str  # such as rv32imc

    @property
    def xlen(self) -> int:
        return int(self.base_isa[2:4])

    @property
    def abi(self) -> str:
        return "lp64" if self.xlen == 64 else "ilp32"

    def flags(self, extensions: Sequence[str] = ()) -> list[str]:
        return [f"-march={'_'.join([self.base_isa, *sorted(extensions)])}", f"-mabi={self.abi}"]

    def c_flags(self, extensions: Sequence[str] = ()) -> list[str]:
        return [*self.flags(extensions), f"-mcmodel={'medany' if self.xlen == 64 else 'medlow'}", *C_FLAGS]

    @property
    def library_flags(self) -> list[str]:
        """The libraries with C also have A, which nothing that we link uses."""
        return Target(self.base_isa.replace("c", "ac")).flags()


def compile_to_assembly(
    toolchain: Toolchain, name: str, texts: Mapping[str, str], flags: Sequence[str], compiler: str = GCC
) -> str:
    """Compiles the C file `name`, or preprocesses a `.S` file. `texts` holds it and its headers."""
    command = [
        *c_command(toolchain, compiler, flags),
        "-I.",
        "-E" if name.endswith(".S") else "-S",
        "-o",
        "out.s",
        f"./{name}",
    ]

    def build(folder: Path) -> list[str]:
        write_files(folder, texts)
        _run_on_copies(command, C_LIST_FLAGS, folder, name)
        return ["out.s"]

    inputs = [texts, command, toolchain.versions(Stage.COMPILE) | toolchain.added_versions(compiler)]
    assembly = (cached("compile", inputs, build) / "out.s").read_text(errors="replace")
    return without_attributes(assembly) if compiler == CLANG else assembly


def included_files(
    toolchain: Toolchain, name: str, texts: Mapping[str, str], flags: Sequence[str], compiler: str = GCC
) -> list[str]:
    """Those of `texts` that the preprocessor reads for the file `name`."""
    command = [*c_command(toolchain, compiler, flags), "-I.", "-M", f"./{name}"]

    def ask(folder: Path) -> list[str]:
        write_files(folder, texts)
        return sorted(texts.keys() & map(os.path.normpath, _listed_paths(run(command, folder))))

    digests = {path: _digest_of_text(text) for path, text in texts.items()}
    tools = toolchain.versions(Stage.COMPILE) | toolchain.added_versions(compiler)
    return list(cached_json("includes", [digests, command, tools], ask))


def optimize_together(
    toolchain: Toolchain,
    files: Mapping[str, Sequence[str]],
    texts: Mapping[str, str],
    callers: Sequence[Path],
) -> str:
    """Compiles each C file with its flags, and gives the one assembly text that an LTO link makes of them.

    `callers` are the program's other objects. Only what they use stays global.
    """

    def build(folder: Path) -> list[str]:
        write_files(folder, texts)
        objects = [f"{index}.o" for index in range(len(files))]
        for output, (name, flags) in zip(objects, files.items(), strict=True):
            command = [*c_command(toolchain, GCC, flags), "-I.", "-c", "-o", output, f"./{name}"]
            _run_on_copies(command, C_LIST_FLAGS, folder, name)
        # The libraries join in the real link. This one only has to tell the compiler who needs what.
        write_files(folder, {"unlimited.ld": "SECTIONS { }"})
        options = ["-nostdlib", "-Tunlimited.ld", "-Wl,--unresolved-symbols=ignore-all"]
        options += ["-flto-partition=none", "-save-temps", "-o", "out"]
        run([*c_command(toolchain, GCC, next(iter(files.values()))), *options, *objects, *callers], folder)
        # Its name differs between versions of GCC, and there is none if nothing is used.
        pieces = [path.read_bytes() for path in folder.glob("out*.s")]
        for index, (name, flags) in enumerate(files.items()):
            if any(flag.startswith("-g") for flag in flags):
                own = run([*c_command(toolchain, GCC, flags), "-I.", "-S", "-o-", f"./{name}"], folder)
                pieces.append(_early_debugging_information(own, index).encode())
        (folder / "all.s").write_bytes(b"".join(pieces))
        return ["all.s"]

    tools = toolchain.versions(Stage.COMPILE, Stage.LINK)
    inputs = [list(files.items()), texts, [path.parent.name for path in callers], tools]
    inputs += c_command(toolchain, GCC, ())
    return (cached("compile", inputs, build) / "all.s").read_text(errors="replace")


def _early_debugging_information(assembly: str, index: int) -> str:
    """The names of a file's functions, which the output of an LTO link refers to and does not repeat."""
    sections = re.split(r"^(?=\s*\.(?:section|text)\b)", assembly, flags=re.MULTILINE)
    early = "".join(section for section in sections if _EARLY_SECTION.match(section))
    # All files share the line table of the link's output. Each has its own copy of every other label.
    return re.sub(r"\.L(?!debug_line0)(?=\w)", f".Lfile{index}_", _EARLY_SECTION.sub(r'\1\2,"', early))


def with_real_paths(message: str, home: str, real: str) -> str:
    """A tool's message about copies in the folder `home`, as if it had read the originals in `real`."""
    return re.sub(rf"(?<![\w/])(\./)*{re.escape(home)}/(\./)*", lambda _: f"{real}/", message)


def assemble(
    toolchain: Toolchain, name: str, text: str, macros: str, target: Target, line_tables: bool = False
) -> Path:
    """`macros` defines the mnemonics that the assembler lacks. `line_tables` adds debugging information."""
    command = [
        toolchain.binutils.program,
        *target.flags(RATIFIED_EXTENSIONS),
        *(["-g"] if line_tables else []),
        "-o",
        "out.o",
        "macros.s",
        f"./{name}",
    ]

    def build(folder: Path) -> list[str]:
        write_files(folder, {"macros.s": macros, name: text})
        _run_on_copies(command, ("--MD", READ_LIST), folder, name)
        return ["out.o"]

    return cached("assemble", [text, macros, command, toolchain.versions(Stage.ASSEMBLE)], build) / "out.o"


def link(
    toolchain: Toolchain,
    objects: Sequence[Path],
    roots: Sequence[str],
    script: Path,
    target: Target,
    output: Path,
    linker_map: Path | None = None,
) -> None:
    """Links what `roots` reach, and nothing else."""
    options = [f"-melf{target.xlen}lriscv", "--gc-sections", "--no-warn-rwx-segments", f"--entry={roots[0]}"]
    if linker_map:
        options.append(f"-Map={linker_map}")
    libraries = [*_library_folders(toolchain, target), "--start-group", "-lc", "-lgcc", "--end-group"]
    required = [f"--require-defined={root}" for root in roots]
    run([toolchain.program("ld"), *options, *required, "-T", script, "-o", output, *objects, *libraries])


def disassemble(toolchain: Toolchain, program: Path) -> dict[int, Disassembled]:
    """The instruction at each address, as far as binutils knows them."""
    text = run([toolchain.program("objdump"), "--disassemble", "--no-show-raw-insn", "-Mno-aliases", program])
    rows = re.findall(r"^\s*([0-9a-f]+):\s+(\S+)[ \t]*(\S*)", text, re.MULTILINE)
    return {int(address, 16): Disassembled(mnemonic, rest.split(",")) for address, mnemonic, rest in rows}


def source_frames(
    toolchain: Toolchain, program: Path, addresses: Sequence[int]
) -> dict[int, list[SourceFrame]]:
    """For each address, its frame and those of the calls that were inlined there, from the inside out."""
    command = [toolchain.program("addr2line"), "--addresses", "--functions", "--inlines", f"--exe={program}"]
    answer = run(command, stdin="".join(f"{address:#x}\n" for address in addresses))
    frames = {}
    _, *blocks = re.split(r"^0x[0-9a-f]+\n", answer, flags=re.MULTILINE)
    for address, block in zip(addresses, blocks, strict=True):
        rows = re.findall(r"^(.*)\n(.*):(\d*)", block, re.MULTILINE)
        frames[address] = [SourceFrame(function, path, int(line or 0)) for function, path, line in rows]
    return frames


def _run_on_copies(command: Sequence[str], list_flags: Sequence[str], folder: Path, name: str) -> None:
    """A change to any other file would reach neither the cache nor a record's fingerprints."""
    run([*command, *list_flags], folder)
    listed = _listed_paths((folder / READ_LIST).read_text(errors="replace"))
    paths = (Path(path) for path in listed if path.startswith("/"))
    if outside := next(filter(os.path.isfile, paths), None):  # a `.file` directive is listed too
        raise PointFailure(
            f"{name} includes {outside}, whose changes would go unnoticed; "
            "put that file into the kernel's folder, and include it by its name"
        )


@lru_cache(maxsize=4096)  # a program's files share most of their headers
def _digest_of_text(text: str) -> str:
    return names.digest(text)


def _listed_paths(rule: str) -> list[str]:
    """The words of a rule for Make, without its escapes."""
    return [re.sub(r"\\(?=[ #])|\$(?=\$)", "", word) for word in re.findall(r"(?:\\ |\S)+", rule)]


@cache
def _library_folders(toolchain: Toolchain, target: Target) -> list[str]:
    """Asked for the base ISA alone: with any further extension, GCC 12 picks the 64-bit libraries."""
    command = [toolchain.picolibc.gcc.program, *target.library_flags, PICOLIBC_SPECS]

    def ask(_: Path) -> list[str]:
        plan = run(["sh", "-c", '"$@" 2>&1', "sh", *command, "-###", "program.o"])
        return [word.strip('"') for word in plan.split() if word.strip('"').startswith("-L")]

    return list(cached_json("version", [command, toolchain.versions(Stage.LINK)], ask))
