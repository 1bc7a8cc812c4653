"""What an operation's arguments are called in C."""

import re
from collections.abc import Sequence

from dse.catalog.operations import Argument


def parameter_names(args: Sequence[Argument]) -> list[str]:
    names = [_name(arg, is_written=Argument("out", arg.field) in args) for arg in args]
    return [f"{name}{index}" if name in names[:index] else name for index, name in enumerate(names)]


def _name(arg: Argument, is_written: bool) -> str:
    # Fields are named for encryption, so decryption reads the field `output`. C names go by the role.
    is_message = arg.field in ("input", "output")
    stem = "in" if is_message else re.sub(r"\W", "_", arg.field)
    output = "out" if is_message else f"{stem}_out"
    length = f"{output if is_written else stem}_bytes"
    return {"context": "context", "in": stem, "len": length, "out": output}[arg.role]
