"""The sizes in a submission's api.h. It may compute or include them, so the compiler reads it."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from dse.catalog.catalog import Catalog
from dse.catalog.files import Files
from dse.catalog.source_tree import SourceTree
from dse.errors import PointFailure
from dse.tools import gnu
from dse.tools.toolchain import Toolchain

_COPY = "tree"  # the folder in which the compiler finds the submission


def open_catalog(include: Iterable[Path] = (), toolchain: Toolchain | None = None) -> Catalog:
    """A catalog that has this toolchain read the sizes of its submissions."""
    return Catalog(partial(api_sizes, toolchain or Toolchain()), include)


def api_sizes(toolchain: Toolchain, tree: SourceTree, supplied: Files) -> dict[str, int]:
    texts = {f"{_COPY}/{name}": text for name, text in tree.texts.items()} | dict(supplied.texts)
    searched = [*(f"-I{_COPY}/{name}" for name in tree.include_folders), "-Iinclude"]
    flags = [*gnu.Target("rv32i").c_flags(), *searched]
    try:
        assembly = gnu.compile_to_assembly(toolchain, "sizes.c", texts, flags)
    except PointFailure as error:
        raise PointFailure(gnu.with_real_paths(str(error), _COPY, tree.root)) from None
    return {name: int(value) for name, value in re.findall(r"# size (\w+) (-?\d+)", assembly)}
