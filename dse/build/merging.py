"""Merges the object files of several programs into one set that links together.

Each program must behave in the image as it does alone. So wherever two programs mean different things by one
name, one of them gets another name for it, in its object files. That also holds where one program defines a
name, such as `memcpy`, that another takes from the C library.

A file that several programs bring is linked once, if sharing it can change nothing: its text is the same, so
is all that it refers to, and none of that has writable memory.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from dse import names
from dse.render.source import Source
from dse.tools.object_files import GlobalSymbols, global_symbols

_FROM_A_LIBRARY = "library"  # what a name means to a program that does not define it


@dataclass(frozen=True)
class ImageFile:
    source: Source  # what a user compiles; where proposals or link-time optimization made it, the assembly
    assembly: str
    path: Path  # of the object file, before any renaming
    is_library: bool = False  # it supplies what the C library leaves to the system, to all programs alike
    is_start_up: bool = False  # it runs a whole program on the test bench
    identity: str = ""  # files with the same one are linked once
    renaming: Mapping[str, str] = field(default_factory=dict)

    @property
    def symbols(self) -> GlobalSymbols:
        return global_symbols(self.path)

    @property
    def mentioned(self) -> frozenset[str]:
        return self.symbols.defined | self.symbols.undefined


@dataclass(frozen=True)
class ImagePart:
    """One of the programs that go into an image."""

    prefix: str  # of the names that a user calls, which it keeps whatever another program defines
    files: Sequence[ImageFile]
    linked_names: frozenset[str]  # every global name in its own linked program, those of the libraries too


def merge(parts: Sequence[ImagePart]) -> tuple[list[ImageFile], list[dict[str, str]]]:
    """Returns the files in the order to link them, and the new names of each part's symbols."""
    files = [_with_identities(part, number) for number, part in enumerate(parts)]
    meanings = list(map(_meanings, parts, files))
    renamings = _renamings(parts, meanings)
    merged: dict[str, ImageFile] = {}
    for own_files, renaming in zip(files, renamings, strict=True):
        for file in own_files:
            own = (
                {}
                if file.is_library
                else {old: new for old, new in renaming.items() if old in file.mentioned}
            )
            merged.setdefault(file.identity, replace(file, renaming=own))
    # Of two weak definitions the linker takes the first, and a program's own must win over a library's.
    return sorted(merged.values(), key=lambda file: file.is_library), renamings


def _with_identities(part: ImagePart, number: int) -> list[ImageFile]:
    files, definers = part.files, _definers(part.files)
    texts = [names.digest(file.assembly) for file in files]

    def identity(index: int) -> str:
        if files[index].is_library:
            return texts[index]
        reached, reached_names = {index}, set[str]()
        while (
            more := {name for each in reached for name in files[each].mentioned & definers.keys()}
            - reached_names
        ):
            reached_names |= more
            reached |= {definer for name in more for definer in definers[name]}
        if any(files[each].symbols.has_state for each in reached):
            return names.digest("private", part.prefix, number, index, texts[index])
        return names.digest(
            texts[index], {name: [texts[i] for i in definers[name]] for name in reached_names}
        )

    return [replace(file, identity=identity(index)) for index, file in enumerate(files)]


def _definers(files: Sequence[ImageFile]) -> dict[str, list[int]]:
    """Lists for each name the files that define it. A weak or common name can have several."""
    definers = defaultdict(list)
    for index, file in enumerate(files):
        if not file.is_library:
            for name in sorted(file.symbols.defined):
                definers[name].append(index)
    return dict(definers)


def _meanings(part: ImagePart, files: Sequence[ImageFile]) -> dict[str, str]:
    """Says for each name that the part uses which definition it stands for."""
    used = part.linked_names.union(*(file.mentioned for file in files if not file.is_library))
    own = {name: "+".join(files[index].identity for index in row) for name, row in _definers(files).items()}
    return dict.fromkeys(sorted(used), _FROM_A_LIBRARY) | own


def _renamings(parts: Sequence[ImagePart], meanings: Sequence[Mapping[str, str]]) -> list[dict[str, str]]:
    """The libraries have the first claim to a name, then the part with its prefix, then the earliest part."""
    claims = [
        (meaning != _FROM_A_LIBRARY, not name.startswith(f"{part.prefix}_"), number, name, meaning)
        for number, part in enumerate(parts)
        for name, meaning in meanings[number].items()
    ]
    commons = [{name for file in part.files for name in file.symbols.common} for part in parts]
    in_use = {name for own in meanings for name in own}
    given: dict[tuple[str, str], str] = {}
    taken: set[str] = set()
    for _, is_foreign, number, name, meaning in sorted(claims):
        if (name, meaning) not in given:
            # A product's own variable of the same name would become one with a common symbol, in silence.
            wish = f"{parts[number].prefix}_{name}" if is_foreign and name in commons[number] else name
            free = (
                each for each in _numbered(wish) if each not in taken and (each == name or each not in in_use)
            )
            given[name, meaning] = next(free)
            taken.add(given[name, meaning])
    return [
        {name: given[name, meaning] for name, meaning in own.items() if given[name, meaning] != name}
        for own in meanings
    ]


def _numbered(name: str) -> Iterator[str]:
    yield name
    yield from (f"{name}_v{number}" for number in count(2))
