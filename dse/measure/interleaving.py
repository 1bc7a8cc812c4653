"""The order in which the jobs of one image make their calls. A pick and its export's test both follow it.

The algorithms take turns call by call, each with a context of its own, as they would in firmware. So whatever
one of them leaves in shared memory or in a unit meets the others. The jobs of one algorithm run one after
another, since a kernel may keep one key at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, zip_longest

from dse.build.image import Image
from dse.design.memory_map import CONTEXT_BASE, STACK_BASE
from dse.errors import PointFailure
from dse.measure.bench import Bench
from dse.measure.constant_time import forgery_script
from dse.measure.record import Record
from dse.measure.reference import ALL_ONES, ALL_ZEROS, SEEDS_FOR_EVERY_FIELD
from dse.measure.script import ALIGNMENT, Call, Script
from dse.measure.unit_flows import tracking_commands

TIMED_INPUT = 0
# The inputs that look for a job's worst case. A long job gets only the first few.
OTHER_INPUTS = (SEEDS_FOR_EVERY_FIELD[0], ALL_ZEROS, ALL_ONES, *SEEDS_FOR_EVERY_FIELD[1:5])
FEWEST_OTHER_INPUTS = 3
CYCLES_FOR_OTHER_INPUTS = 2_000_000
# A pick runs dozens of images. So a longer job gets one other input unless it has a deadline, and its known
# answers, which it has passed alone, are left to the export's test.
LONG_JOB_CYCLES = 500_000


@dataclass(frozen=True)
class JobScripts:
    """All that one job runs."""

    index: int
    bench: Bench
    context: int  # its address
    inputs: list[Script]  # the job on each input, starting with the timed one
    forgeries: Script  # they tell a test of a tag's validity from a leak
    known_answers: Script
    known_answer_count: int
    is_long: bool

    @property
    def checks(self) -> list[Script]:
        return [self.forgeries] if self.is_long else [self.forgeries, self.known_answers]


@dataclass(frozen=True)
class Turn:
    job: JobScripts
    input: int | None  # its place in the job's `inputs`; None for a forgery or a known answer
    call: Call
    symbol: str
    renamed: Callable[[str], str]  # gives the image's name for any other symbol of the job

    @property
    def commands(self) -> list[str]:
        return self.call.commands(self.symbol, self.job.context, self.renamed)


class Interleaving:
    def __init__(
        self, image: Image, benches: Sequence[Bench], records: Sequence[Record], inputs: Sequence[int]
    ) -> None:
        """Each job of the image has a bench, a record, and a number of inputs: see `input_count`."""
        self._image = image
        contexts = _contexts([[records[index] for index in jobs] for jobs in image.jobs_by_variant])
        context_of = {
            index: each for jobs, each in zip(image.jobs_by_variant, contexts, strict=True) for index in jobs
        }
        self.jobs = [
            _scripts(index, bench, record, inputs[index], context_of[index])
            for index, (bench, record) in enumerate(zip(benches, records, strict=True))
        ]
        queues = [self._turns_of([self.jobs[index] for index in jobs]) for jobs in image.jobs_by_variant]
        self.turns = [turn for one_round in zip_longest(*queues) for turn in one_round if turn]

    @property
    def further_turns(self) -> list[Turn]:
        """The known answers of the long jobs. An export's test runs them after `turns`."""
        long_jobs = (job for job in self.jobs if job.is_long)
        return [turn for job in long_jobs for turn in self._turns_in(job, None, job.known_answers)]

    @property
    def text(self) -> str:
        return self.tracking + "".join(f"{command}\n" for turn in self.turns for command in turn.commands)

    @property
    def tracking(self) -> str:
        """The commands that have the harness follow secrets, if any job is to stay constant-time."""
        if not any(job.inputs[0].has_secrets for job in self.jobs):
            return ""
        return tracking_commands(self._image.hardware, self._image.program.words)

    def _turns_of(self, jobs: Sequence[JobScripts]) -> Iterator[Turn]:
        """The timed input comes first, so that it pays for whatever the code sets up on its first use."""
        scripts: list[tuple[JobScripts, int | None, Script]] = [(job, 0, job.inputs[0]) for job in jobs]
        for job in jobs:
            scripts += [(job, place, script) for place, script in enumerate(job.inputs) if place]
            scripts += [(job, None, script) for script in job.checks]
        for job, place, script in scripts:
            yield from self._turns_in(job, place, script)

    def _turns_in(self, job: JobScripts, place: int | None, script: Script) -> Iterator[Turn]:
        for call in script.calls:
            symbol = self._image.functions[job.index][call.op.name]
            yield Turn(job, place, call, symbol, partial(self._image.symbol, job.index))


def input_count(record: Record, *, has_deadline: bool = False) -> int:
    """On how many inputs a job runs, the timed one included."""
    cycles = record.figure("cycles")
    affordable = max(FEWEST_OTHER_INPUTS, int(CYCLES_FOR_OTHER_INPUTS // cycles))
    # The time of constant-time code can still depend on public inputs, which the first of the others changes.
    is_steady = record.constant_time and affordable == FEWEST_OTHER_INPUTS
    if is_steady or (cycles > LONG_JOB_CYCLES and not has_deadline):
        return 2
    return 1 + min(affordable, len(OTHER_INPUTS))


def _scripts(index: int, bench: Bench, record: Record, count: int, context: int) -> JobScripts:
    others = () if bench.kernel.interface.is_whole_program else OTHER_INPUTS[: count - 1]
    is_tracked = bool(record.constant_time)  # code that leaks alone does so in any image
    inputs = [bench.timed_script([seed], tracked=is_tracked) for seed in (TIMED_INPUT, *others)]
    forgeries = forgery_script(bench) if is_tracked else Script(bench.kernel, ())
    known_answers, answer_count = bench.checking_script(bench.known_answers)
    is_long = record.figure("cycles") > LONG_JOB_CYCLES
    return JobScripts(index, bench, context, inputs, forgeries, known_answers, answer_count, is_long)


def _contexts(records_by_variant: Sequence[Sequence[Record]]) -> list[int]:
    """Spreads the contexts over their memory. Known answers may use more of one than the timed run did."""
    sizes = [int(max(record.figure("context_bytes") for record in row)) for row in records_by_variant]
    spare = (STACK_BASE - CONTEXT_BASE - sum(sizes)) // len(sizes)
    if spare < ALIGNMENT and len(sizes) > 1:
        raise PointFailure(
            f"the jobs' contexts take {sum(sizes):,} bytes, and the test bench has 1 MiB for them"
        )
    rooms = [(size + spare) // ALIGNMENT * ALIGNMENT for size in sizes]
    return list(accumulate(rooms[:-1], initial=CONTEXT_BASE))
