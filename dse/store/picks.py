"""A pick as the store keeps it. `dse pick` prints these fields, and docs/pick.md describes them."""

from typing import Any, Self

import msgspec
from msgspec import UNSET, Struct, UnsetType

from dse.catalog.knobs import Value
from dse.design.figures import FIGURES
from dse.design.selection import Selection
from dse.measure.record import Record

Number = int | float  # a whole number is printed without a decimal point
Json = dict[str, Any]


class Alternative(Struct, frozen=True, kw_only=True):
    """The hardware and figures of one choice. The store has the whole `Pick` under the same id."""

    id: str
    core: str
    knobs: dict[str, Value]
    isa: str
    units: tuple[str, ...]
    groups: dict[str, tuple[str, ...]]
    cycles: Number
    instructions: Number
    code_bytes: int
    static_bytes: int
    ram_bytes: int
    area_ge: Number
    ise_area_ge: Number
    ise_depth: int
    core_depth: int
    toggles: int | UnsetType = UNSET
    # The first release had none of these. Periods in ns, times and energies need a cell library.
    period_ratio: float | None = None
    period_spread: float | None = None
    period_ns: float | None = None
    time_us: Number | None = None  # with the other cycles, as is the energy
    energy_nj: Number | None = None
    slows_clock: bool | None  # null, like the period, for an alternative that was not timed
    speedup: float | None

    @property
    def figures(self) -> dict[str, Number]:
        """Every figure that was measured, in the order of the table of figures."""
        values = {name: getattr(self, name) for name in FIGURES}
        return {name: value for name, value in values.items() if value not in (None, UNSET)}

    def figure(self, name: str) -> Number:
        return self.figures[name]

    @classmethod
    def of(cls, other: "Alternative", **more: object) -> Self:
        """Copies the fields that every alternative has. `more` are the further fields of this class."""
        common = {name: getattr(other, name) for name in Alternative.__struct_fields__}
        return cls(**common, **more)  # type: ignore[arg-type]


class Baseline(Alternative, frozen=True, kw_only=True):
    """The same core without units, which speed-ups are measured against."""

    within_limits: bool


class Rung(Alternative, frozen=True, kw_only=True):
    """One step of the ladder of cheaper and dearer choices."""

    cycles_saved_per_1000_ge: float | None  # against the rung below
    chosen: bool


class StatedLimit(Struct, frozen=True):
    """A limit as the workload states it."""

    limit: str
    job: int | None  # counts from 1; None for a limit of the whole workload
    value: bool | Number

    def __str__(self) -> str:
        return self.limit if self.job is None else f"{self.limit} of job {self.job}"


class BindingLimit(StatedLimit, frozen=True):
    cycles_without: Number
    minimized_without: Number | None = None  # the time or the energy, where the workload minimizes that


class RelaxedLimit(StatedLimit, frozen=True):
    least: Number | None  # the nearest value under which something fits; None if the limit must go


class Coverage(Struct, frozen=True):
    """How many of one algorithm's variants are measured."""

    algorithm: str
    seen: int
    variants: int
    not_ok: int
    reason: str | None  # why the first of them is not ok


class JobWithoutUnits(Struct, frozen=True):
    job: int  # counts from 1
    reason: str


class UntriedVariant(Struct, frozen=True):
    algorithm: str
    knobs: dict[str, Value]


class Explanation(Struct, frozen=True, kw_only=True):
    """What one run of `dse pick` found out around its choice."""

    chosen: str  # the id of that choice
    unmeasured: int = 0  # variants that the workload allows and the store lacks; any of them could still win
    promising: tuple[
        UntriedVariant, ...
    ] = ()  # those that would win, were they as fast as the same code is now
    exact: bool = True  # no measured choice that might be faster was passed over
    base: Baseline | None
    limits: tuple[StatedLimit, ...]
    binding: tuple[BindingLimit, ...]
    fastest: Alternative | None = None  # if it is not the chosen one, because it has a shared kernel twice
    knee: Alternative | None = None
    keeps_clock: Alternative | None
    least_core_depth: int
    ladder: tuple[Rung, ...]
    jobs_without_secret: tuple[int, ...]
    jobs_without_units: tuple[JobWithoutUnits, ...] = ()
    coverage: tuple[Coverage, ...]


class PickedJob(Struct, frozen=True, kw_only=True):
    """One job of a pick. The record is that of its point alone, and the other figures are the image's."""

    record: Record
    weight: Number
    cycles: int  # of one call
    instructions: int
    time_us: float | None = None  # of one call too, on the whole hardware and at the workload's clock
    energy_nj: float | None = None
    worst_cycles: int | None = None  # the most that any of the inputs took; the first release tried only one
    inputs: int = 1
    constant_time: bool | None
    base_cycles: int | None
    speedup: float | None
    baseline: str | None = None  # the id of the point that does this job in the product today
    shipped_cycles: int | None = None
    shipped_speedup: float | None = None

    @classmethod
    def from_json(cls, data: Json) -> Self:
        own = {name: data[name] for name in cls.__struct_fields__ if name in data}
        return cls(record=Record.from_json(data | data.get("alone", {})), **own)

    def to_json(self) -> Json:
        """The record's fields beside the job's own. Where both have one, `alone` has the record's."""
        own = msgspec.structs.asdict(self)
        record = own.pop("record").to_json()
        return {**record, **own, "alone": {name: record[name] for name in own if name in record}}


class Pick(Alternative, frozen=True, kw_only=True):
    """One choice of hardware and code for a workload, with all that an export needs."""

    workload: str
    minimize: str = "cycles"
    clock_mhz: Number | None = None
    energy_by_module: dict[str, dict[str, float]] | None = None
    memory_pj: dict[str, float] | None = None
    added_instructions: tuple[dict[str, str], ...]
    data_bytes: int | None = None  # the writable part of static_bytes; the first release did not count it
    constant_time: bool | None
    other_cycles: Number
    base_cycles: Number | None
    shipped_cycles: Number | None = None  # null unless some job has a baseline
    shipped_speedup: float | None = None
    library: str
    library_area: float | None
    jobs: tuple[PickedJob, ...]
    tools: dict[str, str]
    folders: tuple[str, ...]
    fingerprints: dict[str, str]
    selection: Selection
    # That of the latest run that printed this id. The first release stored none.
    explanation: Explanation | None = None

    @property
    def records(self) -> list[Record]:
        return [job.record for job in self.jobs]

    @classmethod
    def from_json(cls, data: Json) -> Self:
        """Reads what `to_json` gave, in this release or an earlier one."""
        jobs = [PickedJob.from_json(job) for job in data["jobs"]]
        selection = Selection.from_json(data["selection"])
        return msgspec.convert({**data, "jobs": jobs, "selection": selection}, cls)

    def to_json(self) -> Json:
        """The pick's own fields, without the explanation."""
        fields = msgspec.structs.asdict(self)
        del fields["explanation"]
        fields |= {"jobs": [job.to_json() for job in self.jobs], "selection": self.selection.to_json()}
        return {name: as_json(value) for name, value in fields.items() if value is not UNSET}

    def to_answer(self) -> Json:
        """What `dse pick` prints: the pick's fields, and beside them those of the explanation."""
        around = as_json(self.explanation) or {}
        around.pop("chosen", None)
        caveats = {name: around[name] for name in ("unmeasured", "promising", "exact") if name in around}
        return {"id": self.id, **caveats, **self.to_json(), **around}

    def to_document(self) -> Json:
        """What the store keeps."""
        return self.to_json() | {"explanation": as_json(self.explanation)}


def as_json(value: object) -> Any:
    """Returns plain lists and dictionaries, which compare equal to what is read back from the store."""
    return msgspec.json.decode(msgspec.json.encode(value))
