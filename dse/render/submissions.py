"""The sources of a SUPERCOP or NIST LWC folder: its own files unchanged, an adapter and a runtime."""

import posixpath
import re
from functools import lru_cache

from dse.catalog.files import Files
from dse.catalog.knobs import Values
from dse.catalog.source_tree import SourceTree
from dse.catalog.submissions import ENTRY_POINTS, Submission
from dse.render.engine import render
from dse.render.source import LTO_FLAG, Source, compiler_extensions

SUPPLIED = "supercop"  # the folder of the usual headers and the runtime
INTEGER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
VERIFIED_LENGTHS = (8, 16, 32)
OWN_FLAGS = ("-O2",)  # the adapter and the runtime cost the same in every variant
NO_WARNINGS = "-w"  # so that warnings do not bury an error
SUBMISSION_FLAGS = (
    "-fcommon",  # older compilers let a header define a variable
    "-DCRYPTO_NAMESPACE(name)=name",
    "-DCRYPTO_SHARED_NAMESPACE(name)=name",
)
_ASSEMBLER_INCLUDE = re.compile(r'^\s*\.include\s*"([^"\n]+)".*$', re.MULTILINE)
_INCLUDE_DEPTH = 8


def submission_sources(kernel: Submission, values: Values) -> list[Source]:
    tree, home = kernel.tree, kernel.prefix
    headers, extensions = _headers(kernel), compiler_extensions(values["ise"])
    flags = [*knob_flags(values, home), *SUBMISSION_FLAGS, *_search_flags(kernel)]
    sources = []
    for index, name in enumerate(tree.compiled):
        text = tree.texts[name] if name.endswith(".c") else _with_includes(name, tree, _INCLUDE_DEPTH)
        own_main = [f"-Dmain={home}_main{index}"] if re.search(r"\bmain\s*\(", text) else []
        sources.append(Source(f"{home}/{name}", text, headers, (*flags, *own_main), extensions, tree.root))
    return sources


def knob_flags(values: Values, home: str) -> list[str]:
    """The flags for a user's unchanged files, whose copies lie in the folder `home`."""
    flags = [f"-{values['opt']}", NO_WARNINGS]
    flags += [flag for flag, knob in ((LTO_FLAG, "lto"), ("-funroll-loops", "unroll")) if values[knob]]
    # No figure may depend on the folder's name, and assert puts __FILE__ into the program.
    return flags + [f"-fmacro-prefix-map={start}{home}/=" for start in ("", "./")]


def supplied_runtime(files: Files) -> Source:
    """The functions that a system would supply. It is one file for all, so an image has it once."""
    return Source(
        f"{SUPPLIED}-runtime.c", files.texts["runtime.c"], {}, OWN_FLAGS, files_read=frozenset({"runtime.c"})
    )


def submission_runtime(kernel: Submission) -> list[Source]:
    """The adapter to our calling convention, and the functions that SUPERCOP would supply."""
    variables = {
        "name": kernel.prefix,
        "kinds": kernel.kinds,
        "interface_headers": _interface_headers(kernel),
    }
    adapter = render("adapter.c.j2", kernel.files, {**kernel.constants, **variables})
    flags = (*OWN_FLAGS, *SUBMISSION_FLAGS, *_search_flags(kernel))
    return [
        Source(f"{kernel.prefix}-adapter.c", adapter, _headers(kernel), flags),
        supplied_runtime(kernel.files),
    ]


def _headers(kernel: Submission) -> dict[str, str]:
    tree = kernel.tree
    own = {f"{kernel.prefix}/{name}": text for name, text in tree.texts.items() if name not in tree.compiled}
    return own | _usual_headers(kernel.files)


def _search_flags(kernel: Submission) -> list[str]:
    first, *others = (
        posixpath.normpath(f"{kernel.prefix}/{folder}") for folder in kernel.tree.include_folders
    )
    return [f"-I{first}", *(f"-idirafter{folder}" for folder in (*others, SUPPLIED))]


def _interface_headers(kernel: Submission) -> list[str]:
    """The folder's own may rename the functions. But some are empty, only there for an `#include` to find."""
    headers = []
    for kind in kernel.kinds:
        name = f"crypto_{kind}.h"
        own = [text for path, text in kernel.tree.texts.items() if posixpath.basename(path) == name]
        declares = any(re.search(rf"\b{ENTRY_POINTS[kind][0]}\s*\(", text) for text in own)
        if own:
            headers.append(name)
        if not declares:
            headers.append(f"{SUPPLIED}/{name}")
    return headers


@lru_cache(4)
def _usual_headers(files: Files) -> dict[str, str]:
    headers = files.under("include/")
    headers |= {f"crypto_{name}.h": render("integer.h.j2", files, {"type": name}) for name in INTEGER_TYPES}
    headers |= {f"crypto_verify_{n}.h": render("verify.h.j2", files, {"length": n}) for n in VERIFIED_LENGTHS}
    return {f"{SUPPLIED}/{name}": text for name, text in headers.items()}


def _with_includes(name: str, tree: SourceTree, depth: int) -> str:
    """Assembly travels as one text, so each `.include` gives way to its file."""

    def included(directive: re.Match[str]) -> str:
        starts = (posixpath.dirname(name), *tree.include_folders)
        files = (posixpath.normpath(posixpath.join(start, directive[1])) for start in starts)
        file = next((file for file in files if file in tree.texts), None)
        return _with_includes(file, tree, depth - 1) if file and depth else directive[0]

    return _ASSEMBLER_INCLUDE.sub(included, tree.texts[name] + "\n")
