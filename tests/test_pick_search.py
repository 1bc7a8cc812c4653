"""The branch and bound against brute force, on made-up variants whose bounds are loose on purpose."""

import math
import random
from functools import cache
from itertools import product
from types import SimpleNamespace

import pytest

from dse.build.merging import ImageFile, merge
from dse.design.job import Job
from dse.measure.record import Record
from dse.pick.candidates import Variant
from dse.pick.features import Feature, by_unit
from dse.pick.replays import ModuleActivity, Replays
from dse.pick.search import ChoiceSearch
from dse.pick.workload import Limit, WorkloadJob
from dse.render.source import Source

FEATURES = [Feature(unit, group) for unit in "abc" for group in "xy"]


class MadeUpHardware:
    def __init__(self, rng):
        self.areas = {feature: rng.randint(10, 100) for feature in FEATURES}
        self.depths = {feature: rng.randint(1, 9) for feature in FEATURES}

    def costs(self, features, share, port):
        units = len({feature.unit for feature in features})
        return {
            "area_ge": share * sum(self.areas[feature] for feature in features) + 15 * port * units,
            "ise_depth": max((self.depths[feature] for feature in features), default=0) + port * units,
        }

    def floor(self, features):
        return self.costs(features, 0.7, 0)

    def summed(self, features):
        return self.costs(features, 1, 0)

    def exact(self, features):
        return self.costs(features, 1, 1)

    def synthesized(self):
        return []


class MadeUpCode:
    def __init__(self):
        self.of = {}

    def contents(self, variant, figure):
        return self.of[variant, figure]

    def figure(self, variants, figure):
        pieces = [self.of[variant, figure] for variant in variants]
        padding = sum(variant.cycles for variant in variants) % 7
        return padding + sum(max(row.get(name, 0) for row in pieces) for name in set().union(*pieces))


class MadeUpEnergy(Replays):
    """Each unit switches with each variant, the more so the more features it has; so does the core."""

    def __init__(self, rng):
        self._subsets = SimpleNamespace(built=lambda features: features)
        self.rate = cache(lambda variant, feature: rng.randint(0, 8))

    def activity(self, variant, features):
        units = {
            u: ModuleActivity(row, sum(self.rate(variant, f) for f in sorted(row)))
            for u, row in by_unit(features).items()
        }
        return {**units, "core": ModuleActivity(features, 5 * self.rate(variant, None) + len(features))}

    def activities(self, variants, features):
        return [self.activity(variant, features) for variant in variants]

    def recorded(self, variant):
        return self.activity(variant, variant.needs)


def made_up_domain(rng, index, code):
    variants = []
    for _ in range(rng.randint(1, 6)):
        record = Record("", str(index), {}, {}, cycles=rng.randint(1, 60))
        task = WorkloadJob(index, Job((), 0), weight=1 + index, may_leak=False)
        variants.append(Variant(((task, record),), frozenset(rng.sample(FEATURES, rng.randint(0, 2)))))
        for figure in ("code_bytes", "static_bytes"):
            tables = {name: rng.choice([10, 20]) for name in rng.sample("pqr", rng.randint(0, 2))}
            code.of[variants[-1], figure] = {f"own {index}": rng.randint(1, 30), **tables}
    return tuple(sorted(variants, key=lambda variant: variant.cycles))


@pytest.mark.parametrize("first_seed", [0, 150])
def test_the_search_finds_what_brute_force_finds(first_seed):
    outcomes = set()
    for seed in range(first_seed, first_seed + 150):
        rng = random.Random(seed)
        hardware, code, energy = MadeUpHardware(rng), MadeUpCode(), MadeUpEnergy(rng)
        domains = [made_up_domain(rng, index, code) for index in range(4)]
        ranges = {
            "area_ge": (50, 300),
            "ise_depth": (5, 12),
            "toggles": (80, 170),
            "code_bytes": (70, 130),
            "static_bytes": (70, 130),
        }
        limits = {name: rng.randint(*span) for name, span in ranges.items() if rng.random() < 0.6}

        def fits(chosen, limits=limits, hardware=hardware, code=code, energy=energy):
            features = frozenset().union(*(variant.needs for variant in chosen))
            costs = {**hardware.exact(features), "toggles": energy.total(chosen, features)}
            return all(
                (costs[name] if name in costs else code.figure(chosen, name)) <= most
                for name, most in limits.items()
            )

        fewest = min((sum(v.cycles for v in c) for c in product(*domains) if fits(c)), default=math.inf)
        choice = ChoiceSearch(
            hardware,
            code,
            lambda _, energy=energy: energy,
            domains,
            {Limit(name): most for name, most in limits.items()},
        ).run()
        assert (choice.cycles if choice else math.inf) == fewest, seed
        assert choice is None or fits(choice.variants)
        outcomes.add("none" if choice is None else fewest > sum(domain[0].cycles for domain in domains))
    assert outcomes == {"none", True, False}


def function(name, body):
    return ImageFile.of_assembly(f"{name}.s", f".globl {name}\n{name}:\n{body}\n")


def test_equal_files_link_once_and_a_kernel_keeps_its_own_names():
    small, fast = function("aes_encrypt", "nop"), function("aes_encrypt", "ret")
    gcm, ctr = function("gcm_encrypt", "call aes_encrypt"), function("ctr_encrypt", "call aes_encrypt")
    files, renamed = merge([[small, gcm], [fast], [small, ctr]], ["gcm", "aes", "ctr"])
    assert renamed == [{"aes_encrypt": "aes_encrypt_v2"}, {}, {"aes_encrypt": "aes_encrypt_v2"}]
    assert [" ".join(file.assembly.split(":\n")[1].split()) for file in files] == [
        "nop",
        "call aes_encrypt_v2",
        "ret",
        "call aes_encrypt_v2",
    ]
    assert len({file.assembly_name for file in files}) == 4


def test_equal_files_that_call_different_code_stay_apart():
    caller = ImageFile(Source("mode.c", "void mode(void);\n", {}), ".globl mode\nmode:\ncall block\n")
    files, _ = merge([[function("block", "nop"), caller], [function("block", "ret"), caller]], ["a", "b"])
    assert files[3].source.name == "mode_v2.c"
    assert files[3].source.text.startswith("#define block block_v2\n#define mode mode_v2\n")
    assert files[3].assembly == ".globl mode_v2\nmode_v2:\ncall block_v2\n"
