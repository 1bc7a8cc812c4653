"""The command line."""

import os
import sys
from pathlib import Path

from dse.errors import DseError
from dse.launcher.entry import run_compiler

INTERRUPTED = 130


def main() -> None:
    try:
        _run(sys.argv[1:])
    except DseError as error:
        print(f"dse: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        print(
            f"dse: {error.filename or 'output'}: {error.strerror}; check the path and the disk",
            file=sys.stderr,
        )
        sys.exit(1)


def _run(arguments: list[str]) -> None:
    """A build starts `dse cc` for each file, so its usual form does without typer, which is slow to load."""
    match arguments:
        case ["cc", "--point", stored_id, "--results", results, "--", compiler, *words]:
            run_compiler([compiler, *words], stored_id, Path(results))
        case _:
            from dse.cli.commands import application

            application(arguments[0] if arguments else "-")(prog_name="dse")
