"""The cells in which hardware is measured: Yosys's generic gates, or a user's cell library."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dse.design.memory_energy import default_energies, parse_energies, spell_energies
from dse.errors import InputError
from dse.tools import synthesis
from dse.tools.liberty.generic import generic_library
from dse.tools.liberty.model import Liberty, lacking
from dse.tools.synthesis import Box, Synthesis, load_library

GENERIC_LIBRARY = "generic"
_NEED_TIMING_TABLES = ("period_ns", "time_us")


@dataclass(frozen=True)
class Technology:
    liberty: Liberty | None = None
    stated_memory_pj: tuple[tuple[str, float], ...] = ()  # by kind of access; the others have their default

    @classmethod
    def read(cls, paths: Sequence[Path] | None) -> "Technology":
        """The library in these Liberty files, or the generic gates if there are none."""
        return cls(load_library(paths) if paths else None)

    def with_memories(self, energies: str | None, place: str = "--memory-pj") -> "Technology":
        """`energies` are those of an access to memory, as in `fetch=45,read=20`."""
        if not energies:
            return self
        stated = parse_energies(energies, place)
        if obstacle := self._obstacle_to_energy():
            raise InputError(f"{place}: {obstacle}")
        return replace(self, stated_memory_pj=tuple(stated.items()))

    @property
    def is_generic(self) -> bool:
        return self.liberty is None

    @property
    def name(self) -> str:
        """What a record's `library` says. Records with other memories must not be compared either."""
        if self.liberty is None:
            return GENERIC_LIBRARY
        memories = f" with --memory-pj {spell_energies(self.memory_pj)}" if self.stated_memory_pj else ""
        return f"{self.liberty.name}@{self.liberty.digest[:8]}{memories}"

    @property
    def voltage(self) -> float:
        """Only a library with power tables is sure to state it."""
        assert self.liberty is not None
        assert self.liberty.voltage is not None
        return self.liberty.voltage

    @property
    def memory_pj(self) -> dict[str, float]:
        return default_energies(self.voltage) | dict(self.stated_memory_pj)

    @property
    def has_timing(self) -> bool:
        """Whether periods can be given in nanoseconds."""
        return self.liberty is not None and self.liberty.has_timing

    @property
    def timing_library(self) -> Liberty:
        """The cells in which hardware is timed. Our own stand in where the user gives no timing tables."""
        return self.liberty.timed if self.liberty and self.has_timing else generic_library()

    def obstacle(self, figure: str) -> str | None:
        """Why these cells cannot give the figure, if they cannot."""
        if figure == "energy_nj":
            return self._obstacle_to_energy()
        if figure not in _NEED_TIMING_TABLES or self.has_timing:
            return None
        if self.liberty is None:
            return f"{figure} needs your cell library; give it with --liberty, or use period_ratio"
        kind = lacking(self.liberty.timed.cells)[0]
        return (
            f"{figure} needs delay tables (NLDM), and the library {self.liberty.name} has no {kind} "
            "with them; give a file that has them, or use period_ratio, which then comes from generic cells"
        )

    def _obstacle_to_energy(self) -> str | None:
        if self.liberty is None:
            return "energy_nj needs a cell library with power tables; give it with --liberty, or use toggles"
        if self.liberty.has_power:
            return None
        return (
            f"energy_nj needs a voltage, delay tables and power tables, and the library {self.liberty.name} "
            "lacks some of them; give --liberty a file that has them, or use toggles"
        )

    def can_give(self, figure: str) -> bool:
        return self.obstacle(figure) is None

    def require(self, figures: Iterable[str]) -> None:
        for figure in sorted(figures):
            if obstacle := self.obstacle(figure):
                raise InputError(obstacle)

    def synthesize(
        self, files: Mapping[str, str], top: str, boxes: Mapping[str, Box] | None = None
    ) -> Synthesis:
        return synthesis.synthesize(files, top, self.liberty, boxes)

    def gate_equivalents(self, area: float) -> float:
        """Converts an area from the library's own unit."""
        return area / synthesis.area_per_ge(self.liberty)


GENERIC = Technology()
