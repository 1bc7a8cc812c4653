"""Checks the names under a manifest's `public`.

No one build can tell whether a name is right, since a variant may inline the function or leave it out. So the
name is sought in the text of all sources.
"""

import re
from collections.abc import Iterable

from dse import names
from dse.catalog.kernels import Kernel
from dse.catalog.reading import TomlTable

COMPILERS_OWN = "__"  # starts the names of routines that no source mentions, such as __udivsi3

_WORD = re.compile(r"\w+")
_HOLE = re.compile(r"\{\{[^{}]*\}\}")
_WORD_WITH_HOLES = re.compile(rf"\b\w+(?:{_HOLE.pattern}\w*)+|(?:{_HOLE.pattern}\w*)+")


def check_public_functions(kernel: Kernel, table: TomlTable) -> None:
    if not kernel.public_functions:
        return
    files = (file for part in kernel.parts for file in part.files.texts.items())
    texts = [text for name, text in files if not name.endswith((".toml", ".json"))]
    known = {word for text in texts for word in _WORD.findall(text)}
    known |= {part.function(op) for part in kernel.parts for op in part.interface.ops}
    for name in kernel.public_functions:
        if name in known or name.startswith(COMPILERS_OWN) or _may_be_rendered(name, texts):
            continue
        guess = names.nearest(name, sorted(known))
        remedy = f"did you mean {guess}? If" if guess else "if"
        raise table.error(
            "public",
            f"no source names a function {name}; {remedy} a macro makes the name, spell it out in a comment",
        )


def _may_be_rendered(name: str, texts: Iterable[str]) -> bool:
    """Whether it fits a word of a template, such as `{{ prefix }}_sample`."""
    words = {word for text in texts for word in _WORD_WITH_HOLES.findall(text)}
    fixed_parts = (_HOLE.split(word) for word in words)
    return any("".join(parts).strip("_") and re.fullmatch(r"\w*".join(parts), name) for parts in fixed_parts)
