"""Clang, other builds of the GNU toolchain, feature macros and the standard intrinsics."""

import os
import shutil

import pytest

from dse.tools.toolchain import DEFAULT_PREFIX, Toolchain
from tests.support import ROOT, run
from tests.test_submission_layouts import PLAIN, UNCHECKED
from tests.test_submissions import MIX, measure, measure_ok, submission, write

OLD_C = """
#include "crypto_hash.h"
crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {
    unsigned state = 0; int last;
    char *address = (long)out;
    while (length--) state = mix(state, *in++);
    store(&last, state);
    memcpy(address, &last, 4);
    return 0;
}
store(word, value) unsigned *word; { unsigned char *bytes = word; memcpy(bytes, &value, 4); }
"""

ASKING = """
#ifdef __riscv
#include <riscv_crypto.h>
#endif
unsigned mix(unsigned state, unsigned char byte) {
#ifdef __riscv_zknh
    return __riscv_sha256sig0(state) + byte;
#else
    return ((state >> 7 | state << 25) ^ (state >> 18 | state << 14) ^ state >> 3) + byte;
#endif
}
"""


def script(path, text):
    write(path.parent, {path.name: f"#!/bin/sh\n{text}\n"})
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_old_c_is_accepted(tmp_path, cc):
    assert measure_ok(write(tmp_path, PLAIN | {"hash.c": OLD_C}), cc=cc).known_answers == "vectors"


@pytest.mark.long
def test_clang_makes_other_code_on_each_kind_of_core(tmp_path):
    folder = submission(tmp_path, encrypting="(void)*(volatile unsigned *)(k + 1);")
    assert measure(folder, cc="clang").reason.startswith(f"{folder}/encrypt.c:20: misaligned")
    folder = submission(tmp_path)
    gcc, clang = measure_ok(folder), measure_ok(folder, cc="clang")
    assert gcc.build != clang.build
    assert set(clang.tools) - set(gcc.tools) == {"clang"}
    assert [leak["file"] for leak in clang.leaks] == [str(folder / "mix.c")] * len(clang.leaks) != []
    assert measure_ok(folder, cc="clang", core_c=True).code_bytes < clang.code_bytes
    assert "bitperm" in measure_ok(folder, cc="clang", ise="bitmanip", opt="Os").units


def test_only_the_records_of_clang_depend_on_it(dse, tmp_path):
    folder = write(tmp_path / "ref", PLAIN)
    gcc, clang = (dse("eval", folder, "--set", f"cc={cc}").json["id"] for cc in ("gcc", "clang"))
    missing, newer = tmp_path / "gone", script(tmp_path / "newer", "echo clang version 99.1.0")
    assert {record["id"] for record in dse("pareto", "--all").json} == {gcc, clang}
    for program in (missing, newer):
        assert [record["id"] for record in dse("pareto", "--all", env={"DSE_CLANG": program}).json] == [gcc]

    without = {"DSE_CLANG": missing}
    assert "correct DSE_CLANG" in dse("eval", folder, "--set", "cc=clang", env=without, status=1).stderr
    fixed = [word for knob in ("opt=O2", "lto=false", "unroll=false", "ise=base") for word in ("--set", knob)]
    dse("explore", "--algs", folder, *fixed, "--budget", "all", "--no-propose", env=without)


@pytest.mark.long
def test_a_toolchain_without_picolibc_borrows_it_and_gives_the_same_figures(dse, tmp_path):
    for name in ("as", "ld", "objcopy", "objdump", "addr2line"):
        script(tmp_path / f"tools/rv-{name}", f'exec {shutil.which(DEFAULT_PREFIX + name)} "$@"')
    refusing = 'case "$*" in *picolibc.specs*) exit 1;; esac; echo >> "$0.calls"'
    script(tmp_path / "tools/rv-gcc", f'{refusing}\nexec {shutil.which(DEFAULT_PREFIX + "gcc")} "$@"')
    folder = submission(tmp_path / "ref")
    usual, other = dse("eval", folder).json, dse("eval", folder, env={"DSE_RISCV_PREFIX": "tools/rv-"}).json
    assert (other["build"], other["cycles"]) == (usual["build"], usual["cycles"])
    assert len((tmp_path / "tools/rv-gcc.calls").read_text()) >= 4
    wrong = dse("eval", folder, env={"DSE_RISCV_PREFIX": "tools/rv"}, status=1)
    assert "correct DSE_RISCV_PREFIX" in wrong.stderr


@pytest.mark.parametrize(
    ("knobs", "is_used"),
    [({"units": "zknh"}, True), ({"units": "zkn", "cc": "clang"}, True), ({"units": "zbkb"}, False)],
)
def test_a_feature_macro_is_defined_when_its_extension_is_on_offer(tmp_path, knobs, is_used):
    folder = write(tmp_path, UNCHECKED | {"mix.c": ASKING})
    saved = (
        measure_ok(folder, cc=knobs.get("cc", "gcc")).instructions - measure_ok(folder, **knobs).instructions
    )
    assert saved // 64 == (8 if is_used else 0)  # for each byte, one instruction in place of nine


def test_a_part_of_an_extension_defines_no_macro(tmp_path):
    refusing = "#if defined __riscv_zknh || defined __riscv_zkn\n#error on offer\n#endif\n"
    folder = write(tmp_path, PLAIN | {"mix.c": refusing + MIX})
    measure_ok(folder, units="hash:sha256")
    assert "on offer" in measure(folder, units="zknh").reason


def intrinsic_calls(xlen):
    """Each intrinsic with its operands `a` and `b`, beside the same in plain C or in assembly."""

    def instruction(mnemonic, operands="%1"):
        return f'({{ word r; __asm__("{mnemonic} %0, {operands}" : "=r"(r) : "r"(a), "r"(b)); r; }})'

    low = "(uint32_t)a"
    calls = {
        "clz_32(a)": f"__builtin_clz({low})",
        "ctz_32(a)": f"__builtin_ctz({low})",
        "cpop_32(a)": f"__builtin_popcount({low})",
        "rev8_32(a)": f"__builtin_bswap32({low})",
        "ror_32(a, 5)": f"{low} >> 5 | {low} << 27",
        "rol_32(a, 5)": f"{low} << 5 | {low} >> 27",
        "rol_32(a, 0)": low,
        "ror_32(a, b)": f"{low} >> b % 32 | {low} << -b % 32",
        "rol_32(a, b)": f"{low} << b % 32 | {low} >> -b % 32",
        "orc_b_32(a)": f"(uint32_t){instruction('orc.b')}",
        "brev8_32(a)": f"(uint32_t){instruction('brev8')}",
        "clmul_32(a, b)": f"(uint32_t){instruction('clmul', '%1, %2')}",
    }
    for name in ("sha256sig0", "sha256sig1", "sha256sum0", "sha256sum1", "sm3p0", "sm3p1"):
        calls[f"{name}(a)"] = f"(uint32_t){instruction(name)}"
    for name in (
        "sm4ed",
        "sm4ks",
        *(["aes32esi", "aes32esmi", "aes32dsi", "aes32dsmi"] if xlen == 32 else []),
    ):
        calls[f"{name}(a, b, 2)"] = f"(uint32_t){instruction(name, '%1, %2, 2')}"
    binary = [f"{name}_{xlen}" for name in ("clmulh", "xperm4", "xperm8")]
    if xlen == 32:
        unary = ["zip_32", "unzip_32"]
        binary += [f"sha512{name}" for name in ("sig0h", "sig0l", "sig1h", "sig1l", "sum0r", "sum1r")]
    else:
        unary = ["aes64im", "sha512sig0", "sha512sig1", "sha512sum0", "sha512sum1"]
        unary += [f"{name}_64" for name in ("clz", "ctz", "cpop", "rev8", "brev8")]
        binary += ["aes64es", "aes64esm", "aes64ds", "aes64dsm", "aes64ks2", "ror_64", "rol_64", "clmul_64"]
        calls |= {"aes64ks1i(a, 3)": instruction("aes64ks1i", "%1, 3"), "rol_64(a, 9)": "a << 9 | a >> 55"}
    calls |= {f"{name}(a)": instruction(name.partition("_")[0]) for name in unary}
    return calls | {f"{name}(a, b)": instruction(name.partition("_")[0], "%1, %2") for name in binary}


@pytest.mark.parametrize("xlen", [32, 64])
@pytest.mark.parametrize(("cc", "level"), [("gcc", "-O0"), ("clang", "-O2")])
def test_the_intrinsics_compute_what_their_names_say(tmp_path, xlen, cc, level):
    checks = [
        f"if (__riscv_{call} != ({expected}))\n return {number};\n"
        for number, (call, expected) in enumerate(intrinsic_calls(xlen).items(), 1)
    ]
    code = f"""#include <riscv_bitmanip.h>
        #include <riscv_crypto.h>
        typedef unsigned long word;
        volatile word first = (word)0x0123456789ab00f0, second = (word)0xfedcba9876540327;
        int check(void) {{ word a = first, b = second; {" ".join(checks)} return 0; }}
        __asm__(".text; .globl _start; _start: call check; li a7, 93; ecall");"""
    extensions = ["zbb", "zbkb", "zbkc", "zbkx", "zknd", "zkne", "zknh", "zksed", "zksh"]
    target = [f"-march=rv{xlen}i", f"-mabi={'lp64' if xlen == 64 else 'ilp32'}"]
    flags = [level, *target, "-ffreestanding", "-Wall", "-Werror", f"-I{ROOT}/templates/intrinsics"]
    flags += [f"-D__riscv_{name}" for name in extensions]
    gcc, clang = Toolchain().gcc.program, Toolchain().clang.program
    compiler = [clang, f"--target=riscv{xlen}", "-fno-integrated-as"] if cc == "clang" else [gcc]
    assembly = run(write(tmp_path, {"a.c": code}), *compiler, *flags, "-S", "a.c", "-o", "-")
    write(tmp_path, {"a.s": "".join(line for line in assembly.splitlines(True) if ".attribute" not in line)})
    run(
        tmp_path,
        gcc,
        *target,
        f"-Wa,{'_'.join([target[0], *extensions])}",
        "-nostdlib",
        "-mno-relax",
        "a.s",
        "-lgcc",
    )
    cpu = ",".join([f"rv{xlen}", *(f"{name}=true" for name in extensions)])
    run(tmp_path, f"qemu-riscv{xlen}", "-cpu", cpu, "a.out")


@pytest.mark.parametrize(
    ("words", "installs"),
    [
        (["dse", "explore", "--algs", "all"], False),
        (["dse", "eval", "ref", "--set", "cc=gcc,clang"], True),
        (["dse", "pick", "with.toml"], True),
        (["dse", "pick", "without.toml"], False),
    ],
)
def test_run_installs_clang_only_when_it_is_asked_for(tmp_path, words, installs):
    write(tmp_path, {"with.toml": 'knobs = { cc = ["gcc", "clang"] }', "without.toml": '# cc = "clang"'})
    (tmp_path / "bin").mkdir()
    for program in ("bash", "dirname", "grep"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    said = run(tmp_path, ROOT / "run", *words, env={"PATH": os.fspath(tmp_path / "bin")}, fails=True)
    assert "install these programs" in said
    assert ("clang" in said) is installs


@pytest.mark.long
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_an_export_with_intrinsics_builds_with_gcc_alone_in_the_recorded_cycles(dse, tmp_path, cc):
    folder = write(tmp_path / "ref", UNCHECKED | {"mix.c": ASKING})
    record = dse("eval", folder, "--set", f"cc={cc}", "--set", "units=zknh").json
    dse("export", record["id"], "--out", "out")
    assert "clang" not in run(tmp_path / "out", "make", "--dry-run")
    assert "PASS" in run(tmp_path / "out", "make", "-s", "test")
