"""It runs once for each file of a build, so it imports only what that call needs."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from dse.errors import InputError
from dse.launcher.arguments import CompilerCall


def command(
    words: Annotated[list[str], Argument(metavar="-- COMPILER ARGS...", help="The command to launch.")],
    stored_id: Annotated[str, Option("--point", metavar="ID", help="A stored point or pick.")],
    results: Annotated[Path, Option(metavar="DIR", help="The folder of the store.")] = Path("results"),
) -> None:
    """Run a C compiler so that its code uses the instructions of a point or a pick. For Make and CMake."""
    call = CompilerCall.parse(words)
    if call.makes_code_from_c:
        from dse.launcher.launch import launch

        if (status := launch(call, results.expanduser(), stored_id, _remark)) is not None:
            raise Exit(status)
    try:
        os.execvp(words[0], words)
    except OSError as error:
        raise InputError(f"{words[0]}: {error.strerror}; name the compiler after `--`") from None


def _remark(text: str) -> None:
    print(f"dse cc: {text}", file=sys.stderr)
