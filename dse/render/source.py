"""A file to compile or assemble."""

from collections.abc import Iterable
from dataclasses import dataclass

from dse.catalog.expressions import features
from dse.tools.toolchain import GCC

COMPILER_EXTENSIONS = {"bitmanip": "zbb", "zba": "zba"}  # the `ise` features that GCC can use by itself
LTO_FLAG = "-flto"
# GCC 14 and Clang 16 made errors of what GCC 12 accepts, and GCC 15 changed the default language.
OLD_C_FLAGS = (
    "-std=gnu17",
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types",
    "-Wno-return-mismatch",
    "-Wno-declaration-missing-parameter-type",
)


@dataclass(frozen=True)
class Source:
    name: str  # `.c`; `.S`, for the preprocessor; or `.s`, as assembly templates render
    text: str
    headers: dict[str, str]
    flags: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    origin: str = ""  # for a user's unchanged file: the real folder that the first part of `name` stands for
    files_read: frozenset[str] = (
        frozenset()
    )  # the short names of the kernel's files that it was rendered from
    compiler: str = GCC
    is_spare: bool = False  # nothing seems to need it, so it is left out if it does not compile

    @property
    def texts(self) -> dict[str, str]:
        return {**self.headers, self.name: self.text}

    @property
    def assembly_name(self) -> str:
        return self.name.removesuffix(".s") + ".s"


def real_folders(sources: Iterable[Source]) -> dict[str, str]:
    """Each folder of copies that the tools see, and the user's folder that it stands for."""
    return {source.name.partition("/")[0]: source.origin for source in sources if source.origin}


def files_read(sources: Iterable[Source]) -> set[str]:
    return {name for source in sources for name in source.files_read}


def compiler_extensions(ise: object) -> tuple[str, ...]:
    return tuple(extension for feature, extension in COMPILER_EXTENSIONS.items() if feature in features(ise))
