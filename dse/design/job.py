"""What is timed: operations and a message length."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dse import names
from dse.catalog.kernels import Kernel
from dse.catalog.operations import Interface, Operation
from dse.catalog.programs import MAIN
from dse.errors import InputError

MAX_MESSAGE_BYTES = 1 << 20


@dataclass(frozen=True, order=True)
class Job:
    ops: tuple[str, ...]
    bytes: int
    ad_bytes: int = 0

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Job":
        return cls(tuple(data["ops"]), data["bytes"], data["ad_bytes"])

    def to_json(self) -> dict[str, Any]:
        return {"ops": list(self.ops), "bytes": self.bytes, "ad_bytes": self.ad_bytes}

    def __str__(self) -> str:
        if self == Job((MAIN,), 0):  # a whole program has no message
            return MAIN
        associated = f", {self.ad_bytes} B of AD" if self.ad_bytes else ""
        return f"{'+'.join(self.ops)}, {self.bytes} B{associated}"

    def checked_ops(self, interface: Interface) -> list[Operation]:
        """The operations whose chains, together, run and check every operation of the job."""
        listed = [interface.ops[name] for name in self.ops]
        checked = [op for op in listed if op.checked_by is None]
        for op in listed:
            if op.checked_by and not any(op.name in other.chain for other in checked):
                checked.append(interface.ops[op.checked_by])
        return checked

    def all_ops(self, interface: Interface) -> list[str]:
        """Every operation that runs, set-up included."""
        return list(dict.fromkeys(name for op in self.checked_ops(interface) for name in op.chain))


@dataclass(frozen=True)
class JobChoice:
    """A user's changes to each kernel's default job."""

    ops: Sequence[str] = ()
    bytes: int | None = None
    ad_bytes: int | None = None
    place: str = ""

    @classmethod
    def of(cls, job: Job) -> "JobChoice":
        return cls(job.ops, job.bytes, job.ad_bytes)

    def over(self, base: "JobChoice") -> "JobChoice":
        return JobChoice(
            self.ops or base.ops,
            base.bytes if self.bytes is None else self.bytes,
            base.ad_bytes if self.ad_bytes is None else self.ad_bytes,
            self.place or base.place,
        )

    def for_kernel(self, kernel: Kernel) -> Job:
        interface = kernel.interface
        place = names.at(self.place, kernel.name)
        known = [name for name, op in interface.ops.items() if op.part_of is None]
        chosen = {names.choose(op, known, "operation", place) for op in self.ops or interface.default_ops}
        job = Job(
            tuple(name for name in known if name in chosen),
            interface.default_bytes if self.bytes is None else self.bytes,
            self.ad_bytes or 0,
        )
        if problem := _length_problem(job, interface):
            raise InputError(f"{place}: {problem}")
        return job


def _length_problem(job: Job, interface: Interface) -> str | None:
    for flag, length in (("bytes", job.bytes), ("ad_bytes", job.ad_bytes)):
        if not 0 <= length <= MAX_MESSAGE_BYTES:
            return f"{flag}={length} is out of range; choose 0 to {MAX_MESSAGE_BYTES}"
    if interface.max_bytes is not None and job.bytes > interface.max_bytes:
        return f"allows messages of up to {interface.max_bytes} bytes, not {job.bytes}; split the job"
    if job.ad_bytes and not any("ad_bytes" in field.size.needs for field in interface.fields.values()):
        return "takes no associated data; leave out ad_bytes"
    if not interface.bytes_step:
        fixed = interface.default_bytes
        return None if job.bytes == fixed else f"always works on {fixed} bytes; leave out bytes={job.bytes}"
    in_blocks = any(op.per_block for op in job.checked_ops(interface))
    step = interface.block_bytes if in_blocks else interface.bytes_step
    if job.bytes % step or (step > 1 and not job.bytes):
        nearest = max(step, -(-job.bytes // step) * step)
        return f"{'+'.join(job.ops)} takes whole blocks of {step} bytes, not {job.bytes}; try {nearest}"
    return None
