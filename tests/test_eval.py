"""The figures of one point, against counts made by reading the toy kernel."""

import json

import pytest

from tests.support import TOY_VECTORS, write_toy_kernel

CALL_REFILL, LOAD_USE = 2, 1


def test_figures_match_a_count_of_the_instructions(dse, toy):
    record = dse("eval", toy).json
    assert record["ops"] == {
        "setkey": {"instructions": 3, "cycles": 3 + CALL_REFILL + LOAD_USE, "code_bytes": 12},
        "encrypt": {"instructions": 5, "cycles": 5 + CALL_REFILL + LOAD_USE, "code_bytes": 20},
    }
    assert (record["cycles"], record["instructions"], record["code_bytes"]) == (14, 8, 32)
    assert (record["static_bytes"], record["ram_bytes"]) == (0, 4)
    assert (record["isa"], record["units"], record["ise_area_ge"], record["ise_depth"]) == ("rv32i", [], 0, 0)
    assert record["constant_time"] is True
    assert record["area_ge"] == dse("synth", "pipe5").json["area_ge"] <= 19706


def test_set_up_that_the_job_does_not_list_runs_untimed(dse, toy):
    record = dse("eval", toy, "--ops", "decrypt", "--bytes", 12, "--set", "padding=1").json
    assert record["ops"] == {
        "decrypt": {"instructions": 18, "cycles": 3 * (6 + CALL_REFILL), "code_bytes": 24}
    }


def test_stack_and_tables_are_counted(dse, tmp_path):
    table = ".pushsection .rodata\n1: .zero 100\n.popsection\nla t2, 1b"
    toy = write_toy_kernel(tmp_path / "toy", stack="addi sp, sp, -48\naddi sp, sp, 48", table=table)
    assert dse("eval", toy, "--set", "extra=stack").json["ram_bytes"] == 4 + 48
    assert dse("eval", toy, "--set", "extra=table").json["static_bytes"] == 2 * 100  # one section


def test_an_unused_function_costs_nothing_even_if_it_is_named_start(dse, toy):
    before = dse("eval", toy, "--set", "lang=c").json["code_bytes"]
    (toy / "toy.c").write_text((toy / "toy.c").read_text() + "int start(int x) { return x + 1; }\n")
    assert dse("eval", toy, "--set", "lang=c").json["code_bytes"] == before


def test_a_read_just_before_a_buffer_is_no_heap(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", early="lw t2, -4(a1)")
    assert dse("eval", toy, "--set", "extra=early").json["ram_bytes"] == 4


def test_a_table_among_the_code_is_static_and_asks_for_no_unit(dse, tmp_path):
    andn = ".word 0x40007033"
    toy = write_toy_kernel(tmp_path / "toy", table=f"j 1f\n{andn}, 0x0a001033, 0\n1:", encoded=andn)
    table, encoded = (dse("eval", toy, "--set", f"extra={extra}").json for extra in ("table", "encoded"))
    assert (table["code_bytes"], table["static_bytes"], table["units"]) == (32 + 4, 12, [])
    assert (encoded["code_bytes"], encoded["static_bytes"], encoded["units"]) == (32 + 4, 0, ["logicn"])


def test_one_branch_on_a_derived_bit_fails_the_constant_time_test(dse, tmp_path):
    derived = "slli t2, t1, 7\nxor t2, t2, t1\nslli t2, t2, {}\nbltz t2, 1f\nnop\n1:"
    toy = write_toy_kernel(tmp_path / "toy", [0], **{f"bit{n}": derived.format(n) for n in range(10)})
    dse("explore", "--algs", toy, "--budget", "all", "--set", "lang=asm", "--workers", 1)
    assert [record["knobs"]["extra"] for record in dse("pareto", "--all", "--constant-time").json] == ["none"]


def test_secret_addresses_and_branches_fail_the_constant_time_test(dse, tmp_path):
    index = "andi t2, t0, 0x7c\nadd t2, t2, a2\nlw t2, 0(t2)"
    loop = "andi t2, t0, 0xff\n1: addi t2, t2, -1\nbgez t2, 1b"
    toy = write_toy_kernel(tmp_path / "toy", index=index, loop=loop, rare="bnez t1, 1f\nnop\n1:")
    for extra in ("index", "loop", "rare"):
        assert dse("eval", toy, "--set", f"extra={extra}").json["constant_time"] is False


def test_hardware_follows_from_the_jobs_code(dse):
    encrypting = dse("eval", "aes128", "--set", "ise=zkn").json
    both = dse("eval", "aes128", "--set", "ise=zkn", "--ops", "encrypt,decrypt").json
    assert (encrypting["isa"], both["isa"]) == ("rv32i_zkne", "rv32i_zknd_zkne")
    assert encrypting["added_instructions"] == [
        {"name": name, "status": "ratified"} for name in ("aes32esi", "aes32esmi")
    ]
    alone = dse("synth", "aes-sm4:aes-encrypt").json
    assert alone["area_ge"] < encrypting["ise_area_ge"] < both["ise_area_ge"]
    assert alone["depth"] <= encrypting["ise_depth"] < encrypting["core_depth"]


def test_forced_units_cost_area_and_no_cycles(dse, toy):
    plain, forced = dse("eval", toy).json, dse("eval", toy, "--set", "units=logicn,pack").json
    assert forced["units"] == ["logicn", "pack"]
    assert forced["cycles"] == plain["cycles"]
    assert forced["ise_area_ge"] == forced["area_ge"] - plain["area_ge"] > 0


def test_exact_gives_the_same_cycles_and_a_flat_area(dse):
    quick = dse("eval", "sha256", "--set", "ise=zkn").json
    exact = dse("eval", "--point", quick["id"], "--exact").json
    assert (exact["id"], exact["cycles"], quick["flat_area_ge"]) == (quick["id"], quick["cycles"], None)
    assert exact["flat_area_ge"] == pytest.approx(exact["area_ge"], rel=0.03)


@pytest.mark.parametrize(
    ("assembly", "status", "reason"),
    [
        (
            "xori t0, t0, 1",
            "wrong",
            "encrypt on vector 0 of vectors.json: output from byte 0 is 01010000, not 0001",
        ),
        ("sw t0, 4(a1)", "wrong", "wrote past the 4 bytes of its output"),
        ("sw t0, 20(a1)", "wrong", "wrote outside its buffers, 2"),
        ("sw t0, -4(a1)", "failed", "toy_encrypt writes to 0x807ffff"),
        ("sw t0, 0(a2)", "wrong", "changed its input, which it may only read"),
        ("li t2, 0x380000\nsub sp, sp, t2\nadd sp, sp, t2", "failed", "keep it within the 3 MiB of stack"),
        ("slli t2, t1, 1\nsrli t2, t2, 9\nxor t0, t0, t2", "wrong", "the timed input"),
        ("1: j 1b", "failed", "still running after 5,000 cycles"),
        ("li tp, 0", "failed", "toy_encrypt does not restore the register tp"),
        ("lw t2, 1(a2)", "failed", "misaligned access to 0x808"),
        ("sw t0, 0(zero)", "failed", "outside the RAM"),
        (".insn r 0x33, 0, 1, t2, t0, t0", "failed", "this hardware lacks mul"),
        ("frobnicate t0", "failed", "unrecognized opcode `frobnicate t0'"),
    ],
)
def test_a_broken_kernel_gets_a_reason_and_no_figures(dse, tmp_path, assembly, status, reason):
    toy = write_toy_kernel(tmp_path / "toy", broken=assembly)
    record = dse("eval", toy, "--set", "extra=broken", "--max-cycles", 5000, status=1).json
    assert (record["status"], record["cycles"]) == (status, None)
    assert reason in record["reason"]


@pytest.mark.parametrize(
    ("file", "lang", "word"), [("toy.c", "c", "#include"), ("toy.S.j2", "asm", ".include")]
)
def test_a_file_outside_the_folder_is_refused_since_no_edit_of_it_would_show(dse, toy, file, lang, word):
    outside = toy.parent / "common.h"
    outside.write_text("")
    (toy / file).write_text(f'{word} "{outside}"\n' + (toy / file).read_text())
    assert f"includes {outside}," in dse("eval", toy, "--set", f"lang={lang}", status=1).json["reason"]


def test_a_template_error_names_its_line(dse, toy):
    (toy / "toy.S.j2").write_text("nop\n{{ no_such_knob }}\n")
    assert "toy.S.j2:2: 'no_such_knob' is undefined" in dse("eval", toy, status=1).json["reason"]


def test_a_wrong_vectors_file_changes_no_stored_record(dse, toy, tmp_path):
    (tmp_path / "bad.json").write_text(json.dumps({"vectors": [{**TOY_VECTORS[0], "output": "00000000"}]}))
    assert dse("eval", toy, "--vectors", "bad.json", status=1).json["status"] == "wrong"
    assert [record["status"] for record in dse("pareto", "--all").json] == ["ok"]
    (tmp_path / "other.json").write_text(json.dumps({"vectors": [{"op": "hash", "input": "", "output": ""}]}))
    assert (
        "unknown op 'hash'; choose from: encrypt"
        in dse("eval", toy, "--vectors", "other.json", status=2).stderr
    )


def test_a_misspelled_vector_is_not_skipped(dse, toy, tmp_path):
    misspelled = {name.replace("output", "ouput"): value for name, value in TOY_VECTORS[1].items()}
    (tmp_path / "v.json").write_text(json.dumps({"vectors": [TOY_VECTORS[0], misspelled]}))
    assert "'ouput'; did you mean 'output'?" in dse("eval", toy, "--vectors", "v.json", status=2).stderr


def test_a_rejected_vector_needs_an_operation_that_can_refuse(dse, toy, tmp_path):
    (tmp_path / "v.json").write_text(json.dumps({"vectors": [{**TOY_VECTORS[0], "rejected": True}]}))
    assert "encrypt cannot refuse" in dse("eval", toy, "--vectors", "v.json", status=2).stderr


def test_the_call_that_checks_a_key_adds_to_no_figure(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", leaky="addi sp, sp, -48\nbnez t1, 1f\nnop\n1: addi sp, sp, 48")
    record = dse("eval", toy, "--set", "extra=leaky", "--ops", "setkey").json
    assert (record["stack_bytes"], record["constant_time"]) == (0, True)


def test_a_context_that_is_only_read_counts_whole(dse):
    assert dse("eval", "sha256", "--ops", "digest").json["context_bytes"] == 32


def test_without_a_secret_there_is_no_verdict_on_constant_time(dse, toy):
    with (toy / "kernel.toml").open("a") as file:
        file.write("[fields]\nkey.secret = false\ninput.secret = false\n")
    assert dse("eval", toy).json["constant_time"] is None


def test_records_follow_a_project_that_moves(dse, tmp_path):
    record = dse("eval", write_toy_kernel(tmp_path / "old" / "toy"), "--results", "old/results").json
    (tmp_path / "old").rename(tmp_path / "new")
    assert dse("pareto", "--results", "new/results").json == [record]


def test_of_two_folders_with_one_name_the_later_counts(dse, tmp_path):
    dse("eval", write_toy_kernel(tmp_path / "first" / "toy"))
    later = dse("eval", write_toy_kernel(tmp_path / "second" / "toy", paddings=[5])).json
    assert dse("pareto").json == [later]


def test_a_low_cycle_limit_does_not_replace_a_good_record(dse, toy):
    good = dse("eval", toy).json
    dse("eval", toy, "--max-cycles", 3, status=1)
    assert dse("pareto").json == [good]


def test_a_profile_adds_up_and_regions_cost_nothing(dse, toy):
    record, profile = (dse(command, toy, "--set", "padding=2").json for command in ("eval", "profile"))
    for view in ("by_region", "by_function", "by_instruction"):
        assert sum(row["cycles"] for row in profile[view]) == record["cycles"]
    assert {"name": "padding", "cycles": 2, "instructions": 2} in profile["by_region"]
    assert profile["stalls"] == {"load-use": LOAD_USE, "branch": 2 * CALL_REFILL}
