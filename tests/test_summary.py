"""What `explore` ends with, tables for a paper, and figures for print."""

import re
import xml.etree.ElementTree as xml
from functools import partial
from types import SimpleNamespace

import pytest

from dse.build.api_sizes import open_catalog
from dse.reproducing.published import published_figures
from tests.support import run_dse, write_toy_kernel

SLOWLY = "nop\nnop\nnop"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The variant with a unit is three instructions shorter than the other."""
    folder = tmp_path_factory.mktemp("summary")
    toy = write_toy_kernel(folder / "toy", paddings=[0, 2], plain=f"{SLOWLY}\nnop", unit="rori t0, t0, 0")
    dse = partial(run_dse, folder)
    flags = ["--set", "lang=asm", "--set", "extra=plain,unit", "--workers", 1, "--no-propose"]
    explored = dse("explore", "--algs", toy, "--budget", "all", *flags, "--format", "table")
    records = {(r["knobs"]["extra"], r["knobs"]["padding"]): r for r in dse("pareto", "--all").json}
    return SimpleNamespace(
        dse=dse, folder=folder, explored=explored, base=records["plain", 0], best=records["unit", 0]
    )


def test_the_summary_has_the_fastest_points_without_units_and_with_them(site):
    (row,) = site.dse("pareto", "--summary").json
    assert (row["base_id"], row["best_id"]) == (site.base["id"], site.best["id"])
    assert row["speedup"] == round((site.best["cycles"] + 3) / site.best["cycles"], 4)
    assert row["ise_area_ge"] == site.best["area_ge"] - site.base["area_ge"] > 0
    assert (row["seen"], row["points"], row["exact"]) == (4, 7, False)  # C, and `extra=none`, are unseen


def test_explore_ends_with_that_summary_and_the_next_command(site):
    assert re.search(rf"toy +{site.base['id']} .* {site.best['id']} .* bitperm +all 4", site.explored.stdout)
    assert "`dse pareto --plot`" in site.explored.stderr


def test_limits_apply_before_the_summary_and_hide_nothing_that_was_seen(site):
    (row,) = site.dse("pareto", "--summary", "--limit", "ise_area_ge=0").json
    assert (row["base_id"], row["best_id"], row["speedup"], row["seen"]) == (site.base["id"], None, None, 4)


def test_a_speed_up_never_mixes_two_cores(dse, toy):
    dse("eval", toy, "--set", "core=pipe2")
    dse("eval", toy, "--set", "units=bitperm:rotate")
    rows = dse("pareto", "--summary").json
    assert [(row["core"], row["speedup"]) for row in rows] == [({}, None), ({"core": "pipe2"}, None)]
    assert "toy core=pipe2" in dse("pareto", "--summary", "--format", "table").stdout


def test_a_filter_keeps_only_points_that_have_the_knob(dse, toy):
    dse("eval", toy, "--set", "lang=c")
    padded = dse("eval", toy, "--set", "lang=asm", "--set", "padding=1").json
    assert [record["id"] for record in dse("pareto", "--all", "--set", "padding=1").json] == [padded["id"]]
    assert dse("pareto", "--all", "--set", "sm4-accel.rounds=1").json == []
    assert len(dse("pareto", "--all", "--set", "core.m=none").json) == 2


def test_columns_and_labels_make_a_table_for_booktabs(site):
    flags = ["--columns", "label,Cycles,knob.extra", "--labels", "*Before,After & co", "--format", "latex"]
    assert site.dse("compare", site.base["id"], site.best["id"], *flags).stdout.splitlines() == [
        r"\begin{tabular}{lrl}",
        r"\toprule",
        r"label & cycles & knob.extra \\",
        r"\midrule",
        rf"{{*}}Before & {site.base['cycles']} & plain \\",
        rf"After \& co & {site.best['cycles']} & unit \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    csv = site.dse("pareto", "--columns", "ram_bytes,id", "--set", "extra=unit", "--format", "csv").stdout
    assert csv == f"ram_bytes,id\n{site.best['ram_bytes']},{site.best['id']}\n"


def test_wrong_columns_and_labels_are_named(site):
    assert "did you mean 'cycles'" in site.dse("pareto", "--columns", "cyles", status=2).stderr
    assert "2 labels for 1 ids" in site.dse("compare", site.base["id"], "--labels", "a,b", status=2).stderr


def test_figures_for_print_are_one_column_wide_and_grey(site):
    site.dse("pareto", "--plot-format", "svg")
    for name in ("pareto.svg", "pareto-toy.svg"):
        text = (site.folder / "results" / name).read_text()
        assert xml.fromstring(text).get("width") == f"{3.4 * 72:g}pt"
        colours = re.findall(r"(?:fill|stroke): #(..)(..)(..)", text)
        assert colours and all(len(set(colour)) == 1 for colour in colours)
    assert "bitperm: " in text and "no units: " in text


def test_a_pdf_has_no_type_3_font(site):
    site.dse("pareto", "--plot", "--plot-format", "pdf")
    document = (site.folder / "results" / "pareto-toy.pdf").read_bytes()
    assert document.startswith(b"%PDF") and b"/FontFile2" in document and b"/Type3" not in document


def test_published_figures_are_those_of_the_whole_job():
    figures = {each.label: each.figures for each in published_figures(open_catalog())}
    # That paper has these in its tables 5 and 14.
    assert figures["nisanci2022: AES rv32i+crypto"].items() >= {"cycles": 438}.items()
    assert "code_bytes" in figures["nisanci2022: AES rv32i+crypto"]
    assert not any("area_ge" in each for each in figures.values())
