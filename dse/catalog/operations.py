"""A kernel's interface: its functions, their arguments, and the default job."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from dse import names
from dse.catalog.expressions import Expression
from dse.catalog.knobs import Values
from dse.catalog.reading import TomlTable
from dse.catalog.vectors import Vector
from dse.errors import InputError

JOB_VARIABLES = ("bytes", "ad_bytes")
MEASURED_FOR_EACH_OPERATION = ("cycles", "instructions", "code_bytes")
MAX_ARGUMENTS = 8
MAX_FIELD_BYTES = 64 << 20  # far above what the buffers of a simulation hold
MAX_SPARE_BYTES = 1 << 20
MAX_CALL_CYCLES = 1 << 62


@dataclass(frozen=True)
class Argument:
    role: Literal["context", "in", "len", "out"]
    field: str = ""


@dataclass(frozen=True)
class DataField:
    size: Expression
    secret: bool

    def length(self, message_bytes: int, ad_bytes: int) -> int:
        return self.size.whole_number({"bytes": message_bytes, "ad_bytes": ad_bytes}, 0, MAX_FIELD_BYTES)


@dataclass(frozen=True)
class Operation:
    name: str
    vector: str
    args: tuple[Argument, ...]
    needs: tuple[str, ...]
    then: tuple[str, ...]
    checked_by: str | None
    part_of: str | None
    per_block: bool
    padded: bool
    returns: int | None
    rejects: str | None
    zeroes_rejected: bool = False  # after it has refused an input, its outputs must be all zeros
    returns_length: bool = False  # of its output, whose field's size is then only an upper limit
    reports: str | None = None  # the name of a count that it returns, which its record keeps
    spare_bytes: int = 0  # behind its output, which it may overwrite
    keeps_key: bool = False  # it leaves the context usable for the next call, without a new set-up
    undone_by: str | None = None  # an operation that is checked too, even in a job that lacks it
    any_alignment: tuple[str, ...] = ()  # inputs that an export's layer need not copy
    one_time_key: bool = False  # its key must serve one message only, so that layer keeps none
    help: str = ""  # for that layer's header
    timed_functions: tuple[str, ...] = ()  # of a whole program: only its calls of these count

    @property
    def is_whole_program(self) -> bool:
        return bool(self.timed_functions)

    @property
    def chain(self) -> tuple[str, ...]:
        """The calls that take a vector from its inputs to its outputs."""
        return (*self.needs, self.name, *self.then)

    @property
    def has_result(self) -> bool:
        return self.returns is not None or self.rejects is not None or self.returns_length

    def takes(self, vector: Vector) -> bool:
        """A forgery is for `decrypt` alone, although it is a vector of `encrypt`."""
        can_refuse = self.returns is not None or self.rejects is not None
        return vector.op == self.vector and (can_refuse or not vector.rejected)


@dataclass(frozen=True)
class Padding:
    first: int
    last: int
    length_bytes: int

    def apply(self, message: bytes, block_bytes: int) -> bytes:
        zeros = -(len(message) + 1 + self.length_bytes) % block_bytes
        count = (8 * len(message)).to_bytes(self.length_bytes) if self.length_bytes else b""
        padded = message + bytes([self.first]) + bytes(zeros) + count
        return padded[:-1] + bytes([padded[-1] ^ self.last])


@dataclass(frozen=True)
class Interface:
    ops: dict[str, Operation]
    fields: dict[str, DataField]
    default_ops: tuple[str, ...]
    default_bytes: int
    bytes_step: int
    block_bytes: int
    padding: Padding
    max_cycles: Expression
    max_bytes: int | None = None  # the longest message that the algorithm allows

    @property
    def is_whole_program(self) -> bool:
        """Such code takes no input, and runs only once after a reset, since it changes its variables."""
        return any(op.is_whole_program for op in self.ops.values())

    def timing_only(self, functions: tuple[str, ...]) -> "Interface":
        ops = {name: replace(op, timed_functions=functions) for name, op in self.ops.items()}
        return replace(self, ops=ops)

    def fields_of(self, op: Operation, *roles: str) -> list[str]:
        """The fields that the operation's chain takes in one of `roles`."""
        args = [arg for name in op.chain for arg in self.ops[name].args]
        return list(dict.fromkeys(arg.field for arg in args if arg.role in roles))

    def inputs_of(self, op: Operation) -> list[str]:
        """The fields that the chain is given. Being told how long an output must be makes it no input."""
        told = set(self.fields_of(op, "out")) - set(self.fields_of(op, "in"))
        return [name for name in self.fields_of(op, "in", "len") if name not in told]

    def check(self, vectors: Iterable[Vector], file: str) -> None:
        """Refuses a vector that no operation could answer, which would otherwise pass unseen."""
        for vector in vectors:
            place = f"{file}: {vector.label}"
            if problems := [problem for name, problem in vector.unreadable.items() if name in self.fields]:
                raise InputError(problems[0])
            answering = [op for op in self.ops.values() if op.vector == vector.op and not op.checked_by]
            if not answering:
                known = [op.vector for op in self.ops.values() if not (op.checked_by or op.part_of)]
                raise names.unknown(vector.op, known, "op", place)
            if not (answering := [op for op in answering if op.takes(vector)]):
                raise InputError(f"{place} is marked rejected, but {vector.op} cannot refuse; remove it")
            lacking = min((self.lacking(op, vector) for op in answering), key=len)
            if lacking and (unknown := names.nearest(lacking[0], vector.fields.keys() - self.fields.keys())):
                raise names.unknown(unknown, self.fields, "field", place)
            if lacking:
                raise InputError(f"{place} lacks the field {lacking[0]!r}; add it, empty if need be")

    def lacking(self, op: Operation, vector: Vector) -> list[str]:
        roles = ("in", "len") if vector.rejected else ("in", "len", "out")
        return [name for name in self.fields_of(op, *roles) if name not in vector.fields]


def read_interface(table: TomlTable, constants: Values) -> Interface:
    def size(entry: TomlTable, key: str, default: object, variables: tuple[str, ...] = ()) -> Expression:
        return Expression.parse(entry.get(key, object, default), entry.place(key), variables, constants)

    field_table, op_table, job, padding = (table.table(key) for key in ("fields", "ops", "job", "padding"))
    fields = {}
    for name in field_table:
        entry = field_table.table(name)
        fields[name] = DataField(size(entry, "bytes", 0, JOB_VARIABLES), entry.get("secret", bool, False))
        entry.close()
    ops = {name: _read_operation(name, op_table, list(fields), constants) for name in op_table}
    default_ops = tuple(names.choose(op, ops, "operation", job.place("ops")) for op in job.items("ops", str))
    if not default_ops:
        raise table.error("", 'the kernel has no operations to time; add a kind, such as kind = "block"')
    interface = Interface(
        ops=ops,
        fields=fields,
        default_ops=default_ops,
        default_bytes=size(job, "bytes", 0).whole_number({}, 0, MAX_FIELD_BYTES),
        bytes_step=size(job, "bytes_step", 0).whole_number({}, 0, MAX_FIELD_BYTES),
        block_bytes=int(constants.get("block_bytes", 1)),
        padding=Padding(*(padding.bounded(key, 0, 0xFF, 0) for key in ("first", "last", "length_bytes"))),
        max_cycles=size(job, "max_cycles", "100_000_000 + 10_000 * (bytes + ad_bytes)", JOB_VARIABLES),
        max_bytes=job.optional("max_bytes", int),
    )
    job.close()
    padding.close()
    if interface.block_bytes == 0 and any(op.per_block for op in ops.values()):
        raise table.table("constants").error("block_bytes", "block_bytes is 0; give the size of a block")
    # A size that makes no sense is refused now, and not in the middle of a search.
    interface.max_cycles.whole_number({"bytes": interface.default_bytes, "ad_bytes": 0}, 1, MAX_CALL_CYCLES)
    for field in fields.values():
        field.length(interface.default_bytes, 0)
    return interface


def _read_operation(name: str, op_table: TomlTable, fields: list[str], constants: Values) -> Operation:
    entry = op_table.table(name)
    spare_bytes = Expression.parse(
        entry.get("spare_bytes", object, 0), entry.place("spare_bytes"), (), constants
    )

    def others(key: str) -> tuple[str, ...]:
        return tuple(
            names.choose(op, op_table, "operation", entry.place(key)) for op in entry.items(key, str)
        )

    operation = Operation(
        name=name,
        vector=entry.get("vector", str, name),
        args=tuple(_read_argument(text, fields, entry.place("args")) for text in entry.items("args", str)),
        needs=others("needs"),
        then=others("then"),
        checked_by=next(iter(others("checked_by")), None),
        part_of=next(iter(others("part_of")), None),
        per_block=entry.get("per_block", bool, False),
        padded=entry.get("padded", bool, False),
        returns=entry.optional("returns", int),
        rejects=entry.optional("rejects", str),
        zeroes_rejected=entry.get("zeroes_rejected", bool, False),
        returns_length=entry.get("returns_length", bool, False),
        reports=entry.optional("reports", str),
        spare_bytes=spare_bytes.whole_number({}, 0, MAX_SPARE_BYTES),
        keeps_key=entry.get("keeps_key", bool, False),
        undone_by=next(iter(others("undone_by")), None),
        any_alignment=tuple(
            names.choose(field, fields, "field", entry.place("any_alignment"))
            for field in entry.items("any_alignment", str)
        ),
        one_time_key=entry.get("one_time_key", bool, False),
        help=entry.get("help", str, ""),
    )
    entry.close()
    if len(operation.args) > MAX_ARGUMENTS:
        raise entry.error("args", f"{name} may take at most {MAX_ARGUMENTS} arguments; join some fields")
    if operation.reports is not None:
        _check_report(operation, entry)
    return operation


def _check_report(op: Operation, entry: TomlTable) -> None:
    if op.has_result:
        rivals = "returns, returns_length or rejects"
        raise entry.error("reports", f"{op.name} has only one result; remove reports, or else {rivals}")
    if not str(op.reports).isidentifier() or op.reports in MEASURED_FOR_EACH_OPERATION:
        raise entry.error("reports", f'{op.reports!r} cannot name a count; use a new word, as "attempts"')


def _read_argument(text: str, fields: list[str], place: str) -> Argument:
    match text.split():
        case ["context"]:
            return Argument("context")
        case ["len", field]:
            return Argument("len", names.choose(field, fields, "field", place))
        case ["out", field]:
            return Argument("out", names.choose(field, fields, "field", place))
        case _:
            return Argument("in", names.choose(text, fields, "field", place))
