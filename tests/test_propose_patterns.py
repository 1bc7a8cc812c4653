"""What the miner sees, what it knows to exist already, and how it shows a proposal."""

import random
import re

import pytest

from dse.catalog.platform import built_in_platform
from dse.errors import InputError
from dse.proposing.description import describe
from dse.proposing.general import with_every_rotation
from dse.proposing.replacement import replacement
from dse.rewrite.existing import equals
from dse.rewrite.offers import from_document, uses_of
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit import build
from dse.rewrite.unit.proof import proved
from tests import support
from tests.propose_machine import (
    ALL_RATIFIED,
    analyse,
    execute,
    matches_of,
    proposals_for,
    random_program,
    rewrite,
    run,
    sites_of,
)
from tests.test_propose_rewriting import LOOKUP, mnemonics, program

CRC_STEP = "andi t1, a0, 1; srli a0, a0, 1; beqz t1, .Lb; xor a0, a0, t2; .Lb:"
CRC = f"li t2, 0xedb88320; li t0, 8; .La:; {CRC_STEP}; addi t0, t0, -1; bnez t0, .La"
# As GCC lays it out: each side of the branch has its own copy of the loop's end.
CRC_WITH_TWO_ENDS = (
    "li t0, 8; j .Lb; .La:; addi t0, t0, -1; slli a0, a0, 1; beqz t0, .Lc; .Lb:; bgez a0, .La; "
    "addi t0, t0, -1; slli a0, a0, 1; xori a0, a0, 0x1b7; bnez t0, .Lb; .Lc:"
)
SATURATION = "add a0, a0, a1; li t0, 32767; ble a0, t0, .La; mv a0, t0; .La:; bgez a0, .Lb; li a0, 0; .Lb:"
CARRY = "mul t0, a0, a1; mulhu t1, a0, a1; add t2, t0, a2; sltu t0, t2, t0; add a0, t1, t0"
MAJORITIES = [
    "and t0, a0, a1; and t1, a0, a2; and t2, a1, a2; xor t0, t0, t1; xor a0, t0, t2",
    "or t0, a1, a2; and t0, t0, a0; and t1, a1, a2; or a0, t0, t1",
    "xor t0, a0, a1; xor t1, a1, a2; and t0, t0, t1; xor a0, t0, a1",
]


def whole(body, rest="", inputs=3):
    """The proposal for the match that saves most."""
    site = max(sites_of(analyse(program(body, rest), inputs=inputs)), key=lambda site: len(site.matches))
    return Proposal.of([max(site.matches, key=lambda match: match.saving).pattern], site.source_names)


def check_becomes(expected, body, offers, rest=""):
    old = program(body, rest)
    result = rewrite(analyse(old, inputs=3), offers)
    assert [re.sub("^x[0-9a-f]{8}$", "new", name) for name in mnemonics(result.texts["0.s"])] == [
        *expected,
        "ret",
    ]
    assert proved(result.claims) == set(result.claims)
    for seed in range(20):
        assert execute(result.texts["0.s"], seed, offers)[0] == execute(old, seed)[0]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("xor t0, a0, a1; mv a0, t0", "xor"),
        ("or t0, a0, a1; and t1, a0, a1; sub a0, t0, t1", "xor"),
        ("not t0, a0; add t0, t0, a1; addi a0, t0, 1", "sub"),
        ("slli t0, a0, 24; srli a0, t0, 24", "andi"),
        ("addi t0, a0, 3; addi a0, t0, -9", "addi"),
    ],
)
def test_what_the_core_has_is_no_candidate(body, expected):
    largest = max(matches_of(analysis := analyse(program(body))), key=lambda match: match.saving)
    assert equals(largest.pattern)[0].mnemonic == expected
    assert largest not in sites_of(analysis)[0].matches


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("sll t0, a0, a1; sub t1, zero, a1; srl t1, a0, t1; or a0, t0, t1", ["rol"]),
        ("bge a1, a0, .L; mv a0, a1; .L:", ["min"]),
        ("sltu t0, a0, a1; sub t0, zero, t0; xor t1, a0, a1; and t1, t1, t0; xor a0, a0, t1", ["maxu"]),
        ("and t0, a0, a1; xor a0, t0, a1", ["andn"]),
        ("add t0, a0, a0; add t0, t0, t0; add a0, a1, t0", ["sh2add"]),
        (
            "srli t0, a0, 7; xor a1, a1, t0; srli t0, a0, 18; xor a1, a1, t0; xor a1, a1, a2; "
            "srli t0, a0, 3; slli t1, a0, 25; xor t0, t0, t1; xor a1, a1, t0; slli t0, a0, 14; "
            "xor a0, a1, t0; li a1, 0",
            ["xor", "sha256sig0", "xor", "li"],
        ),
    ],
)
def test_ratified_instructions_are_known_by_their_meaning(body, expected):
    check_becomes(expected, body, [ALL_RATIFIED])


def test_a_new_instruction_names_the_built_in_one_that_it_equals():
    address = "srli t0, a0, 6; andi t0, t0, 0x3fc; add a0, t0, a1"
    assert describe(whole(address)).equals == ["sboxaddr"]
    assert describe(whole(address.replace("0x3fc", "0x1fc"))).equals == []


@pytest.mark.parametrize(
    ("body", "label", "inputs"),
    [
        (CRC, "feedback-shift", 1),
        (CRC_WITH_TWO_ENDS, "feedback-shift", 1),
        (SATURATION, "add-compare-select", 2),
        (CARRY, "mulhigh-mul-compare-add", 3),
        (MAJORITIES[0], "majority", 3),
        ("and t0, a0, a1; not t1, a0; and t1, t1, a2; or a0, t0, t1", "choose", 3),
        ("sha256sum0 t0, a0; add a0, t0, a1", "rotate-xor-add", 2),
    ],
)
def test_one_instruction_takes_the_place_of_all_this(body, label, inputs):
    proposal = whole(body)
    assert (describe(proposal).label, describe(proposal).inputs) == (label, inputs)
    assert from_document(proposal.name, proposal.document()) == proposal
    check_becomes(["new"], body, [proposal])


def test_a_branch_or_loop_that_no_instruction_absorbs_stays():
    step = whole("slli t1, a0, 3; xor a0, a0, t1")
    loop = "li t0, 8; .La:; slli t1, a0, 3; xor a0, a0, t1; addi t0, t0, -1; bnez t0, .La"
    check_becomes(["li", "new", "addi", "bnez"], loop, [step])
    check_becomes(["bltz", "new"], "bltz a1, .L; slli t1, a0, 3; xor a0, a0, t1; .L:", [step])


def test_logic_is_one_pattern_however_it_is_spelled():
    assert len({whole(body) for body in MAJORITIES}) == 1


def test_three_inputs_are_sought_only_on_request():
    assert all(len(match.sources) <= 2 for match in matches_of(analyse(program(MAJORITIES[0]))))


def test_joined_s_boxes_come_apart_under_the_source_s_names():
    rng = random.Random(0)
    boxes = [rng.sample(range(16), 16) for _ in range(4)]
    rest, body = ".section .rodata", "li a1, 0"
    for n, name in enumerate(("even", "odd")):
        entries = (boxes[2 * n][i % 16] | boxes[2 * n + 1][i // 16] << 4 for i in range(256))
        rest += f"; {name}:; .byte {', '.join(map(str, entries))}"
        body += f"; srli t0, a0, {8 * n}; andi t0, t0, 255; la t1, {name}; add t0, t0, t1; lbu t0, 0(t0)"
        body += f"; slli t0, t0, {8 * n + 3}; or a1, a1, t0"
    proposal = whole(body, rest)
    names = ["even_part0", "even_part1", "odd_part0", "odd_part1"]
    assert describe(proposal).tables == dict(zip(names, boxes, strict=True))
    assert "(odd_part1[rs1[15:12]] << 15)" in describe(proposal).expression
    cases = re.findall(r": entry\d_odd_part0 = 4'h(\w);", build.verilog(proposal))
    assert [int(digit, 16) for digit in cases] == boxes[2]
    check_becomes(["new"], body, [proposal], rest)


@pytest.mark.parametrize("body", [CRC, SATURATION, CARRY, f"la t2, table; {LOOKUP}; slli a0, a0, 3"])
def test_a_unit_passes_the_lint_of_an_export(body, tmp_path):
    for latency in (1, 2):
        (tmp_path / "unit.v").write_text(build.verilog(whole(body), "unit", latency=latency))
        support.run(tmp_path, "verilator", "--lint-only", "-Wall", "unit.v")


def test_a_few_rotations_widen_to_all():
    spelled = "xor t0, a0, a1; srli t1, t0, {0}; slli t0, t0, {1}; or a0, t0, t1"
    few = Proposal.of(whole(spelled.format(n, 32 - n)).patterns[0] for n in (7, 12, 20))
    general = with_every_rotation(few)
    assert describe(general).expression == "ror(rs1 ^ rs2, k)"
    check_becomes(["new"], spelled.format(3, 29), [general])
    masks = Proposal.of(whole(f"xor t0, a0, a1; andi a0, t0, {mask}").patterns[0] for mask in (3, 5))
    assert with_every_rotation(masks) is None


def test_instructions_with_three_inputs_share_custom_2_with_the_others():
    wide = [whole(f"xor t0, a0, a1; srli t0, t0, {n}; add a0, t0, a2") for n in range(1, 8)]
    narrow = [whole(f"srli t0, a0, {n}; add a0, t0, a1") for n in range(1, 6)]
    rows = built_in_platform().with_units(build.units_of(wide + narrow[:4])).instructions(32)
    assert sorted(len(row.sources) for row in rows if row.match & 0x7F == 0b1011011) == [2] * 4 + [3] * 7
    with pytest.raises(InputError, match="counts as 4"):
        build.units_of(wide + narrow)


def check_listings(seed):
    """Runs both listings of each replacement, and compares every register that the second one writes."""
    text, count = random_program(seed), 0
    data = text[text.index(".section .rodata") :]
    for site in sites_of(analyse(text, inputs=2 + seed % 2)):
        patterns = {match.pattern for match in site.matches}
        offers = [
            *proposals_for(sorted(patterns - site.ratified.keys(), key=lambda each: each.order)),
            ALL_RATIFIED,
        ]
        plan, uses = site.cover(patterns), uses_of(offers, patterns)
        for match in plan.chosen.values():
            before, after = replacement(site, match, uses[match.pattern], plan.removed)
            old, new = (
                run("\n".join(["main:", *lines, "ret", data]), count, offers)[0] for lines in (before, after)
            )
            written = {line.split()[1].rstrip(",") for line in after if " " in line}
            assert [old[name] for name in written] == [new[name] for name in written], (before, after)
            count += 1
    assert count > 10


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.long) for n in range(2, 20))])
def test_the_listings_are_equivalent_as_printed(seed):
    check_listings(seed)
