import subprocess

import pytest

from dse.catalog.platform import built_in_platform
from dse.design.isa import read_isa
from dse.errors import InputError
from dse.tools.elf import Elf

PROGRAM = """
    .globl _start
_start:
    li a0, 0x12345678
    {body}
    la t0, begin_signature
    sw a0, 0(t0)
    la t0, tohost
    li t1, {verdict}
    sw t1, 0(t0)
1:  j 1b
    .data
tohost: .word 0
begin_signature: .word 0, 0xcafe
end_signature:
"""


@pytest.fixture
def program(tmp_path):
    def build(body="", verdict=1):
        (tmp_path / "p.s").write_text(PROGRAM.format(body=body, verdict=verdict))
        flags = ["-march=rv32i_zbkb", "-mabi=ilp32", "-nostdlib", "-Wl,-Ttext=0x80000000,--no-relax"]
        subprocess.run(["riscv64-unknown-elf-gcc", *flags, "p.s", "-o", "p.elf"], cwd=tmp_path, check=True)
        return "p.elf"

    return build


def test_writes_the_signature(dse, program, tmp_path):
    assert (
        dse("run", program("rev8 a0, a0"), "--isa", "rv32i_zbkb", "--signature", "s").json["status"] == "ok"
    )
    assert (tmp_path / "s").read_text() == "78563412\n0000cafe\n"


def test_writes_waves(dse, program, tmp_path):
    dse("run", program(), "--isa", "rv32i", "--vcd", "w.vcd")
    assert "imem_addr" in (tmp_path / "w.vcd").read_text()


def test_any_verdict_but_one_fails(dse, program):
    assert dse("run", program(verdict=7), "--isa", "rv32i", status=1).json["tohost"] == 7


def test_a_missing_instruction_is_named_with_its_address(dse, program):
    message = dse("run", program("rev8 a0, a0"), "--isa", "rv32i", status=1).stderr
    assert "lacks rev8" in message and "0x80000008" in message


def test_refuses_what_is_not_a_program_for_this_core(dse, program):
    assert "32-bit program on a 64-bit core" in dse("run", program(), "--isa", "rv64i", status=2).stderr
    assert "not an ELF file" in dse("run", "p.s", "--isa", "rv32i", status=2).stderr
    assert "did you mean 'zbkb'" in dse("run", "p.elf", "--isa", "rv32i_zbkbb", status=2).stderr


def test_a_run_that_stops_leaves_no_earlier_signature(dse, program, tmp_path):
    (tmp_path / "s").write_text("0000cafe\n")
    dse("run", program("rev8 a0, a0"), "--signature", "s", status=1)
    assert not (tmp_path / "s").read_text()
    assert "cannot write it" in dse("run", program("nop"), "--signature", "no/s", status=2).stderr


@pytest.mark.parametrize(
    ("isa", "knobs", "lacking"),
    [
        ("RV32IMC", {"core.xlen": 32, "core.m": "fast", "core.c": True}, ""),
        ('"rv32i2p1_m2p0_zmmul1p0_zbkb1p0"', {"core.xlen": 32, "core.m": "fast", "units": "zbkb"}, ""),
        ("rv64i2p1_c2p0_zca1p0_zicsr2p0", {"core.xlen": 64, "core.c": True}, "zicsr"),
        ("-march=rv32izk", {"core.xlen": 32, "units": "zkn"}, "zkr"),
        ("rv32e_zkt_aes-v1_hash:sm3", {"core.xlen": 32, "units": "aes-v1+hash:sm3"}, ""),
        ("rv32ib_zve32x_xcvalu", {"core.xlen": 32, "units": "zba+zbb"}, "zbs zve32x xcvalu"),
        ("rv64gc", {"core.xlen": 64, "core.m": "fast", "core.c": True}, "a f d zicsr zifencei"),
    ],
)
def test_any_valid_isa_string_is_read(isa, knobs, lacking):
    found = read_isa(isa, built_in_platform())
    assert (found.knobs, found.lacking) == (knobs, lacking.split())


def test_what_the_core_lacks_is_named(dse, program):
    assert "lacks a, zicsr" in dse("run", program(), "--isa", "rv32i2p1_a2p1_zicsr2p0").stderr
    assert "write it as for -march" in dse("run", "p.elf", "--isa", "riscv32", status=2).stderr


def test_a_cut_program_is_called_damaged(program, tmp_path):
    path = tmp_path / program()
    whole = path.read_bytes()
    for length in (4, 40, 100, len(whole) - 50):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged"):
            Elf(path)
