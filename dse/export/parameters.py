"""What an operation's arguments are called in C."""

import re
from collections.abc import Sequence

from dse.catalog.operations import Argument


def parameter_names(args: Sequence[Argument]) -> list[str]:
    names = list(map(_name, args))
    return [f"{name}{index}" if name in names[:index] else name for index, name in enumerate(names)]


def _name(arg: Argument) -> str:
    # Fields are named for encryption, so decryption reads the field `output`. C names go by the role.
    is_message = arg.field in ("input", "output")
    stem = "in" if is_message else re.sub(r"\W", "_", arg.field)
    return {
        "context": "context",
        "in": stem,
        "len": f"{stem}_bytes",
        "out": "out" if is_message else f"{stem}_out",
    }[arg.role]
