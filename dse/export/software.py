"""The kernels as sources for a stock GNU toolchain, and what a program needs to call them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from dse.asm.printing import for_preprocessor
from dse.catalog.instructions import Instruction
from dse.catalog.operations import Argument, Operation
from dse.design.hardware import Hardware
from dse.export.shipment import Shipment
from dse.measure.script import ALIGNMENT
from dse.render import mnemonics
from dse.render.source import Source
from dse.tools import gnu

FOLDER = "sw"
INTRINSICS = "intrinsics.h"
MNEMONICS = "mnemonics.inc"

_RELATIVE_FOLDER = re.compile(r"^(-I|-idirafter|-fmacro-prefix-map=)(?=[^/])")


@dataclass(frozen=True)
class Compilation:
    path: str
    flags: list[str]
    renaming: Mapping[str, str]  # the new names of the object file's symbols


@dataclass(frozen=True)
class Declarations:
    """One algorithm's part of the header."""

    algorithm: str
    description: str
    constants: dict[str, int]
    prototypes: list[str]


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
            self._add(file.source, file.renaming)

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

    def _add(self, source: Source, renaming: Mapping[str, str]) -> None:
        name, text = re.sub(r"[^\w./-]", "_", source.name, flags=re.ASCII), source.text
        if name.endswith(".s"):
            name = re.sub(r"(\.[cS])?\.s$", ".S", name)
            text = for_preprocessor(text)
            if mnemonics.assembler_macros(mnemonics.mentioned(self._table, [source.text])):
                text = f'    .include "{MNEMONICS}"\n\n{text}'
        texts = {header: content for header, content in source.headers.items() if header != INTRINSICS}
        folder = self._folder_for(name, texts | {name: text})
        flags = [_RELATIVE_FOLDER.sub(rf"\g<0>{folder}/", flag) for flag in source.flags]
        if source.extensions:
            march, *_ = gnu.Target(self._hardware.base_isa).flags(source.extensions)
            flags.insert(0, march)
        self.compilations.append(Compilation(f"{folder}/{name}", flags, renaming))

    def _folder_for(self, name: str, texts: dict[str, str]) -> str:
        kernel = re.split(r"[-./]", name)[0]
        for number in count(1):
            folder = f"{FOLDER}/{kernel}" if number == 1 else f"{FOLDER}/{kernel}-{number}"
            present = self._folders.setdefault(folder, {})
            if name not in present and all(present.get(file, text) == text for file, text in texts.items()):
                present |= texts
                break
        return folder


def declarations(shipment: Shipment) -> list[Declarations]:
    """Only the functions that the jobs run: any other may need instructions that the hardware lacks."""
    found: dict[str, Declarations] = {}
    for bench, symbols, record in zip(
        shipment.benches, shipment.image.functions, shipment.records, strict=True
    ):
        kernel = bench.kernel
        sizes = {
            name: int(value) for name, value in kernel.constants.items() if re.fullmatch(r"\w+_bytes", name)
        }
        part = found.setdefault(kernel.name, Declarations(kernel.name, kernel.description, {}, []))
        if record.context_bytes:
            sizes["context_bytes"] = -(-record.context_bytes // ALIGNMENT) * ALIGNMENT
        for name, size in sizes.items():
            macro = f"{kernel.prefix}_{name}".upper()
            part.constants[macro] = max(size, part.constants.get(macro, 0))
        prototypes = [_prototype(symbol, kernel.interface.ops[op]) for op, symbol in symbols.items()]
        part.prototypes.extend(line for line in prototypes if line not in part.prototypes)
    return list(found.values())


def _prototype(symbol: str, op: Operation) -> str:
    def parameter(arg: Argument) -> str:
        # A field's name is that of encryption, where `output` is the ciphertext.
        name = {"input": "in", "output": "in"}.get(arg.field, re.sub(r"\W", "_", arg.field))
        return {
            "context": "void *context",
            "in": f"const uint8_t *{name}",
            "len": f"size_t {name}_bytes",
            "out": f"uint8_t *{'out' if name == 'in' else f'{name}_out'}",
        }[arg.role]

    parameters = list(map(parameter, op.args))
    distinct = [
        f"{text}{index}" if text in parameters[:index] else text for index, text in enumerate(parameters)
    ]
    result = "int" if op.returns is not None or op.rejects or op.returns_length else "void"
    return f"{result} {symbol}({', '.join(distinct) or 'void'});"


def _intrinsics(rows: Iterable[Instruction], hardware: Hardware) -> str:
    return mnemonics.intrinsics_header(rows, hardware.platform.stateful_units)
