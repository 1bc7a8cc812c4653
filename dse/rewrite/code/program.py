"""A program's assembly files as blocks of straight-line code, with their labels and tables."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from dse.rewrite.code.instructions import SYMBOL, Instruction, Kind, Reader
from dse.rewrite.code.rodata import Contents, Table

STRING = r'"(?:\\.|[^"\\\n])*"'
LABEL = re.compile(rf"\s*({SYMBOL}|\d+):")
# These neither emit nor refer to anything.
NOTE = re.compile(r"\.(cfi_\w+|loc|file|type|size|ident|attribute|hidden)\b")
# With these, the lines that we read are not the lines that are assembled.
EXPANSIONS = (".macro", ".rept", ".irp", ".if", ".include", ".subsection", ".org", ".reloc")


@dataclass(frozen=True)
class Line:
    instruction: Instruction
    comment: str = ""
    above: tuple[str, ...] = ()  # comments and notes

    def renamed(self, writes: int, reads: tuple[int, ...]) -> "Line":
        return replace(self, instruction=replace(self.instruction, writes=writes, reads=reads))


@dataclass
class Section:
    contents: Contents | None  # of a read-only one
    frozen: bool = False  # distances in it may matter, or control may enter it anywhere
    last: "Block | None" = None


@dataclass(eq=False)
class Block:
    file: "File" = field(repr=False)
    section: Section = field(repr=False)
    body: list[Line] = field(default_factory=list)
    below: tuple[str, ...] = ()  # comments and notes after the body
    exit: Line | None = None
    following: "Block | None" = field(default=None, repr=False)
    target: str = ""  # the exit's label, made unique if it is a number

    @property
    def kind(self) -> Kind | None:
        return self.exit.instruction.kind if self.exit else None


@dataclass(eq=False)
class File:
    pieces: list[str | Block] = field(default_factory=list)
    labels: dict[str, Block] = field(default_factory=dict)
    places: dict[str, tuple[Contents, int]] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    defined: set[str] = field(default_factory=set)
    mentioned: set[str] = field(default_factory=set)  # other than as the target of a jump


class Program:
    def __init__(self, texts: Mapping[str, str], reader: Reader) -> None:
        self.xlen = reader.xlen
        self.files = {name: _Parser(reader).parse(text) for name, text in texts.items()}
        pieces = (piece for file in self.files.values() for piece in file.pieces)
        self.blocks = [piece for piece in pieces if isinstance(piece, Block)]
        self._tables: dict[tuple[File, str], Table | None] = {}
        for file in self.files.values():
            for label in file.mentioned:
                for block in self.blocks_at(file, label):
                    block.section.frozen = True

    def blocks_at(self, file: File, label: str) -> list[Block]:
        """Where a label leads: nowhere in a library, and to several places if it is weak."""
        label = file.aliases.get(label, label)
        return [owner.labels[label] for owner in self._owners(file, label) if label in owner.labels]

    def table(self, file: File, symbol: str) -> Table | None:
        """The read-only bytes at a symbol, if all of its definitions agree."""
        symbol = file.aliases.get(symbol, symbol)
        if (file, symbol) not in self._tables:
            places = [owner.places.get(symbol) for owner in self._owners(file, symbol)]
            found = {place and Table(bytes(place[0].data), place[1]) for place in places}
            self._tables[file, symbol] = found.pop() if len(found) == 1 else None
        return self._tables[file, symbol]

    def texts(self, replacements: Mapping[Block, list[str]]) -> dict[str, str]:
        """The files, with other lines for some blocks' bodies."""

        def lines(file: File) -> Iterator[str]:
            for piece in file.pieces:
                if isinstance(piece, str):
                    yield piece
                    continue
                yield from replacements[piece] if piece in replacements else spelled(piece.body)
                yield from piece.below
                yield from spelled([piece.exit] if piece.exit else [])

        return {name: "\n".join(lines(file)) + "\n" for name, file in self.files.items()}

    def _owners(self, file: File, symbol: str) -> list[File]:
        if symbol in file.defined - file.exported:
            return [file]
        return [
            other for other in self.files.values() if symbol in other.exported and symbol in other.defined
        ]


def spelled(lines: list[Line]) -> list[str]:
    texts: list[str] = []
    for line in lines:
        texts += [*line.above, f"    {line.instruction.text}  {line.comment}".rstrip()]
    return texts


class _Parser:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.file = File()
        self.sections = {".text": Section(None)}
        self.section = self.previous = self.sections[".text"]
        self.name = ".text"
        self.pushed: list[tuple[str, Section]] = []
        self.open: Block | None = None
        self.above: list[str] = []
        self.numbered: Counter[str] = Counter()
        self.expands = False

    def parse(self, text: str) -> File:
        for statement, comment in _statements(text):
            if not statement or NOTE.match(statement):
                self.above.append(f"    {statement} {comment}".rstrip())
            elif statement.endswith(":"):
                self._close(statement)
                self._define(statement[:-1])
            elif (statement.startswith(".") and not statement.startswith(".insn")) or "=" in statement:
                self._directive(statement)
            else:
                self._instruction(statement, comment)
        self._close("")
        if self.expands:
            self.file.places.clear()
            for section in self.sections.values():
                section.frozen = True
        return self.file

    def _close(self, text: str) -> None:
        self.file.pieces += [*self.above, text]
        self.open, self.above = None, []

    def _block(self) -> Block:
        if self.open is None:
            self.open = Block(self.file, self.section)
            if self.section.last:
                self.section.last.following = self.open
            self.section.last = self.open
            self.file.pieces.append(self.open)
        return self.open

    def _define(self, name: str) -> None:
        if name.isdecimal():
            self.numbered[name] += 1
            name = self._unique(f"{name}b")
        self.file.defined.add(name)
        if self.section.contents is None:
            self.file.labels[name] = self._block()
        elif self.section.contents.certain:
            self.file.places[name] = (self.section.contents, len(self.section.contents.data))

    def _unique(self, label: str) -> str:
        if not label[:1].isdecimal():
            return label
        return f"{label[:-1]}/{self.numbered[label[:-1]] + label.endswith('f')}"

    def _mention(self, text: str) -> None:
        words = re.findall(rf"(?<![\w.$])(?:{SYMBOL}|\d+[fb]\b)", re.sub(STRING, "", text))
        self.file.mentioned.update(map(self._unique, words))
        self.section.frozen |= "." in words

    def _instruction(self, statement: str, comment: str) -> None:
        instruction, block = self.reader.read(statement), self._block()
        line, self.above = Line(instruction, comment, tuple(self.above)), []
        if instruction.kind in (Kind.BRANCH, Kind.JUMP, Kind.CALL):
            block.target = self._unique(instruction.target)
        else:
            self._mention(re.sub(r"\{\d\}", "", instruction.template.partition(" ")[2] or statement))
        self.section.frozen |= instruction.kind is Kind.ERRATIC
        if self.section.contents:
            self.section.contents.certain = False
        if instruction.kind.ends_block:
            block.exit, self.open = line, None
        else:
            block.body.append(line)

    def _directive(self, statement: str) -> None:
        self._close(f"    {statement}")
        directive, operands = [*statement.split(None, 1), ""][:2]
        words = [word.strip().strip('"') for word in operands.split(",")]
        self.expands |= directive.startswith(EXPANSIONS) or (directive == ".text" and bool(operands))
        if directive in (".text", ".data", ".bss", ".section", ".pushsection", ".popsection", ".previous"):
            self._switch(directive, words)
        elif directive in (".globl", ".global", ".weak"):
            self.file.exported.update(words)
        elif directive == ".weakref":
            self.file.aliases[words[0]] = words[-1]
        elif directive in (".set", ".equ") and "".join(words[1:]).replace(" ", "") in (".", ".+0"):
            self._define(words[0])
        elif (
            directive in (".set", ".equ")
            and words[-1] in self.file.labels
            and words[0] not in self.file.defined
        ):
            self.file.defined.add(words[0])
            self.file.labels[words[0]] = self.file.labels[words[-1]]
        elif directive != ".option" and not self.name.startswith(".debug"):
            self._data(directive, operands, words)

    def _data(self, directive: str, operands: str, words: list[str]) -> None:
        if directive in (".set", ".equ", ".local", ".comm", ".lcomm") or "=" in directive + operands[:1]:
            self.file.defined.update(re.findall(SYMBOL, words[0] if directive[0] == "." else directive)[:1])
            self._mention(f"{directive} {operands}")
            return
        size = len(self.section.contents.data) if self.section.contents else 0
        if self.section.contents:
            self.section.contents.add(directive, operands)
        elif directive not in (".align", ".balign", ".p2align"):
            self.section.frozen = True
        if not self.section.contents or len(self.section.contents.data) == size:
            self._mention(operands)

    def _switch(self, directive: str, words: list[str]) -> None:
        if directive == ".pushsection":
            self.pushed.append((self.name, self.section))
        if directive == ".popsection" and self.pushed:
            name, section = self.pushed.pop()
        elif directive == ".previous":
            section = self.previous
            name = next(name for name, other in self.sections.items() if other is section)
        else:
            name = words[0] or directive
            is_constant = name.startswith((".rodata", ".srodata")) and "w" not in "".join(words[1:2])
            section = self.sections.setdefault(name, Section(Contents() if is_constant else None))
        self.name, self.section, self.previous = name, section, self.section


def _statements(text: str) -> Iterator[tuple[str, str]]:
    """Each label or statement, with the comment that follows it."""
    if "/*" in text:
        text = re.sub(rf"({STRING}|#.*)|/\*(?s:.*?)\*/", lambda found: found[1] or " ", text)
    piece = re.compile(rf"(?:{STRING}|'\\?.|[^#;])+|#.*")
    for line in text.split("\n"):
        statements = piece.findall(line)
        comment = statements.pop().rstrip() if statements and statements[-1][0] == "#" else ""
        for statement in statements or [""]:
            while label := LABEL.match(statement):
                yield f"{label[1]}:", ""
                statement = statement[label.end() :]
            if statement.strip() or comment:
                yield statement.strip(), comment
