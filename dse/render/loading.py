"""Loads templates, and compiles each text once for all processes. Compiling takes longer than rendering."""

import marshal
from collections.abc import Callable, MutableMapping
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import CodeType
from typing import Any

import jinja2

from dse.catalog.files import Files, short_name
from dse.render.data_files import unwatched
from dse.tools.cache import cached

SYNTAX: dict[str, Any] = {
    "trim_blocks": True,
    "lstrip_blocks": True,
    "keep_trailing_newline": True,
    "extensions": ["jinja2.ext.loopcontrols"],
}

_compiled: dict[tuple[str, ...], CodeType] = {}


def environment_for(
    files: Files, filters: dict[str, Callable[..., Any]], read: set[str]
) -> jinja2.Environment:
    """`read` gains the short name of each file that is asked for."""
    loader = _Loader(files, sorted(filters), read)
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, **SYNTAX)
    environment.filters.update({name: _never_folded(function) for name, function in filters.items()})
    return environment


def _never_folded(function: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja would apply a filter to constants as it compiles, and the cache would outlive a change to it."""
    return jinja2.pass_context(lambda _, /, *arguments, **keywords: function(*arguments, **keywords))


class _Loader(jinja2.BaseLoader):
    def __init__(self, files: Files, filters: list[str], read: set[str]) -> None:
        self._files, self._filters, self._read = files, filters, read

    def load(
        self, environment: jinja2.Environment, name: str, globals: MutableMapping[str, Any] | None = None
    ) -> jinja2.Template:
        self._read.add(short_name(name))
        if name not in self._files.texts:
            raise jinja2.TemplateNotFound(name)
        text, origin = self._files.texts[name], self._files.origin(name)

        def build(folder: Path) -> list[str]:
            (folder / "code").write_bytes(marshal.dumps(environment.compile(text, name, origin)))
            return ["code"]

        key = (text, name, origin, *self._filters)
        if key not in _compiled:
            with unwatched():
                entry = cached("template", [key, SYNTAX, jinja2.__version__, MAGIC_NUMBER], build)
                _compiled[key] = marshal.loads((entry / "code").read_bytes())
        return environment.template_class.from_code(environment, _compiled[key], globals or {})
