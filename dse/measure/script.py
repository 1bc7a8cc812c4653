"""Turns vectors into a script for the harness, and checks the replies. The RTL and the host share it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from dse.catalog.kernels import Kernel
from dse.catalog.operations import Operation
from dse.catalog.vectors import Vector
from dse.design.memory_map import BUFFERS_BASE, CONTEXT_BASE
from dse.errors import PointFailure, WrongAnswer
from dse.measure import printed
from dse.measure.replies import CallReply, ReadReply, Reply

ALIGNMENT = 16
POISON = b"\xa5"
GUARD = POISON * 16  # follows every buffer; an output's must come back unchanged
SHOWN_BYTES = 32


@dataclass
class Call:
    op: Operation
    vector: Vector
    timed: bool
    outputs: list[tuple[str, bytes]]  # each output's field, and the bytes expected there
    arguments: list[int]
    lengths: list[int]  # of each argument's buffer
    writes: list[str]  # the commands before the call, and those after it
    reads: list[str]
    secret_variables: tuple[str, ...] = ()  # of a whole program, if the harness is to follow them
    reply: CallReply = field(init=False, repr=False)  # once the script has run
    received: list[bytes] = field(default_factory=list)  # each output, with its guard

    def commands(
        self, symbol: str, context: int = CONTEXT_BASE, renamed: Callable[[str], str] = str
    ) -> list[str]:
        """Beside other jobs, symbols can have other names, and the context another address."""
        pairs = zip(self.op.args, self.arguments, strict=True)
        arguments = [f"{context if arg.role == 'context' else value:x}" for arg, value in pairs]
        watched = {"within": self.op.timed_functions, "secrets": self.secret_variables}
        watching = [" ".join([command, *map(renamed, names)]) for command, names in watched.items() if names]
        call = " ".join(["time" if self.timed else "call", symbol, *arguments])
        return [*self.writes, *watching, call, *self.reads]


class Script:
    def __init__(self, kernel: Kernel, defined: Collection[str], secrets: Collection[str] = ()) -> None:
        """`secrets` names the fields, or a whole program's variables, that the harness is to follow."""
        self.kernel = kernel
        self.has_secrets = False
        self._secrets = secrets
        self.calls: list[Call] = []
        self._defined = defined

    @property
    def text(self) -> str:
        return self.text_of_first(len(self.calls))

    def text_of_first(self, count: int) -> str:
        """The script up to that many calls."""
        commands = (call.commands(self.kernel.function(call.op.name)) for call in self.calls[:count])
        return "".join(f"{line}\n" for lines in commands for line in lines)

    def can_answer(self, op: Operation, vector: Vector) -> bool:
        return op.takes(vector) and not self.kernel.interface.lacking(op, vector)

    def add(self, op: Operation, vector: Vector, timed: Collection[str] = ()) -> None:
        """Calls the operation's chain on the vector."""
        for name in op.chain:
            self.add_step(name, replace(vector, rejected=vector.rejected and name == op.name), name in timed)

    def add_step(self, name: str, vector: Vector, timed: bool = False) -> bool:
        """Calls one operation, without its set-up. Returns False if the variant leaves that one out."""
        if name not in self._defined:
            return False
        op = self.kernel.interface.ops[name]
        for fields in self._pieces(op, vector):
            self._call(op, vector, fields, timed)
        return True

    def add_known_answers(self, ops: Sequence[Operation], vectors: Sequence[Vector]) -> int:
        """Adds every vector that the operations can answer, and forgeries. Returns how many vectors."""
        answered = set()
        for op in ops:
            usable = [vector for vector in vectors if self.can_answer(op, vector)]
            for vector in usable:
                self.add(op, vector)
                answered.add(id(vector))  # labels may repeat
            if op.rejects and (genuine := [v for v in usable if not v.rejected and v.fields[op.rejects]]):
                for forgery in forgeries(self.kernel, op, genuine[0]):
                    self.add(op, forgery)
        return len(answered)

    def receive(self, replies: Sequence[Reply]) -> None:
        if unanswered := receive(self.calls, replies):
            raise PointFailure(f"the program ended in {self.kernel.function(unanswered.op.name)}")

    def check(self) -> None:
        for call in self.calls:
            if call.op.is_whole_program:
                _check_whole_program(call)
            elif problem := _problem(call):
                raise WrongAnswer(f"{call.op.name} on {call.vector.label}: {problem}")

    def _pieces(self, op: Operation, vector: Vector) -> Iterator[dict[str, bytes]]:
        """The fields for each call of the operation: whole, or one block at a time."""
        interface = self.kernel.interface
        if not op.per_block:
            yield vector.fields
            return
        size = interface.block_bytes
        streams = {
            arg.field: vector.fields[arg.field]
            for arg in op.args
            if arg.field and "bytes" in interface.fields[arg.field].size.needs
        }
        if op.padded:
            streams = {name: interface.padding.apply(data, size) for name, data in streams.items()}
        for start in range(0, max(map(len, streams.values())), size):
            yield vector.fields | {name: data[start : start + size] for name, data in streams.items()}

    def _call(self, op: Operation, vector: Vector, fields: dict[str, bytes], timed: bool) -> None:
        arguments, writes, reads, outputs, lengths = [], [], [], [], []
        address = BUFFERS_BASE
        for arg in op.args:
            data = fields.get(arg.field) if arg.role != "context" else b""
            if data is None:  # a vector that must be rejected has no output
                data = max(fields.values(), key=len)
            lengths.append(len(data))
            if arg.role in ("context", "len"):
                arguments.append(CONTEXT_BASE if arg.role == "context" else len(data))
                continue
            content = (POISON * (len(data) + op.spare_bytes) if arg.role == "out" else data) + GUARD
            writes.append(f"write {address:x} {content.hex()}")
            if arg.role == "in" and arg.field in self._secrets and data:
                writes.append(f"secret {address:x} {len(data):x}")
                self.has_secrets = True
            if arg.role == "out":
                reads.append(f"read {address:x} {len(content):x}")
                outputs.append((arg.field, data))
            arguments.append(address)
            address += -(-len(content) // ALIGNMENT) * ALIGNMENT
        if address > CONTEXT_BASE:
            raise PointFailure(f"{vector.label} does not fit the 4 MiB of buffers; use a shorter one")
        if op.rejects and self.has_secrets:
            writes.append("derive")
        variables = tuple(sorted(self._secrets)) if op.is_whole_program else ()
        self.has_secrets |= bool(variables)
        self.calls.append(Call(op, vector, timed, outputs, arguments, lengths, writes, reads, variables))


def receive(calls: Sequence[Call], replies: Sequence[Reply]) -> Call | None:
    """Hands each call its replies. Returns the first call for which they are missing, if there is one."""
    returns = (reply for reply in replies if isinstance(reply, CallReply))
    reads = (reply.data for reply in replies if isinstance(reply, ReadReply))
    for call in calls:
        try:
            call.reply = next(returns)
            call.received = [next(reads) for _ in call.outputs]
        except StopIteration:
            return call
    return None


def forgeries(kernel: Kernel, op: Operation, vector: Vector) -> Iterator[Vector]:
    """The vector with the first bit of its tag changed, and with the last. None, if `op` checks no tag."""
    if op.rejects and (genuine := vector.fields[op.rejects]):
        tag_bytes = max(1, min(len(genuine), int(kernel.constants.get("tag_bytes", len(genuine)))))
        for end, bit in (("first", 8 * tag_bytes - 1), ("last", 0)):
            forged = (int.from_bytes(genuine) ^ 1 << bit).to_bytes(len(genuine))
            label = f"{vector.label} with the {end} bit of its tag changed"
            yield Vector(vector.op, vector.fields | {op.rejects: forged}, label, rejected=True)


def _check_whole_program(call: Call) -> None:
    expected, reply = call.vector.fields[printed.PRINTED], call.reply
    text, _ = printed.captured(call.op, len(expected), call.received)
    if reply.result:
        raise WrongAnswer(printed.bad_status(reply.result, text))
    if text != expected:
        raise WrongAnswer(printed.first_difference(text, expected))
    if reply.never_called:
        raise PointFailure(f"main never calls {reply.never_called[0]}; call it, or take it out of `timed`")
    if reply.unread_secrets:
        raise PointFailure(
            f"the run never reads the secret {reply.unread_secrets[0]}. If the program writes a test key "
            "into it, the compiler has computed with that key; make it the variable's initial value. "
            "Otherwise take the variable out of `secret`"
        )


def _problem(call: Call) -> str | None:
    result = call.reply.result
    if call.vector.rejected:
        return "accepted what it must reject" if result == 0 else _left_behind(call)
    if call.op.returns is not None and result != call.op.returns:
        return f"returned {result}, not {call.op.returns}"
    for (name, expected), received in zip(call.outputs, call.received, strict=True):
        if call.op.returns_length and result != len(expected):
            return (
                "reported a failure" if result < 0 else f"gave {result} bytes of {name}, not {len(expected)}"
            )
        if not received.endswith(GUARD):
            return f"wrote past the {len(received) - len(GUARD)} bytes of its {name}"
        if not received.startswith(expected):
            first = next(index for index, byte in enumerate(expected) if received[index] != byte)
            start = first // SHOWN_BYTES * SHOWN_BYTES
            shown = slice(start, min(start + SHOWN_BYTES, len(expected)))
            return f"{name} from byte {start} is {received[shown].hex()}, not {expected[shown].hex()}"
    return _stray_write(call)


def _left_behind(call: Call) -> str | None:
    """An operation that promises zeros after a refusal must not leave unverified plaintext."""
    if not call.op.zeroes_rejected:
        return None
    for (name, expected), received in zip(call.outputs, call.received, strict=True):
        output = received[: len(expected)]
        if name not in call.vector.fields:  # the vector gives no length, so the buffer is too long
            output = output.rstrip(POISON)
        if any(output):
            return f"refused it, but did not set its {len(output)} bytes of output to zero"
    return None


def _stray_write(call: Call) -> str | None:
    """Only the RTL's harness reports what a call has changed."""
    for arg, length, reach in zip(call.op.args, call.lengths, call.reply.changed, strict=False):
        if reach > length + call.op.spare_bytes * (arg.role == "out"):
            return f"wrote outside its buffers, {reach - 1} bytes from the start of its {arg.field}"
        if reach and arg.role == "in":
            return f"changed its {arg.field}, which it may only read"
    return None
