"""What a pick measures first on a small budget, and what it says beyond the choice."""

import pytest

from dse.report import pick_tables
from tests.picking import picked_in
from tests.support import write_toy_kernel

GHASH = """
limits = { ise_area_ge = 1500 }
[[job]]
algorithm = "ghash"
knobs = { lang = "asm", ise = ["base", "bitmanip+clmul"] }
"""


def test_a_small_budget_goes_to_the_form_of_a_unit_that_fits(tmp_path):
    first, measured = picked_in(tmp_path, GHASH, budget=2)
    assert (measured, first.units) == (2, ())
    assert [(each.algorithm, "clmul.latency" in each.knobs) for each in first.explanation.promising] == [
        ("ghash", True)
    ]
    assert next(iter(pick_tables.summary(first))) == "caution"
    assert "could still win" in pick_tables.caveat(first) and "clmul.latency" in pick_tables.caveat(first)
    assert pick_tables.summary(first)["binding limit"].endswith("among the measured variants")

    second, measured = picked_in(tmp_path, GHASH, budget=2)
    assert measured == 2
    assert "clmul" in second.units and second.knobs["clmul.latency"] > 1
    assert second.ise_area_ge <= 1500 and second.cycles < first.cycles / 2


AES = 'lang = "asm", key_schedule = "stored", ise = "zkn"'
RARE_HASH = f"""
[[job]]
algorithm = "aes128"
ops = ["encrypt"]
weight = 10_000
knobs = {{ {AES}, unroll = 1 }}
[[job]]
algorithm = "sha256"
knobs = {{ lang = "asm", ise = ["base", "zkn"], message_schedule = "stored", unroll = 1 }}
"""


def test_the_knee_does_without_a_unit_that_gains_almost_nothing(tmp_path):
    pick, _ = picked_in(tmp_path, RARE_HASH)
    knee = pick.explanation.knee
    assert (pick.units, knee.units) == (("aes-sm4", "hash"), ("aes-sm4",))
    assert pick.cycles < knee.cycles < 1.01 * pick.cycles
    assert f"{knee.id} (aes-sm4:aes-encrypt) saves" in pick_tables.summary(pick)["knee"]
    assert pick_tables.caveat(pick) == ""

    frequent, _ = picked_in(tmp_path, RARE_HASH.replace("10_000", "100"))
    assert frequent.explanation.knee.id == frequent.id


@pytest.mark.parametrize(("weight", "copies"), [(0.001, 1), (1, 2)])
def test_one_copy_of_a_shared_kernel_is_worth_half_a_percent(tmp_path, weight, copies):
    pick, _ = picked_in(
        tmp_path,
        f"""
        [[job]]
        algorithm = "aes128-ctr"
        knobs = {{ {AES}, unroll = 1 }}
        [[job]]
        algorithm = "aes128"
        ops = ["encrypt"]
        weight = {weight}
        knobs = {{ {AES} }}
        """,
    )
    assert len({job.record.knobs["unroll"] for job in pick.jobs}) == copies
    fastest = pick.explanation.fastest
    if copies == 1:
        assert fastest.cycles < pick.cycles < 1.005 * fastest.cycles and pick.code_bytes < fastest.code_bytes
    else:
        assert fastest is None


SHA256 = """[[job]]
algorithm = "sha256"
knobs = { lang = "asm", message_schedule = "stored", unroll = 1, ise = ISE }"""


@pytest.mark.parametrize(
    ("text", "budget", "reason"),
    [
        ('[[job]]\nalgorithm = "./toy"\nknobs = { lang = "c" }', None, "its kernel has no code for any unit"),
        (SHA256.replace("ISE", '"base"'), None, "the workload's knobs allow only code for the base ISA"),
        (SHA256.replace("ISE", '["base", "zkn"]'), 1, "no variant that uses a unit is measured yet"),
        (
            "limits = { ise_area_ge = 9 }\n" + SHA256.replace("ISE", '["base", "zkn"]'),
            None,
            "do not fit the limits",
        ),
    ],
    ids=["kernel", "knobs", "budget", "limits"],
)
def test_it_says_why_a_job_uses_no_unit(tmp_path, text, budget, reason):
    write_toy_kernel(tmp_path / "toy")
    (without,) = picked_in(tmp_path, text, budget)[0].explanation.jobs_without_units
    assert without.job == 1 and reason in without.reason
