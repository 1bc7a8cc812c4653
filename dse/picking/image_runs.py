"""Has the workers run choices' images, and remembers what each run showed."""

from collections.abc import Sequence

from dse.measure.image_run import FailedRun, ImageRun, MeasuredPoint, RunImage
from dse.measure.interleaving import input_count
from dse.picking.candidates import Variant, needs_of, records_of
from dse.picking.subsets import Subsets

Variants = tuple[Variant, ...]


class ImageRuns:
    def __init__(self, subsets: Subsets) -> None:
        self._subsets, self._workspace = subsets, subsets.workspace
        self._outcomes: dict[Variants, ImageRun | FailedRun] = {}

    def prepare(self, choices: Sequence[Variants]) -> None:
        """Runs the images side by side."""
        new = [variants for variants in dict.fromkeys(choices) if variants not in self._outcomes]
        outcomes = self._workspace.remembered(list(map(self._task, new)), "running images")
        self._outcomes.update(zip(new, outcomes, strict=True))

    def outcome(self, variants: Variants) -> ImageRun | FailedRun:
        self.prepare([variants])
        return self._outcomes[variants]

    def _task(self, variants: Variants) -> RunImage:
        records, hardware = records_of(variants), self._subsets.hardware(needs_of(variants))
        points = tuple(MeasuredPoint.of(self._workspace.request(record.point), record) for record in records)
        due = {job.index for variant in variants for job, _ in variant.runs if job.has_deadline}
        inputs = tuple(input_count(record, has_deadline=index in due) for index, record in enumerate(records))
        identity = [
            inputs,
            [(point.identity, point.record.constant_time) for point in points],
            self._subsets.identity(hardware),
            self._workspace.options.max_cycles,
        ]
        return RunImage(identity, hardware, points, inputs)
