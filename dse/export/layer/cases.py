"""Chooses the calls that test each promise of the layer for one algorithm, and those that time it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, cycle

from dse.catalog.operations import Operation
from dse.catalog.vectors import Vector
from dse.design.job import Job
from dse.design.memory_map import BUFFERS_BASE, CONTEXT_BASE, STACK_BASE
from dse.export.layer.functions import HASH_STEPS, LayerFunction
from dse.export.layer.script import REFUSED, LayerCall, Placement, StackCheck, call_of, round_up
from dse.measure.bench import Bench
from dse.measure.script import GUARD, forgeries

ALIGNED = Placement()
AS_IN_TLS = Placement(13, 13)  # a record's payload follows a header of 5 bytes and a nonce of 8
IN_PLACE = (Placement(0, in_place=True), Placement(13, in_place=True))
# Between them, these copy at every distance from a word's boundary, in both directions.
SHIFTED = (Placement(1, 2), Placement(3, 0), Placement(0, 7), Placement(6, 4))

KNOWN_ANSWERS, KNOWN_REFUSALS = 3, 2
LONG_BYTES, LONG_AD_BYTES = 300, 149  # more than two of the pieces in which the layer copies a message
UPDATE_BYTES = (1, 0, 7, 150, 64)  # a message is hashed in parts of these lengths, over and over
OTHER_SECRET = 3
DEAR_CYCLES = 200_000  # a slower job tries its further inputs in two placements, not in all
SLOW_CYCLES = 2_000_000  # a slower job gets only the cases that need no further inputs
FRAME_BYTES = 512  # more than the layer's own frames take


@dataclass(frozen=True)
class TimedCalls:
    """One job through the layer, set-up included."""

    aligned: list[LayerCall]
    misaligned: list[LayerCall]


class Cases:
    def __init__(
        self, benches: Sequence[Bench], functions: Mapping[str, LayerFunction], cycles: float
    ) -> None:
        """`benches` has one for each job of the algorithm, and `cycles` are those of the longest job."""
        self._benches, self._functions, self._is_slow = benches, functions, cycles > SLOW_CYCLES
        self._placements = [IN_PLACE[0], SHIFTED[0]] if cycles > DEAR_CYCLES else [*IN_PLACE, *SHIFTED]
        self._kernel = benches[0].kernel

    def for_sizing(self) -> list[LayerCall]:
        """Calls in which the layer copies no message, so that they show the kernel's own use of memory."""
        calls = [call for bench in self._benches for call in self._job(bench, ALIGNED)]
        for op, vector in self._inputs():
            calls += self._use(op, vector, [ALIGNED])
        return calls

    def for_testing(self, context_bytes: int, stack_bytes: int) -> tuple[list[LayerCall], list[TimedCalls]]:
        """All calls in their order, and those among them that time each job."""
        calls, timed, numbers = [], [], count(1)
        for bench in self._benches:
            runs = TimedCalls(self._job(bench, ALIGNED), self._job(bench, AS_IN_TLS))
            twins = self._job(bench, AS_IN_TLS, OTHER_SECRET) if self._may_hold_secrets(bench) else []
            for call, twin in zip(runs.misaligned, twins, strict=bool(twins)):
                copies = sum(len(data) for _, data in call.writes)
                call.stack = twin.stack = StackCheck(
                    next(numbers), stack_bytes + context_bytes + copies + FRAME_BYTES
                )
            calls += [*runs.aligned, *runs.misaligned, *twins, *self._job(bench, IN_PLACE[-1])]
            timed.append(runs)
        for op, vector in self._inputs():
            calls += self._use(op, vector, self._placements)
        if context_bytes:
            for call in calls:
                if call.function == "final":
                    call.reads.append((CONTEXT_BASE, bytes(context_bytes)))
            calls += self._with_two_contexts(context_bytes)
            calls[0].writes.append((CONTEXT_BASE + context_bytes, GUARD))
            first_job = self._job(self._benches[0], ALIGNED)
            wiped = [(CONTEXT_BASE, bytes(context_bytes) + GUARD)]
            calls += [
                first_job[0],
                LayerCall("wipe", "wipe on a context in use", [CONTEXT_BASE], reads=wiped),
            ]
        return calls, timed

    def _may_hold_secrets(self, bench: Bench) -> bool:
        """Only a job that checks public inputs and gives no output, as `verify` does, surely has none."""
        interface = self._kernel.interface
        ops = bench.job.checked_ops(interface)
        return any(interface.fields_of(op, "out") for op in ops) or any(
            interface.fields[name].secret for op in ops for name in interface.fields_of(op, "in")
        )

    def _with_two_contexts(self, context_bytes: int) -> Iterator[LayerCall]:
        """Each job on two secrets in turns. That fails if a kernel keeps its state outside the context."""
        second = round_up(CONTEXT_BASE + context_bytes + len(GUARD))
        if second + context_bytes > STACK_BASE:
            return
        for bench in self._benches:
            pairs = zip(self._job(bench, ALIGNED), self._job(bench, ALIGNED, OTHER_SECRET), strict=True)
            for call, twin in pairs:
                twin.arguments = [second if word == CONTEXT_BASE else word for word in twin.arguments]
                for each in (call, twin):
                    yield replace(each, label=f"{each.label}, with two contexts in use")

    def _job(self, bench: Bench, placement: Placement, secret: int = 0) -> list[LayerCall]:
        calls: list[LayerCall] = []
        for op in bench.job.checked_ops(self._kernel.interface):
            calls += self._use(op, bench.reference.sample(op, bench.job, secret), [placement], in_parts=False)
        return calls

    def _inputs(self) -> Iterator[tuple[Operation, Vector]]:
        """For each operation: some known answers and refusals, a long message, and forgeries of that."""
        interface, bench = self._kernel.interface, self._benches[0]
        ops = {op.name: op for each in self._benches for op in each.job.checked_ops(interface)}
        if "update" in self._functions:
            ops["compress"] = interface.ops["compress"]
        for op in ops.values():
            sample = bench.reference.sample(replace(op, padded=False), self._long_job(bench.job))
            fitting = [vector for vector in bench.known_answers if self._fits(op, vector)]
            if not self._is_slow:
                valid = [vector for vector in fitting if not vector.rejected]
                stride = max(1, len(valid) // KNOWN_ANSWERS)
                yield from ((op, vector) for vector in valid[::stride][:KNOWN_ANSWERS])
                yield op, replace(sample, label="a long message")
            yield from [(op, vector) for vector in fitting if vector.rejected][:KNOWN_REFUSALS]
            yield from ((op, forgery) for forgery in forgeries(self._kernel, op, sample))

    def _long_job(self, job: Job) -> Job:
        step = self._kernel.interface.bytes_step
        return Job(job.ops, LONG_BYTES + -LONG_BYTES % step, LONG_AD_BYTES) if step else job

    def _fits(self, op: Operation, vector: Vector) -> bool:
        """A known answer may leave out a field, or give one at another length than the layer passes."""
        if not op.takes(vector) or self._kernel.interface.lacking(op, vector):
            return False
        functions = [self._functions[name] for name in ("setkey", *op.chain) if name in self._functions]
        if self._kernel.interface.bytes_step > 1 and vector.fields.get("input") == b"":
            return False  # a job cannot be empty either, where it takes whole blocks
        sizes = [pair for function in functions for pair in function.sizes.items()]
        if any(size.follows and size.follows not in vector.fields for _, size in sizes):
            return False
        # A vector that is refused needs no output.
        return all(
            size.of(vector.fields) == len(vector.fields[name])
            if name in vector.fields
            else vector.rejected and size.of(vector.fields) >= 0
            for name, size in sizes
        )

    def _use(
        self, op: Operation, vector: Vector, placements: Sequence[Placement], in_parts: bool = True
    ) -> list[LayerCall]:
        """The set-up runs only once, so the later placements show that a context serves many messages."""
        if op.name in HASH_STEPS and "update" in self._functions:
            return [call for placement in placements for call in self._hashing(vector, placement, in_parts)]

        def call(name: str, placement: Placement) -> LayerCall:
            refused = vector.rejected and name == op.name
            return call_of(self._functions[name], vector.fields, placement, vector.label, refused)

        set_up = [call(name, placements[-1]) for name in self._functions[op.name].needs]
        uses = [[call(name, placement) for name in (op.name, *op.then)] for placement in placements]
        is_reusable = not op.then and self._functions[op.name].needs == ("setkey",)
        if is_reusable:
            return set_up + [each for use in uses for each in use]
        return [each for use in uses for each in (*map(replace, set_up), *use)]

    def _hashing(self, vector: Vector, placement: Placement, in_parts: bool) -> Iterator[LayerCall]:
        rest = vector.fields["input"]
        yield call_of(self._functions["init"], vector.fields, placement, vector.label)
        for length in cycle(UPDATE_BYTES if in_parts else [len(rest)]):
            yield call_of(self._functions["update"], {"input": rest[:length]}, placement, vector.label)
            if not (rest := rest[length:]):
                break
        yield call_of(self._functions["final"], vector.fields, placement, vector.label)


def helper_calls() -> Iterator[LayerCall]:
    """The calls that test dse_compare and dse_zero, on misaligned bytes."""
    first, second, tag = BUFFERS_BASE + 1, BUFFERS_BASE + 0x102, bytes(range(1, 38))
    for changed in (None, 0, len(tag) - 1, len(tag)):  # the last one lies behind what is compared
        other = bytes(byte ^ 0x80 if index == changed else byte for index, byte in enumerate(tag + GUARD))
        yield LayerCall(
            "compare",
            "compare on equal bytes" if changed is None else f"compare with byte {changed} changed",
            [first, second, len(tag)],
            result=REFUSED if changed in range(len(tag)) else 0,
            writes=[(first, tag + GUARD), (second, other)],
        )
    yield LayerCall(
        "zero",
        "zero between guard bytes",
        [first + len(GUARD), len(tag)],
        result=None,
        writes=[(first, GUARD + tag + GUARD)],
        reads=[(first, GUARD + bytes(len(tag)) + GUARD)],
    )
