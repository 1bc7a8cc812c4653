"""The Python API gives what the command line gives."""

import io

import pandas as pd
import pytest

import dse as api
from tests.test_reproduce import TOY_PAPER

TOY_WORKLOAD = """
include = ["toy"]
[[job]]
algorithm = "toy"
weight = 3
"""


def test_points_and_records(dse, toy, tmp_path):
    folder = tmp_path / "results"
    assert api.results(folder).empty
    assert api.evaluate(toy, {"padding": 2}, results=folder) == dse("eval", toy, "--set", "padding=2").json
    frame = api.explore(toy, "all", knobs={"lang": ["asm"]}, workers=1, propose=False, results=folder)
    assert sorted(frame["knob.padding"]) == [0, 1, 2]
    assert sorted(frame[frame.front].id) == sorted(record["id"] for record in dse("pareto").json)
    assert frame.equals(api.results(folder))
    lengths = (8, 8.0, 2 * frame["bytes"][0])
    assert len({api.evaluate(toy, bytes=length, results=folder)["id"] for length in lengths}) == 1
    with pytest.raises(api.InputError, match="max_cycles=-5: give a whole number from 1"):
        api.evaluate(toy, max_cycles=-5, results=folder)
    with pytest.raises(api.InputError, match="did you mean 'padding'"):
        api.evaluate(toy, {"pading": 2}, results=folder)


def test_a_pick(dse, toy, tmp_path):
    (workload := tmp_path / "work.toml").write_text(TOY_WORKLOAD)
    common = {"workers": 1, "results": tmp_path / "results", "quiet": True}
    with pytest.warns(UserWarning, match="not measured and could still win"):
        api.pick(workload, 1, **common)
    frame = api.pick(workload, "all", **common)
    assert frame.attrs == dse("pick", workload, "--budget", 0).json
    printed = pd.read_csv(io.StringIO(dse("pick", workload, "--budget", 0, "--format", "csv").stdout))
    assert list(frame.columns) == list(printed.columns)
    assert list(frame.cycles) == list(printed.cycles) == [3 * frame.job_cycles[0]]
    with pytest.raises(api.InputError, match="budget=-1"):
        api.pick(workload, -1, **common)


def test_a_paper(dse, toy, tmp_path):
    (paper := tmp_path / "paper.toml").write_text(TOY_PAPER)
    frame = api.reproduce(paper, "1", workers=1, results=tmp_path / "results", quiet=True)
    printed = dse("reproduce", paper, "--table", 1, "--workers", 1).json
    assert list(frame.published) == [1000, 2000, 2]
    assert frame.equals(pd.DataFrame(printed))


def test_where_no_proposal_gains_the_frame_is_empty_and_has_its_columns(toy, tmp_path):
    frame = api.propose(toy, workers=1, results=tmp_path / "results", quiet=True)
    assert frame[frame.speedup > 1].empty
    with pytest.raises(api.InputError, match="inputs=4: give a whole number from 2 to 3"):
        api.propose(toy, inputs=4, results=tmp_path / "results")
