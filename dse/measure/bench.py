"""One point on the test bench: its program, its hardware, and runs of the one on the other."""

from collections.abc import Sequence
from functools import cached_property

from dse.build.builder import Program, with_used_groups
from dse.build.point_build import Build
from dse.catalog.vectors import Vector
from dse.design.hardware import Hardware
from dse.measure.base_point import BasePoint, base_point_for
from dse.measure.contexts import context_commands
from dse.measure.design import Design
from dse.measure.locate import naming_the_line
from dse.measure.reference import Reference, reference_for
from dse.measure.replies import Reply
from dse.measure.request import Request
from dse.measure.script import Call, Script
from dse.measure.simulator import Mode, Simulator
from dse.measure.unit_flows import tracking_commands


class Bench:
    """Each stage runs when it is first needed."""

    def __init__(self, request: Request, build: Build | None = None) -> None:
        self.request = request
        self.kernel, self.job = request.kernel, request.point.job
        self.build = build or request.build()
        # This is what the knobs ask for, before the code adds to it.
        self.forced_hardware = self.build.builder.hardware

    @cached_property
    def reference(self) -> Reference | BasePoint:
        subject, builder = self.build.subject, self.build.builder
        if self.kernel.interface.is_whole_program:
            return base_point_for(subject, builder, self.request.max_cycles)
        return reference_for(subject, builder)

    def on(self, hardware: Hardware) -> "Bench":
        """The same code, on hardware that has more units or another multiplier."""
        return Bench(self.request, self.build.on(hardware))

    @property
    def ops(self) -> list[str]:
        return self.build.ops

    @property
    def program(self) -> Program:
        return self.build.program

    def own_calls(self, script: Script) -> list[Call]:
        """The job's calls and their set-up, without those that only give an output to check."""
        return [call for call in script.calls if call.op.name in self.build.own_ops]

    @cached_property
    def design(self) -> Design:
        return Design(with_used_groups(self.forced_hardware, self.program))

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.design, self.request.options.exact)

    @cached_property
    def _tracking_commands(self) -> str:
        return tracking_commands(self.design.hardware, self.program.words)

    @property
    def known_answers(self) -> Sequence[Vector]:
        """The kernel's own. If they leave out an operation of the job, also the host's."""
        own = self.build.subject.check.known_answers
        return own if self.has_known_answers else [*own, *self.reference.stand_in_vectors(self.job)]

    @property
    def has_known_answers(self) -> bool:
        script, ops = Script(self.kernel, ()), self.job.checked_ops(self.kernel.interface)
        return all(
            any(script.can_answer(op, vector) for vector in self.build.subject.check.known_answers)
            for op in ops
        )

    @property
    def source_of_answers(self) -> str:
        return "vectors" if self.has_known_answers else self.reference.oracle_name

    def checking_script(self, vectors: Sequence[Vector]) -> tuple[Script, int]:
        """A script of every vector that the job's operations can answer, and how many they are."""
        script = Script(self.kernel, self.ops)
        return script, script.add_known_answers(self.job.checked_ops(self.kernel.interface), vectors)

    def timed_script(self, secrets: Sequence[int] = (0,), *, tracked: bool = False) -> Script:
        """The job, once for each of these secrets. If it is `tracked`, the harness follows them."""
        script = Script(self.kernel, self.ops, self.build.subject.secrets if tracked else ())
        for secret in secrets:
            waiting = set(self.build.counted_as)
            for op in self.job.checked_ops(self.kernel.interface):
                script.add(op, self.reference.sample(op, self.job, secret), timed=waiting)
                waiting = waiting - set(op.chain)
        return script

    def timed_run(self, secrets: Sequence[int] = (0,), *, tracked: bool = False) -> Script:
        script = self.timed_script(secrets, tracked=tracked)
        self.run(script)
        return script

    def check(self, vectors: Sequence[Vector]) -> int:
        script, count = self.checking_script(vectors)
        self.run(script)
        return count

    def run(self, script: Script, mode: Mode = "script") -> list[Reply]:
        """Runs and checks a script, on freshly reset hardware."""
        text = self._tracking_commands + script.text if script.has_secrets else script.text
        with naming_the_line(self.build):
            text = context_commands(self.build, self.simulator, self.request.max_cycles) + text
            replies = self.simulator.run_script(self.program.path, text, self.request.max_cycles, mode)
        script.receive(replies)
        script.check()
        if self.kernel.interface.is_whole_program and isinstance(self.reference, BasePoint):
            self.reference.check_start_up(script.calls[0].reply)
        return replies
