"""How large a context each function needs that a whole program takes from a kernel under `[uses]`."""

from dse.build.point_build import Build
from dse.catalog.kernels import Kernel
from dse.catalog.operations import Argument
from dse.catalog.programs import Firmware
from dse.measure.script import Call, Script
from dse.measure.simulator import Simulator
from dse.tools.elf import Elf

CONTEXT = Argument("context")


def context_commands(build: Build, simulator: Simulator, max_cycles: int) -> str:
    """Has the harness check those sizes. They depend on the variant, so they are measured in this program."""
    if not isinstance(build.kernel, Firmware):
        return ""
    commands = []
    for kernel in (use.kernel for use in build.kernel.uses.values()):
        calls = _calls_alone(kernel, build, simulator, max_cycles)
        for op in dict.fromkeys(call.op for call in calls if CONTEXT in call.op.args):
            needed = max(call.reply.context for call in calls if call.op == op)
            commands.append(f"context {kernel.function(op.name)} {op.args.index(CONTEXT):x} {needed:x}\n")
    return "".join(commands)


def _calls_alone(kernel: Kernel, build: Build, simulator: Simulator, max_cycles: int) -> list[Call]:
    """Calls each linked operation that has a context, on one of the kernel's known answers."""
    elf, ops = Elf(build.program.path), kernel.interface.ops
    linked = [name for name in ops if elf.address_of(kernel.function(name)) is not None]
    script = Script(kernel, linked)
    with_context = {name for name in linked if CONTEXT in ops[name].args}
    for op in (op for op in ops.values() if with_context.intersection(op.chain)):
        usable = [each for each in kernel.vectors if script.can_answer(op, each) and not each.rejected]
        if usable:
            script.add(op, max(usable, key=lambda vector: sum(map(len, vector.fields.values()))))
    if script.calls:
        script.receive(simulator.run_script(build.program.path, script.text, max_cycles))
    return script.calls
