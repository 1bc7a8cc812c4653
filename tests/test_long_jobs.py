"""What a pick does to keep jobs of millions of cycles affordable."""

from dse.export.answers import job_scripts
from dse.export.shipment import load_shipment
from dse.measure.interleaving import Interleaving
from dse.picking import measuring
from dse.picking.variant_space import VariantSpace
from dse.picking.workload import read_workload
from dse.workers.workspace import Workspace
from tests.picking import picked_in
from tests.support import write_toy_kernel

# Three instructions and a taken branch, 200,000 times.
WAIT = "li t2, 200000\n1:\n    addi t2, t2, -1\n    nop\n    bnez t2, 1b"
JOB = '[[job]]\nalgorithm = "./{}"\nops = ["encrypt"]\nknobs = {{ lang = "asm", extra = "{}" }}\n'


def test_the_search_gives_a_long_job_fewer_points(tmp_path, monkeypatch):
    write_toy_kernel(tmp_path / "quick", paddings=range(20))
    write_toy_kernel(tmp_path / "slow", paddings=range(20), wait=WAIT)
    (tmp_path / "both.toml").write_text(JOB.format("quick", "none") + JOB.format("slow", "wait"))
    monkeypatch.setattr(measuring, "DEFAULT_POINTS", 16)
    monkeypatch.setattr(VariantSpace, "one_for_each_value", lambda _: [])
    with Workspace(tmp_path / "results", workers=1, quiet=True) as workspace:
        workload = read_workload(tmp_path / "both.toml", workspace.catalog)
        spaces = [VariantSpace(workspace, algorithm, sees_clock=False) for algorithm in workload.algorithms]
        for _ in range(2):  # the second time measures nothing
            measuring.Measuring(workspace, workload, spaces).top_up()
            assert [(space.point_cost, len(space.known)) for space in spaces] == [(1, 8), (4, 2)]


def test_only_the_export_repeats_a_long_jobs_known_answers(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", wait=WAIT)
    for extra, in_the_pick in (("none", True), ("wait", False)):
        record = dse("eval", toy, "--set", f"extra={extra}").json
        with Workspace(tmp_path / "results") as workspace:
            shipment = load_shipment(workspace, record["id"])
        known_output = shipment.benches[0].known_answers[1].fields["output"]
        turns = Interleaving(shipment.image, shipment.benches, shipment.records, [1]).turns
        assert any(turn.call.vector.fields["output"] == known_output for turn in turns) == in_the_pick
        assert job_scripts(shipment)["tests/1-toy.txt"].count(f"expect {known_output.hex()}") == 1


def test_a_long_job_that_leaks_gets_more_inputs_only_for_a_deadline(tmp_path):
    write_toy_kernel(tmp_path / "slow", paddings=[0], wait=f"{WAIT}\n    bnez t0, 2f\n2:")
    job = JOB.format("slow", "wait")
    picks = [picked_in(tmp_path, text)[0] for text in (job, f"{job}max_cycles = 2_000_000\n")]
    assert [(pick.constant_time, pick.jobs[0].inputs) for pick in picks] == [(False, 2), (False, 4)]
