"""A quick look at a point, to steer a search: one run, without known answers or a verdict on leaks."""

from dataclasses import dataclass

from dse.build.point_build import WHOLE_JOB
from dse.errors import PointFailure
from dse.measure.area import measure_area
from dse.measure.bench import Bench
from dse.measure.request import Request

ESTIMATED_FIGURES = ("cycles", "code_bytes", "static_bytes", "area_ge", "ise_area_ge")


@dataclass(frozen=True)
class Estimation:
    request: Request

    def run(self) -> dict[str, float] | None:
        """None if the point fails even this."""
        bench = Bench(self.request)
        try:
            calls, sizes = bench.timed_run().calls, bench.program.sizes[WHOLE_JOB]
            area = measure_area(bench.design, self.request.options.technology)
        except PointFailure:
            return None
        cycles = sum(call.reply.cycles for call in calls if call.timed)
        figures = (cycles, sizes.code, sizes.static, area.area_ge, area.ise_area_ge)
        return dict(zip(ESTIMATED_FIGURES, figures, strict=True))
