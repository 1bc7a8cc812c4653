"""The kernels as sources for a stock GNU toolchain."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from dse.asm.printing import for_preprocessor
from dse.catalog.instructions import Instruction
from dse.design.hardware import Hardware
from dse.export.shipment import Shipment
from dse.render import mnemonics
from dse.render.source import Source
from dse.tools import gnu

FOLDER = "sw"
TEST_BENCH = "sim"
INTRINSICS = "intrinsics.h"
MNEMONICS = "mnemonics.inc"

_RELATIVE_FOLDER = re.compile(r"^(-I|-idirafter|-isystem|-iquote|-fmacro-prefix-map=)(?=[^/])")


@dataclass(frozen=True)
class Compilation:
    path: str
    flags: list[str]
    renaming: Mapping[str, str]  # the new names of the object file's symbols

    @property
    def is_test_only(self) -> bool:
        return self.path.startswith(f"{TEST_BENCH}/")


class Software:
    """A folder for each kernel, since two kernels' headers may differ under one name."""

    def __init__(self, shipment: Shipment) -> None:
        self._hardware = hardware = shipment.image.hardware
        self._table = hardware.platform.instructions(hardware.xlen)
        named = mnemonics.mentioned(self._table, [file.assembly for file in shipment.image.files])
        macros = mnemonics.assembler_macros(dict.fromkeys([*hardware.instructions, *named]))
        self.has_macros = bool(macros)
        self.compilations: list[Compilation] = []
        self._folders: dict[str, dict[str, str]] = {}
        for file in shipment.image.files:
            # Stand-ins for a system's functions, such as a `randombytes` that repeats, must reach no product.
            self._add(
                TEST_BENCH if file.is_library or file.is_start_up else FOLDER, file.source, file.renaming
            )

        self.files = {f"{FOLDER}/{INTRINSICS}": _intrinsics(hardware.instructions, hardware)}
        if macros:
            self.files[f"{FOLDER}/{MNEMONICS}"] = (
                "# The instructions that the GNU assembler does not know.\n"
                f".ifndef .Lmnemonics\n.set .Lmnemonics, 1\n\n{macros}.endif\n"
            )
        for folder, texts in self._folders.items():
            if any(INTRINSICS in text for text in texts.values()):
                # Code that is never linked may name instructions that this hardware lacks.
                texts[INTRINSICS] = _intrinsics(mnemonics.mentioned(self._table, texts.values()), hardware)
            self.files |= {f"{folder}/{name}": text for name, text in texts.items()}

    def _add(self, root: str, source: Source, renaming: Mapping[str, str]) -> None:
        name, text = re.sub(r"[^\w./-]", "_", source.name, flags=re.ASCII), source.text
        if name.endswith(".s"):
            name = re.sub(r"(\.[cS])?\.s$", ".S", name)
            text = for_preprocessor(text)
            if mnemonics.assembler_macros(mnemonics.mentioned(self._table, [source.text])):
                # It shares the first line, so that the lines which leaks name keep their numbers.
                text = f'.include "{MNEMONICS}"; {text}'
        texts = {header: content for header, content in source.headers.items() if header != INTRINSICS}
        folder = self._folder_for(root, name, texts | {name: text})
        flags = [_RELATIVE_FOLDER.sub(rf"\g<0>{folder}/", flag) for flag in source.flags]
        if source.extensions:
            march, *_ = gnu.Target(self._hardware.base_isa).flags(source.extensions)
            flags.insert(0, march)
        self.compilations.append(Compilation(f"{folder}/{name}", flags, renaming))

    def _folder_for(self, root: str, name: str, texts: dict[str, str]) -> str:
        kernel = re.split(r"[-./]", name)[0]
        for number in count(1):
            folder = f"{root}/{kernel}" if number == 1 else f"{root}/{kernel}-{number}"
            present = self._folders.setdefault(folder, {})
            if name not in present and all(present.get(file, text) == text for file, text in texts.items()):
                present |= texts
                break
        return folder


def _intrinsics(rows: Iterable[Instruction], hardware: Hardware) -> str:
    return mnemonics.intrinsics_header(rows, hardware.platform.stateful_units)
