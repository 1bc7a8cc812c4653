"""Merges the files of several programs into one set that links together.

Two programs may bring the same file, as when both use one kernel. Equal copies link once. Where the copies
differ, in themselves or in what they call, the later one is renamed, and so are its global symbols.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from dse.asm.symbols import symbols_of, with_symbols_renamed
from dse.render.source import Source


@dataclass(frozen=True)
class ImageFile:
    source: Source  # what a user compiles; where proposals rewrote it, the assembly itself
    assembly: str

    @classmethod
    def of_assembly(cls, name: str, text: str) -> "ImageFile":
        return cls(Source(name, text, {}), text)

    @property
    def assembly_name(self) -> str:
        return self.source.assembly_name

    @property
    def exports(self) -> frozenset[str]:
        """Its global symbols, without the weak ones, which may be defined twice."""
        return symbols_of(self.assembly).exported


def merge(
    programs: Sequence[Sequence[ImageFile]], prefixes: Sequence[str]
) -> tuple[list[ImageFile], list[dict[str, str]]]:
    """The files, and the symbols of each program that were renamed.

    A symbol that starts with a program's prefix is that program's to keep, so that public names stay.
    """
    identities = [_identities(files) for files in programs]
    owned = [
        (not symbol.startswith(f"{prefix}_"), symbol, identity)
        for files, prefix, row in zip(programs, prefixes, identities, strict=True)
        for file, identity in zip(files, row, strict=True)
        for symbol in sorted(file.exports)
    ]
    symbols, stems = _Names(), _Names()
    for _, symbol, identity in sorted(owned, key=lambda claim: claim[0]):
        symbols.claim(symbol, identity)

    merged: dict[Hashable, ImageFile] = {}
    renamings = []
    for files, row in zip(programs, identities, strict=True):
        pairs = list(zip(files, row, strict=True))
        claims = {old: symbols.claim(old, identity) for file, identity in pairs for old in file.exports}
        renamings.append({old: new for old, new in sorted(claims.items()) if new != old})
        for file, identity in pairs:
            stem, dot, suffix = file.source.name.partition(".")
            name = stems.claim(stem, identity) + dot + suffix
            merged.setdefault(identity, _renamed(file, name, renamings[-1]))
    return list(merged.values()), renamings


class _Names:
    """The first to claim a name gets it as it is; the others get it with a number."""

    def __init__(self) -> None:
        self._claimants: dict[str, list[Hashable]] = {}

    def claim(self, name: str, claimant: Hashable) -> str:
        claimants = self._claimants.setdefault(name, [])
        if claimant not in claimants:
            claimants.append(claimant)
        rank = claimants.index(claimant)
        return f"{name}_v{rank + 1}" if rank else name


def _identities(files: Sequence[ImageFile]) -> list[Hashable]:
    """For each file, its text together with the texts of all files that it reaches."""
    owners = {symbol: index for index, file in enumerate(files) for symbol in file.exports}
    callees = [{owners[name] for name in owners.keys() & symbols_of(f.assembly).mentioned} for f in files]
    identities: list[Hashable] = []
    for index, file in enumerate(files):
        reached = {index}
        while more := {callee for caller in reached for callee in callees[caller]} - reached:
            reached |= more
        identities.append((file.assembly, frozenset(files[other].assembly for other in reached)))
    return identities


def _renamed(file: ImageFile, name: str, renaming: Mapping[str, str]) -> ImageFile:
    assembly = with_symbols_renamed(file.assembly, renaming)
    if name.endswith(".s"):
        return ImageFile.of_assembly(name, assembly)
    # The preprocessor also reaches names that macros put together.
    words = symbols_of(file.assembly).mentioned
    defines = "".join(f"#define {old} {new}\n" for old, new in renaming.items() if old in words)
    return ImageFile(replace(file.source, name=name, text=defines + file.source.text), assembly)
