"""Renders a template, and names the file and line of whatever goes wrong in it."""

import traceback
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import jinja2

from dse.catalog.files import Files, short_name
from dse.errors import DseError, PointFailure
from dse.render.loading import environment_for
from dse.render.modules import python_modules

T = TypeVar("T")


def rotated(items: Sequence[T], count: int) -> list[T]:
    count %= len(items)
    return [*items[count:], *items[:count]]


def hexadecimal(value: int, digits: int = 0) -> str:
    sign = "-" if value < 0 else ""
    return f"{sign}0x{abs(value):0{digits}x}"


def signed(value: int, bits: int = 32) -> int:
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def render(
    name: str,
    files: Files,
    variables: Mapping[str, Any],
    shared: Files | None = None,
    filters: Mapping[str, Any] | None = None,
    read: set[str] | None = None,
) -> str:
    """Renders a `.j2` file; any other is returned as it is. Imported macros see the variables too.

    `read` gains the short name of each file that the text depends on.
    """
    read = set() if read is None else read
    read.add(short_name(name))
    visible = (shared or Files()) | files
    if not name.endswith(".j2"):
        return visible.texts[name]
    own_filters: dict[str, Any] = {"rotated": rotated, "hex": hexadecimal, "signed": signed}
    environment = environment_for(visible, {**(filters or {}), **own_filters}, read)
    folder = python_modules(files)
    try:
        with folder.running() as modules:
            environment.globals.update({**modules, **variables})
            text = environment.get_template(name).render()
        read |= folder.files_read
        return text
    except DseError:
        raise
    except Exception as error:  # a template, or a module beside it, can raise anything
        raise PointFailure(f"{place_of(error, visible) or visible.origin(name)}: {_cause(error)}") from error


def place_of(error: Exception, files: Files) -> str | None:
    """The innermost `file:line` among these files that led to the error."""
    if isinstance(error, jinja2.TemplateSyntaxError | SyntaxError):
        return f"{error.filename}:{error.lineno}"
    origins = {files.origin(name) for name in files.texts}
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in origins]
    return f"{frames[-1].filename}:{frames[-1].lineno}" if frames else None


def _cause(error: Exception) -> str:
    if isinstance(error, jinja2.TemplateNotFound):
        return f"there is no template {error.name}"
    if isinstance(error, jinja2.TemplateError):
        return str(error.message)
    return f"{type(error).__name__}: {error}"
