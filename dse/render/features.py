"""Tells C code which extensions are on offer, in the ways that the RISC-V C API defines."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from posixpath import basename

from dse import paths
from dse.catalog.expressions import features
from dse.catalog.files import Files
from dse.design.hardware import EXTENSION_BUNDLES, Hardware, unit_choices
from dse.render.source import Source

HEADERS_FOLDER = "intrinsics"  # in templates/, and beside the copies that the compiler reads
VERSION_1_0 = 1_000_000  # what a feature macro is defined as
_SIGNS_OF_INTEREST = ("__riscv_z", "__riscv_x", "riscv_crypto.h", "riscv_bitmanip.h")


def offer_extensions(source: Source, hardware: Hardware, ise: object) -> Source:
    """The source with feature macros and intrinsics for the forced units, and for those that `ise` names.

    A source that asks for neither stays as it is, so that its compilation serves every choice of units.
    """
    texts = source.texts.values()
    if source.name.endswith(".s") or not any(sign in text for text in texts for sign in _SIGNS_OF_INTEREST):
        return source
    choices = unit_choices(hardware.platform, hardware.xlen)
    offered = hardware.with_groups(group for word in features(ise) for group in choices.get(word, ()))
    macros = feature_macros(name for name in offered.offered_extensions if name not in source.extensions)
    own = set(map(basename, source.headers))
    headers = {f"{HEADERS_FOLDER}/{name}": text for name, text in _headers().items() if name not in own}
    return replace(
        source, headers=source.headers | headers, flags=(*source.flags, *macros, f"-I{HEADERS_FOLDER}")
    )


def feature_macros(extensions: Iterable[str]) -> list[str]:
    """The flags that define `__riscv_zknh` and its kin, for these extensions and the bundles of them."""
    whole = set(extensions)
    bundles = [name for name, parts in EXTENSION_BUNDLES.items() if whole.issuperset(parts)]
    return [f"-D__riscv_{name}={VERSION_1_0}" for name in sorted([*whole, *bundles])]


@cache
def _headers() -> dict[str, str]:
    return dict(Files.read(paths.data_folder("templates") / HEADERS_FOLDER).texts)
