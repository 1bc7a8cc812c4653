"""Renders the files of templates/export/."""

import re
import shlex
from collections.abc import Iterable, Mapping

from dse import paths
from dse.catalog.files import Files
from dse.render.engine import render
from dse.report.tables import show


def render_files(files: Iterable[str], variables: Mapping[str, object]) -> dict[str, str]:
    """Each path of the export, from the template of its last part."""
    templates = Files.read(paths.data_folder("templates") / "export")
    filters = {"make_words": make_words, "c_comment": c_comment}
    return {
        path: render(f"{path.rpartition('/')[2]}.j2", templates, variables, filters=filters) for path in files
    }


def make_words(words: Iterable[str]) -> str:
    """Arguments in a variable of a Makefile, safe from both make and the shell."""
    quoted = shlex.join(map(show, words)).replace("$", "$$")
    return re.sub(r"(\\*)#", r"\1\1\\#", quoted)


def c_comment(text: str) -> str:
    return show(text).replace("*/", "* /").replace("/*", "/ *")
