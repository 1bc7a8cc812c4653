"""What variants take up in one image: the linked sizes, and what each variant brings to them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from dse import names
from dse.build.sections import section_sizes
from dse.catalog.kernels import Kernel
from dse.catalog.knobs import Values
from dse.catalog.templated import TemplatedKernel
from dse.design.figures import FIGURES, Combination, combined_by
from dse.design.hardware import Hardware
from dse.measure.image_run import MeasuredPoint, image_of_points
from dse.picking.candidates import Variant, records_of
from dse.workers.picks import hardware_of, selection_of
from dse.workers.workspace import Workspace

LINKED_FIGURES = combined_by(Combination.IMAGE)
KERNEL_COPIES = "kernel_copies"  # not a figure that users see: the different variants of kernels in an image

# What makes up a figure, by name. Where several variants bring a name, an image holds only the largest.
Contents = Mapping[str, float]


@dataclass(frozen=True)
class MeasureSizes:
    """Links the points into one image, and gives its sizes by figure."""

    identity: object
    hardware: Hardware
    points: tuple[MeasuredPoint, ...]

    def run(self) -> dict[str, int]:
        sizes = image_of_points(self.hardware, self.points).sizes
        return {"code_bytes": sizes.code, "static_bytes": sizes.static}


@dataclass(frozen=True)
class ListContents:
    """Links the points of one variant, and gives what each section adds to each figure."""

    identity: object
    hardware: Hardware
    points: tuple[MeasuredPoint, ...]

    def run(self) -> dict[str, dict[str, int]]:
        image = image_of_points(self.hardware, self.points)
        code, static, data = Counter[str](), Counter[str](), Counter[str]()
        for section in section_sizes(image):
            code[section.name] += section.code
            static[section.name] += section.static
            data[section.name] += section.data
        return {"code_bytes": dict(+code), "static_bytes": dict(+static), "data_bytes": dict(+data)}


class Footprints:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sizes: dict[tuple[str, ...], dict[str, int]] = {}
        self._sections: dict[tuple[str, ...], dict[str, dict[str, int]]] = {}
        self.contents = cache(self._contents)

    def link(self, images: Iterable[Sequence[Variant]]) -> None:
        """Has the workers link these images side by side."""
        new = {_key(variants): variants for variants in images if _key(variants) not in self._sizes}
        tasks = [MeasureSizes(*self._inputs(variants)) for variants in new.values()]
        self._sizes.update(zip(new, self._workspace.remembered(tasks, "linking images"), strict=True))

    def prepare(self, variants: Iterable[Variant], figure: str) -> None:
        """Has the workers find out, side by side, what these variants bring to the figure."""
        if figure != KERNEL_COPIES:
            wanted = (variant for variant in variants if _needs_sections(variant, figure))
            new = {_key([variant]): variant for variant in wanted if _key([variant]) not in self._sections}
            tasks = [ListContents(*self._inputs([variant])) for variant in new.values()]
            self._sections.update(
                zip(new, self._workspace.remembered(tasks, "linking variants"), strict=True)
            )

    def figure(self, variants: Sequence[Variant], name: str) -> float:
        """Returns a size of the variants' image, or the number of kernels in it."""
        if name == KERNEL_COPIES:
            return len({copy for variant in variants for copy in self.contents(variant, name)})
        self.link([variants])
        return self._sizes[_key(variants)][name]

    def has_a_kernel_twice(self, variants: Sequence[Variant]) -> bool:
        copies = {copy for variant in variants for copy in self._kernel_copies(variant)}
        return len({kernel for kernel, _ in copies}) < len(copies)

    def _contents(self, variant: Variant, figure: str) -> Contents:
        if figure == KERNEL_COPIES:
            return {f"{kernel} {knobs}": 1 for kernel, knobs in self._kernel_copies(variant)}
        self.prepare([variant], figure)
        sections = self._sections.get(_key([variant]), {})
        match FIGURES[figure].combination:
            case Combination.IMAGE:
                return sections[figure]
            case Combination.MEMORY:
                contexts = sum(record.figure("context_bytes") for record in variant.records)
                stack = max(r.figure("stack_bytes") + r.figure("heap_bytes") for r in variant.records)
                variables = sections.get("data_bytes", {})
                return {f"contexts of {variant.algorithm}": contexts, "stack and heap": stack, **variables}
            case _:
                return {f"calls of {variant.algorithm}": variant.weighted(figure)}

    def _kernel_copies(self, variant: Variant) -> Iterator[tuple[str, str]]:
        """Yields the name of each kernel in the variant, with a hash of the knobs that shape its code."""
        catalog, point = self._workspace.catalog, variant.records[0].point

        def copies(kernel: Kernel, values: Values) -> Iterator[tuple[str, str]]:
            own = {name: values[name] for name, knob in kernel.knobs.items() if knob.applies(values)}
            yield kernel.name, names.digest(own, point.changes.get("proposals"))
            for use in kernel.uses.values() if isinstance(kernel, TemplatedKernel) else ():
                yield from copies(use.kernel, use.values(values))

        kernel = catalog.kernel(point.algorithm)
        return copies(kernel, point.values(kernel, catalog.platform))

    def _inputs(self, variants: Sequence[Variant]) -> tuple[object, Hardware, tuple[MeasuredPoint, ...]]:
        workspace, records = self._workspace, records_of(variants)
        selection = selection_of(workspace, records)
        points = tuple(MeasuredPoint.of(workspace.request(record.point), record) for record in records)
        hardware = hardware_of(workspace, selection.knobs, selection.groups)
        return [point.identity for point in points], hardware, points


def _needs_sections(variant: Variant, figure: str) -> bool:
    has_variables = any(record.data_bytes for record in variant.records)
    return figure in LINKED_FIGURES or (FIGURES[figure].combination is Combination.MEMORY and has_variables)


def _key(variants: Sequence[Variant]) -> tuple[str, ...]:
    return tuple(record.id for record in records_of(variants))
