"""The sources of a SUPERCOP or NIST LWC folder: its own files unchanged, an adapter and a runtime."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from dse.catalog.files import Files
from dse.catalog.knobs import Values
from dse.catalog.primitives import FUNCTIONS, SUPPLIED_VERIFY_LENGTHS, Primitive
from dse.catalog.source_tree import SourceTree
from dse.catalog.submissions import ENTRY_POINTS, Submission
from dse.render.engine import render
from dse.render.source import LTO_FLAG, OLD_C_FLAGS, Source, compiler_extensions, offered_bundles

SUPPLIED = "supercop"  # the folder of the usual headers and the runtime
INTEGER_WIDTHS = (8, 16, 32, 64)
OWN_FLAGS = ("-O2",)  # the adapter and the runtime cost the same in every variant
NO_WARNINGS = "-w"  # so that warnings do not bury an error
SUBMISSION_FLAGS = (
    "-fcommon",  # older compilers let a header define a variable
    "-DSUPERCOP",
    "-DCRYPTO_ALIGN(n)=__attribute__((aligned(n)))",
)
_ASSEMBLER_INCLUDE = re.compile(r'^\s*\.include\s*"([^"\n]+)".*$', re.MULTILINE)
_INCLUDE_DEPTH = 8


@dataclass(frozen=True)
class _Part:
    """The submission itself, or a primitive that it calls."""

    tree: SourceTree
    home: str  # the folder in which the compiler finds the tree
    namespace: str  # what CRYPTO_NAMESPACE puts before a name
    supplied: dict[str, str]  # the headers that SUPERCOP would give it

    @property
    def headers(self) -> dict[str, str]:
        texts, compiled = self.tree.texts, self.tree.compiled
        own = {f"{self.home}/{name}": text for name, text in texts.items() if name not in compiled}
        return own | {f"{SUPPLIED}/{name}": text for name, text in self.supplied.items()}

    @property
    def flags(self) -> list[str]:
        first, *others = (posixpath.normpath(f"{self.home}/{name}") for name in self.tree.include_folders)
        flags = [*SUBMISSION_FLAGS, f"-DCRYPTO_NAMESPACETOP={self.namespace}"]
        for macro in ("CRYPTO_NAMESPACE", "CRYPTO_SHARED_NAMESPACE"):
            # Assembly exports each symbol a second time with an underscore, for systems that add one.
            flags += [f"-D{start}{macro}(name)={start}{self.namespace}_##name" for start in ("", "_")]
        return [*flags, f"-I{first}", *(f"-idirafter{folder}" for folder in (*others, SUPPLIED))]


def submission_sources(kernel: Submission, values: Values) -> list[Source]:
    parts = [_own_part(kernel), *(_called_part(kernel, primitive) for primitive in kernel.primitives)]
    return [source for part in parts for source in _sources(part, values)]


def knob_flags(values: Values, home: str) -> list[str]:
    """The flags for a user's unchanged files, whose copies lie in the folder `home`."""
    flags = [f"-{values['opt']}", NO_WARNINGS, *OLD_C_FLAGS]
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
        "renamed": kernel.renamed,
        "interface_headers": _interface_headers(kernel),
    }
    adapter, part = render("adapter.c.j2", kernel.files, {**kernel.constants, **variables}), _own_part(kernel)
    return [
        Source(f"{kernel.prefix}-adapter.c", adapter, part.headers, (*OWN_FLAGS, *OLD_C_FLAGS, *part.flags)),
        supplied_runtime(kernel.files),
    ]


def _sources(part: _Part, values: Values) -> Iterator[Source]:
    tree, home, headers = part.tree, part.home, part.headers
    flags = [*knob_flags(values, home), *part.flags]
    for index, name in enumerate(tree.compiled):
        text = tree.texts[name] if name.endswith(".c") else _with_includes(name, tree, _INCLUDE_DEPTH)
        own_main = [f"-Dmain={home}_main{index}"] if re.search(r"\bmain\s*\(", text) else []
        yield Source(
            f"{home}/{name}",
            text,
            headers,
            (*flags, *own_main),
            compiler_extensions(values["ise"]),
            tree.root,
            compiler=str(values["cc"]),
            offered=offered_bundles(values["ise"]),
            is_spare=name in tree.spare,
        )


def _own_part(kernel: Submission) -> _Part:
    """In its namespace, `encrypt` is crypto_aead_encrypt, as in SUPERCOP."""
    return _Part(kernel.tree, kernel.prefix, f"crypto_{kernel.kinds[0]}", _supplied_headers(kernel))


def _called_part(kernel: Submission, primitive: Primitive) -> _Part:
    renaming = {f"{primitive.operation}.h": _primitive_header("operation.h.j2", kernel, primitive)}
    home = f"{kernel.prefix}_{primitive.name}"
    return _Part(primitive.tree, home, primitive.name, _supplied_headers(kernel) | renaming)


def _supplied_headers(kernel: Submission) -> dict[str, str]:
    called = {f"{p.name}.h": _primitive_header("primitive.h.j2", kernel, p) for p in kernel.primitives}
    return _usual_headers(kernel.files) | called


def _primitive_header(template: str, kernel: Submission, primitive: Primitive) -> str:
    operation = primitive.operation
    functions = {suffix: ", ".join(parameters) for suffix, parameters in FUNCTIONS[operation].items()}
    variables = {"operation": operation, "name": primitive.name, "sizes": primitive.sizes}
    return render(template, kernel.files, {**variables, "functions": functions})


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
    for bits in INTEGER_WIDTHS:
        for name in (f"int{bits}", f"uint{bits}"):
            headers[f"crypto_{name}.h"] = render("integer.h.j2", files, {"type": name, "bits": bits})
    headers["ecrypt-portable.h"] = render("estream.h.j2", files, {"widths": INTEGER_WIDTHS})
    for length in SUPPLIED_VERIFY_LENGTHS:
        headers[f"crypto_verify_{length}.h"] = render("verify.h.j2", files, {"length": length})
    return headers


def _with_includes(name: str, tree: SourceTree, depth: int) -> str:
    """Assembly travels as one text, so each `.include` gives way to its file."""

    def included(directive: re.Match[str]) -> str:
        starts = (posixpath.dirname(name), *tree.include_folders)
        files = (posixpath.normpath(posixpath.join(start, directive[1])) for start in starts)
        file = next((file for file in files if file in tree.texts), None)
        return _with_includes(file, tree, depth - 1) if file and depth else directive[0]

    return _ASSEMBLER_INCLUDE.sub(included, tree.texts[name] + "\n")
