"""Runs programs on a core in core_bench.v, and reads its trace."""

import subprocess
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from elftools.elf.elffile import ELFFile

from dse.catalog.platform import built_in_platform
from dse.design.hardware import Hardware
from dse.render.rtl import render_core
from dse.render.signals import NO_LOANS
from tests.random_programs import assemble

RAM, RAM_BYTES = 0x80000000, 1 << 17
RANDOM = -1  # as a delay


@dataclass(frozen=True)
class Config:
    core: str = "pipe5"
    xlen: int = 32
    m: str = "none"
    c: bool = False
    misaligned: str = "trap"
    port: bool = True

    def __str__(self):
        isa = f"rv{self.xlen}i{'m' * (self.m != 'none')}{'c' * self.c}"
        extras = (
            [self.m] * (self.m != "none") + ["split"] * (self.misaligned == "split") + ["port"] * self.port
        )
        return "-".join([self.core, isa, *extras])

    @property
    def isa(self):
        return {"xlen": self.xlen, "m": self.m != "none", "c": self.c}

    def hardware(self, units, **delays):
        knobs = {"xlen": self.xlen, "m": self.m, "c": self.c, "misaligned": self.misaligned, **delays}
        named = {f"core.{name}": value for name, value in knobs.items()}
        return Hardware.of(built_in_platform(), {"core": self.core, "units": units, **named})

    def verilog(self):
        return render_core(self.hardware(""), NO_LOANS if self.port else None)


EVERY_CONFIG = [
    Config(core, xlen, *knobs)
    for core, xlen in [("pipe5", 32), ("pipe5", 64), ("pipe2", 32)]
    for knobs in product(["none", "fast", "medium", "small"], [False, True], ["trap", "split"], [False, True])
]


@dataclass
class Retired:
    pc: int
    rd: int
    value: int
    cycle: int
    stalls: list  # the reason for each empty cycle since the instruction before


@dataclass
class Run:
    symbols: dict
    ram: bytes
    retired: list = field(default_factory=list)
    cycles: int = 0
    handshakes: int = 0
    trap: tuple | None = None  # cause, pc, address

    def word(self, address):
        return int.from_bytes(self.ram[address - RAM :][:4], "little")

    @property
    def signature(self):
        return [
            self.word(at) for at in range(self.symbols["begin_signature"], self.symbols["end_signature"], 4)
        ]

    def read_trace(self, lines):
        stalls = []
        for line in lines:
            event, *fields = line.split()
            assert event in ("retire", "stall", "handshake", "trap"), line
            numbers = tuple(map(int, fields))
            if event == "retire":
                self.retired.append(Retired(*numbers, self.cycles, stalls))
                self.cycles += 1
                stalls = []
            elif event == "stall":
                self.cycles += 1
                stalls += numbers
            elif event == "handshake":
                self.handshakes += 1
            else:
                self.trap = numbers


def load(elf):
    """The RAM's contents, and the symbols."""
    ram = bytearray(RAM_BYTES)
    with elf.open("rb") as stream:
        program = ELFFile(stream)
        for section in program.iter_sections("SHT_PROGBITS"):
            start = section["sh_addr"] - RAM
            ram[start : start + section["sh_size"]] = section.data()
        table = program.get_section_by_name(".symtab")
        return ram, {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}


class Bench:
    def __init__(self, config, folder):
        self.config, self.folder = config, folder
        (folder / "core.v").write_text(config.verilog())
        defines = [f"-DXLEN={config.xlen}"] + ["-DPORT"] * config.port
        sources = [Path(__file__).with_suffix(".v"), "core.v"]
        subprocess.run(["iverilog", "-g2005", *defines, "-o", "bench", *sources], cwd=folder, check=True)

    def assemble(self, source):
        return assemble(source, self.folder / "program.elf", **self.config.isa)

    def run(self, elf, **delays):
        ram, symbols = load(elf)
        image, size = self.folder / "ram.hex", self.config.xlen // 8
        image.write_text("\n".join(ram[at : at + size][::-1].hex() for at in range(0, RAM_BYTES, size)))
        settings = [
            f"+{name}={value}" for name, value in {"tohost": symbols.get("tohost", 0), **delays}.items()
        ]
        trace = subprocess.check_output(["vvp", "-n", "bench", *settings], cwd=self.folder, text=True)
        words = [line for line in image.read_text().splitlines() if not line.startswith("//")]
        run = Run(symbols, b"".join(bytes.fromhex(word)[::-1] for word in words))
        run.read_trace(trace.splitlines())
        return run
