"""The exported adapters against cores that stall, kill and hold back at random, and the encodings for CFU."""

from itertools import combinations
from pathlib import Path

import pytest

from dse.catalog.extension_ports import CUSTOM_0
from dse.catalog.platform import built_in_platform
from dse.catalog.reencoding import fits
from dse.conformance.port import with_the_probe
from dse.conformance.rig import Rig
from dse.design import variants
from dse.design.hardware import Hardware
from dse.design.port_limits import refusal
from dse.errors import InputError
from dse.export.adapters import adapters_for
from dse.export.verilog import modules
from dse.measure.design import Design
from dse.tools.runner import write_files
from dse.tools.toolchain import Toolchain
from tests.support import run

DATA = Path(__file__).parent / "data"
HOSTS = {
    "cfu": ("cfu_host", "cfu/ise_cfu.v", []),
    "xif draft": ("xif_host", "xif/ise_xif_draft.v", ["-DDRAFT"]),
    "xif": ("xif_host", "xif/ise_xif.v", []),
    "xif split": ("xif_host", "xif/ise_xif.v", ["-Pxif_host.SPLIT=1"]),
}


def on(core, units=""):
    return Hardware.of(built_in_platform(), {"core": core, "units": units})


@pytest.fixture(scope="module")
def probe():
    """The doctor's slow unit with a state, in encodings that suit every port."""
    return Design(with_the_probe(Rig(on("vexriscv"), Toolchain())).hardware)


def simulate(folder, design, name, seed=1, old="", new="", fails=False):
    host, path, flags = HOSTS[name]
    units = modules(design.unit_files | design.port_files)
    (adapter,) = (adapter.verilog(design) for adapter in adapters_for(design) if adapter.path == path)
    assert old in adapter
    write_files(folder, {**units, path: adapter.replace(old, new)})
    sub, count = (row.match for row in design.hardware.decoded)
    if name == "cfu":
        sub, count = (word >> 25 << 3 | word >> 12 & 7 for word in (sub, count))
    values = [f"-P{host}.{key}={value}" for key, value in {"SEED": seed, "SUB": sub, "COUNT": count}.items()]
    sources = [DATA / f"{host}.v", DATA / "unit_port_rules.v", path, *units]
    run(folder, "iverilog", "-g2012", "-s", host, *values, *flags, *sources)
    return run(folder, "vvp", "-n", "a.out", fails=fails)


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.long) for seed in (2, 3, 4))])
@pytest.mark.parametrize("name", HOSTS)
def test_an_adapter_keeps_its_protocols_rules(name, seed, probe, tmp_path):
    counts = simulate(tmp_path, probe, name, seed).split()[1::2]
    assert min(map(int, counts)) > 50  # every kind of event took place


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("cfu", "is_waiting ? waiting_result : ise_result", "ise_result", "a waiting response changed"),
        ("xif draft", "is_held && may_execute &&", "is_held &&", "FATAL"),
        ("xif", "commit_kill ? !names_a_newer :", "commit_kill ? commit_id == held_id :", "FATAL"),
        ("xif split", "&& has_operands && (!has", "&& (!has", "FATAL"),
    ],
)
def test_the_hosts_catch_a_broken_adapter(name, old, new, message, probe, tmp_path):
    assert message in simulate(tmp_path, probe, name, old=old, new=new, fails=True)


def test_every_adapter_lints_clean(probe, tmp_path):
    units = modules(probe.unit_files | probe.port_files)
    adapters = {adapter.path: adapter.verilog(probe) for adapter in adapters_for(probe)}
    write_files(tmp_path, units | adapters)
    assert len(adapters) == 4
    for path in adapters:
        run(tmp_path, "verilator", "--lint-only", "-Wall", "--top-module", Path(path).stem, *units, path)


def test_cfu_has_room_for_every_instruction_with_two_sources():
    rows = [row for row in on("vexriscv").platform.instructions(32) if not row.third_source]
    declared = {row.name: row for row in built_in_platform().instructions(32)}
    for row in rows:
        assert fits(row, CUSTOM_0), row.name
        assert row.operands == declared[row.name].operands
        assert row.is_reencoded == (not fits(declared[row.name], CUSTOM_0))
    for first, second in combinations(rows, 2):
        assert first.overlaps(second) == declared[first.name].overlaps(declared[second.name])


def test_a_special_case_follows_its_general_form():
    rows = {row.name: row for row in on("vexriscv").platform.instructions(32)}
    assert rows["rev8"].encode(rd=1, rs1=2) == rows["grevi"].encode(rd=1, rs1=2, shamt=24)


def test_other_encodings_are_no_ratified_extension():
    assert on("picorv32", "zkne").isa == "rv32i_zkne"
    assert on("vexriscv", "zkne").isa == "rv32im"
    assert {row["status"] for row in on("vexriscv", "zkne").added_instructions} == {"custom"}


@pytest.mark.parametrize(
    ("core", "units", "reason"),
    [
        ("ibex", "zkne", "ibex has no extension port"),
        ("vexriscv", "sm4-accel", "CFU of vexriscv has no way to the memory"),
        ("cv32e40x", "sm3-accel", "has no way to the memory"),
        ("picorv32", "keccak-lane", "PCPI of picorv32 carries two source registers, and there is a third in"),
    ],
)
def test_a_unit_that_a_port_cannot_carry_is_refused_with_the_reason(core, units, reason):
    assert refusal(on("pipe5", units)) is None
    with pytest.raises(InputError, match=reason):
        variants.one_hardware(built_in_platform(), {"core": [core], "units": [units]})


def test_a_cores_own_extensions_need_no_unit():
    ibex = Hardware.of(built_in_platform(), {"core": "ibex", "core.b": "balanced", "units": "zbb"})
    assert (ibex.isa, ibex.units) == ("rv32imc_zba_zbb", [])
