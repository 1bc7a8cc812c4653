"""A script of calls to the layer, with what each must give. The export runs it, and so does `make test`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from dse.design.memory_map import BUFFERS_BASE, CONTEXT_BASE, STACK_TOP
from dse.errors import PointFailure, WrongAnswer
from dse.export.layer.functions import LayerFunction
from dse.measure.replies import CallReply, ReadReply, Reply
from dse.measure.script import ALIGNMENT, GUARD, POISON
from dse.report.tables import show

REFUSED = -1  # DSE_REFUSED in dse_crypto.h


@dataclass(frozen=True)
class Placement:
    """Where a call's buffers lie."""

    input_offset: int = 0  # from a multiple of 16
    output_offset: int = 0
    in_place: bool = False  # the output then starts where the message does

    def __str__(self) -> str:
        if self.in_place:
            return f"in place at offset {self.input_offset}"
        return f"from offset {self.input_offset} to offset {self.output_offset}"


@dataclass(frozen=True)
class StackCheck:
    """Two calls with the same number differ in their secrets alone, and must leave the same stack behind."""

    number: int
    length: int


@dataclass
class LayerCall:
    function: str
    label: str
    arguments: list[int] = field(default_factory=list)
    result: int | None = 0  # None for a function that returns nothing
    writes: list[tuple[int, bytes]] = field(default_factory=list)  # addresses, and what goes there first
    reads: list[tuple[int, bytes]] = field(default_factory=list)  # addresses, and what must be there after
    stack: StackCheck | None = None
    reply: CallReply = field(default_factory=lambda: CallReply(0))


def call_of(
    function: LayerFunction,
    fields: Mapping[str, bytes],
    placement: Placement,
    label: str,
    refused: bool = False,
) -> LayerCall:
    """Every buffer lies between guard bytes. A refused call must leave zeros in its outputs."""
    call = LayerCall(
        function.name, f"{function.name} on {label}, {placement}", result=REFUSED if refused else 0
    )
    lengths = {arg: function.sizes[arg.field].of(fields) for arg in function.buffers}
    shared = function.message if placement.in_place and function.message else ()
    rooms = lengths | dict.fromkeys(shared, max((lengths[arg] for arg in shared), default=0))
    addresses, free = {}, BUFFERS_BASE
    for arg in function.buffers:
        is_input = arg.role == "in" or arg in shared
        addresses[arg] = free + len(GUARD) + (placement.input_offset if is_input else placement.output_offset)
        free = round_up(addresses[arg] + rooms[arg] + len(GUARD))
    if free > CONTEXT_BASE:
        raise PointFailure(f"{label} does not fit the test bench's buffers")
    if shared:
        addresses[shared[0]] = addresses[shared[1]]
    for arg in sorted(function.buffers, key=lambda arg: arg.role == "in"):  # in place, the input comes last
        content = fields[arg.field] if arg.role == "in" else b""
        call.writes.append((addresses[arg] - len(GUARD), GUARD + content.ljust(rooms[arg], POISON) + GUARD))
        if arg.role == "out":
            expected = bytes(lengths[arg]) if refused else fields[arg.field]
            call.reads += [
                (addresses[arg] - len(GUARD), GUARD + expected),
                (addresses[arg] + rooms[arg], GUARD),
            ]
    for arg in function.args:
        is_length = arg.role == "len"
        call.arguments.append(len(fields[arg.field]) if is_length else addresses.get(arg, CONTEXT_BASE))
    return call


def round_up(length: int) -> int:
    return -(-length // ALIGNMENT) * ALIGNMENT


@dataclass(frozen=True)
class LayerScript:
    prefix: str  # of the functions' names
    calls: Sequence[LayerCall]

    @property
    def lines(self) -> Iterator[str]:
        """The simulator's commands, and between them the expectations that sim/check.awk reads."""
        kept = set()
        for call in self.calls:
            yield from ("", f"case {show(call.label)}")
            if call.stack:
                yield f"write {STACK_TOP - call.stack.length:x} {(POISON * call.stack.length).hex()}"
            yield from (f"write {address:x} {data.hex()}" for address, data in call.writes)
            yield " ".join([f"call {self.prefix}_{call.function}", *(f"{word:x}" for word in call.arguments)])
            if call.result is not None:
                yield f"returns {call.result}"
            for address, expected in call.reads:
                yield from (f"read {address:x} {len(expected):x}", f"expect {expected.hex()}")
            if call.stack:
                yield f"read {STACK_TOP - call.stack.length:x} {call.stack.length:x}"
                yield f"{'same' if call.stack in kept else 'keep'} {call.stack.number}"
                kept.add(call.stack)

    @property
    def commands(self) -> str:
        return "".join(f"{line}\n" for line in self.lines if line.startswith(("write ", "call ", "read ")))

    def check(self, replies: Sequence[Reply]) -> None:
        """Also gives each call its reply, which has its cycles and the memory that it used."""
        returns = (reply for reply in replies if isinstance(reply, CallReply))
        reads = (reply.data for reply in replies if isinstance(reply, ReadReply))
        stacks: dict[StackCheck, bytes] = {}
        for call, reply in zip(self.calls, returns, strict=True):
            call.reply = reply
            if call.result not in (None, reply.result):
                raise WrongAnswer(f"{call.label}: returned {reply.result}, not {call.result}")
            if any(next(reads) != expected for _, expected in call.reads):
                raise WrongAnswer(f"{call.label}: gave a wrong output, or wrote beside it")
            if call.stack and (stack := next(reads)) != stacks.setdefault(call.stack, stack):
                raise WrongAnswer(f"{call.label}: left something on the stack that depends on a secret")
