"""Programs that dse starts end with it, however it ends."""

import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dse.errors import MachineFault
from dse.tools import runner
from dse.tools.lifetimes import interrupt_deferred
from tests.support import PATIENCE_SECONDS

# The tool's child says that it runs, and then holds the pipe open for as long as it lives.
OWNER = "from dse.tools.runner import run; run(['sh', '-c', '(echo; exec sleep 600) > alive & wait'])"


def children_of(pid):
    parent = f"\nPPid:\t{pid}\n"
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if parent in status.read_text():
                yield int(status.parent.name)
        except OSError:
            continue


@pytest.mark.parametrize("as_ray_does", [False, True])
def test_the_children_of_a_tool_end_when_its_owner_is_killed(tmp_path, as_ray_does):
    pipe = tmp_path / "alive"
    os.mkfifo(pipe)
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=tmp_path) as owner, pipe.open("rb", 0) as alive:
        assert alive.read(1) == b"\n"
        if as_ray_does:  # it kills a worker's direct children first
            owner.send_signal(signal.SIGSTOP)
            for child in children_of(owner.pid):
                os.kill(child, signal.SIGKILL)
        owner.kill()
        assert select.select([alive], [], [], PATIENCE_SECONDS)[0]
        assert alive.read(1) == b""


@pytest.mark.parametrize(("presses", "finishes"), [(1, True), (2, False)])
def test_one_ctrl_c_waits_for_the_block_and_a_second_does_not(presses, finishes):
    finished = False
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), interrupt_deferred():
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        finished = True
    assert signal.signal(signal.SIGINT, inherited) is signal.default_int_handler
    assert finished == finishes


def test_a_file_that_is_no_program_is_a_fault_of_the_machine(tmp_path):
    damaged = tmp_path / "model.bin"
    damaged.write_bytes(b"\0")
    damaged.chmod(0o755)
    with pytest.raises(MachineFault, match=r"model\.bin could not be started \(Exec format error\)"):
        runner.run([damaged])
