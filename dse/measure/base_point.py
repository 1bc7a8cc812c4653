"""What a whole program must print: the output of its base point, which has every knob at its default."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dse.build.builder import Builder, with_used_groups
from dse.build.point_build import Build
from dse.build.subject import Subject
from dse.catalog.operations import Operation
from dse.catalog.vectors import Vector
from dse.design import variants
from dse.design.hardware import Hardware
from dse.design.job import Job, JobChoice
from dse.errors import PointFailure, WrongAnswer
from dse.measure import printed
from dse.measure.contexts import context_commands
from dse.measure.design import Design
from dse.measure.fingerprints import catalog_digest, hardware_fingerprints
from dse.measure.locate import naming_the_line
from dse.measure.replies import CallReply
from dse.measure.script import Script
from dse.measure.simulator import Simulator
from dse.render.data_files import WHOLE_FOLDER
from dse.render.source import files_read
from dse.text import decode
from dse.tools.cache import cached_json


class _Output(NamedTuple):
    at_start_up: bytes  # from the constructors
    from_main: bytes


class BasePoint:
    """It takes the place of a kernel's `Reference`. It runs on the core of the point that it checks."""

    oracle_name = "base point"

    def __init__(self, subject: Subject, builder: Builder, max_cycles: int) -> None:
        self._subject, self._builder, self._max_cycles = subject, builder, max_cycles

    @property
    def files_read(self) -> set[str]:
        try:
            return files_read(self._build.sources)
        except PointFailure:
            return {WHOLE_FOLDER}

    @property
    def printed(self) -> str:
        return decode(b"".join(self._output))

    def check_start_up(self, reply: CallReply) -> None:
        """The script compares the rest of the output."""
        if (text := bytes.fromhex(reply.printed_at_start_up)) != self._output.at_start_up:
            raise WrongAnswer(printed.first_difference(text, self._output.at_start_up))

    def sample(self, op: Operation, job: Job, secret: int = 0) -> Vector:
        """A program brings its own inputs, so there is only one sample."""
        return Vector(op.vector, printed.as_fields(self._output.from_main), "its one run")

    def stand_in_vectors(self, job: Job) -> list[Vector]:
        return []

    @cached_property
    def _build(self) -> Build:
        kernel, hardware = self._subject.kernel, self._builder.hardware
        core = {name: [value] for name, value in hardware.knobs.items() if name.partition(".")[0] == "core"}
        point = variants.one_point(kernel, hardware.platform, core, JobChoice().for_kernel(kernel))
        plain = Hardware.of(hardware.platform, point.hardware_knobs(kernel))
        return Build(self._subject, point, replace(self._builder, hardware=plain))

    @cached_property
    def _output(self) -> _Output:
        build = self._build
        try:
            hardware = with_used_groups(build.builder.hardware, build.program)

            def run(_: Path) -> list[str]:
                with naming_the_line(build):
                    return [part.hex() for part in self._run(Simulator(Design(hardware)))]

            inputs = [
                build.program.path.parent.name,
                hardware_fingerprints(hardware, build.builder.toolchain),
            ]
            return _Output(*map(bytes.fromhex, cached_json("printed", inputs, run)))
        except PointFailure as error:
            error.args = (f"with the default knobs, {error}",)
            raise

    def _run(self, simulator: Simulator) -> _Output:
        build, interface = self._build, self._subject.kernel.interface
        (op,) = interface.ops.values()
        room = int(interface.fields[printed.PRINTED].size({}))
        script = Script(build.kernel, build.ops)
        script.add(op, Vector(op.vector, printed.as_fields(bytes(room)), ""))
        commands = context_commands(build, simulator, self._max_cycles) + script.text
        script.receive(simulator.run_script(build.program.path, commands, self._max_cycles))
        (call,) = script.calls
        text, count = printed.captured(op, room, call.received)
        if call.reply.result:
            raise WrongAnswer(printed.bad_status(call.reply.result, text))
        if count > room:
            raise PointFailure(f"the program prints {count:,} bytes, and the limit is {room:,}; print a hash")
        return _Output(bytes.fromhex(call.reply.printed_at_start_up), text)


_base_points: dict[object, BasePoint] = {}


def base_point_for(subject: Subject, builder: Builder, max_cycles: int) -> BasePoint:
    """The points of a program on one core share it."""
    kernel, hardware = subject.kernel, builder.hardware
    core = (hardware.core.name, *hardware.core_values.values())
    catalog = catalog_digest(kernel, hardware.platform, builder.toolchain)
    key = (kernel.folder, catalog, core, builder.toolchain, max_cycles)
    return _base_points.setdefault(key, BasePoint(subject, builder, max_cycles))
