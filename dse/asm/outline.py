"""What a compiler's output holds: where its functions lie, and the bytes of its read-only tables."""

from collections import defaultdict
from dataclasses import dataclass, field

from dse.asm.blocks import ALIGNMENTS, SECTION_SWITCHES, VARIABLES, is_note
from dse.asm.mnemonics import BRANCHES, JUMPS
from dse.asm.numbers import number
from dse.asm.rodata import WIDTHS, ConstantTable, SectionBytes
from dse.asm.symbols import ASSIGNMENTS, GLOBALS
from dse.asm.syntax import Statement, lines_of, parse_line

OPENS_EXPANSION = (".macro", ".rept", ".irp", ".if")
CLOSES_EXPANSION = (".endm", ".endr", ".endif")
FUNCTION_TYPES = ("@function", "%function")
UNKNOWN_SECTION = ""
# The comments with which GCC and Clang open and close inline assembly.
INLINE_MARKS = {"#APP": True, "# Start of file scope inline assembly": True}
INLINE_MARKS |= {"#NO_APP": False, "# End of file scope inline assembly": False}
NEUTRAL = (*GLOBALS, *VARIABLES, ".weak", ".option", ".protected", ".internal")  # they emit nothing here


@dataclass(frozen=True)
class PlacedStatement:
    statement: Statement
    row: int
    section: str
    is_inline: bool  # it is the programmer's inline assembly, and not the compiler's own
    is_expanded: bool  # it lies within a macro, a repetition or a conditional


@dataclass
class _Run:
    """Bytes that are known to follow each other, from an address with this alignment."""

    alignment: int
    data: bytearray = field(default_factory=bytearray)
    holes: set[int] = field(default_factory=set)  # the places of the bytes that only the linker knows


class Outline:
    def __init__(self, text: str) -> None:
        self.rows = lines_of(text)
        self.functions: dict[str, list[PlacedStatement]] = {}  # each from its label to its `.size`
        self.exported: set[str] = set()
        self.weak: set[str] = set()
        self.defined: set[str] = set()
        self.macros: set[str] = set()
        self.taken: set[str] = set()  # the symbols whose address something other than debugging uses
        self.jumped_to_from: dict[str, set[str]] = defaultdict(set)  # the functions that jump to each label
        self._statements = self._placed()
        self._places: dict[str, tuple[_Run, int]] = {}
        self._tables: dict[str, ConstantTable] = {}
        self._read_symbols()
        self._read_tables()

    def table(self, symbol: str) -> ConstantTable | None:
        """The read-only bytes at a symbol of this file, unless another file may replace them."""
        if symbol not in self._places or symbol in self.weak:
            return None
        if symbol not in self._tables:
            run, start = self._places[symbol]
            self._tables[symbol] = ConstantTable(bytes(run.data), start, frozenset(run.holes))
        return self._tables[symbol]

    def _placed(self) -> list[PlacedStatement]:
        placed, pushed = [], list[str]()
        section = previous = ".text"
        is_inline, depth = False, 0
        for row, text in enumerate(self.rows):
            for statement in parse_line(text):
                directive = statement.mnemonic
                is_inline = INLINE_MARKS.get(statement.comment, is_inline)
                depth += directive.startswith(OPENS_EXPANSION)
                placed.append(PlacedStatement(statement, row, section, is_inline, depth > 0))
                depth -= directive in CLOSES_EXPANSION
                if directive == ".pushsection":
                    pushed.append(section)
                if directive not in (*SECTION_SWITCHES, ".subsection"):
                    continue
                if depth or directive == ".subsection":
                    following = UNKNOWN_SECTION
                elif directive == ".popsection":
                    following = pushed.pop() if pushed else UNKNOWN_SECTION
                else:
                    following = previous if directive == ".previous" else _section_name(statement)
                section, previous = following, section
        return placed

    def _read_symbols(self) -> None:
        types = (each.statement.arguments for each in self._statements if each.statement.mnemonic == ".type")
        names = {arguments[0] for arguments in types if arguments and arguments[-1] in FUNCTION_TYPES}
        function, body = "", list[PlacedStatement]()
        for placed in self._statements:
            statement, directive = placed.statement, placed.statement.mnemonic
            if statement.label:
                self.defined.add(statement.label)
            if statement.label in names and not function:
                function, body = statement.label, []
            if function:
                body.append(placed)
            if directive == ".size" and statement.arguments[:1] == [function]:
                self.functions[function], function = body, ""
            elif directive in (*GLOBALS, ".weak"):
                self.exported.update(statement.arguments)
                self.weak.update(statement.arguments if directive == ".weak" else ())
            elif directive == ".macro":
                self.macros.update(statement.names[:1])
            elif directive in BRANCHES or directive in JUMPS:
                for name in statement.names:
                    self.jumped_to_from[name].add(function)
            elif directive and not is_note(directive) and not placed.section.startswith(".debug"):
                if directive in (*ASSIGNMENTS, *VARIABLES):
                    self.defined.update(statement.arguments[:1])
                if "%pcrel_lo" not in statement.operands:  # that names its `auipc`, and no place to go
                    self.taken.update(statement.names)

    def _read_tables(self) -> None:
        runs: dict[str, _Run] = {}
        for placed in self._statements:
            statement, section = placed.statement, placed.section
            if section == UNKNOWN_SECTION and statement.mnemonic not in SECTION_SWITCHES:
                runs = {name: _Run(1) for name in runs}  # any of them may have grown
            if not section.startswith((".rodata", ".srodata")):
                continue
            run = runs.setdefault(section, _Run(alignment=1 << 16))
            if placed.is_expanded:
                runs[section] = _Run(1)
                continue
            if statement.label:
                self._places[statement.label] = run, len(run.data)
            if statement.mnemonic in ASSIGNMENTS:
                name, *value = statement.arguments
                expression = "".join(value).replace(" ", "")
                if expression.startswith(".+") and (offset := number(expression[2:])) is not None:
                    self._places[name] = run, len(run.data) + offset
            else:
                runs[section] = _grown(run, statement)


def _section_name(statement: Statement) -> str:
    """A section that is writable in spite of its name gets another."""
    name, flags, *_ = *(word.strip('"') for word in statement.arguments), "", ""
    if statement.mnemonic not in (".section", ".pushsection"):
        return UNKNOWN_SECTION if name else statement.mnemonic
    return f"writable {name}" if "w" in flags and not name.startswith(".debug") else name


def _grown(run: _Run, statement: Statement) -> _Run:
    """The run with the statement's bytes, or a new one if it is not certain how many they are."""
    directive, operands = statement.mnemonic, statement.operands
    if not directive or is_note(directive) or directive in (*NEUTRAL, *SECTION_SWITCHES):
        return run
    if directive in ALIGNMENTS:
        operands = operands.removesuffix(", 0x0")  # Clang names the filling
        size = number(operands) or 0
        alignment = size if directive == ".balign" else 1 << min(max(size, 0), 32)
        if alignment > run.alignment:
            return _Run(alignment)
    contents = SectionBytes(run.data)
    contents.add(directive, operands)
    if contents.certain:
        return run
    if directive not in WIDTHS or "'" in operands:
        return _Run(1)
    size = WIDTHS[directive] * len(statement.arguments)
    run.holes.update(range(len(run.data), len(run.data) + size))
    run.data += bytes(size)
    return run
