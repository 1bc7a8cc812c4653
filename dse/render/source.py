"""A file to compile or assemble."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from dse.catalog.expressions import features
from dse.catalog.files import short_name
from dse.catalog.header_search import NAMED_FILE
from dse.design.hardware import EXTENSION_BUNDLES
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

_SOUGHT = re.compile(r'__has_include\s*\(\s*["<]([^">\n]+)')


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
    has_spare_headers: bool = False  # only the preprocessor can tell which of its `headers` it needs
    compiler: str = GCC
    is_spare: bool = False  # nothing seems to need it, so it is left out if it does not compile
    offered: tuple[str, ...] = ()  # the bundles of extensions that the rewriter puts into its assembly

    @property
    def texts(self) -> dict[str, str]:
        return {**self.headers, self.name: self.text}

    def including_only(self, read: Collection[str]) -> "Source":
        """The source with the headers that the preprocessor has `read`, and those that it only looked for."""
        texts = self.texts
        sought = {short_name(found) for name in read for found in _all(_SOUGHT, texts[name])}
        headers = {
            name: text for name, text in self.headers.items() if name in read or short_name(name) in sought
        }
        # An include that was left to the C library counts too, since a new file of that name would hide it.
        named = {short_name(found) for name in read for found in _all(NAMED_FILE, texts[name])}
        files = self.files_read | {*map(short_name, read), *sought} | (named - set(map(short_name, texts)))
        return replace(self, headers=headers, files_read=files, has_spare_headers=False)

    @property
    def assembly_name(self) -> str:
        return self.name.removesuffix(".s") + ".s"


@lru_cache(maxsize=4096)  # a program's files share most of their headers
def _all(pattern: re.Pattern[str], text: str) -> list[str]:
    return pattern.findall(text)


def real_folders(sources: Iterable[Source]) -> dict[str, str]:
    """Each folder of copies that the tools see, and the user's folder that it stands for."""
    return {source.name.partition("/")[0]: source.origin for source in sources if source.origin}


def files_read(sources: Iterable[Source]) -> set[str]:
    return {name for source in sources for name in source.files_read}


def offered_bundles(ise: object) -> tuple[str, ...]:
    return tuple(bundle for bundle in EXTENSION_BUNDLES if bundle in features(ise))


def compiler_extensions(ise: object) -> tuple[str, ...]:
    return tuple(extension for feature, extension in COMPILER_EXTENSIONS.items() if feature in features(ise))
