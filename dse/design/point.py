"""A point: a kernel, knob values and a job."""

from dataclasses import dataclass
from functools import cached_property

from dse import names
from dse.catalog.kernels import BASE_ISE, Kernel
from dse.catalog.knobs import Value, Values
from dse.catalog.platform import Platform
from dse.design.hardware import Hardware
from dse.design.job import Job

ID_DIGITS = 10


@dataclass(frozen=True)
class Point:
    algorithm: str
    changes: Values  # only the knobs that are not at their default, so that a new knob changes no id
    job: Job

    @cached_property
    def id(self) -> str:
        return names.digest(self.algorithm, dict(self.changes), self.job.to_json())[:ID_DIGITS]

    def __hash__(self) -> int:
        return hash(self.id)

    def hardware_knobs(self, kernel: Kernel) -> dict[str, Value]:
        return {name: value for name, value in self.changes.items() if name not in kernel.knobs}

    def values(self, kernel: Kernel, platform: Platform) -> dict[str, Value]:
        """Every knob of the kernel, and what it sees of the core."""
        own = {name: self.changes.get(name, knob.default) for name, knob in kernel.knobs.items()}
        return Hardware(platform, self.changes).variables | own

    def shown_knobs(self, kernel: Kernel, platform: Platform) -> dict[str, Value]:
        """The kernel's knobs that apply, and the hardware knobs that were changed."""
        values = self.values(kernel, platform)
        own = {name: values[name] for name, knob in kernel.knobs.items() if knob.applies(values)}
        return own | self.hardware_knobs(kernel)

    def ise(self, kernel: Kernel, platform: Platform) -> tuple[Value, ...]:
        """The value of each knob that chooses instructions. One that does not apply chooses none."""
        knobs = self.shown_knobs(kernel, platform)
        return tuple(knobs.get(name, BASE_ISE) for name in kernel.ise_knobs)

    def asks_for_units(self, kernel: Kernel, platform: Platform) -> bool:
        """Whether its code may use more than the base ISA. Only its build shows whether it does."""
        return any(value != BASE_ISE for value in self.ise(kernel, platform))

    def is_long(self, kernel: Kernel, platform: Platform) -> bool:
        return kernel.long is not None and bool(kernel.long(self.values(kernel, platform)))
