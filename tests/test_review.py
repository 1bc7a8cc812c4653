"""The design review, on the page of a pick and in the data sheet."""

import html
import re
from types import SimpleNamespace

import pytest

from dse.build.api_sizes import open_catalog
from dse.design.hardware import Hardware
from dse.export.datasheet import terms_of
from dse.report.review import not_covered
from tests.support import rendered, run_dse, write_toy_kernel

TOPICS = [
    *("Where the cycles go", "What more or less area would buy", "What binds"),
    *("Alternatives", "Leaks", "What is not covered"),
]
# The AES unit fits the limit, and SHA-256's does not fit beside it.
WORKLOAD = """
other_cycles = 1000

[limits]
ise_area_ge = 1000
code_bytes = 60000

[[job]]
algorithm = "aes128"
ops = ["encrypt"]
weight = 100
knobs = { lang = "asm", ise = ["base", "zkn"], sbox = "four-tables", key_schedule = "stored", unroll = 1 }

[[job]]
algorithm = "sha256"
knobs = { lang = "asm", ise = ["base", "zkn"], message_schedule = "on-the-fly", unroll = 8 }
"""
NAME = "<b>node&amp;"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("review")


@pytest.fixture(scope="module")
def picked(home):
    (home / f"{NAME}.toml").write_text(WORKLOAD)
    return run_dse(home, "pick", f"{NAME}.toml", "--workers", 1, "--plot").json


def data_sheet(home, stored_id):
    run_dse(home, "export", stored_id, "--out", stored_id)
    return (home / stored_id / "DATASHEET.md").read_text()


def assert_opens_with_the_decision(sentences, picked):
    added, gain, obstacle = sentences
    total, before = picked["cycles"] + 1000, picked["base_cycles"] + 1000
    saving = (picked["cycles"] - picked["binding"][0]["cycles_without"]) / total
    assert added.startswith("Add 2 instructions") and f"for {picked['ise_area_ge']} GE" in added
    assert f"{total:,} cycles a period in place of {before:,}" in gain
    assert float(re.search(r"([\d.]+) times as fast", gain)[1]) == pytest.approx(before / total, abs=0.01)
    assert "ise_area_ge, at 1,000 GE" in obstacle
    assert float(re.search(r"([\d.]+)%", obstacle)[1]) == pytest.approx(100 * saving, abs=0.5)


def test_the_page_opens_with_the_decision_and_draws_the_rungs_and_the_limit(home, picked):
    document = rendered(home / "results/pick.html", home / "profile")
    sentences = [html.unescape(text) for text in re.findall(r"<p>(.*?)</p>", document)[:3]]
    assert_opens_with_the_decision(sentences, picked)
    assert NAME in sentences[1] and "<b>node" not in document
    assert re.findall(r"<h2>(.*?)</h2>", document)[: len(TOPICS)] == TOPICS
    drawn = [text.strip() for text in re.findall(r'data-unformatted="([^"]*)"', document)]
    rungs = [text for text in drawn if re.match(r"\d\. (no units|adds)", text)]
    assert rungs == ["1. no units", "2. adds aes-sm4:aes-encrypt", "3. adds hash:sha256"]
    assert {"limit 1,000", "Without units", f"{picked['base_cycles'] + 1000:,}"} <= set(drawn)


def test_the_data_sheet_has_the_same_review_and_defines_the_s_box(home, picked):
    sheet = data_sheet(home, picked["id"])
    assert_opens_with_the_decision(sheet.splitlines()[2:5], picked)
    assert re.findall(r"^## (.*)", sheet, re.MULTILINE)[: len(TOPICS)] == TOPICS
    assert re.search(r"\| this design.*\n\| ─── the limit ─── \| 1,000 .*\n.* over the limit", sheet)
    assert "| code_bytes | 60,000 |" in sheet and "| ise_area_ge | 1,000 | 871 | yes |" in sheet
    assert "**The AES S-box.**" in sheet and "SHA-256's functions" not in sheet


def test_another_rung_says_that_it_is_not_the_choice_and_shows_its_leaks(home, picked):
    assert f"choice, {picked['id']}, and breaks the limit on ise_area_ge." in data_sheet(
        home, picked["ladder"][-1]["id"]
    )
    sheet = data_sheet(home, picked["base"]["id"])
    assert "**Caution:** Some of this code is not constant-time" in sheet
    assert "Add no instructions" in sheet and "breaks the limit" not in sheet
    assert re.search(r"\| no \| An address depends on a secret \| aes128_encrypt \|", sheet)


def test_a_point_is_compared_with_the_fastest_without_units(home, picked):
    job = picked["jobs"][0]
    sheet = data_sheet(home, job["id"])
    assert f"| encrypt | {job['base_cycles']:,} | {job['cycles']:,} |" in sheet


def test_every_table_that_a_built_in_instruction_names_is_defined():
    platform = open_catalog().platform
    named = {
        "S-box": "S-box",
        "Sub(Bytes|Word)": "S-box",
        "Mix": "MixColumns",
        "SM4": "0x1f5",
        "idx": "0x1009",
    }
    for unit in platform.units.values():
        hardware = Hardware.of(platform, {"units": unit.name, "core.xlen": unit.xlens[0]})
        semantics, terms = " ".join(row.does for row in hardware.instructions), str(dict(terms_of(hardware)))
        assert [
            name for name, word in named.items() if re.search(name, semantics) and word not in terms
        ] == []


@pytest.mark.long
def test_the_tables_of_a_proposal_are_printed_in_full(dse, tmp_path):
    proposals = dse("propose", "--algs", "tdea", "--set", "ise=base", "--top", 2).json
    proposal = next(each for each in proposals if each["tables"])
    sheet = data_sheet(tmp_path, proposal["results"][0]["point"])
    printed = {
        name: [int(word, 16) for word in listing.split()]
        for name, listing in re.findall(r"The table (\w+) of .*\n\n```text\n([^`]*)```", sheet)
    }
    assert printed == proposal["tables"] != {}


def test_a_command_in_the_pages_advice_is_set_as_code(dse, tmp_path):
    write_toy_kernel(tmp_path / "toy", paddings=(0,))
    (tmp_path / "toy.toml").write_text('[[job]]\nalgorithm = "./toy"\nknobs = { lang = "asm" }\n')
    dse("pick", "toy.toml", "--workers", 1, "--plot")
    assert "<code>dse propose</code>" in (tmp_path / "results/pick.html").read_text()


def test_a_programs_review_does_not_deny_that_its_core_has_caches():
    program = SimpleNamespace(algorithm="boot", known_answers="base point", warm_cycles=None)
    conditions = not_covered([program], "vexriscv", {}, "generic", has_energy=False)[0]
    assert "with any caches empty at the start" in conditions
