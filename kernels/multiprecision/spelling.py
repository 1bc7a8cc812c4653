"""Writes a program's steps as portable C, or as assembly with registers."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence

from .steps import ZERO, Step, Word

C_EXPRESSIONS = {
    "li": "{0:#x}",
    "load": "{0}[{1}]",
    "add": "{0} + {1}",
    "sub": "{0} - {1}",
    "sltu": "{0} < {1}",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "slli": "{0} << {1}",
    "srli": "{0} >> {1}",
    "mul": "{0} * {1}",
    "mulhu": "(double_word){0} * {1} >> WORD_BITS",
}
# Those that a function must save come last, and within each kind those that compressed instructions reach.
REGISTERS = (
    *(f"a{number}" for number in range(8)),
    *(f"t{number}" for number in range(7)),
    *(f"s{number}" for number in range(12)),
    "ra",
)


def c_statements(steps: Sequence[Step]) -> Iterator[str]:
    for remark, step in _with_new_remarks(steps):
        if remark:
            yield f"/* {remark} */"
        operands = ["0" if word == ZERO else word.name for word in step.operands]
        if step.result is None:
            yield "{1}[{2}] = {0};".format(*operands, *step.immediates)
        else:
            yield f"word {step.result.name} = {C_EXPRESSIONS[step.op].format(*operands, *step.immediates)};"


class Assembly:
    """When registers run out, the word that is needed last moves to the stack (Belady's rule)."""

    def __init__(self, steps: Sequence[Step], arguments: Sequence[Word], word_bits: int) -> None:
        self.lines: list[str] = []
        self._word_bytes = word_bits // 8
        self._load, self._store = ("ld", "sd") if word_bits == 64 else ("lw", "sw")
        self._register_of = dict(zip(arguments, REGISTERS, strict=False))
        self._slot_of: dict[Word, int] = {}
        self._uses: dict[Word, deque[int]] = defaultdict(deque)
        for time, step in enumerate(steps):
            for word in step.operands:
                self._uses[word].append(time)
        for remark, step in _with_new_remarks(steps):
            if remark:
                self.lines.append(f"# {remark}")
            self._write(step)

    @property
    def stack_bytes(self) -> int:
        return len(self._slot_of) * self._word_bytes

    def _write(self, step: Step) -> None:
        sources = [self._fetch(word) for word in step.operands]
        freed = []
        for word in step.operands:
            self._uses[word].popleft()
            if word != ZERO and not self._uses[word]:
                freed.append(self._register_of.pop(word))
        if step.result is None:
            self.lines.append(f"{self._store} {sources[0]}, {self._address(sources[1], *step.immediates)}")
            return
        target = self._claim(step.result, freed) if self._uses[step.result] else "zero"
        if step.op == "load":
            self.lines.append(f"{self._load} {target}, {self._address(sources[0], *step.immediates)}")
        elif step.op == "li":
            self.lines.append(f"li {target}, {step.immediates[0]:#x}")
        else:
            self.lines.append(f"{step.op} {', '.join([target, *sources, *map(str, step.immediates)])}")

    def _fetch(self, word: Word) -> str:
        if word == ZERO:
            return "zero"
        if word not in self._register_of:
            self.lines.append(f"{self._load} {self._claim(word)}, {self._address('sp', self._slot_of[word])}")
        return self._register_of[word]

    def _claim(self, word: Word, preferred: Sequence[str] = ()) -> str:
        """An operand's own register is preferred, because most compressed instructions work in place."""
        taken = set(self._register_of.values())
        free = [*preferred, *(register for register in REGISTERS if register not in taken)]
        self._register_of[word] = free[0] if free else self._spill()
        return self._register_of[word]

    def _spill(self) -> str:
        word = max(self._register_of, key=lambda each: self._uses[each][0])
        register = self._register_of.pop(word)
        if word not in self._slot_of:
            self._slot_of[word] = len(self._slot_of)
            self.lines.append(f"{self._store} {register}, {self._address('sp', self._slot_of[word])}")
        return register

    def _address(self, base: str, index: int) -> str:
        return f"{index * self._word_bytes}({base})"


def _with_new_remarks(steps: Sequence[Step]) -> Iterator[tuple[str, Step]]:
    """Each step, with its remark if it is the first of a part."""
    current = ""
    for step in steps:
        yield ("" if step.remark == current else step.remark), step
        current = step.remark or current
