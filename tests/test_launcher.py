"""`dse cc` within a build of the user's own: the code that it makes, and all that it must leave as it is."""

import re
import shlex
from functools import partial

import pytest

from dse import examples
from dse.launcher.arguments import CompilerCall
from dse.tools.toolchain import Toolchain
from tests.support import DSE, run, run_dse
from tests.test_submissions import HASH, MIX, mix, write

GCC = [Toolchain().gcc.program, "-march=rv32i", "-mabi=ilp32", "-O2", "-ffreestanding"]
SIGMA = """#include "amounts.h"
unsigned sigma(unsigned x) {
    return (x >> FIRST | x << (32 - FIRST)) ^ (x >> 18 | x << 14) ^ x >> 3;
}
"""
MAIN = """unsigned sigma(unsigned);
volatile unsigned tohost, input = 0x12345678;
__attribute__((used)) static void test(void) { tohost = sigma(input) == 0xe7fce6ee ? 1 : 3; for (;;); }
__asm__(".section .init, \\"ax\\"; .globl _start; _start: li sp, 0x80100000; j test; .text");
"""
FILES = {"src/sigma.c": SIGMA, "src/amounts.h": "#define FIRST 7\n", "src/main.c": MAIN}
LINKING = ["-nostdlib", "-Wl,--section-start=.init=0x80000000,-Ttext=0x80000100,-n,--no-relax"]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """The results folder, and the ids of points with a part of Zknh and with all of it."""
    folder = tmp_path_factory.mktemp("store")
    part = run_dse(folder, "eval", "sha256", "--set", "ise=zkn").json["id"]
    whole = run_dse(folder, "eval", "sha256", "--set", "ise=zkn", "--set", "units=zknh").json["id"]
    return folder / "results", part, whole


@pytest.fixture
def cc(store, tmp_path):
    return partial(run_dse, write(tmp_path, FILES), "cc", "--point", store[1], "--results", store[0], "--")


def listing(folder, file):
    return run(folder, Toolchain().program("objdump"), "-dl", file)


def test_an_object_has_the_instruction_its_lines_and_its_dependencies(cc, tmp_path):
    (tmp_path / "out").mkdir()
    command = [*GCC, "-g", "-MMD", "-MP", "-flto", "-c", "src/sigma.c", "-o", "out/s.c.obj"]
    run(tmp_path, *command)
    dependencies = (tmp_path / "out/s.c.d").read_text()
    (tmp_path / "out/s.c.d").unlink()

    assert cc(*command).stderr == ""
    assert re.search(r"src/sigma.c:[34]\n.*sha256sig0", listing(tmp_path, "out/s.c.obj"))
    assert (tmp_path / "out/s.c.d").read_text() == dependencies
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["s.c.d", "s.c.obj"]


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.long)])
def test_a_parallel_make_gives_a_program_that_runs_on_the_points_hardware(dse, store, tmp_path, compiler):
    results, point, _ = store
    launcher = shlex.join([*DSE, "cc", "--point", point, "--results", str(results), "--"])
    clang = [Toolchain().clang.program, "--target=riscv32", "-Werror", "-g", *GCC[1:]]
    makefile = f"app: src/sigma.o src/main.o\n\t{shlex.join(GCC + LINKING)} $^ -o $@\n"
    command = f"CC={launcher} {shlex.join(clang if compiler == 'clang' else GCC)}"
    run(write(tmp_path, FILES | {"Makefile": makefile}), "make", "-j2", command)
    assert dse("run", "app", "--point", point, "--results", results).json["status"] == "ok"
    assert re.search(r"\t102[0-9a-f]{5} ", listing(tmp_path, "app"))  # sha256sig0; binutils names only GCC's


@pytest.mark.long
def test_one_call_may_compile_several_files_and_link_them(cc, tmp_path):
    write(tmp_path, {"flags": shlex.join(LINKING), "src/sigma.txt": SIGMA})
    cc(*GCC, "@flags", "-x", "c", "src/sigma.txt", "-x", "none", "src/main.c", "-oapp")
    assert "sha256sig0" in listing(tmp_path, "app")
    cc(*GCC, "-c", "src/sigma.c", "src/main.c")
    assert "sha256sig0" in listing(tmp_path, "sigma.o")
    assert "<test>" in listing(tmp_path, "main.o")


def test_a_compile_error_is_the_compilers_own(cc, tmp_path):
    write(tmp_path, {"src/amounts.h": ""})
    assert re.search(r"src/sigma.c:3:\d+: error: .FIRST", cc(*GCC, "-c", "src/sigma.c", status=1).stderr)
    assert not (tmp_path / "sigma.o").exists()


def test_other_commands_pass_through_without_a_store(tmp_path):
    passing = partial(run_dse, write(tmp_path, FILES), "cc", "--point", "0000", "--")
    assert passing(*GCC, "-E", "src/sigma.c").stdout == run(tmp_path, *GCC, "-E", "src/sigma.c")
    passing("gcc", "-c", "src/sigma.c", "-o", "host.o")
    assert (tmp_path / "host.o").is_file()
    assert "give --results as a whole path" in passing(*GCC, "-c", "src/sigma.c", status=2).stderr
    assert "name the compiler" in passing("no-such-compiler", "--version", status=2).stderr


@pytest.mark.parametrize(
    ("command", "makes_code"),
    [
        ("gcc -c a.c", True),
        ("ccache gcc -MD -MT a.o -MF a.d -o a.o -c a.c", True),
        ("gcc -include a.c -c b.S", False),
        ("gcc a.o b.o -o a.c", False),
        ("gcc -x c++ -c a.c", False),
        ("gcc -MM a.c", False),
        ("gcc -c a.c -o /dev/null", False),
        ("gcc -xc -c -", False),
    ],
)
def test_which_commands_make_code_from_c(command, makes_code):
    assert CompilerCall.parse(command.split()).makes_code_from_c is makes_code


def test_only_a_whole_extension_defines_its_macro_and_the_assembler_takes_no_more(cc, store, tmp_path):
    asking = "#include <riscv_crypto.h>\n#ifndef __riscv_zknh\n#error not on offer\n#endif\n"
    write(tmp_path, {"a.c": asking + "unsigned f(unsigned x) { return __riscv_sha512sum0r(x, x); }\n"})
    assert "not on offer" in cc(*GCC, "-c", "a.c", status=1).stderr
    run_dse(tmp_path, "cc", "--point", store[2], "--results", store[0], "--", *GCC, "-c", "a.c")
    assert "sha512sum0r" in listing(tmp_path, "a.o")

    write(tmp_path, {"b.c": '__asm__("sha512sum0r a0, a0, a0");\n'})
    assert "unrecognized opcode" in cc(*GCC, "-c", "b.c", status=1).stderr


@pytest.mark.long
def test_code_for_another_width_is_refused_and_reserved_registers_are_respected(cc, tmp_path):
    assert "is for RV32" in cc(GCC[0], "-march=rv64i", "-mabi=lp64", "-c", "src/sigma.c", status=2).stderr
    assert "is not rewritten" in cc(*GCC, "-ffixed-t0", "-c", "src/sigma.c").stderr
    assert "sha256sig0" not in listing(tmp_path, "sigma.o")


@pytest.mark.long
def test_only_a_table_that_the_file_proves_constant_is_replaced(dse, tmp_path):
    examples.write_program(tmp_path / "boot")
    point = dse("eval", "aes128", "--set", "ise=zkn").json["id"]
    tables, code = ((tmp_path / f"boot/lib/src/{name}.c").read_text() for name in ("aes_tables", "aes"))
    writable = (tables + code).replace('"aes_tables.h"', "<stdint.h>").replace("\nconst uint", "\nuint")
    flags = [*GCC, "--specs=picolibc.specs", "-Iboot/lib/include", "-Iboot/lib/src", "-c", "a.c"]
    for text, is_replaced in ((tables + code, True), (code, False), (writable, False)):
        write(tmp_path, {"a.c": text})
        remarks = dse("cc", "--point", point, "--", *flags).stderr
        assert ("compile both files as one" in remarks) is (text is code)
        assert ("aes32esmi" in listing(tmp_path, "a.o")) is is_replaced


@pytest.mark.long
def test_a_proposal_reaches_the_build(dse, tmp_path):
    write(tmp_path / "ref", {"api.h": "#define CRYPTO_BYTES 4\n", "hash.c": HASH, "mix.c": MIX})
    best, *_ = dse("propose", "--algs", "ref", "--set", "ise=base", "--set", "lto=false", "--workers", 1).json
    point = dse("eval", "ref", "--set", f"proposals={best['name']}").json["id"]
    mixing = MIX.replace('#include "crypto_uint32.h"', "typedef unsigned crypto_uint32;")
    caller = (
        "unsigned mix(unsigned, unsigned char);\nunsigned sigma(unsigned x) { return mix(x, 5) + OFFSET; }"
    )
    write(tmp_path, {"mix.c": mixing, "main.c": MAIN, "caller.c": caller})
    offset = f"-DOFFSET={(0xE7FCE6EE - mix(0x12345678, [5])) % 2**32}u"
    building = [*GCC, *LINKING, offset, "mix.c", "caller.c", "main.c", "-o"]
    run(tmp_path, *building, "before")
    dse("cc", "--point", point, "--", *building, "after")
    before, after = (dse("run", program, "--point", point).json for program in ("before", "after"))
    assert after["instructions"] < before["instructions"]
