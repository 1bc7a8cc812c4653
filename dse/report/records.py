"""Records as rows of a table."""

from collections.abc import Sequence

from dse.measure.energy import significant
from dse.measure.record import PathStretch, Record

NO_INDEPENDENT_ANSWER = "no independent answer"


def flat_row(record: Record) -> dict[str, object]:
    """Every field that fits a cell, with a column for each part of the job and each operation's figure."""
    row = record.to_json()
    for internal in ("changes", "files_read", "fingerprints", "groups"):
        del row[internal]
    ops, job = row.pop("ops"), row.pop("job")
    row["added_instructions"] = [instruction["name"] for instruction in record.added_instructions]
    for name, leaks in (("leaks", record.leaks), ("accepted_leaks", record.accepted_leaks)):
        row[name] = None if leaks is None else len(leaks)
    row["critical_path"] = record.critical_path and spell_path(record.critical_path)
    if by_module := record.energy_by_module:
        row["energy_by_module"] = {
            name: significant(sum(kinds.values())) for name, kinds in by_module.items()
        }
    per_op = {f"{op}_{figure}": value for op, figures in ops.items() for figure, value in figures.items()}
    return {**row, "ops": job["ops"], "bytes": job["bytes"], "ad_bytes": job["ad_bytes"], **per_op}


def spell_path(path: Sequence[PathStretch]) -> str:
    """The critical path for one cell of a table."""

    def amount(stretch: PathStretch) -> str:
        return f"{stretch['share']:.0%}" if stretch["delay_ns"] is None else f"{stretch['delay_ns']:.2f} ns"

    return ", then ".join(f"{stretch['module']} {amount(stretch)}" for stretch in path)


def knob_cells(record: Record) -> dict[str, object]:
    return {f"knob.{name}": value for name, value in record.knobs.items()}


def summary_row(record: Record, figures: Sequence[str]) -> dict[str, object]:
    row = {
        "id": record.id,
        **{figure: getattr(record, figure) for figure in figures},
        "constant_time": record.constant_time,
        "units": unit_names(record),
        "knobs": record.knobs,
    }
    row |= answer_mark(record.known_answers)
    return row if record.ok else {**row, "problem": f"{record.status}: {record.reason}"}


def answer_mark(known_answers: str | None) -> dict[str, object]:
    """A cell for the row of a point that was checked only against its own code."""
    return {"caution": NO_INDEPENDENT_ANSWER} if known_answers == "host build" else {}


def unit_names(record: Record) -> str:
    """The units, and whether any of their instructions is not ratified."""
    statuses = sorted({instruction["status"] for instruction in record.added_instructions} - {"ratified"})
    return ", ".join(record.units) + (f" ({', '.join(statuses)})" if statuses else "")


def detail_rows(record: Record) -> list[dict[str, object]]:
    hidden: tuple[object, ...] = (None, [], "")
    row = {name: value for name, value in flat_row(record).items() if value not in hidden and name != "stale"}
    row |= answer_mark(record.known_answers)
    return [{"field": name, "value": value} for name, value in row.items()]
