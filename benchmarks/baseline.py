"""The flow that a researcher would script for each point, with no cache and no short cut.

It builds the program, Verilates the point's whole RTL with Verilator's stock build, simulates the job, and
synthesizes the whole RTL flat. It is given the rendered sources, and it skips the known answers.
"""

import tempfile
from pathlib import Path

from dse.measure.bench import Bench
from dse.measure.replies import parse_replies
from dse.measure.request import Request
from dse.render.harness import simulator_sources
from dse.tools import gnu, yosys
from dse.tools.runner import run, write_files
from dse.tools.synthesis import GENERIC_MAPPING, front_end
from dse.tools.toolchain import Toolchain


class ScriptedPoint:
    def __init__(self, request: Request) -> None:
        bench = Bench(request)
        self.sources, self.program = bench.build.sources, bench.program.path
        self.verilog, self.top = bench.design.files, bench.design.top
        self.target = gnu.Target(bench.design.hardware.base_isa)
        self.harness = simulator_sources(bench.design.hardware)
        self.script = bench.timed_script()

    def measure(self) -> int:
        """Runs the whole flow, and returns the job's cycles."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            self._compile(folder)
            cycles = self._simulate(folder)
            commands = [
                *front_end(self.verilog, self.top),
                f"synth -flatten -top {self.top}",
                *GENERIC_MAPPING,
            ]
            yosys.run_script([*commands, "stat -tech cmos"], self.verilog, folder)
        return cycles

    def _compile(self, folder: Path) -> None:
        """Assembling and linking take milliseconds, and are left out in the baseline's favour."""
        for source in self.sources:
            if source.name.endswith(".c"):
                write_files(folder, {**source.headers, source.name: source.text})
                flags = [*self.target.c_flags(source.extensions), *source.flags]
                run([Toolchain().gcc.program, *flags, "-I.", "-S", source.name], folder)

    def _simulate(self, folder: Path) -> int:
        write_files(folder, {**self.verilog, **self.harness})
        options = ["--prefix", "Vtop", "--top-module", self.top, "-Wno-fatal", "-LDFLAGS", "-ldl"]
        defines = f"-std=c++17 -DXLEN={self.target.xlen} -DSEPARATE_PORT=0"
        run(
            [
                "verilator",
                "--cc",
                "--exe",
                "--build",
                *options,
                "-CFLAGS",
                defines,
                *self.verilog,
                "main.cpp",
            ],
            folder,
        )
        output = run([folder / "obj_dir" / "Vtop", self.program], stdin=self.script.text)
        self.script.receive(parse_replies(output))
        self.script.check()
        return sum(call.reply.cycles for call in self.script.calls if call.timed)
