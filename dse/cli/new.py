import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dse import examples
from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.errors import InputError
from dse.report.tables import Table
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


class Starter(StrEnum):
    KERNEL = "kernel"
    PROGRAM = "program"
    UNIT = "unit"
    CORE = "core"
    SPACE = "space"
    WORKLOAD = "workload"


class KernelKind(StrEnum):
    BLOCK = "block"
    HASH = "hash"
    AEAD = "aead"
    MAC = "mac"


def command(
    what: Annotated[
        Starter, Argument(metavar="kernel|program|unit|core|space|workload", case_sensitive=False)
    ],
    path: Annotated[Path, Argument(metavar="NAME", help="The folder or file to write.")],
    kind: Annotated[
        KernelKind | None, Option(case_sensitive=False, help="A kernel's kind. Default: block.")
    ] = None,
    proposal: Annotated[
        str | None, Option("--from", metavar="PROPOSAL", help="Make the unit from this stored proposal.")
    ] = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Write an example that runs as it is. Nothing is ever overwritten."""
    if kind and what is not Starter.KERNEL:
        raise InputError(f"--kind is for kernels; leave it out for a {what}")
    if proposal is not None and what is not Starter.UNIT:
        raise InputError(f"--from is for units; leave it out for a {what}")
    if proposal is not None:
        files = examples.write_unit_from(path, Workspace(results).proposals.get(proposal.strip().lower()))
        advice = f"try `dse synth {shlex.quote(path.name)} --include {_spelled(path)}`"
    elif what is Starter.KERNEL:
        files = examples.write_kernel(path, kind or KernelKind.BLOCK)
        advice = f"try `dse explore --algs {_spelled(path)} --budget all`"
    elif what is Starter.PROGRAM:
        files = examples.write_program(path)
        advice = f"try `dse eval {_spelled(path)}`, and then `dse profile {_spelled(path)}`"
    elif what is Starter.UNIT:
        files = examples.write_unit(path)
        advice = (
            f"try `dse eval {_spelled(path)} --set ise=unit`; for `dse pick`, name the folder under "
            f'`include` in a workload, and add a job with algorithm = "{path.name}"'
        )
    elif what is Starter.CORE:
        files = examples.write_core(path)
        advice = (
            f"try `dse doctor --core {_spelled(path)}`, and then "
            f"`dse eval aes128 --include {_spelled(path)} --set core={path.name} --set ise=zkn`"
        )
    else:
        files = examples.write_toml(path, what)
        advice = f"try `dse {'explore --space' if what is Starter.SPACE else 'pick'} {_spelled(files[0])}`"
    rows = [{"file": str(file)} for file in files]
    emit(output, {"name": path.name, "files": list(map(str, files))}, Table(rows))
    remark(advice)


def _spelled(path: Path) -> str:
    return shlex.quote(str(path))
