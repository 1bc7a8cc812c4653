"""Right before counted: what a point must get right, besides its timed run, before it earns any figure."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dse.catalog.operations import Operation
from dse.catalog.vectors import Vector
from dse.design.variants import FAST_MULTIPLIER
from dse.errors import PointFailure
from dse.measure.bench import Bench
from dse.measure.fingerprints import hardware_fingerprints
from dse.measure.script import Script, forgeries
from dse.tools.cache import cached_json

UNDONE_STRIDE = 5  # an inverse that the job does not list is checked on every fifth known answer
LONGEST_TAG = 64  # of a field that has no `tag_bytes`, this many bytes at each end are forged


def check_answers(bench: Bench) -> None:
    """Raises WrongAnswer or another PointFailure. The programs that it builds add to no figure."""
    if bench.kernel.interface.is_whole_program:  # its one run is the timed one
        return
    _check(bench, bench.known_answers)
    ops = bench.kernel.interface.ops
    for inverse in filter(None, {ops[name].undone_by for name in bench.job.ops} - set(bench.job.ops)):
        undoing = _with_ops(bench, [inverse])
        _check(undoing, undoing.known_answers[::UNDONE_STRIDE])
    if bench.kernel.folders:  # the test suite does this for the built-in kernels
        _check_with_the_other_operations(bench)


def _check(bench: Bench, vectors: Sequence[Vector]) -> None:
    script, _ = bench.checking_script(vectors)
    ops = bench.job.checked_ops(bench.kernel.interface)
    for op in ops:
        genuine = sorted((v for v in vectors if script.can_answer(op, v) and not v.rejected), key=_length)
        if op.rejects and (tagged := [vector for vector in genuine if vector.fields[op.rejects]]):
            for forgery in (
                *_each_byte_forged(bench, op, tagged[0]),
                *forgeries(bench.kernel, op, tagged[-1]),
            ):
                script.add(op, forgery)
            script.add(op, _noting(tagged[0], "after a forgery"))
        elif len(genuine) == 1:  # with more, the operation has been called twice already
            script.add(op, _noting(genuine[0], "called a second time"))
    _add_reuse_of_the_key(script, [op for op in ops if op.keeps_key], vectors)
    _run_once_for_the_build(bench, script)


def _run_once_for_the_build(bench: Bench, script: Script) -> None:
    """Jobs and points that run one program on the same logic share this check."""
    options = bench.request.options
    is_ours = not bench.forced_hardware.core.wrapping and not bench.forced_hardware.core.folder
    if (
        bench.kernel.needs_multiplier
        and is_ours
        and not any(unit.folder for unit in bench.design.hardware.units)
    ):
        # A slow multiplier gives the same answers in many times the cycles. The timed run checks it.
        hardware = bench.forced_hardware
        bench = bench.on(replace(hardware, knobs={**hardware.knobs, **FAST_MULTIPLIER}))
    inputs = [
        bench.program.path.read_bytes(),
        script.text,
        [[repr(call.op), call.vector.rejected, call.outputs] for call in script.calls],
        hardware_fingerprints(bench.design.hardware, options.toolchain),
        [options.exact, bench.request.max_cycles],
    ]
    cached_json("answers", inputs, lambda _: len(bench.run(script)))


def _each_byte_forged(bench: Bench, op: Operation, vector: Vector) -> Iterator[Vector]:
    """A tag may lie at either end of its field, so both ends are forged."""
    field = str(op.rejects)
    genuine = vector.fields[field]
    tag_bytes = max(1, min(len(genuine), int(bench.kernel.constants.get("tag_bytes", LONGEST_TAG))))
    tail = range(len(genuine) - tag_bytes, len(genuine))

    def forged(*positions: int, bit: int) -> Vector:
        data = bytes(byte ^ 1 << bit if index in positions else byte for index, byte in enumerate(genuine))
        where = " and ".join(f"byte {position}" for position in positions)
        label = f"{vector.label} with {where} of its {len(genuine)} bytes of {field} changed"
        return Vector(vector.op, vector.fields | {field: data}, label, rejected=True)

    for position in sorted({*range(tag_bytes), *tail}):
        yield forged(position, bit=position % 8)
    # Two equal changes cancel in code that joins the differences of bytes or words with xor in place of or.
    if distances := [distance for distance in (1, 4, 8) if distance < tag_bytes]:
        yield forged(tail[0], tail[distances[-1]], bit=7)


def _add_reuse_of_the_key(script: Script, ops: Sequence[Operation], vectors: Sequence[Vector]) -> None:
    """Sets the key once and calls each operation twice, in both orders."""
    usable = [v for v in vectors if all(script.can_answer(op, v) for op in ops) and not v.rejected]
    if not ops or not usable:
        return
    # An empty message would not show a spoilt key.
    vector = min(usable, key=lambda each: (not all(each.fields.values()), _length(each)))
    for order in [ops, ops[::-1]] if len(ops) > 1 else [ops]:
        done: list[str] = []
        for op in (*order, *reversed(order), order[0]):
            for name in (*(need for need in op.needs if need not in done), op.name):
                if script.add_step(name, _noting(vector, f"after {', '.join(done)}") if done else vector):
                    done.append(name)


def _check_with_the_other_operations(bench: Bench) -> None:
    """A product may encrypt and decrypt with one key, although this job does only one of them."""
    keeping = [op for op in bench.kernel.interface.ops.values() if op.keeps_key]
    in_the_job = [op for op in keeping if op.name in bench.ops]
    if in_the_job in ([], keeping):
        return
    both = _with_ops(bench, [op.name for op in keeping])
    try:
        vectors = both.known_answers
        _run_once_for_the_build(both, both.checking_script(vectors[:1])[0])
    except PointFailure:  # the other operation is missing or unfinished, which is no fault of this job
        return
    script = Script(both.kernel, both.ops)
    _add_reuse_of_the_key(script, keeping, vectors[:1])
    _run_once_for_the_build(both, script)


def _with_ops(bench: Bench, ops: Sequence[str]) -> Bench:
    request = bench.request
    return Bench(replace(request, point=replace(request.point, job=replace(bench.job, ops=tuple(ops)))))


def _noting(vector: Vector, circumstance: str) -> Vector:
    return replace(vector, label=f"{vector.label}, {circumstance}")


def _length(vector: Vector) -> int:
    return sum(map(len, vector.fields.values()))
