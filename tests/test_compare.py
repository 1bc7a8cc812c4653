import csv
import io
from functools import partial
from types import SimpleNamespace

import pytest

from dse.report import compare
from tests.support import run_dse, write_toy_kernel


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    write_toy_kernel(folder / "my_toy", paddings=(8, 0))
    (folder / "w.toml").write_text('[[job]]\nalgorithm = "my_toy"\nweight = 3\nknobs = { lang = "asm" }\n')
    dse = partial(run_dse, folder)
    picked = dse("pick", "w.toml", "--workers", 1).json
    slow, fast = sorted(dse("pareto", "--all").json, key=lambda record: -record["cycles"])
    return SimpleNamespace(dse=dse, slow=slow, fast=fast, picked=picked)


def test_points_and_picks_side_by_side(site):
    done = site.dse("compare", site.slow["id"], site.fast["id"][:5], site.picked["id"])
    slow, fast = site.slow["cycles"], site.fast["cycles"]
    assert [row["id"] for row in done.json] == [site.slow["id"], site.fast["id"], site.picked["id"]]
    assert [row["cycles_per_byte"] for row in done.json] == [slow / 4, fast / 4, fast / 4]
    assert [row["speedup"] for row in done.json] == [1, *[round(slow / fast, 4)] * 2]
    assert "the jobs differ" in done.stderr


def test_latex_and_csv(site):
    ids = site.slow["id"], site.fast["id"]
    latex = site.dse("compare", *ids, "--format", "latex")
    assert r"my\_toy" in latex.stdout
    assert r"cycles\_per\_byte & speedup" in latex.stdout
    assert not latex.stderr
    rows = csv.DictReader(io.StringIO(site.dse("compare", *ids, "--format", "csv").stdout))
    assert [int(row["code_bytes"]) for row in rows] == [site.slow["code_bytes"], site.fast["code_bytes"]]


def test_an_unknown_id(site):
    assert "unknown point 'zzzz'" in site.dse("compare", site.slow["id"], "zzzz", status=2).stderr


def test_unequal_entries_are_pointed_out(site):
    failed = {**site.fast, "status": "failed", "reason": "it hangs", "cycles": None}
    entries = compare.compared([site.slow, failed, {**site.fast, "stale": True, "library": "own"}])
    assert (entries[1]["speedup"], entries[1]["cycles_per_byte"]) == (None, None)
    cautions = "\n".join(compare.cautions(entries))
    assert all(words in cautions for words in ("failed: it hangs", "is stale", "different cell libraries"))
