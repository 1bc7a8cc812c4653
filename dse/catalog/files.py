"""A folder's text files, held as data so that they can be hashed and sent to a worker."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from dse import names
from dse.catalog.reading import read_text

SUFFIXES = {".j2", ".py", ".toml", ".json", ".v", ".vh", ".c", ".h", ".inc", ".cpp", ".S", ".s", ".ld"}


@dataclass(frozen=True)
class Files:
    texts: Mapping[str, str] = field(default_factory=dict)
    origins: Mapping[str, str] = field(default_factory=dict, compare=False)  # for messages only

    @classmethod
    def read(cls, folder: Path, prefix: str = "") -> "Files":
        paths = sorted(path for path in folder.glob("*") if path.suffix in SUFFIXES and path.is_file())
        return cls(
            {prefix + path.name: read_text(path) for path in paths},
            {prefix + path.name: str(path) for path in paths},
        )

    def __or__(self, other: "Files") -> "Files":
        return Files({**self.texts, **other.texts}, {**self.origins, **other.origins})

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        return names.digest(self.texts)

    def origin(self, name: str) -> str:
        return self.origins.get(name, name)

    def under(self, prefix: str) -> dict[str, str]:
        """The files whose names start with `prefix`, without it."""
        return {name[len(prefix) :]: text for name, text in self.texts.items() if name.startswith(prefix)}
