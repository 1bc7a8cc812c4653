import pickle
import random
import re

import pytest

from dse.proposing.choose import Allowance, Workers, choose, offers_of
from dse.proposing.cost import Cost
from dse.rewrite.apply import Rewriter
from dse.rewrite.unit import build
from dse.rewrite.unit.notation import expression, pattern_texts
from dse.rewrite.unit.proof import proved
from dse.tools.verilog_ports import generated_ports
from tests.propose_machine import (
    ALL_RATIFIED,
    analyse,
    execute,
    matches_of,
    proposals_for,
    random_program,
    rewrite,
    sites_of,
)

TABLE = ".byte " + ", ".join(map(str, random.Random(1).randbytes(256)))
ROTATE = "srli t0, a0, 5; slli t1, a0, 27; or a0, t0, t1"
LOOKUP = "andi a0, a0, 0xff; add a0, a0, t2; lbu a0, 0(a0)"
SUMS = "mv a1, a0; " + "slli t0, a0, 1; srli t1, a0, 31; or a0, t0, t1; add a0, a0, a1; " * 4


def program(body, rest=""):
    lines = f".text; .globl main; main:; {body}; ret; {rest}; .section .rodata; table:; {TABLE}"
    return lines.replace("; ", "\n") + "\n"


def rewritten(*texts, inputs=2):
    """With a proposal for every pattern."""
    analysis = analyse(*texts, inputs=inputs)
    proposals = proposals_for(match.pattern for match in matches_of(analysis))
    return rewrite(analysis, proposals), proposals


def mnemonics(text):
    return [line.split()[0] for line in text.splitlines() if line.startswith(" ") and line.strip()[0] != "."]


def absorbs_a_table(*texts):
    return any("lookup" in match.pattern.shape for match in matches_of(analyse(*texts)))


def check_random_programs(seeds):
    before = after = 0
    for seed in seeds:
        text, rng = random_program(seed), random.Random(seed)
        analysis, share = analyse(text, inputs=2 + seed % 2), rng.choice([0.2, 0.6, 1])
        proposals = proposals_for(match.pattern for match in matches_of(analysis) if rng.random() < share)
        (new,) = rewrite(analysis, [*proposals, ALL_RATIFIED]).texts.values()
        for inputs in range(3):
            expected, steps = execute(text, inputs)
            outcome, new_steps = execute(new, inputs, proposals)
            assert outcome == expected, f"seed {seed}"
            before, after = before + steps, after + new_steps
    assert after < 0.85 * before


def test_random_programs_compute_the_same_in_fewer_instructions():
    check_random_programs(range(12))


@pytest.mark.long
def test_many_random_programs():
    check_random_programs(range(12, 400))


@pytest.mark.parametrize("seed", [2, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 12))])
def test_units_of_random_programs_pass_their_proofs(seed):
    claims = rewritten(random_program(seed), inputs=2 + seed % 2)[0].claims
    assert claims and proved(claims) == set(claims)


def test_pyverilog_reads_proposed_units_and_their_unused_immediates_are_reserved():
    rotations = [f"srli t0, a0, {n}; slli t1, a0, {32 - n}; or a0, t0, t1; sw a0, 0(a1)" for n in (3, 5, 7)]
    proposals = [*rewritten(program("; ".join(rotations)))[1], *rewritten(random_program(2))[1]]
    assert any(len(proposal.patterns) == 3 for proposal in proposals)
    for proposal in proposals:
        [unit] = build.units_of([proposal])
        [row] = unit.instructions
        ports = generated_ports({"unit.v": build.verilog(proposal)}, unit.module)
        assert [port.name for port in ports if not re.match("mul_|valid|ready", port.name)] == [
            *row.operands[1:],
            "result",
        ]
        assert [field.highest + 1 for field in row.immediates] in ([], [len(proposal.patterns)])


def test_a_chain_of_rotations_and_sums_is_proved():
    analysis = analyse(program(SUMS))
    (proposal,) = proposals_for([max(matches_of(analysis), key=lambda match: len(match.cut.cone)).pattern])
    (claim,) = rewrite(analysis, [proposal]).claims
    assert [step.mnemonic for step in claim.sequence.operations].count("add") == 4
    assert proved([claim])


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        (SUMS, "rs1[30:0], rs1[31]", "rs1[30:0], rs1[30]"),
        (ROTATE, "rs1[4:0], rs1[31:5]", "rs1[5:0], rs1[31:6]"),
        (f"la t2, table; {LOOKUP}", "8'h07: ", "8'h08: "),
        ("mulhu t0, a0, a1; add a0, t0, a1", "mul_a_signed = 1'b0", "mul_a_signed = 1'b1"),
        ("mul t0, a0, a1; add a0, t0, a1", "mul_b        = rs2", "mul_b        = rs1"),
    ],
)
def test_a_corrupted_unit_fails_its_proof(body, old, new, monkeypatch):
    claims = rewritten(program(body))[0].claims
    proposal = claims[0].use.proposal
    verilog = build.verilog(proposal)
    assert old in verilog
    assert proved(claims) == set(claims)
    monkeypatch.setattr(build, "verilog", lambda _: verilog.replace(old, new))
    assert not proved(claims)


def test_a_replacement_that_is_not_proved_is_not_made_and_the_others_are():
    """On every sample the second sequence rotates as the first does. For one input it does not."""
    almost = f"li t3, 0x12345678; bne a1, t3, .L; li a1, 0; .L:; {ROTATE.replace('a0', 'a1')}"
    old = program(f"{ROTATE}; sw a0, 0(sp); {almost}; sw a1, 4(sp)")
    analysis = analyse(old)
    assert "bne" not in rewrite(analysis, [ALL_RATIFIED]).texts["0.s"]
    new = Rewriter((ALL_RATIFIED,), analysis.instructions)({"0.s": old})["0.s"]
    assert [name for name in mnemonics(new) if name in ("bne", "rori")] == ["rori", "bne", "rori"]


def workers(cost):
    """A set takes its units, and 2,000 GE for a third input."""

    def area_of(offers):
        has_rs3 = any("rs3" in offer.registers for offer in offers)
        return sum(cost(offer).area_ge for offer in offers) + 2000 * has_rs3

    return Workers(lambda tasks: [task.run() for task in tasks], lambda some: list(map(cost, some)), area_of)


def test_a_proposal_deeper_than_the_core_ranks_last_though_it_saves_more():
    def cost(proposal):
        return Cost(
            100, 300, ise_depth=99 if "add" in proposal.patterns[0].shape else 5, core_depth=50, loans_ge=0
        )

    sites = sites_of(analyse(program(SUMS.replace("31; or", "30; xor"))))  # a rotation would be ratified
    for places, expected in ((2, [False, True]), (1, [False])):
        (chosen,) = choose([sites], [], Allowance(places), workers(cost))
        assert [found.is_deep for _, found in chosen] == expected


def test_a_pattern_that_reaches_into_shared_code_does_not_hide_a_plain_one():
    step = "add {0}, {0}, {1}; xor {2}, {2}, {0}; rori {2}, {2}, {3}"
    steps = [("s0", "s1", "s3", 16), ("s2", "s3", "s1", 20), ("s0", "s1", "s3", 24), ("s2", "s3", "s1", 25)]
    sites = sites_of(analyse(program("; ".join(step.format(*each) for each in steps * 6))))
    [[(found, _)]] = choose([sites], [], Allowance(1), workers(lambda _: Cost(300, 500, 5, 50, 0)))
    assert expression(found) == "ror(rs1 ^ rs2, {16, 20, 24, 25}[k])"


@pytest.mark.parametrize(("area", "inputs"), [(99, []), (199, [2]), (2099, [2, 2]), (2300, [2, 2, 3])])
def test_the_third_read_port_counts_once_against_the_area(area, inputs):
    def cost(proposal):
        return Cost(100, 300, 5, 50, 0)

    narrow = ["slli t0, s0, 3; xor s0, t0, s0; srli s0, s0, 1", "srli t0, s1, 9; and s1, t0, s2"]
    wide = "xor t0, s4, s5; and t0, t0, s3; xor s3, t0, s5"
    sites = sites_of(analyse(program("; ".join([*narrow, wide])), inputs=3))
    sets = [offers_of(chosen) for chosen in choose([sites], [], Allowance(5, area), workers(cost))]
    assert all(workers(cost).area_of(offers) <= area for offers in sets)
    assert sorted(max(2, len(offer.registers)) for offer in sets[0]) == inputs


def test_a_site_from_a_worker_has_the_patterns_of_this_process():
    analysis = analyse(program(f"la t2, table; {LOOKUP}; {SUMS}"))
    (site,) = sites_of(analysis)
    patterns = {match.pattern for match in site.matches}
    assert pickle.loads(pickle.dumps(site)).share_saved(patterns) == site.share_saved(patterns) > 0


def test_two_spellings_are_one_pattern():
    spellings = ["srli t0, a0, 6; andi a0, t0, 0x3fc", "srli t0, a0, 8; andi t0, t0, 0xff; slli a0, t0, 2"]
    (first,), (second,) = (rewritten(program(body))[0].claims for body in spellings)
    texts = [pattern_texts(claim.use.proposal)[claim.use.immediate] for claim in (first, second)]
    assert texts == ["rs1[15:8] << 2"] * 2


def test_a_value_that_is_used_elsewhere_keeps_its_instruction():
    (text,) = rewritten(program(f"{ROTATE}; sw t0, 0(sp)"))[0].texts.values()
    assert [name for name in mnemonics(text) if name[0] != "x"] == ["srli", "sw", "ret"]


def test_a_source_overwritten_within_the_match_gets_another_register():
    old = program("srli t0, a0, 5; slli t1, a0, 27; lw a0, 0(sp); sw a0, 4(sp); or a0, t0, t1")
    result, proposals = rewritten(old)
    (new,) = result.texts.values()
    assert len(mnemonics(new)) == 4
    assert execute(new, 0, proposals)[0] == execute(old, 0)[0]


def offsets_of_loads(text):
    return list(map(int, re.findall(r"lw \w+, (\d+)\(", text)))


def test_a_load_overtakes_another_only_in_code_that_reads_no_device():
    reads = "lw a0, 0(a2); srli t0, a1, 5; slli t1, a1, 27; lw a3, 4(a0); lw a4, 8(a2)"
    analysis = analyse(program(f"{reads}; or a1, t0, t1; sw a3, 0(sp); sw a4, 4(sp)"))
    proposals = proposals_for([max(matches_of(analysis), key=lambda match: len(match.cut.cone)).pattern])
    assert offsets_of_loads(rewrite(analysis, proposals).texts["0.s"]) == [0, 4, 8]
    assert offsets_of_loads(rewrite(analysis, proposals, may_read_devices=False).texts["0.s"]) == [0, 8, 4]


def test_a_load_stays_though_its_value_cancels_out():
    (text,) = rewritten(program(f"lw a3, 4(a2); xor a0, a0, a3; xor a0, a0, a3; {ROTATE}"))[0].texts.values()
    assert "xor" not in mnemonics(text) and offsets_of_loads(text) == [4]


def test_nothing_matches_across_a_branch_target():
    assert not matches_of(
        analyse(program("bltz a1, .L; lw a0, 0(a1); srli t0, a0, 5; .L:; slli t0, t0, 3; sw t0, 0(sp)"))
    )


def test_a_private_convention_holds_across_files():
    caller = program("sw ra, 0(sp); call helper; sw t0, 4(sp); lw ra, 0(sp)")
    texts = rewritten(caller, f".text\n.globl helper\nhelper:\n{ROTATE}\nret\n")[0].texts
    assert "srli t0" in texts["1.s"]
    assert "slli" not in texts["1.s"]


@pytest.mark.parametrize(
    ("marks", "stays"), [("", True), ('.ident "GCC: 12"', False), ('#APP; .ident "GCC: 12"', True)]
)
def test_only_a_compiled_caller_passes_no_leftover_of_its_callee_to_a_library(marks, stays):
    caller = program("call helper; call library", marks)
    callee = f".text; .globl helper; helper:; {ROTATE.replace('t0', 'a6')}; ret; ".replace("; ", "\n")
    assert ("srli" in rewritten(caller, callee)[0].texts["1.s"]) == stays


def test_another_name_for_a_function_is_another_way_in():
    callee = f"inner:; {LOOKUP}; srli a1, a0, 3; slli a0, a1, 1; ret"
    caller = "la t2, table; call inner"
    assert absorbs_a_table(program(caller, callee))
    aliased = program(caller, f"{callee}; .globl outer; .set outer, inner")
    assert not absorbs_a_table(aliased)
    assert rewritten(aliased)[0].claims


def test_an_absorbed_table_loses_its_address_and_tags_stay():
    (text,) = rewritten(program(f"la t2, table; .L:; {LOOKUP} # @sbox; bltz a0, .L"))[0].texts.values()
    assert len(mnemonics(text)) == 3
    assert "# @sbox" in text


@pytest.mark.parametrize(
    "body",
    [
        f"la t2, table; {LOOKUP}",
        f"lui t2, %hi(table); addi t2, t2, %lo(table); 1: {LOOKUP}; bltz a0, 1b",
        "lbu a0, 0(sp); la t2, table; call harmless; add a0, a0, t2; lbu a0, 0(a0)",
    ],
)
def test_a_table_with_a_proved_base_and_range_becomes_logic(body):
    assert absorbs_a_table(program(body, "harmless:; li t3, 1; ret"))


@pytest.mark.parametrize(
    "body",
    [
        f"la t2, table + 1; {LOOKUP}",
        f"la t2, table; {LOOKUP.replace('0xff', '0x1ff')}",
        "la t2, table; add a0, a0, t2; lbu a0, 0(a0)",
        f"la t2, table; .L:; {LOOKUP}; addi t2, t2, 1; bltz a0, .L",
        f"la t2, table; bltz a1, .L; mv t2, a1; .L:; {LOOKUP}",
        f"la t2, table; call harmful; {LOOKUP}",
        f"la t2, table; call library; {LOOKUP}",
        f"la t2, table; csrr t2, cycle; {LOOKUP}",
        f"addi t2, a1, %lo(table); {LOOKUP}",
        f"la t2, variable; {LOOKUP}",
    ],
)
def test_any_other_load_stays(body):
    assert not absorbs_a_table(program(body, f"harmful:; mv t2, a1; ret; .data; variable:; {TABLE}"))


def test_weak_tables_that_differ_stay():
    user = program(f"la t2, table; {LOOKUP}", ".weak table")
    same, other = (f".section .rodata\n.globl table\ntable:\n{data}\n" for data in (TABLE, ".zero 256"))
    assert absorbs_a_table(user, same)
    assert not absorbs_a_table(user, other)


@pytest.mark.parametrize(
    "body",
    [
        f"bltz a1, .+8; {ROTATE}",
        f"bltz a1, main + 8; {ROTATE}",
        f"la t3, main; add t3, t3, a1; jr t3; {ROTATE}",
        f"auipc t3, 0; {ROTATE}",
        f".word 0x00000463; {ROTATE}",
        f".rept 2; {ROTATE}; .endr",
    ],
)
def test_code_whose_layout_may_matter_is_left_alone(body):
    assert not rewritten(program(body))[0].claims
