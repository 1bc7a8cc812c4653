"""Exports: the folder works alone and notices faults, and the user's files are safe."""

import json
import os
import re
import shutil

import pytest

from dse.asm.printing import for_preprocessor
from dse.errors import InputError
from dse.export.folder import KeptFile, write_folder
from dse.export.templates import make_words
from dse.export.verilog import modules
from dse.tools.runner import write_files
from tests.support import replace_in, run, run_dse, write_toy_kernel

HOSTILE = "a */ b | <i>c</i> $(shell touch owned)\n#error d \\"
WORKLOAD = """
include = ["my-unit", "seal", "toy"]

[hardware]
"core.code_wait" = 1
"core.data_wait" = 2

[[job]]
algorithm = "my-unit"
ops = ["encrypt", "decrypt"]
weight = 100

[[job]]
algorithm = "seal"
ops = ["decrypt"]
bytes = 20
knobs = { ise = "base", opt = "Os" }

[[job]]
algorithm = "toy"
knobs = { lang = "asm", padding = 1 }
"""


def measured_and_recorded(output):
    return [tuple(map(int, pair)) for pair in re.findall(r"(\d+) cycles measured, (\d+) recorded", output)]


def assert_clean_verilog(folder):
    files = sorted(path.relative_to(folder) for path in folder.glob("rtl/*.v"))
    assert run(folder, "verilator", "--lint-only", "-Wall", *files) == ""
    assert run(folder, "iverilog", "-g2005", "-t", "null", *files) == ""
    assert not any("lint_off" in (folder / file).read_text() for file in files)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("export")


@pytest.fixture(scope="module")
def picked(home):
    """A user's way: a new unit and kernels, named in a workload, and chosen by a pick."""
    run_dse(home, "new", "unit", "my-unit")
    run_dse(home, "new", "kernel", "seal", "--kind", "aead")
    write_toy_kernel(home / "toy")
    replace_in(home / "my-unit/unit.toml", 'does = "', f"does = {json.dumps(HOSTILE)[:-1]}")
    replace_in(home / "seal/kernel.toml", 'description = "seal"', f"description = {json.dumps(HOSTILE)}")
    (home / "product.toml").write_text(WORKLOAD)
    return run_dse(home, "pick", "product.toml", "--workers", 1).json


@pytest.fixture(scope="module")
def built(home, picked):
    """The export after `make test` with no Python to be found, and what that printed."""
    run_dse(home, "export", picked["id"], "--out", "staging")
    folder = (home / "staging").rename(home / "our chip")
    write_files(home / "bin", dict.fromkeys(("python", "python3", "dse"), "#!/bin/sh\nexit 1\n"))
    for program in (home / "bin").iterdir():
        program.chmod(0o755)
    return folder, run(folder, "make", "test", env={"PATH": f"{home / 'bin'}:{os.environ['PATH']}"})


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built[0], tmp_path / "copy")


def test_a_pick_with_a_new_unit_passes_in_its_recorded_cycles(picked, built):
    assert picked["units"] == ["my-unit"]
    assert measured_and_recorded(built[1]) == [(job["cycles"],) * 2 for job in picked["jobs"]]
    assert "1 known answers" in built[1] and "answers from the host build" in built[1]


def test_the_verilog_is_clean_and_the_block_needs_no_core(built):
    folder = built[0]
    assert_clean_verilog(folder)
    assert (folder / "rtl/units.f").read_text().split() == ["rtl/unit_my_unit.v", "rtl/ise_port.v"]
    run(folder, "make", "lint")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("sw/toy/toy-toy.S", "add     t0", "xor     t0", "FAIL toy"),
        ("sw/toy/toy-toy.S", "nop", "sw zero, 4(a1)", "FAIL toy"),
        ("sw/toy/toy-toy.S", "nop", "ebreak", "the core stopped (environment-call) at 0x8000"),
        ("sw/toy/toy-toy.S", "nop", "beqz t1, 1f; 1:", "no longer constant-time"),
        ("sw/seal/seal-seal.c", "return difference", "return 0", "accepted what it must reject"),
        ("sw/seal/seal-seal.c", "return difference", "return 1", "returned 1"),
        ("rtl/unit_my_unit.v", "left1 & left8", "left1 | left8", "FAIL my-unit"),
    ],
)
def test_a_broken_kernel_or_unit_fails(copy, file, old, new, message):
    replace_in(copy / file, old, new)
    output = run(copy, "make", "-s", "test", fails=True)
    assert message in output
    assert output.count("PASS") == (0 if "stopped" in message else 2)  # all jobs share one simulation


def test_cycles_are_measured_and_not_copied(copy, picked):
    replace_in(copy / "sw/toy/toy-toy.S", "nop", "nop; nop; nop")
    assert "FAIL toy" in run(copy, "make", "-s", "test", fails=True)
    replace_in(copy / "Makefile", f"RECORDED_SETUP = {picked['tools']['gcc']}", "RECORDED_SETUP = 1.0")
    output, recorded = run(copy, "make", "-s", "test"), picked["jobs"][2]["cycles"]
    assert measured_and_recorded(output)[2] == (recorded + 4, recorded)  # each fetch waits a cycle
    assert output.count("they differ") == 1


def test_synthesis_lands_near_the_record(built, picked):
    output = run(built[0], "make", "-s", "synth")
    version, area = re.search(r"measured: Yosys (\S+), ([\d.]+) GE", output).groups()
    assert version in run(built[0], "yosys", "-V")
    assert float(area) == pytest.approx(picked["area_ge"], rel=0.08)
    assert f"recorded: Yosys {picked['tools']['yosys']}, {picked['area_ge']:.2f} GE" in output


def test_a_program_can_use_the_headers_and_the_library(copy):
    (copy / "main.c").write_text(
        '#include "kernels.h"\n#include "intrinsics.h"\n'
        "_Alignas(16) uint8_t context[MY_UNIT_CONTEXT_BYTES], key[MY_UNIT_KEY_BYTES];\n"
        "int main(void) { my_unit_setkey(context, key); return rv_my_unit_round(key[0], key[1]); }\n"
    )
    run(copy, "make")
    flags = ["-march=rv32i", "-mabi=ilp32", "--specs=picolibc.specs", "-Wall", "-Werror", "-Isw"]
    run(copy, "riscv64-unknown-elf-gcc", *flags, "main.c", "build/kernels.a")


def test_the_data_sheet_has_the_figures_and_keeps_text_as_text(built, picked):
    sheet = (built[0] / "DATASHEET.md").read_text()
    assert f"| cycles | {picked['cycles']:,.0f} |" in sheet and f"{picked['code_bytes']:,}" in sheet
    assert "rd 1111011" in sheet and picked["tools"]["verilator"] in sheet
    assert r"a \*/ b \| \<i\>c\</i\> $(shell touch owned) #error d" in sheet
    assert not list(built[0].rglob("owned"))


def test_the_readme_knows_a_core_that_splits_accesses(dse, tmp_path):
    record = dse("eval", write_toy_kernel(tmp_path / "toy"), "--set", "core.misaligned=split").json
    dse("export", record["id"], "--out", "out")
    assert "a misaligned jump" in (tmp_path / "out/README.md").read_text()


def test_a_folder_in_use_needs_force_and_keeps_other_files(home, picked, copy):
    refused = run_dse(home, "export", picked["id"], "--out", copy, status=2)
    assert "not empty" in refused.stderr and "--force" in refused.stderr
    write_files(copy, {"notes.txt": "mine", "rtl/mine.v": "mine", "sw/seal/seal-seal.c": "edited"})
    point = picked["jobs"][2]["id"]
    assert run_dse(home, "export", point, "--out", copy, "--force").json["kind"] == "point"
    kept = [(copy / name).read_text() for name in ("notes.txt", "rtl/mine.v", "sw/seal/seal-seal.c")]
    assert kept == ["mine", "mine", "edited"]
    assert not (copy / "rtl/ise_port.v").exists() and not (copy / "pcpi").exists()
    assert point in (copy / "DATASHEET.md").read_text()


def test_force_keeps_and_names_each_edited_file(home, picked, copy):
    original = (copy / "Makefile").read_text()
    for edit, kept_as in (("# first", "Makefile.edited"), ("# second", "Makefile.edited-2")):
        (copy / "Makefile").write_text(original + edit)
        done = run_dse(home, "export", picked["id"], "--out", copy, "--force")
        assert done.json["kept"] == [{"file": "Makefile", "kept_as": kept_as}] and kept_as in done.stderr
        assert (copy / kept_as).read_text() == original + edit and (copy / "Makefile").read_text() == original
    assert (copy / "Makefile.edited").read_text().endswith("# first")


def test_a_file_that_no_export_wrote_is_kept_and_an_unedited_one_is_replaced(tmp_path):
    write_files(tmp_path, {"README.md": "mine", "same": "text"})
    kept = write_folder(tmp_path, {"README.md": "first", "same": "text", "gone": "first"})
    assert kept == [KeptFile("README.md", "README.md.edited")]
    (tmp_path / "gone").write_text("edited")
    assert write_folder(tmp_path, {"README.md": "second"}) == [KeptFile("gone", "gone")]
    texts = {path.name: path.read_text() for path in tmp_path.iterdir() if path.suffix != ".sha256"}
    assert texts == {"README.md": "second", "README.md.edited": "mine", "gone": "edited"}


def test_nothing_outside_the_folder_is_written_or_removed(tmp_path):
    write_folder(tmp_path / "other", {"kept": "text"})
    listing = (tmp_path / "other/dse-export.sha256").read_text()
    write_files(tmp_path / "out", {"dse-export.sha256": listing.replace("kept", "../other/kept")})
    (tmp_path / "out/Makefile").symlink_to(tmp_path / "other/kept")
    write_folder(tmp_path / "out", {"Makefile": "new"})
    assert (tmp_path / "other/kept").read_text() == "text"
    (tmp_path / "out/rtl").symlink_to(tmp_path / "other")
    with pytest.raises(InputError, match="move the file or link away"):
        write_folder(tmp_path / "out", {"Makefile": "newer", "rtl/kept": "new"})
    assert (tmp_path / "out/Makefile").read_text() == "new"


@pytest.mark.long
def test_wrong_points_are_refused_and_stale_ones_measured_again(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", spoil="not t0, t0")
    wrong = dse("eval", toy, "--set", "extra=spoil", status=1).json["id"]
    assert "is wrong" in dse("export", wrong, "--out", "out", status=1).stderr
    assert not (tmp_path / "out").exists()
    record = dse("eval", toy).json
    replace_in(toy / "toy.S.j2", "sw t0, 0(a1)", "sw t0, 0(a1)\nnop")
    dse("export", record["id"], "--out", "out")
    assert f"recorded {record['cycles'] + 1}\n" in (tmp_path / "out/tests/1-toy.txt").read_text()


def test_flags_stay_words_in_a_makefile(tmp_path):
    words = ["-DA=$(shell touch owned)", "-DB='x' # y", "-DC=\\#;`z`"]
    (tmp_path / "Makefile").write_text(f"FLAGS = {make_words(words)}\nall:\n\t@printf '%s\\n' $(FLAGS)\n")
    assert run(tmp_path, "make", "-s").splitlines() == words


def test_comments_cannot_become_directives():
    text = '# if short\n    li a0, \'#\' # a "hash" \\\n    .string "#1 \\" #2"\n# 7 "a.c" 1\n'
    assert for_preprocessor(text) == '// if short\n    li a0, \'#\' // a "hash"\n    .string "#1 \\" #2"\n'


def test_modules_are_split_by_code_and_not_by_comments():
    first, second = "// module x\nmodule a; /* endmodule */ endmodule\n", "// b\nmodule b;\nendmodule\n"
    assert modules({"a.v": first + second}) == {"rtl/a.v": first, "rtl/b.v": second}
    with_macro = f"`define WIDTH 8\n{first}{second}"
    assert modules({"a.v": with_macro}) == {"rtl/a.v": with_macro}


@pytest.mark.long
@pytest.mark.parametrize(
    "arguments",
    [
        "chacha20 --set core.xlen=64 --set core.c=true --set core.code_wait=1 --set core.data_wait=2",
        "sm4 --set ise=accel --set core=pipe2 --ops encrypt,decrypt",
        "aes128-gcm --set ise=zkn --set ghash_ise=bitmanip+clmul",
        "sha256 --set lang=c --set ise=bitmanip --set core.m=small",
        "present80 --set ise=bitmanip+draft+xperm --set core.isolate=true",
    ],
)
def test_points_pass_in_their_recorded_cycles(dse, tmp_path, built, arguments):
    record = dse("eval", *arguments.split()).json
    dse("export", record["id"], "--out", "out")
    (tmp_path / "out/build").mkdir()
    shutil.copy(built[0] / "build/verilated.o", tmp_path / "out/build")  # the same for every design
    assert measured_and_recorded(run(tmp_path / "out", "make", "test")) == [(record["cycles"],) * 2]
    assert_clean_verilog(tmp_path / "out")
