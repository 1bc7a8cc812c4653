"""Fills the stall after a load with a nearby independent instruction."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from dse.render import listing
from dse.render.listing import CONTROL, LOAD_BYTES, REGISTERS, STORE_BYTES, Line

WINDOW = 48
_ALIASES = (
    {name: name for name in REGISTERS} | {f"x{n}": name for n, name in enumerate(REGISTERS)} | {"fp": "s0"}
)


@dataclass(frozen=True)
class _Step:
    lines: tuple[Line, ...]  # the comments above it, then itself
    reads: frozenset[str]
    writes: frozenset[str]
    fixed: bool
    loads: bool
    stores: bool
    span: tuple[str, range] | None  # the base register and bytes of a memory access

    def stalls(self, following: "_Step") -> bool:
        return self.loads and bool(self.writes & following.reads)

    def commutes(self, other: "_Step") -> bool:
        if (
            self.fixed
            or other.fixed
            or self.writes & (other.reads | other.writes)
            or other.writes & self.reads
        ):
            return False
        if (self.stores and (other.loads or other.stores)) or (other.stores and self.loads):
            if self.span is None or other.span is None or self.span[0] != other.span[0]:
                return False
            return not set(self.span[1]) & set(other.span[1])
        return True


def schedule(text: str, pinned: Collection[str] = ()) -> str:
    """`pinned` names the instructions with effects beyond their registers; nothing crosses them."""
    steps = _steps(text, pinned)
    for index in range(len(steps) - 1):
        if steps[index].stalls(steps[index + 1]):
            _fill(steps, index)
    return "".join(f"{line}\n" for step in steps for line in step.lines)


def _fill(steps: list[_Step], load: int) -> None:
    for later in range(load + 2, min(load + WINDOW, len(steps))):
        crossed = steps[load + 1 : later]
        if crossed[-1].fixed:
            break
        if _fits(steps, later, load, crossed):
            steps.insert(load + 1, steps.pop(later))
            return
    for earlier in range(load - 1, max(load - WINDOW, -1), -1):
        if steps[earlier].fixed:
            break
        if _fits(steps, earlier, load, steps[earlier + 1 : load + 1]):
            steps.insert(load, steps.pop(earlier))
            return


def _fits(steps: list[_Step], source: int, load: int, crossed: list[_Step]) -> bool:
    """Whether `source` can move behind `load` with no stall there, and none in the gap that it leaves."""
    filler = steps[source]
    if steps[load].stalls(filler) or filler.stalls(steps[load + 1]):
        return False
    if 0 < source < len(steps) - 1 and steps[source - 1].stalls(steps[source + 1]):
        return False
    return all(map(filler.commutes, crossed))


def _steps(text: str, pinned: Collection[str]) -> list[_Step]:
    steps, pending = [], []
    for line in listing.parse(text):
        pending.append(line)
        if line.mnemonic or line.label:
            steps.append(_step(tuple(pending), pinned))
            pending.clear()
    return [*steps, _step(tuple(pending), pinned)] if pending else steps


def _step(lines: tuple[Line, ...], pinned: Collection[str]) -> _Step:
    line = lines[-1]
    mnemonic = line.mnemonic
    used = [_ALIASES[word] for word in re.findall(r"[\w.]+", line.operands) if word in _ALIASES]
    fixed = (
        bool(line.label or mnemonic in pinned or CONTROL.fullmatch(mnemonic)) or not mnemonic[:1].isalpha()
    )
    stores, loads = mnemonic in STORE_BYTES, mnemonic in LOAD_BYTES
    address = re.search(r",\s*(-?(?:0x[0-9a-f]+|[1-9]\d*|0))\((\w+)\)$", line.operands)
    span = None
    if address and (loads or stores):
        offset = int(address[1], 0)
        span = (used[-1], range(offset, offset + (LOAD_BYTES | STORE_BYTES)[mnemonic]))
    # `sw rs, symbol, scratch` also writes a register.
    fixed = fixed or (stores and not line.operands.endswith(")"))
    outputs = 0 if fixed or stores else 1
    reads, writes = (frozenset(part) - {"zero"} for part in (used[outputs:], used[:outputs]))
    return _Step(lines, reads, writes, fixed, loads, stores, span)
