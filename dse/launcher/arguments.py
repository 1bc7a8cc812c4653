"""A command line of GCC or Clang, taken apart as far as the launcher needs."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

OTHER_LAUNCHERS = ("ccache", "sccache", "distcc")
BY_SUFFIX = "none"  # the value of -x under which a file's suffix tells its language
C_SUFFIXES = {".c": "c", ".i": "cpp-output"}

_TAKES_THE_NEXT_WORD = {
    *("-o", "-x", "-B", "-D", "-I", "-L", "-T", "-U", "-e", "-l", "-u", "-z", "-MF", "-MJ", "-MQ", "-MT"),
    *("-idirafter", "-imacros", "-imultilib", "-include", "-include-pch", "-iprefix", "-iquote", "-isysroot"),
    *(
        "-isystem",
        "-iwithprefix",
        "-iwithprefixbefore",
        "-Xassembler",
        "-Xclang",
        "-Xlinker",
        "-Xpreprocessor",
    ),
    *("--config", "--param", "--specs", "--sysroot", "-aux-info", "-dumpbase", "-dumpbase-ext", "-dumpdir"),
    *("-mllvm", "-specs", "-target", "-wrapper"),
}
_MAKES_NO_CODE = {"-E", "-M", "-MM", "-fsyntax-only", "-###", "-emit-llvm"}
_DEPENDENCY_FLAGS = ("-M", "-Wp,-M")
_DEEPEST_RESPONSE_FILE = 8


@dataclass(frozen=True)
class InputFile:
    path: str
    language: str  # as -x gave it

    @property
    def is_c(self) -> bool:
        if self.language == BY_SUFFIX:
            return Path(self.path).suffix in C_SUFFIXES
        return self.language in C_SUFFIXES.values() and self.path != "-"

    @property
    def words(self) -> list[str]:
        return ["-x", self.language, self.path]


Flag = tuple[str, ...]  # an option, and its value if that is a word of its own


@dataclass(frozen=True)
class CompilerCall:
    program: tuple[str, ...]  # the compiler, perhaps after another launcher
    parts: tuple[Flag | InputFile, ...]  # in their order, which matters to a link; without -o and -x
    output: str | None

    @classmethod
    def parse(cls, command: Sequence[str]) -> "CompilerCall":
        length = 2 if Path(command[0]).name in OTHER_LAUNCHERS else 1
        words = _with_response_files(command[length:], _DEEPEST_RESPONSE_FILE)
        parts: list[Flag | InputFile] = []
        output, language = None, BY_SUFFIX
        for word in words:
            flag = (word, next(words, "")) if word in _TAKES_THE_NEXT_WORD else (word,)
            if word.startswith("-o"):
                output = "".join(flag).removeprefix("-o")
            elif word.startswith("-x"):
                language = "".join(flag).removeprefix("-x")
            elif word.startswith("-") and word != "-":
                parts.append(flag)
            else:
                parts.append(InputFile(word, language))
        return cls(tuple(command[:length]), tuple(parts), output)

    @property
    def flags(self) -> list[Flag]:
        return [part for part in self.parts if not isinstance(part, InputFile)]

    @property
    def c_files(self) -> list[InputFile]:
        return [part for part in self.parts if isinstance(part, InputFile) and part.is_c]

    @property
    def makes_code_from_c(self) -> bool:
        """A call that writes to a device, such as /dev/null, only tries out a flag."""
        to_device = self.output == "-" or (self.output or "").startswith("/dev/")
        return bool(self.c_files) and not to_device and not any(map(self.has, _MAKES_NO_CODE))

    def has(self, option: str) -> bool:
        return (option,) in self.parts

    def last_value(self, start: str) -> str | None:
        """Such as `rv32i` for `-march=`."""
        values = [flag[0].removeprefix(start) for flag in self.flags if flag[0].startswith(start)]
        return values[-1] if values else None

    def compiling_flags(self, *, dependencies: bool = True) -> list[str]:
        """All but those that say at which stage to stop."""
        kept = [flag for flag in self.flags if flag not in (("-c",), ("-S",))]
        return [
            word
            for flag in kept
            if dependencies or not flag[0].startswith(_DEPENDENCY_FLAGS)
            for word in flag
        ]

    def output_of(self, file: InputFile) -> Path:
        """Where the compiler would write what it makes of this file."""
        suffix = ".s" if self.has("-S") else ".o" if self.has("-c") else None
        return Path(self.output or (Path(file.path).stem + suffix if suffix else "a.out"))


def _with_response_files(words: Iterable[str], depth: int) -> Iterator[str]:
    """`@FILE` stands for the words in that file, if there is one."""
    for word in words:
        if depth and word.startswith("@") and Path(word[1:]).is_file():
            text = Path(word[1:]).read_text(errors="surrogateescape")
            yield from _with_response_files(shlex.split(text), depth - 1)
        else:
            yield word
