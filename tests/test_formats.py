"""What a release stored opens whole. tests/data/format1 is a project that the first release wrote."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from dse.rewrite.proposal import Proposal
from dse.store.database import Store
from dse.store.proposals import Proposals
from tests.support import ROOT

FORMAT_1 = ROOT / "tests" / "data" / "format1"
SAME_WITH_THE_SAME_TOOLS = ("cycles", "instructions", "code_bytes", "static_bytes", "area_ge", "isa")


def rows(query):
    with closing(sqlite3.connect(f"file:{FORMAT_1}/results/store.sqlite?immutable=1", uri=True)) as store:
        return [json.loads(text) for (text,) in store.execute(query)]


RECORDS = {record["id"]: record for record in rows("SELECT record FROM records")}
PICKS = rows("SELECT document FROM documents WHERE kind = 'pick'")


def as_far_as(stored, opened):
    """What was opened, without the fields that later releases have added."""
    if isinstance(stored, dict):
        return {name: as_far_as(value, opened[name]) for name, value in stored.items()}
    if isinstance(stored, list):
        return [as_far_as(*pair) for pair in zip(stored, opened, strict=True)]
    return opened


@pytest.fixture(autouse=True)
def project(tmp_path):
    """The project has moved since it was stored, as users' projects do."""
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)


def test_every_record_opens_whole_and_is_stale(dse):
    opened = {record["id"]: record for record in dse("pareto", "--stale").json}
    assert opened.keys() == RECORDS.keys()
    for point_id, stored in RECORDS.items():
        assert as_far_as(stored, opened[point_id]) == stored | {"stale": True}


def test_every_proposal_opens_whole_under_its_name(tmp_path):
    store = Store(tmp_path / "results")
    ((name, stored),) = store.documents("proposal").items()
    proposal = Proposals(store).get(name)
    assert Proposal.of(list(proposal.patterns)).name == name
    other = Store(tmp_path / "other")
    Proposals(other).put(proposal)
    assert json.dumps(other.document("proposal", name)) == json.dumps(stored)


def test_every_pick_opens_with_its_figures(dse):
    opened = dse("compare", *(pick["id"] for pick in PICKS)).json
    for stored, entry in zip(PICKS, opened, strict=True):
        for name in stored.keys() - {"speedup"}:  # a comparison gives that over its first entry
            assert as_far_as(stored[name], entry[name]) == stored[name]


@pytest.mark.parametrize(
    "point_id", ["02fff8fa9e", "2a8463dabf", "b780a5894f"], ids=["own kernel", "own unit", "proposal"]
)
def test_a_stored_point_is_measured_again_under_its_id(dse, point_id):
    again, stored = dse("eval", "--point", point_id).json, RECORDS[point_id]
    assert (again["id"], again["status"], again["groups"]) == (point_id, "ok", stored["groups"])
    if again["tools"] == stored["tools"]:
        for name in SAME_WITH_THE_SAME_TOOLS:
            assert again[name] == stored[name]


def test_the_space_and_the_workload_give_the_same_ids(dse):
    dse("explore", "--space", "mine.toml", "--budget", "all", "--no-propose", "--workers", 1)
    assert {record["id"] for record in dse("pareto", "--all").json} < RECORDS.keys()
    dse("refresh", "--workers", 1)  # a pick offers only the proposals that have current records
    assert dse("pick", "product.toml", "--workers", 1).json["id"] in {pick["id"] for pick in PICKS}


def test_refresh_is_the_upgrade_step(dse):
    assert dse("pareto").json == []
    refreshed = dse("refresh", "--all", "--workers", 1).json
    assert {(row["id"], row["status"]) for row in refreshed} == {(point_id, "ok") for point_id in RECORDS}
    assert {record["id"] for record in dse("pareto", "--all").json} == RECORDS.keys()
