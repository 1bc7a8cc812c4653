"""The cells in which hardware is measured: Yosys's generic gates, or a user's cell library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dse.tools import synthesis
from dse.tools.liberty.model import Liberty
from dse.tools.synthesis import Box, Synthesis, load_library

GENERIC_LIBRARY = "generic"


@dataclass(frozen=True)
class Technology:
    liberty: Liberty | None = None

    @classmethod
    def read(cls, paths: Sequence[Path] | None) -> "Technology":
        """The library in these Liberty files, or the generic gates if there are none."""
        return cls(load_library(paths) if paths else None)

    @property
    def is_generic(self) -> bool:
        return self.liberty is None

    @property
    def name(self) -> str:
        """What a record's `library` says."""
        return f"{self.liberty.name}@{self.liberty.digest[:8]}" if self.liberty else GENERIC_LIBRARY

    def synthesize(
        self, files: Mapping[str, str], top: str, boxes: Mapping[str, Box] | None = None
    ) -> Synthesis:
        return synthesis.synthesize(files, top, self.liberty, boxes)

    def gate_equivalents(self, area: float) -> float:
        """Converts an area from the library's own unit."""
        return area / synthesis.area_per_ge(self.liberty)


GENERIC = Technology()
