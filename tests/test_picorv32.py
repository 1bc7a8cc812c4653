"""The exported units on the real PicoRV32, which reaches its memory through its own AXI adapter."""

import hashlib
import random
from pathlib import Path

import pytest
import pythondata_cpu_picorv32

from dse.build.api_sizes import open_catalog
from dse.design.hardware import Hardware
from dse.export.adapters import taken_by_picorv32
from dse.export.verilog import hardware_files
from dse.measure.design import Design
from dse.tools.runner import write_files
from tests.support import run
from tests.unit_models import MODELS

PICORV32 = Path(pythondata_cpu_picorv32.data_location) / "picorv32.v"
SYSTEM = Path(__file__).parent / "data" / "picorv32_system.v"
CONSOLE = 0x1000_0000
A0, A1, A2 = 10, 11, 12
every_memory = pytest.mark.parametrize("stalls", [0, 1], ids=["always ready", "stalling"])

SLOW_COUNTER = {
    "unit.toml": 'verilog = "counter.v"\nxlen = [32]\nstateful = true\n'
    'instructions = [{ name = "count", encoding = "0000000 00000 rs1 000 rd 1111011" }]\n',
    "counter.v": """
module unit_counter (
    input clk, input rst, input valid, input [31:0] rs1, output ready, output reg [31:0] result
);
    reg [31:0] waited;
    assign ready = waited == rs1;
    always @(posedge clk) begin
        waited <= rst || !valid || ready ? 0 : waited + 1;
        result <= rst ? 0 : result + (valid && ready);
    end
endmodule
""",
}


def hardware_with(units, *folders, **knobs):
    return Hardware.of(open_catalog(folders).platform, {"units": units, **knobs})


def words_printed(folder, *inputs, stalls=0):
    """Links the inputs, and runs them on PicoRV32 beside the folder's units until it traps."""
    flags = ["-march=rv32im", "-mabi=ilp32", "--specs=picolibc.specs", "-nostartfiles", "-Isw"]
    (folder / "link.ld").write_text("SECTIONS { .all 0 : { KEEP(*(.start)) *(.text* .*data* .*bss*) } }")
    run(folder, "riscv64-unknown-elf-gcc", *flags, "-T", "link.ld", *inputs)
    run(folder, "riscv64-unknown-elf-objcopy", "-O", "verilog", "a.out", "program.hex")
    master = ["-DMASTER"] if "mem_valid" in (folder / "pcpi/ise_pcpi.v").read_text() else []
    sources = ["-f", "rtl/units.f", "pcpi/ise_pcpi.v", SYSTEM, PICORV32]
    run(folder, "iverilog", "-s", SYSTEM.stem, f"-P{SYSTEM.stem}.STALLS={stalls}", *master, *sources)
    *words, last = (line for line in run(folder, "vvp", "-n", "a.out").splitlines() if "WARNING" not in line)
    assert last == "trap"
    return [int(word, 16) for word in words]


def run_assembly(folder, hardware, lines, stalls=0):
    """`sw REGISTER, (s0)` prints a word."""
    program = "\n".join(['.section .start, "ax"', f"li s0, {CONSOLE}", *lines, ""])
    write_files(folder, {**hardware_files(Design(hardware)), "main.s": program})
    return words_printed(folder, "main.s", stalls=stalls)


def execute(word, first, second):
    return f"li a1, {first}; li a2, {second}; .word {word}; sw a0, (s0)"


def test_each_instruction_gives_its_result_and_others_are_left_to_the_core(tmp_path):
    hardware = hardware_with("clmul+aes-sm4+hash:sha256+bitperm:rori", **{"clmul.latency": 6})
    rng, lines, expected = random.Random(1), [], []
    for row in hardware.decoded * 3:
        immediates = {field.name: rng.getrandbits(field.width) for field in row.immediates}
        registers = {name: {"rd": A0, "rs1": A1, "rs2": A2}[name] for name in row.registers}
        first, second = rng.getrandbits(32), rng.getrandbits(32)
        lines.append(execute(row.encode(**registers, **immediates), first, second))
        expected.append(MODELS[row.name](32, first, second, **immediates) % 2**32)
    multiply, unknown = 0x02C58533, 0x0000007B  # PicoRV32's multiplier is a co-processor too
    lines += [execute(multiply, 6, 7), execute(unknown, 1, 2), "ebreak"]
    assert run_assembly(tmp_path, hardware, lines) == [*expected, 42]


def test_a_slow_instruction_runs_exactly_once(tmp_path):
    write_files(tmp_path / "counter", SLOW_COUNTER)
    hardware = hardware_with("counter", tmp_path / "counter")
    count = hardware.decoded[0].encode(rd=A0, rs1=A1)
    lines = [execute(count, delay, 0) for delay in (0, 0, 40, 1, 0, 16)]
    assert run_assembly(tmp_path, hardware, [*lines, "ebreak"]) == list(range(len(lines)))


def printing(label, length):
    return [f"lw a0, {label} + {offset}; sw a0, (s0)" for offset in range(0, length, 4)]


def as_bytes(words):
    return b"".join(word.to_bytes(4, "little") for word in words)


@every_memory
def test_the_sm4_accelerator_encrypts_in_memory(tmp_path, stalls):
    hardware = hardware_with("sm4-accel:encrypt")
    prepare, encrypt = (hardware.decoded[0].encode(prepare=bit, rs1=A1, rs2=A2) for bit in (1, 0))
    key = bytes.fromhex("0123456789abcdeffedcba9876543210")  # also the plaintext of the standard's example
    lines = [
        f"la a1, text; li a2, 48; .word {prepare}",
        f"la a1, out; la a2, text; .word {encrypt}",
        *printing("out", 48),
        f"ebreak; text: .byte {', '.join(map(str, key * 3))}; out: .zero 48",
    ]
    ciphertext = as_bytes(run_assembly(tmp_path, hardware, lines, stalls))
    assert ciphertext.hex() == "681edf34d206965e86b3e94f536e4246" * 3
    run(tmp_path, "verilator", "--lint-only", "-Wall", "-f", "rtl/units.f", "pcpi/ise_pcpi.v")


@every_memory
def test_the_sm3_accelerator_hashes_in_memory(tmp_path, stalls):
    hardware = hardware_with("sm3-accel")
    rows = {row.name: row for row in hardware.decoded}

    def word(name, *immediates):
        values = dict(zip((field.name for field in rows[name].immediates), immediates, strict=True))
        return rows[name].encode(**values, **{r: {"rs1": A1, "rs2": A2}[r] for r in rows[name].registers})

    message = random.Random(2).randbytes(200)
    lines = [
        f".word {word('sm3iw', 0)}",
        f"la a1, text; li a2, {len(message)}; .word {word('sm3mw', 1)}",
        f"la a1, out; .word {word('sm3sw')}",
        *printing("out", 32),
        f"ebreak; text: .byte {', '.join(map(str, message))}; out: .zero 32",
    ]
    assert as_bytes(run_assembly(tmp_path, hardware, lines, stalls)) == hashlib.new("sm3", message).digest()


FIRMWARE = """
#include "dse_crypto.h"
__asm__(".section .start, \\"ax\\"\\n call main\\n ebreak\\n .text");

uint8_t record[13 + 160] = {[13] = TEXT};

int main(void) {
    static dse_sm4_context context;
    dse_sm4_setkey(&context, record + 13);
    if (dse_sm4_encrypt(&context, record + 13, record + 13, 160) == 0)
        for (int index = 13; index < sizeof record; index++) *(volatile uint32_t *)CONSOLE = record[index];
}
"""


def test_firmware_encrypts_in_place_with_an_exports_library_and_accelerator(dse, tmp_path):
    dse("export", dse("eval", "sm4", "--set", "ise=accel").json["id"], "--out", "chip")
    chip, text = tmp_path / "chip", bytes.fromhex("0123456789abcdeffedcba9876543210") * 10
    (chip / "main.c").write_text(FIRMWARE.replace("TEXT", ", ".join(map(str, text))))
    run(chip, "make")
    printed = words_printed(chip, f"-DCONSOLE={CONSOLE}", "-O1", "main.c", "build/kernels.a")
    assert bytes(printed).hex() == "681edf34d206965e86b3e94f536e4246" * 10


def test_rv64_units_have_a_block_and_no_adapter():
    files = hardware_files(Design(hardware_with("zkn", **{"core.xlen": 64})))
    assert "rtl/units.f" in files and "pcpi/ise_pcpi.v" not in files


def test_clashes_with_picorv32s_interrupts_are_found(tmp_path):
    manifest = SLOW_COUNTER["unit.toml"].replace(
        "0000000 00000 rs1 000 rd 1111011", "0000101 11111 rs1 111 rd 0001011"
    )
    write_files(tmp_path / "counter", SLOW_COUNTER | {"unit.toml": manifest})
    assert [row.name for row in taken_by_picorv32(hardware_with("counter+zkn", tmp_path / "counter"))] == [
        "count"
    ]
