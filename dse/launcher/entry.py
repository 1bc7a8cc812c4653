"""Where `dse cc` starts. It runs once for each file of a build, so it imports only what that call needs."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from dse.errors import InputError
from dse.launcher.arguments import CompilerCall


def run_compiler(words: Sequence[str], stored_id: str, results: Path) -> NoReturn:
    """Ends the process with the compiler's exit status."""
    call = CompilerCall.parse(words)
    if call.makes_code_from_c:
        from dse.launcher.launch import launch

        if (status := launch(call, results.expanduser(), stored_id, _remark)) is not None:
            sys.exit(status)
    try:
        os.execvp(words[0], list(words))
    except OSError as error:
        raise InputError(f"{words[0]}: {error.strerror}; name the compiler after `--`") from None


def _remark(text: str) -> None:
    print(f"dse cc: {text}", file=sys.stderr)
