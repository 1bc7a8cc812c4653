"""A pick's figures are those of its one image, and the export builds and runs that very image."""

import re

import pytest

from dse.errors import DseError
from dse.picking.steps import NothingFits
from dse.report import pick_tables
from dse.tools.elf import Elf
from dse.workers.picks import image_of, stored_pick
from dse.workers.workspace import Workspace
from tests.picking import ONE_VARIANT, make, picked_in, write_hash
from tests.support import ROOT, run_dse, write_toy_kernel

FILLED_ON_FIRST_USE = """
    if (!is_filled) for (int index = 0; index < 128; index++) table[index] = index * STEP;
    is_filled = 1;
    unsigned char copy[128];
    memcpy(copy, in, length & 127);
    for (unsigned index = 0; index < (length & 127); index++) sum = sum * 33 + table[copy[index] & 127];
    sum *= (unsigned)length + 1; /* which takes libgcc, beside memcpy from libc */
"""
GLOBALS = "#include <string.h>\nunsigned char table[128];\nint is_filled;\n"
SLOW_MEMCPY = """
void *memcpy(void *to, const void *from, size_t count) {
    for (volatile size_t index = 0; index < count; index++) ((char *)to)[index] = ((const char *)from)[index];
    return to;
}
"""
TWO_HASHES = "".join(f'[[job]]\nalgorithm = "./{name}"\n{ONE_VARIANT}\n' for name in ("alpha", "beta"))


def assert_same_image(results, pick_id, export):
    workspace = Workspace(results)
    workspace.records()  # which brings the user's folders into the catalog
    measured = image_of(workspace, stored_pick(workspace, pick_id).selection).program.path
    assert Elf(export / "build/test.elf").sections == Elf(measured).sections


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Both folders have variables of the same names, and one brings its own memcpy."""
    folder = tmp_path_factory.mktemp("clashes")
    write_hash(folder / "alpha", FILLED_ON_FIRST_USE.replace("STEP", "3"), GLOBALS)
    write_hash(folder / "beta", FILLED_ON_FIRST_USE.replace("STEP", "5"), GLOBALS + SLOW_MEMCPY)
    return folder


def test_variables_of_one_name_count_twice(home):
    with pytest.raises(NothingFits, match="raise static_bytes from 200 to 264"):
        picked_in(home, "limits = { static_bytes = 200 }\n" + TWO_HASHES)
    pick, _ = picked_in(home, TWO_HASHES)
    assert (pick.data_bytes, pick.ram_bytes) == (264, 264 + max(job.record.stack_bytes for job in pick.jobs))
    with pytest.raises(NothingFits, match=f"raise ram_bytes from {pick.ram_bytes - 1} to {pick.ram_bytes}"):
        picked_in(home, f"limits = {{ ram_bytes = {pick.ram_bytes - 1} }}\n" + TWO_HASHES)


def test_each_job_keeps_its_own_variables_and_memcpy_in_the_export(home):
    pick, _ = picked_in(home, TWO_HASHES)
    alpha, beta = pick.jobs
    assert alpha.record.cycles == alpha.cycles < beta.cycles == beta.record.cycles

    run_dse(home, "export", pick.id, "--out", "chip")
    output = make(home / "chip", "test-jobs")
    assert re.findall(r"PASS .* (\d+) cycles measured", output) == [str(alpha.cycles), str(beta.cycles)]
    assert_same_image(home / "results", pick.id, home / "chip")
    calls = re.findall(
        r"^(?:call|time) (alpha|beta)", (home / "chip/build/jobs.txt").read_text(), re.MULTILINE
    )
    assert calls[:4] == ["alpha", "beta", "alpha", "beta"]

    makefile = home / "chip/Makefile"
    makefile.write_text(re.sub(r"(RENAMING = .*)memcpy=\w+", r"\1", makefile.read_text()))
    assert "FAIL alpha" in make(home / "chip", "test-jobs", fails=True)
    assert make(home / "chip", "test-jobs", "SAME_CYCLES=no").count("PASS") == 2


# The timed input's word is not 0, so only another input shows how slow this is.
SLOW_ON_ZERO = "bnez t1, 1f\n.rept 50\nnop\n.endr\n1:"
TOY_JOB = (
    '[[job]]\nalgorithm = "./toy"\nops = ["encrypt"]\nknobs = { lang = "asm", extra = ["rare", "steady"] }\n'
)


def test_a_deadline_holds_for_the_worst_input(tmp_path):
    write_toy_kernel(tmp_path / "toy", paddings=[0], rare=SLOW_ON_ZERO, steady="nop\n" * 10)
    loose, _ = picked_in(tmp_path, TOY_JOB + "max_cycles = 1000")
    (rare,) = loose.jobs
    assert (rare.record.knobs["extra"], rare.constant_time) == ("rare", False)
    assert rare.worst_cycles >= rare.cycles + 45
    assert f"the worst of 8 inputs takes {rare.worst_cycles} cycles, but" in pick_tables.deadlines(loose)[1]

    tight, _ = picked_in(tmp_path, TOY_JOB + f"max_cycles = {rare.worst_cycles - 1}")
    assert tight.jobs[0].record.knobs["extra"] == "steady"
    assert [(row.limit, row.cycles_without) for row in tight.explanation.binding] == [
        ("max_cycles", rare.cycles)
    ]
    with pytest.raises(NothingFits, match=f"from {rare.cycles} to {tight.cycles}$"):
        picked_in(tmp_path, TOY_JOB + f"max_cycles = {rare.cycles}")


# It keeps the key at a fixed address, as code for a peripheral might. Alone, that is right.
KEY_AT_A_FIXED_PLACE = """
{% call function(name ~ "_setkey") %}
    li t1, 0x80500000
    lw t0, 0(a1)
    {{ "sw t0, 0(t1)" if extra == "shared" else "sw t0, 0(a0)" }}
{% endcall %}
{% for operation, mnemonic in (("encrypt", "add"), ("decrypt", "sub")) %}
{% call function(name ~ "_" ~ operation) %}
    li t1, 0x80500000
    {{ "lw t1, 0(t1)" if extra == "shared" else "lw t1, 0(a0); nop; nop; nop" }}
    lw t0, 0(a2)
    {{ mnemonic }} t0, t0, t1
    sw t0, 0(a1)
{% endcall %}
{% endfor %}
"""


def test_a_choice_whose_jobs_disturb_each_other_gives_way(tmp_path):
    for name in ("one", "two"):
        (write_toy_kernel(tmp_path / name, paddings=[0], shared="") / "toy.S.j2").write_text(
            KEY_AT_A_FIXED_PLACE
        )
    vectors = tmp_path / "two/vectors.json"
    vectors.write_text(
        '{"vectors": [{"op": "encrypt", "key": "07000000", "input": "01000000", "output": "08000000"}]}'
    )
    jobs = "".join(
        f'[[job]]\nalgorithm = "./{name}"\nknobs = {{ lang = "asm" }}\n' for name in ("one", "two")
    )
    pick, _ = picked_in(tmp_path, jobs)
    assert sorted(job.record.knobs["extra"] for job in pick.jobs) == ["none", "shared"]
    with pytest.raises(DseError, match=r"right alone, but not in one image: (one|two): encrypt on"):
        picked_in(tmp_path, jobs.replace('"asm"', '"asm", extra = "shared"'))


# It branches on a word that is always 0 when it runs alone. The other kernel leaves its key in that word.
BRANCH_ON_LEFTOVERS = "li t2, 0x80500000\nlw t2, 0(t2)\nbeqz t2, 1f\n1:"
LEAVE_THE_KEY = "li t2, 0x80500000\nsw t1, 0(t2)"


def test_constant_time_is_judged_in_the_image(tmp_path):
    write_toy_kernel(tmp_path / "one", paddings=[0], careless=LEAVE_THE_KEY)
    write_toy_kernel(tmp_path / "two", paddings=[0], curious=BRANCH_ON_LEFTOVERS, slow="nop\n" * 20)
    jobs = """
        [[job]]
        algorithm = "./one"
        knobs = { lang = "asm", extra = "careless" }
        [[job]]
        algorithm = "./two"
        knobs = { lang = "asm", extra = ["curious", "slow"] }
    """
    loose, _ = picked_in(tmp_path, jobs)
    assert [(job.record.constant_time, job.constant_time) for job in loose.jobs] == [
        (True, True),
        (True, False),
    ]
    strict, _ = picked_in(tmp_path, "limits = { constant_time = true }" + jobs)
    assert (strict.jobs[1].record.knobs["extra"], strict.constant_time) == ("slow", True)


TEST_BENCH_BYTES = 512  # the start-up code and its mailbox


def assert_export_has_the_figures(home, pick):
    run_dse(home, "export", pick["id"], "--out", "staging")
    moved = (home / "staging").rename(home / "moved chip")
    output = make(moved, "test", "lint")
    measured = re.findall(
        r"PASS .* (\d+) cycles measured, \d+ recorded; the worst of \d+ inputs (\d+)", output
    )
    assert measured == [(str(job["cycles"]), str(job["worst_cycles"])) for job in pick["jobs"]]
    assert_same_image(home / "results", pick["id"], moved)
    sections = Elf(moved / "build/test.elf").sections
    assert (
        0
        < sum(section.size for section in sections) - pick["code_bytes"] - pick["static_bytes"]
        < TEST_BENCH_BYTES
    )


@pytest.mark.long
def test_the_export_of_a_core_with_compressed_instructions_has_the_figures(dse, tmp_path):
    jobs = (f'[[job]]\nalgorithm = "{name}"\n' for name in ("aes128-ctr", "aes128", "sha256"))
    (tmp_path / "work.toml").write_text('hardware = { "core.c" = true }\n' + "".join(jobs))
    assert_export_has_the_figures(tmp_path, dse("pick", "work.toml", "--budget", 9).json)


@pytest.mark.long
@pytest.mark.parametrize("name", [path.stem for path in sorted(ROOT.glob("search_spaces/workloads/*.toml"))])
def test_the_export_of_a_shipped_workload_has_the_figures(dse, tmp_path, name):
    assert_export_has_the_figures(tmp_path, dse("pick", name).json)
