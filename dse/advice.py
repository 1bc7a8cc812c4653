"""What a built-in kernel would cost in place of an algorithm that was recognized in a user's code."""

from dataclasses import dataclass

from dse import names
from dse.catalog.expressions import features
from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Value
from dse.catalog.signatures import Signature
from dse.design import variants
from dse.design.hardware import core_knobs
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.errors import InputError
from dse.measure.recognition import Recognized
from dse.workers.workspace import Workspace

RATIFIED_FEATURES = {"bitmanip", "clmul", "xperm", "zba", "zkn", "zks"}


@dataclass(frozen=True)
class KernelCost:
    """Of the kernel's default job and variant, on the core of the profiled point."""

    id: str
    ise: Value
    ops: list[str]
    bytes: int
    cycles: int | None
    code_bytes: int | None
    ise_area_ge: float | None
    constant_time: bool | None


@dataclass(frozen=True)
class Advice:
    algorithm: str
    found_by: list[str]
    functions: list[str]
    cycles: int
    built_in: list[KernelCost]
    how_to_link: str


def known_signatures(workspace: Workspace, kernel: Kernel) -> dict[str, tuple[Signature, ...]]:
    """Of each kernel that a user's `kernel` does not link already."""
    if not kernel.folder:
        return {}
    linked = {part.name for part in kernel.parts}
    others = map(workspace.catalog.kernel, sorted(set(workspace.catalog.algorithms) - linked))
    return {other.name: other.signatures for other in others if other.signatures}


def advise(workspace: Workspace, point: Point, found: Recognized) -> Advice:
    kernel = workspace.catalog.kernel(found.algorithm)
    records = workspace.measure(_points_to_show(workspace, kernel, point), f"measuring {kernel.name}")
    costs = [
        KernelCost(
            id=record.id,
            ise=record.knobs["ise"],
            ops=list(record.point.job.ops),
            bytes=record.point.job.bytes,
            cycles=record.cycles,
            code_bytes=record.code_bytes,
            ise_area_ge=record.ise_area_ge,
            constant_time=record.constant_time,
        )
        for record in records
        if record.ok
    ]
    how_to_link = _how_to_link(kernel, workspace.catalog.kernel(point.algorithm))
    return Advice(found.algorithm, found.found_by, found.functions, found.cycles, costs, how_to_link)


def _points_to_show(workspace: Workspace, kernel: Kernel, profiled: Point) -> list[Point]:
    """One on the base ISA, and one with the most that ratified instructions offer."""
    core = {name: [value] for name, value in core_knobs(profiled.changes).items()}
    ise = kernel.knobs["ise"]
    ratified = [value for value in ise.values if features(value) <= RATIFIED_FEATURES]
    points, job = [], JobChoice().for_kernel(kernel)
    for value in (ise.default, *ratified[-1:]):
        try:
            points.append(
                variants.one_point(kernel, workspace.catalog.platform, core | {"ise": [value]}, job)
            )
        except InputError:  # the kernel has no such variant for this core
            continue
    return points


def _how_to_link(kernel: Kernel, own: Kernel) -> str:
    role = names.identifier(kernel.name)
    table = f"[uses.{kernel.name}]"
    manifest = "program.toml" if own.interface.is_whole_program else "a program.toml or kernel.toml"
    functions = ", ".join(
        kernel.function(name) for name, op in kernel.interface.ops.items() if not op.part_of
    )
    knob = f"; the knob {role}_ise then chooses its instructions" if own.interface.is_whole_program else ""
    return f"add {table} to {manifest}, and call {functions}{knob}"
