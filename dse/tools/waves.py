"""Reads the waves that Verilator writes, for simulations that dump only a few moments."""

from collections.abc import Iterator
from pathlib import Path

OUTER_SCOPES = 2  # Verilator's own, and the top module


def snapshots(path: Path) -> Iterator[dict[str, int]]:
    """For each moment in the file, the value of every signal, by its path below the top module."""
    scopes: list[str] = []
    codes: dict[str, str] = {}
    values: dict[str, int] = {}
    for line in [*path.read_text(errors="replace").splitlines(), "#end"]:
        match line.split():
            case ["$scope", _, name, "$end"]:
                scopes.append(name)
            case ["$upscope", "$end"]:
                scopes.pop()
            case ["$var", _, _, code, name, *_] if len(scopes) >= OUTER_SCOPES:
                codes[".".join([*scopes[OUTER_SCOPES:], name])] = code
            case [vector, code] if vector.startswith("b"):
                values[code] = int(vector[1:], 2)
            case [bit] if bit.startswith(("0", "1")):
                values[bit[1:]] = int(bit[0])
            case [time] if time.startswith("#") and values:
                yield {name: values[code] for name, code in codes.items() if code in values}
