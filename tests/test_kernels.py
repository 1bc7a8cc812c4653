"""One contract for every kernel: adding a folder to kernels/ enrols it."""

from itertools import combinations

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.knobs import spell_all
from dse.catalog.vectors import read_vectors
from dse.design import variants
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.space import read_space
from dse.errors import DseError
from dse.measure.answers import check_answers
from dse.measure.bench import Bench
from dse.measure.evaluate import evaluate
from dse.measure.request import Request
from tests.support import SHARED

CATALOG = open_catalog()
PLATFORM = CATALOG.platform
every_kernel = pytest.mark.parametrize("name", CATALOG.algorithms)


def points_of(kernel, space="default"):
    return read_space(space, CATALOG).points(kernel, PLATFORM)


def covering(kernel, points, strength):
    """A few of the points that between them hold every combination of `strength` knob values."""
    holds = {p: set(combinations(sorted(p.shown_knobs(kernel, PLATFORM).items()), strength)) for p in points}
    missing, chosen = set().union(*holds.values()), []
    while missing:
        chosen.append(max(points, key=lambda point: len(holds[point] & missing)))
        missing -= holds[chosen[-1]]
    return chosen


def independent_vectors(kernel):
    file = SHARED / "vectors" / f"{kernel.name}.json"
    return read_vectors(file) if file.exists() else []


def check_every_operation(kernel, point, stride=1):
    """Its own known answers, the independent ones where they are at hand, and the timed input."""
    ops = [name for name, op in kernel.interface.ops.items() if not op.part_of]
    bench = Bench(
        Request(Point(kernel.name, point.changes, JobChoice(ops).for_kernel(kernel)), kernel, PLATFORM)
    )
    try:
        assert bench.checking_script(kernel.vectors)[1] == len(kernel.vectors)
        check_answers(bench)
        if vectors := independent_vectors(kernel)[::stride]:
            assert bench.check(vectors) == len(vectors)
        bench.timed_run()
    except DseError as error:
        pytest.fail(f"{spell_all(point.shown_knobs(kernel, PLATFORM))}: {error}")


def is_dear(kernel):
    return any(point.is_long(kernel, PLATFORM) for point in points_of(kernel))


def long_for_public_keys(names):
    """Their operations take millions of cycles, so the quick tests run one variant of each."""
    return [
        pytest.param(name, marks=[pytest.mark.long] if is_public_key(CATALOG.kernel(name)) else [])
        for name in names
    ]


def is_public_key(kernel):
    return not {"public_key", "scalar"}.isdisjoint(kernel.interface.fields)


@every_kernel
def test_has_known_answers_a_base_variant_and_portable_c(name):
    kernel = CATALOG.kernel(name)
    knobs = [point.shown_knobs(kernel, PLATFORM) for point in points_of(kernel)]
    assert kernel.description and len(kernel.vectors) >= 2
    assert kernel.knobs["ise"].default == "base"
    assert any(row["ise"] == "base" and row.get("lang", "c") == "c" for row in knobs)
    default = variants.one_point(kernel, PLATFORM, {}, JobChoice().for_kernel(kernel))
    assert default.changes == ({"core.m": "fast"} if kernel.needs_multiplier else {})


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[pytest.mark.long] if is_dear(CATALOG.kernel(name)) else [])
        for name in CATALOG.algorithms
    ],
)
def test_one_point_agrees_with_independent_implementations(name):
    """The other tests use these vectors too, but pass without them. This one shows when they are absent."""
    kernel = CATALOG.kernel(name)
    if not independent_vectors(kernel):
        pytest.skip(f"there are no independent vectors for {name} beside the checkout")
    # On the base set, the vectors of these signatures take 100 million cycles.
    quicker = {"lms-sha256": "bitmanip+zkn", "slh-dsa-sha2-128s": "bitmanip+zkn", "ml-dsa-65": "keccak-state"}
    settings = {"ise": [quicker[name]]} if name in quicker else {}
    # So do those of a curve or of RSA, of which the long tests run all.
    stride = 4 if name in ("x25519", "ed25519", "p256", "rsa3072") else 1
    point = variants.one_point(kernel, PLATFORM, settings, JobChoice().for_kernel(kernel))
    check_every_operation(kernel, point, stride)


@pytest.mark.parametrize("name", [n for n in CATALOG.algorithms if not is_public_key(CATALOG.kernel(n))])
def test_each_knob_value_is_right(name):
    kernel = CATALOG.kernel(name)
    if is_dear(kernel):
        pytest.skip("its points take many seconds each, and run in the long tests")
    chosen = covering(kernel, points_of(kernel), 1)
    # A mode's knobs are those of its cipher, which has its own turn.
    for point in chosen[:3] if kernel.uses else chosen:
        check_every_operation(kernel, point)


@pytest.mark.parametrize(
    "name", long_for_public_keys(name for name in CATALOG.algorithms if not is_dear(CATALOG.kernel(name)))
)
def test_portable_c_runs_on_rv64(name):
    kernel = CATALOG.kernel(name)
    settings = {knob: [value] for knob, value in kernel.reference.items()} | {"core.xlen": [64]}
    check_every_operation(
        kernel, variants.one_point(kernel, PLATFORM, settings, JobChoice().for_kernel(kernel))
    )


@pytest.mark.long
@every_kernel
def test_every_point_of_the_default_space_is_ok_and_a_build_of_its_own(name):
    kernel, builds = CATALOG.kernel(name), {}
    for point in points_of(kernel):
        record = evaluate(Request(point, kernel, PLATFORM))
        assert record.ok, f"{spell_all(record.knobs)}: {record.reason}"
        twin = builds.setdefault((record.build, str(point.hardware_knobs(kernel))), record)
        assert twin is record, f"{spell_all(twin.knobs)} and {spell_all(record.knobs)} are one build"


@pytest.mark.long
@every_kernel
def test_every_variant_agrees_with_independent_implementations(name):
    kernel = CATALOG.kernel(name)
    if not independent_vectors(kernel):
        pytest.skip(f"there are no independent vectors for {name} beside the checkout")
    for point in points_of(kernel):
        check_every_operation(kernel, point)


@pytest.mark.long
@every_kernel
def test_every_pair_of_knob_values_in_the_wide_space_is_right(name):
    kernel = CATALOG.kernel(name)
    points = [point for point in points_of(kernel, "wide") if not point.is_long(kernel, PLATFORM)]
    for point in covering(kernel, points, 2):
        check_every_operation(kernel, point)
