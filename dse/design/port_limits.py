"""Why a core's extension port cannot carry some units."""

from collections.abc import Iterable

from dse.catalog.extension_ports import NO_PORT, ExtensionPort
from dse.catalog.instructions import Instruction
from dse.catalog.reencoding import fits
from dse.catalog.units import Unit
from dse.design.hardware import Hardware


def refusal(hardware: Hardware) -> str | None:
    """The first reason why this core cannot have these units."""
    core = hardware.core
    if hardware.groups and core.port == NO_PORT:
        row = hardware.decoded[0]
        return f"{core.name} has no extension port, so it cannot have the unit {row.unit} (for {row.name})"
    reasons = what_it_lacks(core.port, hardware.units, hardware.decoded)
    return f"{core.port.title} of {core.name} {reasons[0]}" if reasons else None


def what_it_lacks(port: ExtensionPort, units: Iterable[Unit], rows: Iterable[Instruction]) -> list[str]:
    """The ends of sentences that start with the port. The rows have the encodings that it would see."""
    rows, reasons = list(rows), []
    if (readers := _listed(row.name for row in rows if row.third_source)) and not port.lends:
        reasons.append(f"carries two source registers, and there is a third in {readers}")
    if (masters := _listed(unit.name for unit in units if unit.reaches_memory)) and not port.reaches_memory:
        reasons.append(f"has no way to the memory, which is needed by {masters}")
    if (opcode := port.only_opcode) is not None and (
        misfits := _listed(row.name for row in rows if not row.third_source and not fits(row, opcode))
    ):
        reasons.append(f"takes only R-type words in custom-0, and there is no such encoding for {misfits}")
    return reasons


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
