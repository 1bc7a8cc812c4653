"""Generates the layer for each algorithm of an export, and tries it on the exported hardware.

A first build shows how much context and stack the kernel uses. A second has those sizes in it, and must pass
every case. An algorithm for which that fails gets no layer, and the header says why.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from dse import names
from dse.build.builder import Builder, Program, with_used_groups
from dse.catalog.kernels import Kernel
from dse.catalog.operations import Operation
from dse.catalog.templated import TemplatedKernel
from dse.errors import PointFailure
from dse.export.layer.cases import Cases, TimedCalls, helper_calls
from dse.export.layer.functions import HASH_STEPS, LayerFunction, Style, can_hash_in_steps, layer_functions
from dse.export.layer.script import LayerCall, LayerScript, round_up
from dse.export.shipment import Shipment
from dse.export.templates import render_file
from dse.measure.simulator import Simulator
from dse.render.engine import render
from dse.render.software import template_variables
from dse.render.source import Source

HEADER = "dse_crypto.h"
FOLDER = "dse_crypto"
# The layer runs on base instructions alone. Its loops must not become calls of some job's own memcpy.
LAYER_FLAGS = ("-O2", "-fno-tree-loop-distribute-patterns")
STACK_MARGIN = 64  # for frames that grow with another version of the compiler
LEAST_COPY_LIMIT = 4096
LAYER = "layer"
SIZE_CONSTANTS = ("key_bytes", "nonce_bytes", "tag_bytes", "block_bytes", "digest_bytes")
HELPERS = ("dse_compare", "dse_zero")  # the header offers these beside the algorithms


@dataclass(frozen=True)
class JobCost:
    """What one job takes through the layer."""

    aligned_cycles: int
    misaligned_cycles: int
    setkey_cycles: int | None  # counted in those only if the job itself sets the key
    stack_bytes: int


@dataclass(frozen=True)
class LayerPart:
    """The layer over one algorithm."""

    kernel: Kernel
    functions: Mapping[str, LayerFunction]
    copy_limit: int
    context_bytes: int = 0
    stack_bytes: Mapping[str, int] = field(default_factory=dict)  # that each function wipes
    note: str = ""  # on a function that a reader might miss

    @property
    def prefix(self) -> str:
        return f"dse_{self.kernel.prefix}"

    @property
    def has_context(self) -> bool:
        return any(arg.role == "context" for function in self.functions.values() for arg in function.args)

    @property
    def sizes(self) -> dict[str, int]:
        """The header's macros: the kernel's usual constants, and each field that always has one length."""
        constants = {name: self.kernel.constants.get(name) for name in SIZE_CONSTANTS}
        found = {name: int(value) for name, value in constants.items() if value}
        fields = {pair for function in self.functions.values() for pair in function.sizes.items()}
        uses = Counter(name for name, _ in fields)
        fixed = {name: size.constant for name, size in fields if not size.follows and uses[name] == 1}
        return found | {f"{names.identifier(name)}_bytes": fixed[name] for name in sorted(fixed)}

    @property
    def called_ops(self) -> list[Operation]:
        """The kernel's operations that the layer's own code calls."""
        called = set()
        for function in self.functions.values():
            if function.op and function.style is not Style.OWN:
                called |= {function.op.name, *function.then}
            elif function.style is Style.HASHING:
                called |= set(HASH_STEPS)
        return [op for name, op in self.kernel.interface.ops.items() if name in called]

    @property
    def symbols(self) -> list[str]:
        functions = [*self.functions, "wipe"] if self.has_context else list(self.functions)
        return [f"{self.prefix}_{name}" for name in functions]


class Layer:
    def __init__(self, shipment: Shipment) -> None:
        self._shipment, self._image = shipment, shipment.image
        self._builder = Builder(self._image.hardware, self._image.builds[0].builder.toolchain)
        self._simulator = Simulator(shipment.design)
        self.parts: list[LayerPart] = []
        self.left_out: dict[str, str] = {}  # algorithms, with the reason
        self.costs: dict[int, JobCost] = {}  # by the job's index
        self._scripts: dict[str, LayerScript] = {}  # by algorithm
        self._sources: dict[str, str] = {}

        jobs: dict[str, list[int]] = {}
        for index, bench in enumerate(shipment.benches):
            if not bench.kernel.interface.is_whole_program:  # it has no function for a product to call
                jobs.setdefault(bench.kernel.name, []).append(index)
        for algorithm, indices in jobs.items():
            try:
                self._add_best_part(indices)
            except PointFailure as error:
                self.left_out[algorithm] = str(error)

    @property
    def files(self) -> dict[str, str]:
        """By their paths below sw/."""
        return self._shared_files(self.parts) | self._sources

    @property
    def symbols(self) -> list[str]:
        return [*HELPERS, *(symbol for part in self.parts for symbol in part.symbols)]

    @property
    def script(self) -> str:
        """Every case, for sim/check.awk."""
        lines = []
        scripts = {f"{HEADER} for {algorithm}": script for algorithm, script in self._scripts.items()}
        scripts[f"the helpers of {HEADER}"] = LayerScript("dse", list(helper_calls()))
        for title, script in scripts.items():
            lines += [f"job {title}", f"answers {len(script.calls)} calls", *script.lines, ""]
        return "\n".join(lines)

    @property
    def code_bytes(self) -> int:
        """The code of the layer and the kernels together."""
        return self._link(self.files, self.symbols).sizes[LAYER].code

    def _add_best_part(self, jobs: Sequence[int]) -> None:
        """Hashing in steps may call functions that no job runs, whose instructions the hardware lacks."""
        kernel = self._shipment.benches[jobs[0]].kernel
        if not can_hash_in_steps(kernel.interface):
            return self._add_part(jobs, in_steps=False)
        try:
            self._add_part(jobs, in_steps=True)
        except PointFailure as error:
            self._add_part(jobs, in_steps=False, note=f"It cannot hash in steps: {error}.")

    def _add_part(self, jobs: Sequence[int], in_steps: bool, note: str = "") -> None:
        benches = [self._shipment.benches[index] for index in jobs]
        kernel = benches[0].kernel
        functions = layer_functions(kernel, {op for bench in benches for op in bench.ops}, in_steps)
        for bench in benches:
            for op in bench.job.checked_ops(kernel.interface):
                if op.name in functions:
                    functions[op.name] = functions[op.name].sized_like(
                        bench.reference.sample(op, bench.job).fields
                    )
        cycles = max(self._shipment.records[index].figure("cycles") for index in jobs)
        cases = Cases(benches, functions, cycles)

        sizing = cases.for_sizing()
        largest_call = max(sum(len(data) for _, data in call.writes) for call in sizing)
        part = LayerPart(kernel, functions, max(LEAST_COPY_LIMIT, round_up(largest_call)), note=note)
        self._try(part, jobs, sizing)
        part = _with_measured_sizes(part, sizing)

        calls, timed = cases.for_testing(part.context_bytes, max(part.stack_bytes.values()))
        self._scripts[kernel.name] = self._try(part, jobs, calls)
        self.parts.append(part)
        self._sources |= self._source(part, jobs[0])
        for index, bench, runs in zip(jobs, benches, timed, strict=True):
            self.costs[index] = _cost(bench.job.ops, runs)

    def _try(self, part: LayerPart, jobs: Sequence[int], calls: Sequence[LayerCall]) -> LayerScript:
        program = self._link(self._shared_files([part]) | self._source(part, jobs[0]), part.symbols)
        hardware = self._image.hardware
        if lacking := with_used_groups(hardware, program).groups - hardware.groups:
            groups = ", ".join(f"{unit}:{group}" for unit, group in sorted(lacking))
            raise PointFailure(f"that needs {groups}, which this hardware lacks")
        script = LayerScript(part.prefix, calls)
        script.check(self._simulator.run_script(program.path, script.commands, self._shipment.max_cycles))
        return script

    def _link(self, files: Mapping[str, str], symbols: Sequence[str]) -> Program:
        headers = {name.rpartition("/")[2]: text for name, text in files.items() if name.endswith(".h")}
        sources = [
            Source(name.replace("/", "-"), text, headers, LAYER_FLAGS)
            for name, text in files.items()
            if name.endswith(".c")
        ]
        objects = self._builder.assemble(self._builder.compile(sources))
        return self._builder.link([*self._image.objects, *objects], symbols, {LAYER: symbols})

    def _shared_files(self, parts: Sequence[LayerPart]) -> dict[str, str]:
        variables = {"parts": parts, "left_out": self.left_out, "xlen": self._image.hardware.xlen}
        paths = (HEADER, f"{FOLDER}/dse_buffers.h", f"{FOLDER}/dse_buffers.c")
        return {path: render_file(f"layer/{path.rpartition('/')[2]}.j2", variables) for path in paths}

    def _source(self, part: LayerPart, job: int) -> dict[str, str]:
        kernel, platform = part.kernel, self._image.hardware.platform

        def symbol(name: str) -> str:
            return self._image.symbol(job, name)

        own_code = ""
        if kernel.layer and isinstance(kernel, TemplatedKernel):
            values = self._image.builds[job].point.values(kernel, platform)
            variables = {**template_variables(kernel, values), "symbol": symbol}
            own_code = render(kernel.layer, kernel.files, variables, platform.shared)
        text = render_file("layer/algorithm.c.j2", {"part": part, "symbol": symbol, "own_code": own_code})
        return {f"{FOLDER}/{part.prefix}.c": text}


def _with_measured_sizes(part: LayerPart, calls: Sequence[LayerCall]) -> LayerPart:
    def stack(function: str) -> int:
        return round_up(STACK_MARGIN + max(call.reply.stack for call in calls if call.function == function))

    context = round_up(max(1, *(call.reply.context for call in calls))) if part.has_context else 0
    return replace(part, context_bytes=context, stack_bytes={name: stack(name) for name in part.functions})


def _cost(ops: Sequence[str], runs: TimedCalls) -> JobCost:
    counted = set(ops)
    if counted & set(HASH_STEPS):
        counted |= {"init", "update", "final"}

    def cycles(calls: Sequence[LayerCall]) -> int:
        setkeys = [
            call for call in calls if call.function == "setkey"
        ]  # one for each of the job's operations
        once = [call for call in calls if not any(call is repeated for repeated in setkeys[1:])]
        return sum(call.reply.cycles for call in once if call.function in counted)

    return JobCost(
        aligned_cycles=cycles(runs.aligned),
        misaligned_cycles=cycles(runs.misaligned),
        setkey_cycles=next((call.reply.cycles for call in runs.aligned if call.function == "setkey"), None),
        stack_bytes=max(call.reply.stack for call in runs.misaligned),
    )
