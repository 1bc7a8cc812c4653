"""What kernels.h declares: the bare functions that the jobs run, and the sizes of their buffers."""

import re
from dataclasses import dataclass

from dse.catalog.operations import Operation
from dse.export.parameters import parameter_names
from dse.export.shipment import Shipment
from dse.measure.bench import Bench
from dse.measure.script import ALIGNMENT

C_TYPES = {"context": "void *", "in": "const uint8_t *", "len": "size_t ", "out": "uint8_t *"}


@dataclass(frozen=True)
class Declarations:
    """One algorithm's part of the header."""

    algorithm: str
    description: str
    constants: dict[str, int]
    prototypes: list[str]


def declarations(shipment: Shipment) -> list[Declarations]:
    """Only the functions that the jobs run: any other may need instructions that the hardware lacks."""
    found: dict[str, Declarations] = {}
    for bench, symbols in zip(shipment.benches, shipment.image.functions, strict=True):
        kernel = bench.kernel
        if kernel.interface.is_whole_program:
            continue
        sizes = {
            name: int(value) for name, value in kernel.constants.items() if re.fullmatch(r"\w+_bytes", name)
        }
        part = found.setdefault(kernel.name, Declarations(kernel.name, kernel.description, {}, []))
        if context_bytes := _context_bytes(bench):
            sizes["context_bytes"] = context_bytes
        for name, size in sizes.items():
            macro = f"{kernel.prefix}_{name}".upper()
            part.constants[macro] = max(size, part.constants.get(macro, 0))
        prototypes = [_prototype(symbol, kernel.interface.ops[op]) for op, symbol in symbols.items()]
        part.prototypes.extend(line for line in prototypes if line not in part.prototypes)
    return list(found.values())


def _context_bytes(bench: Bench) -> int:
    """The record's figure will not do: it leaves out the functions that run only to check the job."""
    ops = bench.kernel.interface.ops
    if not any(arg.role == "context" for name in bench.ops for arg in ops[name].args):
        return 0
    answers, _ = bench.checking_script(bench.known_answers)
    bench.run(answers)
    reach = max(call.reply.context for call in (*answers.calls, *bench.timed_run().calls))
    return -(-reach // ALIGNMENT) * ALIGNMENT


def _prototype(symbol: str, op: Operation) -> str:
    named = zip(op.args, parameter_names(op.args), strict=True)
    parameters = ", ".join(C_TYPES[arg.role] + name for arg, name in named)
    return f"{'int' if op.has_result or op.reports else 'void'} {symbol}({parameters or 'void'});"
