"""How fast the memories answer. Points that differ in this have separate fronts."""

from dataclasses import dataclass

from dse.catalog.knobs import Values


@dataclass(frozen=True, order=True)
class MemoryTiming:
    code_wait: int = 0
    data_wait: int = 0
    prefetch: int = 0  # the words of the code memory's line buffer
    rodata: str = "ram"

    @classmethod
    def of(cls, knobs: Values) -> "MemoryTiming":
        code_wait, data_wait, prefetch = (
            int(knobs.get(f"core.{name}", 0)) for name in ("code_wait", "data_wait", "prefetch")
        )
        return cls(code_wait, data_wait, prefetch, str(knobs.get("core.rodata", cls.rodata)))

    @property
    def has_flash(self) -> bool:
        """Whether the code memory is more than its wait states."""
        return bool(self.prefetch) or self.rodata == "flash"

    @property
    def options(self) -> dict[str, object]:
        """As the simulator takes it."""
        return {f"--{name.replace('_', '-')}": value for name, value in vars(self).items()}

    def __str__(self) -> str:
        parts = ["no wait states"]
        if self.code_wait or self.data_wait:
            parts = [f"wait states {self.code_wait} (code) and {self.data_wait} (data)"]
        if self.prefetch:
            parts.append(f"a line buffer of {self.prefetch} words")
        if self.rodata == "flash":
            parts.append("constants in flash")
        return ", ".join(parts)
