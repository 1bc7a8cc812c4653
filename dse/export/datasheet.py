"""The data sheet: the design review, and then the design's configuration, figures and instructions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dse import paths
from dse.catalog.reading import read_toml
from dse.design.figures import FIGURES
from dse.design.hardware import Hardware
from dse.design.technology import GENERIC_LIBRARY
from dse.export.layer.building import Layer
from dse.export.shipment import Shipment
from dse.export.templates import render_file
from dse.report.records import answer_mark
from dse.report.review import job_name
from dse.report.tables import Table
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.notation import table_names

Rows = list[Mapping[str, object]]

MEANINGS = {
    **{name: ": ".join(filter(None, (figure.meaning, figure.caveat))) for name, figure in FIGURES.items()},
    "flat_area_ge": "Core and units synthesized as one",
    "library_area": "Core and units, in the cell library's own unit",
}


@dataclass(frozen=True)
class LookUpTable:
    """One of the tables in a proposed instruction's semantics."""

    instruction: str
    name: str
    entries: Sequence[int]

    @property
    def listing(self) -> str:
        digits = len(f"{max(self.entries):x}")
        words = [f"{entry:0{digits}x}" for entry in self.entries]
        per_line = 16 if digits <= 4 else 8
        return "\n".join(
            " ".join(words[start : start + per_line]) for start in range(0, len(words), per_line)
        )


def datasheet(shipment: Shipment, layer: Layer) -> str:
    hardware = shipment.image.hardware
    variables = {
        "shipment": shipment,
        "hardware": hardware,
        "review": shipment.review,
        "layer": layer,
        "parts": Table(_parts(hardware)),
        "figures": Table(_figures(shipment)),
        "jobs": Table(_jobs(shipment)),
        "layer_costs": Table(_layer_costs(shipment, layer)),
        "loans": shipment.design.port_needs.loans,
        "instructions": Table(_instructions(hardware)),
        "terms": dict(terms_of(hardware)),
        "look_up_tables": list(_look_up_tables(shipment.proposals, hardware)),
        "tools": Table([{**shipment.records[0].tools, "gate equivalents": _cells(shipment)}]),
    }
    return render_file("DATASHEET.md.j2", variables)


def terms_of(hardware: Hardware) -> Iterator[tuple[str, str]]:
    """The name and definition of everything that the semantics of its built-in instructions name."""
    built_in = {unit.name for unit in hardware.units if unit.folder is None}
    semantics = "\n".join(row.does for row in hardware.instructions if row.unit in built_in)
    for term in read_toml(paths.data_folder("templates") / "export" / "terms.toml").tables("term"):
        if re.search(term.get("named_by", str), semantics):
            yield term.get("name", str), term.get("definition", str)


def _look_up_tables(proposals: Sequence[Proposal], hardware: Hardware) -> Iterator[LookUpTable]:
    present = {unit.name for unit in hardware.units}
    for proposal in proposals:
        if proposal.name in present:
            yield from (
                LookUpTable(proposal.name, name, table) for table, name in table_names(proposal).items()
            )


def _parts(hardware: Hardware) -> Rows:
    rows: Rows = [{"Part": hardware.core.name, "Configuration": hardware.core_values}]
    for unit in hardware.units:
        groups = "+".join(hardware.groups_of(unit))
        rows.append({"Part": unit.name, "Configuration": {"groups": groups, **hardware.values_of(unit)}})
    return rows


def _figures(shipment: Shipment) -> Rows:
    return [
        {"Figure": name, "Value": shipment.figures[name], "Meaning": meaning}
        for name, meaning in MEANINGS.items()
        if shipment.figures.get(name) is not None
    ]


def _jobs(shipment: Shipment) -> Rows:
    hardware_knobs = shipment.image.hardware.knobs
    return [
        {
            "Job": job_name(record),
            "Cycles of one call": cycles,
            **({"Alone, with warm caches": record.warm_cycles} if record.warm_cycles else {}),
            "Variant": {knob: value for knob, value in record.knobs.items() if knob not in hardware_knobs},
            **{column.capitalize(): mark for column, mark in answer_mark(record.known_answers).items()},
        }
        for record, cycles in zip(shipment.records, shipment.job_cycles, strict=True)
    ]


def _layer_costs(shipment: Shipment, layer: Layer) -> Rows:
    return [
        {
            "Job": job_name(shipment.records[index]),
            "Bare kernel": shipment.job_cycles[index],
            "Aligned": cost.aligned_cycles,
            "At offset 13": cost.misaligned_cycles,
            "Setting the key": cost.setkey_cycles,
            "Stack bytes": cost.stack_bytes,
        }
        for index, cost in sorted(layer.costs.items())
    ]


def _instructions(hardware: Hardware) -> Rows:
    return [
        {
            "Instruction": f"{row.name} {', '.join(row.operands)}",
            "Encoding, bits 31 to 0": row.encoding,
            "Status": ", ".join(() if row.is_reencoded else row.extensions) or row.standing,
            "Semantics": row.does,
        }
        for row in hardware.instructions
    ]


def _cells(shipment: Shipment) -> str:
    library = shipment.figures["library"]
    return "Yosys's CMOS transistors / 4" if library == GENERIC_LIBRARY else f"NAND2 gates of {library}"
