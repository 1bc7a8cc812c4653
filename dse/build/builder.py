"""Compiles, assembles and links for one hardware configuration, and takes sizes from the linked ELF."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from dse import names
from dse.asm.symbols import defines
from dse.catalog.kernels import Kernel
from dse.design.hardware import Hardware
from dse.design.job import Job
from dse.errors import PointFailure
from dse.render import mnemonics
from dse.render.harness import link_script, start_up_code
from dse.render.source import LTO_FLAG, Source, real_folders
from dse.tools import gnu
from dse.tools.cache import cached
from dse.tools.elf import Elf, Span
from dse.tools.runner import side_by_side, write_files
from dse.tools.toolchain import Stage, Toolchain

SIZING_VERSION = 2  # raise it when the same ELF would give other sizes

Assemblies = Mapping[str, str]  # assembly texts by file name


@dataclass(frozen=True)
class Sizes:
    code: int
    library_code: int
    static: int
    data: int  # the writable part of `static`
    digest: str  # of the bytes themselves


@dataclass(frozen=True)
class Program:
    path: Path  # the image that runs: the job, its set-up and the start-up code
    words: list[int]  # its different instruction words
    has_variables: bool  # besides those of the start-up code
    sizes: dict[str, Sizes]  # of each set of functions asked for


@dataclass(frozen=True)
class Builder:
    hardware: Hardware
    toolchain: Toolchain

    @property
    def target(self) -> gnu.Target:
        return gnu.Target(self.hardware.base_isa)

    def without_spare_headers(self, sources: Sequence[Source]) -> list[Source]:
        """Leaves each source the headers that it really includes, so that no other can spoil its cache."""

        def narrowed(source: Source) -> Source:
            if not source.has_spare_headers:
                return source
            flags = self._flags(source)
            read = gnu.included_files(self.toolchain, source.name, source.texts, flags, source.compiler)
            return source.including_only(read)

        with naming_originals(sources):
            return side_by_side(narrowed, sources)

    def compile(self, sources: Sequence[Source]) -> dict[str, str]:
        """Gives every source as assembly. The C files with link-time optimization become one text."""
        left_out = self.left_out(sources)
        sources = [source for source in sources if source.name not in left_out]
        joined = [source for source in sources if LTO_FLAG in source.flags and source.name.endswith(".c")]
        with naming_originals(sources):
            apart = [source for source in sources if source not in joined]
            texts = side_by_side(self._assembly, apart)
            assemblies = {source.assembly_name: text for source, text in zip(apart, texts, strict=True)}
            if joined:
                assemblies[f"{joined[0].name.partition('/')[0]}-lto.s"] = gnu.optimize_together(
                    self.toolchain,
                    {source.name: self._flags(source) for source in joined},
                    {name: text for source in joined for name, text in source.texts.items()},
                    self.assemble(assemblies),
                )
        return assemblies

    def left_out(self, sources: Sequence[Source]) -> dict[str, str]:
        """The name of each spare source that does not build, and the reason."""
        reasons = {}
        for source in (source for source in sources if source.is_spare):
            alone = replace(source, flags=tuple(flag for flag in source.flags if flag != LTO_FLAG))
            try:
                with naming_originals(sources):
                    self.assemble({source.assembly_name: self._assembly(alone)})
            except PointFailure as error:
                reasons[source.name] = str(error)
        return reasons

    def assemble(self, assemblies: Assemblies, *, line_tables: bool = False) -> list[Path]:
        table = self.hardware.platform.instructions(self.hardware.xlen)
        objects = []
        for name, text in assemblies.items():
            macros = mnemonics.assembler_macros(mnemonics.mentioned(table, [text]))
            objects.append(gnu.assemble(self.toolchain, name, text, macros, self.target, line_tables))
        return objects

    def link(
        self, objects: Sequence[Path], functions: Sequence[str], measured: Mapping[str, Sequence[str]]
    ) -> Program:
        """Links `functions` to run. Each set of functions in `measured` is linked once more, for its size."""
        hardware, start, script = self.hardware, self._start_up(), link_script(self.hardware.platform.shared)

        def build(folder: Path) -> list[str]:
            image = self.link_into(folder, objects, functions)
            distinct, part = {tuple(roots) for roots in measured.values()}, folder / "part.elf"
            sizes = {roots: asdict(_sizes(self._link(objects, roots, part), hardware)) for roots in distinct}
            code = [span for span in image.spans() if not is_table(span, hardware)]
            facts = {
                "words": sorted({word for span in code for _, word in span.words()}),
                "has_variables": _writable_bytes(image) > _writable_bytes(Elf(start)),
                "sizes": {name: sizes[tuple(roots)] for name, roots in measured.items()},
            }
            write_files(folder, {"facts.json": json.dumps(facts)})
            return ["program.elf", "facts.json"]

        keys = [path.parent.name for path in (start, *objects)]
        encodings = [(row.mask, row.match) for row in hardware.platform.instructions(hardware.xlen)]
        tools = self.toolchain.versions(Stage.LINK)
        entry = cached("link", [keys, functions, measured, script, encodings, tools, SIZING_VERSION], build)
        facts = json.loads((entry / "facts.json").read_text())
        sizes = {name: Sizes(**found) for name, found in facts["sizes"].items()}
        return Program(entry / "program.elf", facts["words"], facts["has_variables"], sizes)

    def link_into(self, folder: Path, objects: Sequence[Path], functions: Sequence[str]) -> Elf:
        """Only links the program, without the cache and without taking any size."""
        return self._link([self._start_up(), *objects], ["_start", *functions], folder / "program.elf")

    def _link(self, objects: Sequence[Path], roots: Sequence[str], output: Path) -> Elf:
        write_files(output.parent, {"link.ld": link_script(self.hardware.platform.shared)})
        gnu.link(self.toolchain, objects, roots, output.parent / "link.ld", self.target, output)
        return Elf(output)

    def _start_up(self) -> Path:
        return gnu.assemble(self.toolchain, "start.s", start_up_code(self.hardware), "", self.target)

    def _assembly(self, source: Source) -> str:
        if source.name.endswith(".s"):
            return source.text
        flags = self._flags(source)
        return gnu.compile_to_assembly(self.toolchain, source.name, source.texts, flags, source.compiler)

    def _flags(self, source: Source) -> list[str]:
        return [*self.target.c_flags(source.extensions), *source.flags]


@contextmanager
def naming_originals(sources: Sequence[Source]) -> Iterator[None]:
    """Has the tools' messages name a user's own files, in place of our copies."""
    try:
        yield
    except PointFailure as error:
        message = str(error)
        for home, origin in real_folders(sources).items():
            message = gnu.with_real_paths(message, home, origin)
        error.args = (message,)
        raise


def defined_ops(kernel: Kernel, job: Job, assemblies: Assemblies) -> list[str]:
    """The operations that run for the job, less the optional ones that this variant leaves out."""

    def is_defined(op: str) -> bool:
        return any(defines(text, kernel.function(op)) for text in assemblies.values())

    ops = []
    for op in job.all_ops(kernel.interface):
        if is_defined(op):
            ops.append(op)
        elif kernel.interface.ops[op].part_of is None:
            usable = [
                name for name, each in kernel.interface.ops.items() if is_defined(name) and not each.part_of
            ]
            choice = f", or choose from what it defines with --ops: {', '.join(usable)}" if usable else ""
            function = kernel.function(op)
            raise PointFailure(f"{kernel.name} does not define the function {function}; add it{choice}")
    return ops


def with_used_groups(hardware: Hardware, program: Program) -> Hardware:
    """Hardware follows from software: just the groups that the code uses, beside any that were forced."""
    used = hardware.platform.decode(program.words, hardware.xlen).values()
    return hardware.with_groups((row.unit, row.group) for row in used if not hardware.runs_itself(row))


def _writable_bytes(elf: Elf) -> int:
    return sum(section.size for section in elf.sections if section.is_writable and not section.is_code)


def is_table(span: Span, hardware: Hardware) -> bool:
    """Data in a code section is a table, unless it spells instructions that the assembler may not know."""
    if not span.is_data:
        return False
    words = [word for _, word in span.words()]
    return any(word & 3 != 3 for word in words) or not hardware.platform.decode(words, hardware.xlen)


def _sizes(elf: Elf, hardware: Hardware) -> Sizes:
    tables = [span for span in elf.spans() if is_table(span, hardware)]
    code = {
        section.name: section.size
        - sum(len(table.data) for table in tables if 0 <= table.address - section.address < section.size)
        for section in elf.sections
        if section.is_code
    }
    return Sizes(
        code=sum(code.values()),
        library_code=code.get(".library", 0),
        static=sum(section.size for section in elf.sections) - sum(code.values()),
        data=_writable_bytes(elf),
        digest=names.digest([section.data for section in elf.sections])[:16],
    )
