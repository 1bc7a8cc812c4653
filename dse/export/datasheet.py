"""The tables of the data sheet, as Markdown."""

from collections.abc import Mapping, Sequence

from dse.design.figures import FIGURES
from dse.design.technology import GENERIC_LIBRARY
from dse.export.shipment import Shipment
from dse.measure.record import Record
from dse.report.records import answer_mark
from dse.report.tables import Table, as_markdown
from dse.store.picks import PickedJob

MEANINGS = {
    **{name: ": ".join(filter(None, (figure.meaning, figure.caveat))) for name, figure in FIGURES.items()},
    "flat_area_ge": "Core and units synthesized as one",
    "library_area": "Core and units, in the cell library's own unit",
}


def datasheet_tables(shipment: Shipment) -> dict[str, str]:
    hardware, figures = shipment.image.hardware, shipment.figures
    parts = [{"Part": hardware.core.name, "Configuration": hardware.core_values}]
    for unit in hardware.units:
        groups = "+".join(hardware.groups_of(unit))
        parts.append({"Part": unit.name, "Configuration": {"groups": groups, **hardware.values_of(unit)}})
    in_the_image: Sequence[PickedJob | Record] = shipment.pick.jobs if shipment.pick else shipment.records
    jobs = [
        {
            "Algorithm": record.algorithm,
            "Job": str(record.point.job),
            **({"Weight": weight} if shipment.kind == "pick" else {}),
            "Cycles": measured.cycles,
            "Constant time": measured.constant_time,
            "Variant": {knob: value for knob, value in record.knobs.items() if knob not in hardware.knobs},
            **{column.capitalize(): mark for column, mark in answer_mark(record.known_answers).items()},
        }
        for record, weight, measured in zip(shipment.records, shipment.weights, in_the_image, strict=True)
    ]
    instructions = [
        {
            "Instruction": f"{row.name} {', '.join(row.operands)}",
            "Encoding, bits 31 to 0": row.encoding,
            "Status": ", ".join(row.extensions) or row.status,
            "Semantics": row.does,
        }
        for row in hardware.instructions
    ]
    measured = [
        {"Figure": name, "Value": figures[name], "Meaning": meaning}
        for name, meaning in MEANINGS.items()
        if figures.get(name) is not None
    ]
    library = figures["library"]
    cells = "Yosys's CMOS transistors / 4" if library == GENERIC_LIBRARY else f"NAND2 gates of {library}"
    tools = [{**shipment.records[0].tools, "gate equivalents": cells}]
    tables: dict[str, Sequence[Mapping[str, object]]] = {
        "parts": parts,
        "jobs": jobs,
        "instructions": instructions,
        "figures": measured,
        "tools": tools,
    }
    return {name: as_markdown(Table(rows)).rstrip() if rows else "" for name, rows in tables.items()}
