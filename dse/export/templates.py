"""Renders the files of templates/export/."""

import re
import shlex
from collections.abc import Iterable, Mapping
from functools import cache

from dse import paths
from dse.catalog.files import Files
from dse.catalog.platform import built_in_platform
from dse.render.engine import render
from dse.report.tables import Table, as_markdown, escape_markdown, show


def render_files(files: Iterable[str], variables: Mapping[str, object]) -> dict[str, str]:
    """Each path of the export, from the template of its last part."""
    return {path: render_file(f"{path.rpartition('/')[2]}.j2", variables) for path in files}


def render_file(template: str, variables: Mapping[str, object]) -> str:
    filters = {"make_words": make_words, "c_comment": c_comment, "markdown": markdown, "show": show}
    return render(template, _templates(), variables, built_in_platform().shared, filters=filters)


@cache
def _templates() -> Files:
    folder = paths.data_folder("templates") / "export"
    return Files.read(folder) | Files.read(folder / "layer", "layer/")


def make_words(words: Iterable[str]) -> str:
    """Arguments in a variable of a Makefile, safe from both make and the shell."""
    quoted = shlex.join(map(show, words)).replace("$", "$$")
    return re.sub(r"(\\*)#", r"\1\1\\#", quoted)


def markdown(content: Table | str) -> str:
    """Text stays text, but what stands between backticks in a sentence is shown as code."""
    if isinstance(content, Table):
        return as_markdown(content).rstrip()
    parts = re.split(r"(`[\w -]+`)", show(content))
    return "".join(part if index % 2 else escape_markdown(part) for index, part in enumerate(parts))


def c_comment(text: str) -> str:
    return show(text).replace("*/", "* /").replace("/*", "/ *")
