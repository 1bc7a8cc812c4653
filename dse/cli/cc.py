from typing import Annotated

from typer import Argument, Option

from dse.cli import options as flag
from dse.launcher.entry import run_compiler
from dse.workers.workspace import DEFAULT_RESULTS


def command(
    words: Annotated[list[str], Argument(metavar="-- COMPILER ARGS...", help="The command to launch.")],
    stored_id: Annotated[str, Option("--point", metavar="ID", help="A stored point or pick.")],
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Run a C compiler so that its code uses the instructions of a point or a pick. For Make and CMake."""
    run_compiler(words, stored_id, results)
