"""The cores that come from packages. The quick tests take PicoRV32, and the long ones all four."""

import importlib.metadata
import tomllib
import zlib
from dataclasses import replace

import pytest

from dse.catalog.platform import built_in_platform
from dse.conformance.checks import check_core
from dse.conformance.operand_time import variable_times
from dse.conformance.rig import Rig
from dse.design import variants
from dse.design.hardware import Hardware
from dse.design.job import JobChoice
from dse.design.settings import check_settings, parse_flags
from dse.errors import InputError, MachineFault, PointFailure
from dse.measure.design import Design
from dse.measure.simulator import Simulator
from dse.render.harness import own_start_up
from dse.render.mnemonics import assembler_macros
from dse.tools.toolchain import Toolchain
from dse.workers.workspace import Workspace
from tests.random_programs import FRAME, Form, assemble, qemu_signature, random_program
from tests.support import ROOT, run, write_toy_kernel
from tests.test_leaks import places, verdict_on

long = pytest.mark.long
WITH_A_PORT = ["picorv32", "vexriscv", "cv32e40x"]
# Each value of each core's own knobs.
CONFIGURATIONS = [
    "picorv32",
    *(
        pytest.param(text, marks=long)
        for text in (
            "picorv32 m=small c=true",
            "picorv32 m=fast shifter=barrel",
            "vexriscv",
            "cv32e40x",
            "cv32e40x m=none",
            "ibex",
            "ibex m=small b=balanced",
            "ibex m=fast b=full stages=3",
            "ibex m=none",
        )
    ),
]
# It has one size with and without a core's own code, since a program stores the addresses of its labels.
START_UP = ".option arch, +zicsr\nnop\n{code}\n.balign 64"
UNITS = "zkne+logicn+bitperm:rori"


def hardware_of(text, **more):
    core, *knobs = text.split()
    platform = built_in_platform()
    flags = [f"core={core}", *(f"core.{knob}" for knob in knobs)]
    bare = variants.one_hardware(platform, check_settings(parse_flags(flags), [], platform))
    return Hardware.of(platform, {**bare.knobs, **more})


def form_of(row):
    return Form(row.name, (*row.registers, *(range(field.highest + 1) for field in row.immediates)))


@pytest.mark.parametrize("waits", [(0, 0), (1, 3)], ids=["prompt", "delayed"])
@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_random_programs_match_qemu(configuration, waits, tmp_path):
    """QEMU runs the standard's encodings, and the core those of its port."""
    units = UNITS if configuration.split()[0] in WITH_A_PORT else ""
    hardware = hardware_of(
        configuration, units=units, **{"core.code_wait": waits[0], "core.data_wait": waits[1]}
    )
    isa = {"m": hardware.variables["m"] != "none", "c": hardware.variables["c"]}
    source = random_program(
        zlib.crc32(f"{configuration} {waits}".encode()),
        **isa,
        misaligned=hardware.core_values.get("misaligned") == "split",
        extra=list(map(form_of, hardware.runnable)) * 3,
        rounds=3,
    )
    start_up = START_UP.format(code=own_start_up(hardware))
    for_qemu = source.replace("_start:", f"_start: {START_UP.format(code='')}")
    expected = qemu_signature(assemble(for_qemu, tmp_path / "qemu.elf", **isa), 32)
    source = source.replace("_start:", f"_start: {start_up}")
    program = assemble(assembler_macros(hardware.instructions) + source, tmp_path / "core.elf", **isa)
    signature = Simulator(Design(hardware)).run_program(program).signature
    assert [int.from_bytes(signature[i : i + 4], "little") for i in range(0, len(signature), 4)] == expected


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_the_declared_variable_times_are_the_measured_ones(configuration):
    hardware = hardware_of(configuration)
    has_m = hardware.variables["m"] != "none"
    declared = {
        name: operands for name, operands in hardware.variable_times.items() if has_m or name[0] == "s"
    }
    assert variable_times(Rig(hardware, Toolchain())) == declared


@long
@pytest.mark.parametrize("core", [*WITH_A_PORT, "ibex", "pipe2", "pipe5"])
def test_the_doctor_finds_nothing_wrong(core):
    assert {finding.status for finding in check_core(Rig(hardware_of(core), Toolchain()))} == {"ok"}


@pytest.mark.parametrize(
    ("code", "leaks"),
    [("sll t2, a2, t1", True), ("sll t2, t1, a2", False), ("andi t2, t1, 32\nsrl t2, a2, t2", False)],
)
def test_a_secret_shift_amount_leaks_on_picorv32_and_not_on_pipe5(code, leaks, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", case=code)
    found = places(verdict_on(tmp_path, toy, "extra=case", "core=picorv32").leaks)
    assert found == ([("latency", "toy_encrypt")] if leaks else [])
    assert verdict_on(tmp_path, toy, "extra=case").constant_time


@long
def test_secrets_are_followed_through_a_cores_own_extensions(tmp_path):
    """Taken for the `srai` beside it, this `rori` would shift the secret bit out."""
    toy = write_toy_kernel(tmp_path / "toy", case="andi t2, t1, 1\nrori t2, t2, 1\nbeqz t2, 1f\n1:")
    verdict = verdict_on(tmp_path, toy, "extra=case", "core=ibex", "core.m=small", "core.b=balanced")
    assert places(verdict.leaks) == [("branch", "toy_encrypt")]


@pytest.mark.parametrize("core", ["picorv32", pytest.param("vexriscv", marks=long)])
@pytest.mark.parametrize(
    ("code", "message"),
    [
        (".word 0x40b57533", "this hardware lacks andn"),
        (".word 0xfe00500b", "unknown instruction 0xfe00500b"),
        ("lla a0, tohost; lw a0, 2(a0)", "misaligned access to 0x8000...[2a] at 0x80000008"),
        ("nop; j . + 6", "jump to the misaligned address 0x8000000a at 0x80000004"),
        ("li a0, 0x4000; jr a0", "jump to 0x00004000, outside the RAM"),
        ("li a0, 0x4000; sw a0, 4(a0)", "access to 0x00004004, outside the RAM"),
        ("nop; ecall", "ecall or ebreak at 0x80000004"),
    ],
)
def test_a_trap_is_explained(core, code, message, tmp_path):
    if (core, code) == ("vexriscv", ".word 0x40b57533"):
        message = "andn has another encoding on vexriscv"
    program = assemble(FRAME.format(code=code, data="begin_signature: end_signature:"), tmp_path / "a.elf")
    with pytest.raises(PointFailure, match=message):
        Simulator(Design(hardware_of(core))).run_program(program, 10_000)


def test_ibex_has_only_base_code_unless_it_has_extensions_of_its_own(tmp_path):
    catalog = Workspace(tmp_path).catalog
    kernel = catalog.kernel("chacha20")
    job = JobChoice().for_kernel(kernel)

    def choices(settings):
        points = variants.points(kernel, catalog.platform, {"core": ["ibex"], **settings}, job)
        return {point.changes.get("ise", "base") for point in points}

    assert choices({}) == {"base"}
    assert choices({"core.b": ["balanced"]}) == {"base", "bitmanip"}
    with pytest.raises(InputError, match="ibex has no extension port"):
        variants.one_point(kernel, catalog.platform, {"core": ["ibex"], "ise": ["bitmanip"]}, job)


def test_a_missing_package_gives_the_install_command():
    package = built_in_platform().cores["picorv32"].wrapping.package
    with pytest.raises(MachineFault, match=r"run `pip install no-such-core==1\.0\.post218`"):
        replace(package, name="no-such-core").read()
    with pytest.raises(
        MachineFault, match=rf"than {importlib.metadata.version(package.name)}; run `pip install"
    ):
        replace(package, version="0.1").read()


def test_the_extra_has_the_manifests_packages_and_the_first_install_has_none():
    packages = {
        core.wrapping.package.requirement for core in built_in_platform().cores.values() if core.wrapping
    }
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert set(extras["cores"]) == packages
    assert "pythondata" not in (ROOT / "requirements.txt").read_text()


@long
def test_a_core_with_caches_has_cold_and_warm_cycles(dse):
    record = dse("eval", "aes128", "--set", "core=vexriscv", "--set", "ise=zkn").json
    assert record["instructions"] < record["warm_cycles"] < record["cycles"]
    assert (record["isa"], record["constant_time"]) == ("rv32im", True)
    assert record["area_ge"] < 60_000  # its 8 KiB of cache alone would take 260,000 as flip-flops


@long
def test_an_accelerator_reaches_the_memory_beside_picorv32(tmp_path):
    assert verdict_on(tmp_path, "sm4", "ise=accel", "core=picorv32", "core.data_wait=1").constant_time


@long
@pytest.mark.parametrize("core", [*WITH_A_PORT, "ibex"])
def test_a_program_runs(core, dse):
    dse("new", "program", "boot")
    flags = ["--set", f"core={core}"]
    base = dse("eval", "boot", *flags).json
    assert base["instructions"] < base["cycles"]
    if core in WITH_A_PORT:
        assert dse("eval", "boot", *flags, "--set", "ise=zkn").json["cycles"] < base["cycles"]


@long
@pytest.mark.parametrize("core", WITH_A_PORT)
def test_a_pick_ends_in_an_export_that_passes_on_the_real_core(core, dse, tmp_path):
    pick = dse("pick", "tls-sensor", "--set", f"core={core}", "--budget", "40").json
    assert pick["core"] == core and pick["units"]
    dse("export", pick["id"], "--out", "chip")
    printed = run(tmp_path / "chip", "make", "test", "lint", "SAME_CYCLES=yes")
    for job in pick["jobs"]:
        assert f"{job['cycles']} cycles measured, {job['cycles']} recorded" in printed
    assert (tmp_path / "chip/rtl/include/core/package/LICENSE").is_file()
