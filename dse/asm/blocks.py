"""An assembly file as blocks of straight-line code, with its labels and read-only data."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, replace

from dse.asm.decoding import Decoder
from dse.asm.effects import STRAIGHT_LINE, Effect, MachineInstruction
from dse.asm.rodata import SectionBytes
from dse.asm.symbols import ASSIGNMENTS, GLOBALS
from dse.asm.syntax import Statement, parse

# These directives neither emit nor refer to anything, and neither do those that start with `.cfi_`.
NOTES = (".loc", ".file", ".type", ".size", ".ident", ".attribute", ".hidden")
# With a directive that starts like one of these, the lines that we read are not those that are assembled.
EXPANSIONS = (".macro", ".rept", ".irp", ".if", ".include", ".subsection", ".org", ".reloc")
SECTION_SWITCHES = (".text", ".data", ".bss", ".section", ".pushsection", ".popsection", ".previous")
ALIGNMENTS = (".align", ".balign", ".p2align")
VARIABLES = (".local", ".comm", ".lcomm")
_COMPILER_NAME = re.compile(r'^\s*\.ident\s+".*(GCC|clang)', re.MULTILINE)


@dataclass(frozen=True)
class Line:
    instruction: MachineInstruction
    comment: str = ""
    above: tuple[str, ...] = ()  # the comments and notes before it

    def with_registers(self, writes: int, reads: tuple[int, ...]) -> "Line":
        return replace(self, instruction=self.instruction.with_registers(writes, reads))


@dataclass
class AssemblySection:
    name: str
    contents: SectionBytes | None = None  # only a read-only section has them
    frozen: bool = False  # it must not change: distances in it may matter, or control may enter it anywhere
    last_block: "Block | None" = None


@dataclass(eq=False)
class Block:
    file: "AssemblyFile" = field(repr=False)
    section: AssemblySection = field(repr=False)
    body: list[Line] = field(default_factory=list)
    below: tuple[str, ...] = ()  # the comments and notes after the body
    exit: Line | None = None  # the instruction that ends it, unless a label or a directive does
    following: "Block | None" = field(default=None, repr=False)
    target: str = ""  # the label that the exit jumps to, made unique if it is a number

    @property
    def exit_effect(self) -> Effect | None:
        return self.exit.instruction.effect if self.exit else None

    @property
    def is_frozen(self) -> bool:
        return self.section.frozen

    def reads_and_writes(self) -> tuple[int, int]:
        """The registers that the body reads before it writes them, and those that it writes."""
        reads = writes = 0
        for line in self.body:
            reads |= line.instruction.read_mask & ~writes
            writes |= 1 << line.instruction.writes
        return reads, writes

    def keep_only(self, places: Container[int]) -> None:
        """Drops the body's other instructions. The comments and notes above them stay."""
        kept, notes = [], tuple[str, ...]()
        for place, line in enumerate(self.body):
            if place in places:
                kept.append(replace(line, above=notes + line.above) if notes else line)
            notes = () if place in places else notes + line.above
        self.body, self.below = kept, notes + self.below

    def detached(self) -> "Block":
        """The body alone, with no link to the rest of the program."""
        return Block(AssemblyFile(), AssemblySection(self.section.name), self.body)


@dataclass(eq=False)
class AssemblyFile:
    pieces: list[str | Block] = field(default_factory=list)  # its blocks, and the text between them
    labels: dict[str, Block] = field(default_factory=dict)
    constants: dict[str, tuple[SectionBytes, int]] = field(default_factory=dict)  # where each label lies
    aliases: dict[str, str] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    defined: set[str] = field(default_factory=set)
    mentioned: set[str] = field(default_factory=set)  # other than as the target of a jump
    follows_convention: bool = False  # a compiler wrote all of it, with no inline assembly


def read_file(text: str, decoder: Decoder) -> AssemblyFile:
    builder = _FileBuilder(decoder)
    for statement in parse(text):
        builder.add(statement)
    builder.file.follows_convention = bool(_COMPILER_NAME.search(text)) and "#APP" not in text
    return builder.finish()


def spelled(lines: Iterable[Line]) -> list[str]:
    texts: list[str] = []
    for line in lines:
        texts += [*line.above, f"    {line.instruction.text}  {line.comment}".rstrip()]
    return texts


class _FileBuilder:
    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.file = AssemblyFile()
        self.section = self.previous_section = AssemblySection(".text")
        self.sections = {".text": self.section}
        self.pushed_sections: list[AssemblySection] = []
        self.open_block: Block | None = None
        self.above: list[str] = []
        self.times_defined: Counter[str] = Counter()  # of each label that is a number
        self.expands = False

    def add(self, statement: Statement) -> None:
        if statement.label:
            self._close_block(f"{statement.label}:")
            self._define(statement.label.strip('"'))
        if statement.is_instruction:
            self._add_instruction(statement)
        elif statement.mnemonic and not is_note(statement.mnemonic):
            self._close_block(f"    {statement.code}")
            self._add_directive(statement)
        elif statement.mnemonic or statement.comment:
            self.above.append(f"    {statement.code} {statement.comment}".rstrip())

    def finish(self) -> AssemblyFile:
        self._close_block("")
        if self.expands:
            self.file.constants.clear()
            for section in self.sections.values():
                section.frozen = True
        return self.file

    def _close_block(self, text: str) -> None:
        self.file.pieces += [*self.above, text]
        self.open_block, self.above = None, []

    def _block(self) -> Block:
        if self.open_block is None:
            self.open_block = Block(self.file, self.section)
            if self.section.last_block:
                self.section.last_block.following = self.open_block
            self.section.last_block = self.open_block
            self.file.pieces.append(self.open_block)
        return self.open_block

    def _define(self, name: str) -> None:
        if name.isdecimal():
            self.times_defined[name] += 1
            name = self._unique(f"{name}b")
        self.file.defined.add(name)
        contents = self.section.contents
        if contents is None:
            self.file.labels[name] = self._block()
        elif contents.certain:
            self.file.constants[name] = (contents, len(contents.data))

    def _unique(self, label: str) -> str:
        """Turns `1b` or `1f` into `1/N`, for the Nth definition of the label 1."""
        if not label[:1].isdecimal():
            return label
        number, is_forward = label[:-1], label.endswith("f")
        return f"{number}/{self.times_defined[number] + is_forward}"

    def _mention(self, names: Iterable[str]) -> None:
        labels = {self._unique(name) for name in names}
        self.file.mentioned |= labels
        self.section.frozen |= "." in labels

    def _add_instruction(self, statement: Statement) -> None:
        instruction, block = self.decoder.decode(statement), self._block()
        line, self.above = Line(instruction, statement.comment, tuple(self.above)), []
        if instruction.target:
            block.target = self._unique(instruction.target)
        elif instruction.effect not in STRAIGHT_LINE or not _has_only_numbers(instruction):
            # The template has no register names, so a function that is called `fp` is not taken for one.
            self._mention(Statement(operands=instruction.template.partition(" ")[2]).names)
        self.section.frozen |= instruction.effect is Effect.ERRATIC
        if self.section.contents:
            self.section.contents.certain = False
        if instruction.ends_block:
            block.exit, self.open_block = line, None
        else:
            block.body.append(line)

    def _add_directive(self, statement: Statement) -> None:
        directive = statement.mnemonic
        words = [word.strip('"') for word in statement.arguments] or [""]
        opens_subsection = directive == ".text" and bool(statement.operands)
        self.expands |= opens_subsection or directive.startswith(EXPANSIONS)
        if directive in SECTION_SWITCHES:
            self._switch_section(directive, words)
        elif directive in (*GLOBALS, ".weak"):
            self.file.exported.update(words)
        elif directive == ".weakref":
            self.file.aliases[words[0]] = words[-1]
        elif directive in ASSIGNMENTS:
            self._assign(words[0], "".join(words[1:]).replace(" ", ""), statement)
        elif directive == ".option" or self.section.name.startswith(".debug"):
            return
        elif directive in VARIABLES:
            self.file.defined.add(words[0])
        else:
            self._add_data(statement)

    def _assign(self, name: str, value: str, statement: Statement) -> None:
        if value in (".", ".+0"):
            self._define(name)
        elif value in self.file.labels and name not in self.file.defined:
            self.file.defined.add(name)
            self.file.labels[name] = self.file.labels[value]
        elif not self.section.name.startswith(".debug"):
            self.file.defined.add(name)
            self._mention(statement.names)

    def _add_data(self, statement: Statement) -> None:
        contents = self.section.contents
        if contents:
            contents.add(statement.mnemonic, statement.operands)
        elif statement.mnemonic not in ALIGNMENTS:
            self.section.frozen = True
        if not (contents and contents.certain):
            self._mention(statement.names)

    def _switch_section(self, directive: str, words: list[str]) -> None:
        if directive == ".pushsection":
            self.pushed_sections.append(self.section)
        if directive == ".popsection" and self.pushed_sections:
            section = self.pushed_sections.pop()
        elif directive == ".previous":
            section = self.previous_section
        else:
            name, flags = words[0] or directive, "".join(words[1:2])
            is_read_only = name.startswith((".rodata", ".srodata")) and "w" not in flags
            section = self.sections.setdefault(
                name, AssemblySection(name, SectionBytes() if is_read_only else None)
            )
        self.section, self.previous_section = section, self.section


def is_note(directive: str) -> bool:
    return directive in NOTES or directive.startswith(".cfi_")


def _has_only_numbers(instruction: MachineInstruction) -> bool:
    return all(isinstance(immediate, int) for immediate in instruction.immediates)
