"""Workers run any task, and the memo keeps results with their types."""

import os
from dataclasses import dataclass

import pytest

from dse.catalog.kernels import Kernel
from dse.errors import PointFailure
from dse.tools import toolchain
from dse.tools.toolchain import Stage, Toolchain
from dse.workers.workspace import Workspace
from tests.support import ROOT


@dataclass(frozen=True)
class Powers:
    process: int
    by_exponent: dict[int, int]
    kernel: str


@dataclass(frozen=True)
class Raise:
    base: int
    kernel: Kernel

    @property
    def identity(self):
        return self.base

    def run(self) -> Powers:
        if self.base < 0:
            raise PointFailure("the base is negative")
        return Powers(os.getpid(), {2: self.base**2, 3: self.base**3}, self.kernel.name)


def test_ray_runs_tasks_elsewhere_and_keeps_their_order(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))  # the workers must find this module
    with Workspace(tmp_path, workers=2) as workspace:
        kernel = workspace.catalog.kernel("sha256")
        results = workspace.run([Raise(base, kernel) for base in range(7)])
        assert [(each.by_exponent[2], each.kernel) for each in results] == [
            (n * n, "sha256") for n in range(7)
        ]
        assert os.getpid() not in {each.process for each in results}
        with pytest.raises(PointFailure, match=r"^the base is negative$"):
            workspace.run([Raise(-1, kernel)])


def test_a_later_command_reads_the_memo_and_runs_nothing(tmp_path, monkeypatch):
    first = Workspace(tmp_path)
    tasks = [Raise(base, first.catalog.kernel("sha256")) for base in (3, 4, 3)]
    results = first.remembered(tasks)
    assert [each.by_exponent for each in results] == [{2: 9, 3: 27}, {2: 16, 3: 64}, {2: 9, 3: 27}]
    monkeypatch.setattr(os, "getpid", lambda: 0)
    assert Workspace(tmp_path).remembered(tasks) == results


def test_a_stage_is_keyed_only_by_the_tools_that_it_uses(monkeypatch):
    before = {stage: Toolchain().versions(stage) for stage in Stage}
    monkeypatch.setattr(toolchain, "yosys_version", lambda: "another")
    changed = {stage for stage in Stage if Toolchain().versions(stage) != before[stage]}
    assert changed == {Stage.SYNTHESIZE, Stage.REPLAY}
    assert Toolchain("no-such-prefix-").versions(Stage.SIMULATE) == before[Stage.SIMULATE]
