import csv
import json
import re
from collections import Counter

import pytest

from dse.build.api_sizes import open_catalog
from dse.design.space import read_space
from dse.errors import InputError
from dse.measure.request import Options
from dse.reproducing import views
from dse.reproducing.best import contests
from dse.reproducing.comparison import UNEXPLAINED, compare
from dse.reproducing.formula import FormulaParser
from dse.reproducing.orders import Orders
from dse.reproducing.papers import published_points, read_paper, shipped_papers
from dse.workers.workspace import Workspace
from tests.support import OSU018, ROOT, SHARED, write_toy_kernel

PAPERS = [path.stem for path in shipped_papers()]

# The toy sets its key in 3 instructions, and encrypts in 5 and its padding.
TOY_PAPER = """
title = "A <b>toy</b>"
include = ["toy"]

[points]
"plain toy" = "toy padding=0"
"padded toy" = "plain toy padding=2"

[labels]
Padding = { measure = "region_cycles('padding')" }

[[table]]
name = "1"
unit = "cycles"
basis = "other-core"
point = "{row} toy"
baseline_row = "padded"
why_higher = "Ours is slower."
why_lower = "Ours is faster."
columns = [{ name = "All", measure = "cycles", note = "One block." }, "Padding"]
[table.rows]
plain = [1000, "-"]
padded = [
    { published = 2000, note = "Misprinted.", best_within = { code_bytes = ["2", "Code", "Value"] } },
    2,
]

[[table]]
name = "2"
unit = "x"
basis = "other-code"
point = "padded toy"
columns = ["Value"]
[table.rows]
Code = { published = 32, measure = "code_bytes" }
Growth = { published = 1.25, measure = "instructions / at('padding=0', instructions)" }
Blocks = { published = 21, measure = "op_instructions('encrypt')", set = "bytes=12" }
Loads = { published = 1, measure = "mnemonic_instructions('lw')" }
Twice = { published = "?", measure = "2 * cell('1', 'padded', 'Padding')" }
Clock = { published = 50, basis = "echoed" }
Power = { published = 3, empty = "No power model." }
Energy = { published = 3, measure = "cell('2', 'Power', 'Value') * cycles" }

[[table]]
name = "3"
unit = "share"
basis = "same"
point = "{row} toy"
measure = "instructions"
normalise = true
columns = ["</script>"]
[table.rows]
plain = [0.8]
padded = [1]
"""

ONE_CELL = """
title = "One cell"
include = ["toy"]
[[table]]
name = "1"
unit = "cycles"
basis = "same"
point = "toy"
measure = "cycles"
columns = ["a"]
[table.rows]
r = [1]
"""


@pytest.fixture
def write_paper(tmp_path, toy):
    def write(text):
        (tmp_path / "paper.toml").write_text(text)
        return tmp_path / "paper.toml"

    return write


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "results", workers=1, quiet=True)


def reproduce(path, workspace, tables=()):
    paper = read_paper(path, workspace.catalog)
    comparisons = compare(paper, workspace, tables)
    rows = views.rows(paper, comparisons, contests(paper, comparisons, workspace))
    return {(row["row"], row["column"]): row for row in rows}


def as_published(text):
    try:
        return float(text)
    except ValueError:
        return text


@pytest.mark.parametrize("name", PAPERS)
def test_a_shipped_paper_has_exactly_the_published_cells(name):
    source = SHARED / "papers" / f"{name}.csv"
    if not source.exists():
        pytest.skip("the published figures are not beside the checkout")
    with source.open(encoding="utf-8") as file:
        expected = {
            (row["table"], row["row"], row["column"]): (as_published(row["value"]), row["unit"])
            for row in csv.DictReader(file)
        }
    cells = read_paper(name, open_catalog()).cells
    assert {key: (cell.published, cell.unit) for key, cell in cells.items() if cell.printed} == expected


@pytest.mark.parametrize("name", PAPERS)
def test_every_formula_of_a_shipped_paper_names_things_that_exist(name, workspace):
    paper = read_paper(name, workspace.catalog, has_library=True)
    formulas = FormulaParser(paper, Orders(workspace))
    measured = [cell for cell in paper.cells.values() if cell.measure and not cell.empty]
    assert all(formulas.of(cell).expression.needs for cell in measured if cell.basis != "echoed")


@pytest.mark.long
def test_the_counts_by_mnemonic_add_up_on_a_core_with_compressed_instructions(workspace):
    found = reproduce("marshall2021", workspace, ["6"])
    totals = {row: cell["measured"] for (row, column), cell in found.items() if column == "Total"}
    sums = Counter()
    for (row, column), cell in found.items():
        sums[row] += cell["measured"] if column != "Total" else 0
    assert len(totals) == 8
    assert sums == totals


@pytest.mark.parametrize("name", PAPERS)
def test_the_reference_results_explain_every_large_difference(name):
    assert UNEXPLAINED not in (ROOT / "results" / "reference" / f"{name}.csv").read_text()


@pytest.mark.long
@pytest.mark.parametrize("name", ["nisanci2022", "marshall2021"])
def test_a_shipped_paper_is_measured_and_its_differences_are_explained(name, workspace):
    comparisons = compare(read_paper(name, workspace.catalog), workspace)
    assert [
        str(found.cell.key) for found in comparisons if found.measured is None and not found.cell.empty
    ] == []
    assert [str(found.cell.key) for found in comparisons if UNEXPLAINED in found.note] == []


def test_the_published_points_lie_in_the_default_space():
    catalog = open_catalog()
    points = {label: point for point, labels in published_points(catalog).items() for label in labels}
    ours = {label: point for label, point in points.items() if label.startswith("nisanci2022: ")}
    assert len(set(ours.values())) == 22
    assert ours["nisanci2022: AES rv32i+crypto"].changes["ise"] == "zkn"
    space = read_space("default", catalog)
    assert all(
        point in space.points(catalog.kernel(point.algorithm), catalog.platform) for point in ours.values()
    )


def test_the_wide_space_holds_the_points_of_marshall2021():
    catalog = open_catalog()
    wide = set(read_space("wide", catalog).points(catalog.kernel("aes128"), catalog.platform))
    paper = read_paper("marshall2021", catalog)
    assert {paper.targets.resolve(name, "") for name in paper.points} <= wide


def test_each_kind_of_cell(write_paper, workspace):
    rows = reproduce(write_paper(TOY_PAPER), workspace)
    assert {row: cell["measured"] for (row, column), cell in rows.items() if column == "Value"} == {
        "Code": 40,
        "Growth": 1.25,
        "Blocks": 21,
        "Loads": 3,
        "Clock": 50,
        "Power": None,
        "Energy": None,
    }
    assert (rows["padded", "Padding"]["measured"], rows["padded", "Padding"]["ratio"]) == (2, 1)
    assert ("plain", "Padding") not in rows
    assert [rows[row, "</script>"]["measured"] for row in ("plain", "padded")] == [0.8, 1]
    assert rows["Clock", "Value"]["ratio"] is None
    assert rows["Energy", "Value"]["note"] == "No power model."
    assert rows["Loads", "Value"]["note"] == UNEXPLAINED
    assert rows["Code", "Value"]["note"] == ""  # exactly 25% more

    plain, padded = rows["plain", "All"], rows["padded", "All"]
    assert (plain["instructions"], padded["instructions"]) == (8, 10)
    assert plain["measured"] == workspace.stored(plain["point"]).cycles > 8
    assert padded["note"] == "Ours is faster. One block. Misprinted."
    assert plain["published_reduction"] == 50
    assert plain["measured_reduction"] == pytest.approx(
        100 - 100 * plain["measured"] / padded["measured"], abs=0.01
    )
    assert (padded["best_code_bytes"], padded["best_cycles"]) == (32, plain["measured"])


@pytest.mark.parametrize("limit", [28, 32, 60])
def test_the_best_point_is_the_fastest_that_fits(limit, write_paper, workspace):
    path = write_paper(TOY_PAPER.replace("published = 32", f"published = {limit}"))
    best = reproduce(path, workspace, ["1"])["padded", "All"]
    catalog = workspace.catalog
    records = workspace.measure(
        read_space("default", catalog).points(catalog.kernel("toy"), catalog.platform)
    )
    fitting = [record.cycles for record in records if record.code_bytes <= limit]
    assert best["best_cycles"] == min(fitting, default=None)


def test_a_second_run_measures_nothing(write_paper, workspace, monkeypatch):
    path = write_paper(TOY_PAPER)
    first = reproduce(path, workspace)
    again = Workspace(workspace.results, workers=1, quiet=True)
    monkeypatch.setattr(again, "pool_for", lambda count: pytest.fail(f"{count} tasks ran again"))
    assert reproduce(path, again) == first
    assert workspace.measured > 0


def test_a_figure_on_request_is_measured_for_the_cell_that_names_it(write_paper, workspace):
    row = reproduce(write_paper(ONE_CELL.replace('measure = "cycles"', 'measure = "toggles"')), workspace)[
        "r", "a"
    ]
    asking = Workspace(workspace.results, Options(requested=frozenset(["toggles"])), workers=1, quiet=True)
    [record] = asking.measure([workspace.stored(row["point"]).point])
    assert row["measured"] == record.toggles > 0


CLOCK_AND_POWER = """
[table.rows.Clock]
published = 50
basis = "echoed"
with_library = { basis = "other-library", point = "pipe5", measure = "1000 / period_ns" }
[table.rows.Power]
published = 0.03
measure = "logic_energy_nj / cycles / voltage / voltage"
"""


def test_frequency_and_power_need_a_cell_library(dse, write_paper, toy):
    paper = write_paper(ONE_CELL + CLOCK_AND_POWER)
    cycles, clock, power = dse("reproduce", paper).json
    assert (clock["measured"], clock["basis"], clock["ratio"], power["measured"]) == (
        50,
        "echoed",
        None,
        None,
    )
    assert "give it with --liberty" in power["note"]

    _, clock, power = dse("reproduce", paper, "--liberty", OSU018).json
    record = dse("eval", toy, "--liberty", OSU018, "--timing").json
    assert (clock["measured"], clock["basis"]) == (round(1000 / record["period_ns"], 4), "other-library")
    per_cycle = sum(record["energy_by_module"]["core"].values()) / cycles["measured"]
    assert power["measured"] == pytest.approx(per_cycle / 1.8**2, abs=1e-4)


def test_a_cycle_limit_skips_rows_until_it_is_raised(write_paper, workspace):
    path = write_paper(ONE_CELL)
    hurried = Workspace(workspace.results, Options(max_cycles=2), workers=1, quiet=True)
    [skipped] = compare(read_paper(path, hurried.catalog), hurried)
    assert (skipped.measured, skipped.failed) == (None, False)
    assert "--max-cycles" in skipped.note
    assert reproduce(path, workspace)["r", "a"]["instructions"] == 8


def test_the_command_prints_one_table_and_draws_it(dse, write_paper, tmp_path):
    [row, _] = dse("reproduce", write_paper(TOY_PAPER), "--table", "3", "--plot", "--workers", 1).json
    assert (
        row.items() >= {"paper": "paper", "table": "3", "published": 0.8, "ratio": 1, "basis": "same"}.items()
    )
    page = (tmp_path / "results" / "paper.html").read_text()
    assert "A &lt;b&gt;toy" in page
    assert not re.search(r"<script[^>]*\ssrc=", page)
    traces = json.JSONDecoder().raw_decode(re.split(r'"figure-3",\s*', page)[-1])[0]
    assert [(trace["name"], trace["y"]) for trace in traces[:2]] == [
        ("plain, published", [0.8]),
        ("plain, measured", [0.8]),
    ]
    dse("reproduce", write_paper(TOY_PAPER), "--table", "3", "--plot-format", "svg", "--workers", 1)
    assert "<!-- measured -->" in (tmp_path / "results" / "paper-3.svg").read_text()


def test_a_wrong_point_gives_no_figure(dse, write_paper, toy):
    write_toy_kernel(toy, broken="addi t0, t0, 1")
    done = dse(
        "reproduce", write_paper(ONE_CELL.replace('point = "toy"', 'point = "toy extra=broken"')), status=1
    )
    assert done.json[0]["measured"] is None
    assert "is wrong" in done.json[0]["note"]


def test_the_example_in_the_manual(tmp_path, workspace):
    [example] = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "papers.md").read_text(), re.DOTALL)
    (tmp_path / "example.toml").write_text(example)
    rows = reproduce(tmp_path / "example.toml", workspace)
    assert rows["Extended", "1 KB"]["measured_reduction"] > 0
    assert rows["Unit", "Area"]["measured"] > 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("r = [1]", "r = [1, 2]", "paper.toml:12: row 'r' has 2 values for 1 columns"),
        ("r = [1]", "r = [true]", "True is not a published value"),
        ('columns = ["a"]', "", "table 1 needs `columns`"),
        (
            'columns = ["a"]\n[table.rows]\nr = [1]',
            'columns = ["a", "a"]\n[table.rows]\nr = [1, 1]',
            "given twice",
        ),
        ("measure =", "mesure =", "paper.toml:9: unknown key 'mesure'; did you mean 'measure'?"),
        ('measure = "cycles"', "", "table 1, row 'r', column 'a': nothing is measured here"),
        ('measure = "cycles"', 'measure = "cycels"', "unknown name 'cycels'; did you mean 'cycles'?"),
        ('measure = "cycles"', 'measure = "cycles +"', "cannot read 'cycles +'"),
        ('measure = "cycles"', 'measure = "at(cycles)"', "write at('POINT', EXPRESSION)"),
        ('measure = "cycles"', "measure = \"cell('1', 'r', 'b')\"", "there is no cell at table 1, row 'r'"),
        ('measure = "cycles"', "measure = \"cell('1', 'r', 'a')\"", "depends on itself"),
        ('measure = "cycles"', 'measure = "op_cycles"', "gives no number or text"),
        ('measure = "cycles"', "measure = \"op_cycles('hash')\"", "column 'a': unknown operation of the job"),
        ('measure = "cycles"', 'measure = "cycles / static_bytes"', "division by zero"),
        ('measure = "cycles"', "measure = \"region_cycles('pading')\"", "unknown region 'pading'"),
        ('measure = "cycles"', "measure = \"region_cycles('encrypt')\"", "unknown region 'encrypt'"),
        ('measure = "cycles"', "measure = \"mnemonic_cycles('lw', 'xorr')\"", "did you mean 'xor'?"),
        ('measure = "cycles"', "measure = \"mnemonic_cycles('mv')\"", "mv is a pseudo-instruction"),
        ('measure = "cycles"', 'measure = "mnemonic_cycles()"', "no mnemonic is named"),
        ('measure = "cycles"', "measure = \"fpga('xilnx', 'luts')\"", "column 'a': unknown FPGA family"),
        ('point = "toy"', "", "there is no point to measure"),
        ('point = "toy"', 'point = "tox"', "column 'a': unknown point, algorithm, core or unit 'tox'"),
        ('point = "toy"', 'point = "toy padding=7"', "unknown value of padding '7'"),
        ('point = "toy"', 'point = "toy bytes=many"', "bytes=many is not a length"),
        ('point = "toy"', 'point = "toy {size}"', "nothing sets {size}"),
        ('basis = "same"', 'basis = "similar"', "unknown basis 'similar'"),
        ('basis = "same"', 'basis = "same"\nbaseline_row = "q"', "there is no cell at table 1, row 'q'"),
        ("r = [1]", 'r = [1]\n[[figure]]\ntitle = "t"\ntables = ["2"]', "paper.toml:15: unknown table '2'"),
    ],
)
def test_a_mistake_is_named_with_its_place(old, new, message, write_paper, workspace):
    with pytest.raises(InputError, match=re.escape(message)) as error:
        reproduce(write_paper(ONE_CELL.replace(old, new)), workspace)
    assert "paper.toml" in str(error.value)


def test_unknown_papers_and_tables(dse):
    assert "did you mean 'nisanci2022'" in dse("reproduce", "nisanci2020", status=2).stderr
    assert "unknown table '99'" in dse("reproduce", "nisanci2022", "--table", 99, status=2).stderr
    assert "--table needs a paper" in dse("reproduce", "--table", 1, status=2).stderr
    assert [paper["name"] for paper in dse("list", "papers").json] == PAPERS
