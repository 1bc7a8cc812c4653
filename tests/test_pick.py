"""`dse pick` with the real tools."""

import math
from functools import partial
from itertools import product
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from dse.build.api_sizes import open_catalog
from dse.design.hardware import Hardware
from dse.errors import InputError
from dse.measure.area import measure_area
from dse.measure.bench import Bench
from dse.measure.design import Design
from dse.measure.simulator import Simulator
from dse.picking.solver import Solver
from dse.picking.steps import NothingFits, pick
from dse.picking.workload import Limit, read_workload
from dse.report import pick_tables
from dse.report.printed_pick import print_pick
from dse.workers.picks import image_of, selection_of, stored_pick
from dse.workers.workspace import Workspace
from tests.picking import DEEP, picked_in, write_deep_unit
from tests.support import ROOT, run_dse, write_toy_kernel

AES_KNOBS = (
    'knobs = { lang = "asm", ise = ["base", "zkn"], sbox = "byte", key_schedule = "stored", unroll = 1 }'
)
JOBS = f"""
[[job]]
algorithm = "aes128"
ops = ["encrypt"]
weight = 10
{AES_KNOBS}

[[job]]
algorithm = "sha256"
weight = 3
knobs = {{ lang = "asm", ise = ["base", "bitmanip", "zkn"], message_schedule = "stored", unroll = 1 }}

[[job]]
algorithm = "aes128-ctr"
{AES_KNOBS}
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A store with every variant of three jobs, of which two can share code."""
    folder = tmp_path_factory.mktemp("pick")

    def write(head=""):
        (folder / "node.toml").write_text(head + JOBS)
        return folder / "node.toml"

    def picked(head="", budget=None):
        with Workspace(folder / "results", workers=1, quiet=True) as workspace:
            result = pick(workspace, read_workload(write(head), workspace.catalog), budget)
        return {**result.to_answer(), "measured": workspace.measured}

    first = picked()
    workspace = Workspace(folder / "results", workers=1)
    return SimpleNamespace(
        folder=folder,
        write=write,
        pick=picked,
        first=first,
        workspace=workspace,
        dse=partial(run_dse, folder),
    )


@pytest.fixture(scope="module")
def every_choice(site):
    """The figures of each combination, linked and synthesized without the solver."""
    workspace, choices = site.workspace, []
    for records in product(*map(workspace.records, ("aes128", "sha256", "aes128-ctr"))):
        if len({r.changes.get("aes-sm4.latency") for r in records if "aes-sm4" in r.units}) > 1:
            continue  # the jobs share one form of the unit
        image = image_of(workspace, selection_of(workspace, records))
        choices.append(
            {
                "cycles": sum(weight * r.cycles for weight, r in zip((10, 3, 1), records, strict=True)),
                "ise_area_ge": measure_area(Design(image.hardware)).ise_area_ge,
                "code_bytes": image.sizes.code,
                "static_bytes": image.sizes.static,
                "ram_bytes": sum(r.context_bytes for r in records) + max(r.stack_bytes for r in records),
            }
        )
    return choices


def test_every_limit_gives_what_brute_force_gives(site, every_choice):
    solver = Solver(site.workspace, read_workload(site.write(), site.workspace.catalog))
    edges = {
        name: [math.inf, *{choice[name] - less for choice in every_choice for less in (0, 0.25)}]
        for name in ("ise_area_ge", "code_bytes", "static_bytes", "ram_bytes")
    }
    answers = set()
    for other in ("code_bytes", "static_bytes", "ram_bytes"):
        for area, size in product(edges["ise_area_ge"], edges[other]):
            fitting = [c for c in every_choice if c["ise_area_ge"] <= area and c[other] <= size]
            expected = min(((c["cycles"], c["ise_area_ge"]) for c in fitting), default=None)
            choice = solver.best({Limit("ise_area_ge"): area, Limit(other): size})
            assert (choice and (choice.cycles, choice.figure("ise_area_ge"))) == expected, (area, other, size)
            answers.add(expected)
    assert len(every_choice) == 21
    assert len(answers) > 4


def test_shared_code_counts_once_and_set_up_counts_too(site, every_choice):
    result = site.first
    assert {name: result[name] for name in every_choice[0]} == min(every_choice, key=lambda c: c["cycles"])
    block, hashing, mode = (job["code_bytes"] for job in result["jobs"])
    assert hashing + mode < result["code_bytes"] < block + hashing + mode  # sha256_init is untimed


def test_a_repeated_pick_measures_nothing_and_says_the_same(site):
    assert site.first["measured"] == 7 + 2  # both AES jobs also on the two-cycle unit
    assert site.pick() == {**site.first, "measured": 0}


def test_it_explains_itself(site, every_choice):
    result = site.pick("other_cycles = 10_000\n[limits]\nise_area_ge = 1000\nram_bytes = 9999\n")
    base = min(c["cycles"] for c in every_choice if c["ise_area_ge"] == 0)
    assert (result["isa"], result["units"]) == ("rv32i_zkne", ["aes-sm4"])
    assert result["speedup"] == round((base + 10_000) / (result["cycles"] + 10_000), 3)
    assert [job["speedup"] > 1 for job in result["jobs"]] == [True, False, True]
    assert [(b["limit"], b["cycles_without"]) for b in result["binding"]] == [
        ("ise_area_ge", site.first["cycles"])
    ]
    ladder = result["ladder"]
    assert (ladder[0]["cycles"], ladder[-1]["cycles"]) == (base, site.first["cycles"])
    assert [rung["id"] for rung in ladder if rung["chosen"]] == [result["id"]]
    saved, added = base - ladder[1]["cycles"], ladder[1]["ise_area_ge"]
    assert ladder[1]["cycles_saved_per_1000_ge"] == pytest.approx(1000 * saved / added)


@pytest.mark.parametrize("figure", ["code_bytes", "cycles"])
def test_where_nothing_fits_it_names_the_least_limit(site, every_choice, figure):
    least = min(c[figure] for c in every_choice if c["ise_area_ge"] <= 1000)
    site.write(f"[limits]\nise_area_ge = 1000\n{figure} = 100\n")
    done = site.dse("pick", "node.toml", status=1)
    assert f"raise {figure} from 100 to {least}" in done.stderr
    assert done.json["remedies"] == [[{"limit": figure, "job": None, "value": 100, "least": least}]]


def test_limits_that_fail_together_are_relaxed_together(site):
    with pytest.raises(
        NothingFits, match=r"raise code_bytes from 1 to \d+ and raise ram_bytes from 1 to \d+"
    ):
        site.pick("[limits]\ncode_bytes = 1\nram_bytes = 1\n")
    with pytest.raises(NothingFits, match=r"raise ise_area_ge from 0 to [\d.]+, or drop constant_time"):
        site.pick("[limits]\nise_area_ge = 0\nconstant_time = true\n")


def test_standard_only_pays_for_whole_extensions(site):
    result = site.pick("[limits]\nstandard_only = true\n")
    whole = Hardware.of(site.workspace.catalog.platform, {"units": "zkne+zknh"})
    assert result["isa"] == "rv32i_zkne_zknh"
    assert result["ise_area_ge"] == measure_area(Design(whole)).ise_area_ge > site.first["ise_area_ge"]
    assert stored_pick(site.workspace, result["id"]).selection.groups == whole.groups


@pytest.mark.long
def test_the_units_that_a_core_has_already_are_kept(site):
    result = site.pick('[hardware]\nunits = "logicn"\n')
    assert (result["measured"], result["units"]) == (0, ["aes-sm4", "hash", "logicn"])
    assert result["base"]["units"] == []


def test_two_variants_of_one_kernel_run_from_one_image(site):
    workspace = site.workspace
    records = [
        next(record for record in workspace.records(algorithm) if record.knobs["ise"] == ise)
        for algorithm, ise in (("aes128-ctr", "base"), ("aes128", "zkn"))
    ]
    image = image_of(workspace, selection_of(workspace, records))
    simulator = Simulator(Design(image.hardware))
    for record in records:
        script = Bench(workspace.request(record.point)).timed_script()
        script.receive(simulator.run_script(image.program.path, script.text, 10**6, "script"))
        script.check()
        assert sum(call.reply.cycles for call in script.calls if call.timed) == record.cycles


def test_tables_and_the_page(site):
    site.write()
    done = site.dse("pick", "node.toml", "--plot", "--format", "table")
    assert f"{site.first['id']} (chosen)" in done.stdout
    assert f"dse export {site.first['id']}" in (site.folder / "results" / "pick.html").read_text()
    rows = pick_tables.flat_rows(stored_pick(site.workspace, site.first["id"]))
    assert [row["job_algorithm"] for row in rows] == ["aes128", "sha256", "aes128-ctr"]


def test_figures_for_print(site, tmp_path):
    cycles, ladder = print_pick(tmp_path, "svg", stored_pick(site.workspace, site.first["id"]))
    assert "<!-- without units -->" in cycles.read_text() and "(this design)" in ladder.read_text()


def test_the_ladder_names_no_knob_of_a_dropped_unit(site):
    rung = stored_pick(site.workspace, site.first["id"]).explanation.ladder[0]
    slow = replace(rung, groups={"clmul": ["clmul"]}, knobs={"clmul.latency": 6})
    rungs = [slow, replace(slow, knobs={}), slow, replace(slow, groups={}, knobs={})]
    changes = [row["change"] for row in pick_tables.ladder_rows(rungs)]
    assert changes[1:] == ["clmul.latency=default", "clmul.latency=6", "drops clmul"]


OWN = """
include = ["deep", "toy"]

[[job]]
algorithm = "toy"
ops = ["encrypt"]
knobs = { lang = "asm", extra = ["slow", "own"] }

[[job]]
algorithm = "toy"
ops = ["decrypt"]
weight = 0.5
"""


@pytest.fixture
def own(tmp_path):
    write_toy_kernel(tmp_path / "toy", paddings=[0], slow="nop\nnop\nnop", own="deep t0, t0, zero")
    write_deep_unit(tmp_path / "deep")
    (tmp_path / "own.toml").write_text(OWN)
    return tmp_path


def test_a_users_unit_is_chosen_with_a_warning_that_it_slows_the_clock(dse, own):
    done = dse("pick", "own.toml", "--workers", 1)
    result, other = done.json, done.json["keeps_clock"]
    assert result["added_instructions"] == [{"name": "deep", "status": "custom"}]
    assert [job["knobs"]["extra"] for job in result["jobs"]] == ["own", "own"]
    assert result["period_ratio"] > 1 + result["period_spread"]
    assert (result["slows_clock"], other["slows_clock"], result["period_ns"]) == (True, False, None)
    assert (other["units"], other["cycles"]) == ([], result["cycles"] + 2 * 1.5)
    assert f"of its period; the best choice that keeps it is {other['id']}" in done.stderr
    assert stored_pick(Workspace(own / "results"), result["id"][:6]).selection.groups == {("deep", "deep")}


def test_a_deadline_that_no_variant_keeps(own):
    (own / "own.toml").write_text(OWN + "max_cycles = 2\n")
    with Workspace(own / "results", workers=1) as workspace, pytest.raises(NothingFits) as refusal:
        pick(workspace, read_workload(own / "own.toml", workspace.catalog))
    least = min(record.cycles for record in workspace.records() if record.job["ops"] == ["decrypt"])
    assert f"raise max_cycles of job 2 from 2 to {least}" in str(refusal.value)


def test_a_budget_counts_new_points(own):
    def measured(budget):
        with Workspace(own / "results", workers=1) as workspace:
            pick(workspace, read_workload(own / "own.toml", workspace.catalog), budget)
        return workspace.measured

    with pytest.raises(InputError, match="raise --budget"):
        measured(0)
    assert [measured(3), measured(0), measured(50)] == [2, 0, 2]


def pick_in(folder, text, budget=None):
    result, measured = picked_in(folder, text, budget)
    return {**result.to_answer(), "measured": measured}


def warnings_of(folder, result):
    return pick_tables.warnings(stored_pick(Workspace(folder / "results"), result["id"]))


@pytest.mark.long
def test_a_unit_that_switches_too_much_while_idle_is_not_chosen(dse, own):
    write_toy_kernel(own / "other", paddings=[0])
    jobs = """
        include = ["deep", "toy", "other"]
        hardware = { core = "pipe2" }
        [[job]]
        algorithm = "toy"
        knobs = { lang = "asm", extra = ["slow", "own"] }
        [[job]]
        algorithm = "other"
        weight = 100
        knobs = { lang = "asm" }
    """
    loose = pick_in(own, "limits = { toggles = 1e12 }" + jobs)
    forced = ("--include", "deep", "--set", "core=pipe2", "--set", "units=deep", "--objectives", "toggles")
    beside_the_unit = dse("eval", "other", *forced, "--results", "apart").json["toggles"]
    assert loose["units"] == ["deep"]
    assert loose["toggles"] == loose["jobs"][0]["toggles"] + 100 * beside_the_unit

    dse("export", loose["id"], "--out", "chip")
    assert f"| toggles | {loose['toggles']:,} |" in (own / "chip" / "DATASHEET.md").read_text()

    tight = pick_in(own, f"limits = {{ toggles = {loose['toggles'] - 1} }}" + jobs)
    assert (tight["units"], [row["limit"] for row in tight["binding"]]) == ([], ["toggles"])
    assert tight["toggles"] == sum(job["weight"] * job["toggles"] for job in tight["jobs"])
    with pytest.raises(NothingFits, match=f"raise toggles from 1 to {tight['toggles']}$"):
        pick_in(own, "limits = { toggles = 1 }" + jobs)


@pytest.fixture
def taps(own):
    """Gives the unit a knob. With 4 taps it is wrong, as too narrow a field is."""
    with (own / "deep" / "unit.toml").open("a") as file:
        file.write("[knobs.taps]\nvalues = [28, 8, 4]\n")
    with (own / "toy" / "kernel.toml").open("a") as file:
        file.write("[units]\ndeep = \"extra == 'own'\"\n")
    (own / "deep" / "unit.toml").write_text((own / "deep" / "unit.toml").read_text().replace(".v", ".v.j2"))
    verilog = DEEP.replace("i < 28", "i < {{ taps }}").replace("sum = 0", "sum = {{ (taps == 4) | int }}")
    (own / "deep" / "deep.v.j2").write_text(verilog)


def test_a_tight_limit_gets_the_smaller_form_of_a_unit(own, taps):
    narrow = pick_in(own, OWN)
    assert narrow["knobs"] == {"deep.taps": 8}
    assert narrow["coverage"] == [{"algorithm": "toy", "seen": 3, "variants": 3, "not_ok": 0, "reason": None}]
    limits = f"limits = {{ ise_area_ge = {narrow['ise_area_ge']} }}\n"
    again = pick_in(own, limits + OWN)
    assert (again["id"], again["measured"]) == (narrow["id"], 0)
    assert pick_in(own, limits + 'hardware = { "deep.taps" = 28 }' + OWN)["units"] == []


def test_a_forced_unit_keeps_its_default_form_unless_others_are_listed(own, taps):
    unused = OWN.replace('["slow", "own"]', '"slow"')
    assert pick_in(own, 'hardware = { units = "deep" }' + OWN)["knobs"] == {}
    listed = pick_in(own, 'hardware = { units = "deep", "deep.taps" = [28, 8] }' + unused)
    assert listed["knobs"] == {"deep.taps": 8}


@pytest.mark.parametrize("weight", [1e-9, 1e17])
def test_extreme_weights_change_no_answer(own, weight):
    job = f"""
        include = ["deep", "toy"]
        [[job]]
        algorithm = "toy"
        weight = {weight}
        knobs = {{ lang = "asm", extra = ["slow", "own"] }}
    """
    loose = pick_in(own, "limits = { code_bytes = 9999 }" + job)
    assert (loose["units"], loose["binding"]) == (["deep"], [])
    with pytest.raises(NothingFits) as refusal:
        pick_in(own, "limits = { cycles = 0 }" + job)
    assert refusal.value.remedies[0][0].least == loose["cycles"]


def test_proposals_stay_in_play_under_a_limit_on_toggles(dse, tmp_path):
    mixing = "for (int i = 0; i < 9; i++) x = (x << 7 ^ x >> 24) + *context; *out = x;"
    source = write_toy_kernel(tmp_path / "toy") / "toy.c"
    source.write_text(source.read_text().replace("*out = *in + *context;", f"uint32_t x = *in; {mixing}"))
    (tmp_path / "toy" / "vectors.json").unlink()
    (proposal,) = dse("propose", "--algs", "./toy", "--set", "lang=c", "--top", 1, "--workers", 1).json
    job = '\n[[job]]\nalgorithm = "toy"\nknobs = { lang = "c" }'
    assert pick_in(tmp_path, "limits = { toggles = 1e12 }" + job)["units"] == [proposal["name"]]


def test_a_pick_goes_stale_with_a_unit_that_no_job_uses(dse, own):
    jobs = OWN.replace('["slow", "own"]', '"slow"')
    picked = pick_in(own, 'hardware = { units = "deep" }' + jobs)["id"]
    assert "stale" not in dse("compare", picked).stderr
    (own / "deep" / "deep.v").write_text(DEEP.replace("i < 28", "i < 2"))
    assert f"{picked} is stale" in dse("compare", picked).stderr
    assert "run `dse pick` again" in dse("export", picked, "--out", "chip", status=2).stderr


def test_a_pick_moves_with_its_folders(own, tmp_path_factory):
    picked = pick_in(own, OWN)["id"]
    moved = own.rename(tmp_path_factory.mktemp("moved") / "project")
    assert "rtl/unit_deep.v" in run_dse(moved, "export", picked, "--out", "chip").json["files"]


def test_a_deeper_core_than_another_gets_a_warning(own):
    jobs = OWN.replace('["slow", "own"]', '"slow"')
    result = pick_in(own, 'hardware = { core = ["pipe5", "pipe2"] }' + jobs)
    depths = {record.core: record.core_depth for record in Workspace(own / "results").records()}
    assert (result["core"], result["least_core_depth"]) == ("pipe2", depths["pipe5"])
    assert f"this core is {depths['pipe2']} gates deep" in warnings_of(own, result)[0]


def test_a_table_among_the_code_does_not_count_against_code_bytes(tmp_path):
    write_toy_kernel(tmp_path / "toy", paddings=[0], table="j 1f\n.fill 16, 4, 0\n1:")
    jobs = '\n[[job]]\nalgorithm = "toy"\nknobs = { lang = "asm", extra = "table" }'
    loose = pick_in(tmp_path, jobs)
    assert loose["static_bytes"] >= 64
    assert pick_in(tmp_path, f"limits = {{ code_bytes = {loose['code_bytes']} }}" + jobs)["id"] == loose["id"]


LONG_LOOP = "li t2, 400000\n1: addi t2, t2, -1\nbnez t2, 1b"
LONG_JOB = """
limits = { constant_time = true }
[[job]]
algorithm = "toy"
knobs = { lang = "asm", extra = "long" }
"""


@pytest.mark.parametrize("has_secret", [True, False])
def test_constant_time_of_a_long_job(tmp_path, has_secret):
    manifest = write_toy_kernel(tmp_path / "toy", paddings=[0], long=LONG_LOOP) / "kernel.toml"
    fields = "[fields]\nkey = { bytes = 4, secret = false }\ninput = { bytes = 4, secret = false }\n"
    manifest.write_text(manifest.read_text() + fields * (not has_secret))
    first = pick_in(tmp_path, LONG_JOB)
    assert first["cycles"] > 1_000_000
    assert (first["constant_time"], first["measured"]) == (has_secret or None, 1)
    assert any("job 1 has no secret" in line for line in warnings_of(tmp_path, first)) != has_secret
    assert pick_in(tmp_path, LONG_JOB) == {**first, "measured": 0}


def test_a_least_value_works_with_fractional_weights(own):
    jobs = OWN.replace("weight = 0.5", "weight = 0.1").replace('["encrypt"]', '["encrypt"]\nweight = 0.7')
    with pytest.raises(NothingFits, match=r"to \d+(\.\d)?$") as refusal:
        pick_in(own, "limits = { cycles = 0 }" + jobs)
    least = refusal.value.remedies[0][0].least
    assert pick_in(own, f"limits = {{ cycles = {least} }}" + jobs)["cycles"] == least


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[31:0] rs2", "[15:0] rs2", "deep.v:3: rs2 is a 16-bit input"),
        ("result = rs1", "if (rs1[0]) result = rs1", "deep.v:8: this infers a latch"),
        ("integer i;", "integer i", "deep.v:7"),
    ],
)
def test_a_broken_unit_is_refused_before_any_point(own, old, new, message):
    (own / "deep" / "deep.v").write_text(DEEP.replace(old, new))
    with Workspace(own / "results") as workspace, pytest.raises(InputError, match=message):
        pick(workspace, read_workload(own / "own.toml", workspace.catalog))
    assert not (own / "results").exists()


def test_spaces_and_include_refuse_a_broken_unit_too(dse, own):
    (own / "deep" / "deep.v").write_text(DEEP.replace("[31:0] rs2", "[15:0] rs2"))
    (own / "space.toml").write_text('include = ["deep"]\nalgorithms = ["sha256"]\n')
    assert "deep.v:3" in dse("explore", "--space", "space.toml", status=2).stderr
    assert "deep.v:3" in dse("eval", "sha256", "--include", "deep", status=2).stderr


JOB = '[[job]]\nalgorithm = "aes128"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "there is no job"),
        ("[limit]\n" + JOB, "w.toml:1: unknown key 'limit'; did you mean 'limits'"),
        ("[limits]\nise_area = 1\n" + JOB, "w.toml:2: unknown key 'ise_area'; did you mean 'ise_area_ge'"),
        ("[limits]\ncode_bytes = -1\n" + JOB, "w.toml:2: code_bytes = -1 is out of range"),
        ("[limits]\ncode_bytes = nan\n" + JOB, "out of range"),
        ('[limits]\ncode_bytes = "8K"\n' + JOB, "must be a number"),
        ('[hardware]\ncore = "pipe6"\n' + JOB, "w.toml:2: unknown value of core"),
        ('[hardware]\ncore = "pipe2"\n"core.xlen" = 64\n' + JOB, "no core has these knob values"),
        ('[[job]]\nalgoritm = "aes128"\n', "w.toml:2: unknown key 'algoritm'; did you mean 'algorithm'"),
        ('[[job]]\nalgorithm = "aes129"\n', "w.toml:2: unknown algorithm 'aes129'"),
        (JOB + "wieght = 2\n", "w.toml:3: unknown key 'wieght'; did you mean 'weight'"),
        (JOB + "weight = 0\n", "w.toml:3: weight must be above 0"),
        (JOB + 'ops = ["hash"]\n', "unknown operation 'hash'"),
        (JOB + 'knobs = { core = "pipe2" }\n', r"move core to \[hardware\]"),
        (JOB + 'knobs = { ise = "aes-v1", lang = "c" }\n', "aes128 has no point with"),
        (f'{JOB}knobs = {{ lang = "c" }}\n{JOB}knobs = {{ lang = "asm" }}\n', "w.toml:6: .* make them agree"),
    ],
)
def test_mistakes_in_a_workload(tmp_path, text, message):
    (tmp_path / "w.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_workload(tmp_path / "w.toml", open_catalog())


@pytest.mark.parametrize("name", [path.stem for path in sorted(ROOT.glob("search_spaces/workloads/*.toml"))])
def test_shipped_workloads_load_by_name(name):
    assert read_workload(name, open_catalog()).jobs


@pytest.mark.long
def test_a_list_of_cores_lets_pick_choose_in_a_cell_library(dse, own):
    hardware = '[hardware]\ncore = ["pipe5", "pipe2"]\n\n[[job]]'
    (own / "own.toml").write_text(OWN.replace("[[job]]", hardware, 1))
    result = dse("pick", "own.toml", "--workers", 1, "--liberty", ROOT / "tests/data/cells.lib").json
    records = dse("pareto", "--all").json
    assert {record["core"] for record in records} == {"pipe5", "pipe2"}
    assert result["jobs"][0]["cycles"] == min(r["cycles"] for r in records if r["job"]["ops"] == ["encrypt"])
    assert result["library_area"] == result["jobs"][0]["library_area"] > 0
