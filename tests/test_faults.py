"""Interruptions, damage and missing resources: a clear message, nothing lost, and no point blamed."""

import os
import re
import shutil
import signal
import sqlite3
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from dse.store.database import Store
from tests.support import DSE, PATIENCE_SECONDS, copy_of_cache, wait_until, write_toy_kernel

SLOW = "li t2, 2000000000\n1: addi t2, t2, -1\nbnez t2, 1b"
# Where pytest is a shell's background job, its children would ignore Ctrl-C.
HEEDING_CTRL_C = ["env", "--default-signal=INT"]


class Exploration:
    """`dse explore` in the background. Its descendants inherit a mark by which they can be found."""

    def __init__(self, folder, *flags):
        self.mark = uuid.uuid4().hex
        self.store = Store(folder / "results")
        self.process = subprocess.Popen(
            [*HEEDING_CTRL_C, *DSE, "explore", "--budget", "all", "--no-propose", *map(str, flags)],
            cwd=folder,
            env={**os.environ, "TEST_MARK": self.mark, "SPT_NOENV": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()

    def commands(self):
        """The command line of each of its processes, by id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_text()
            except OSError:
                continue
        return found

    def runs(self, program):
        return any(program in command for command in self.commands().values())

    def press_ctrl_c_and_see_it_end(self):
        os.killpg(self.process.pid, signal.SIGINT)
        assert "Traceback" not in self.process.communicate(timeout=PATIENCE_SECONDS)[1]
        assert self.process.returncode == 130
        self.wait_until_no_process_is_left()

    def wait_until_no_process_is_left(self):
        wait_until(lambda: not self.commands(), explain=self.commands)


def listening_addresses(pids):
    sockets = {
        str(fd.readlink()) for pid in pids for fd in Path(f"/proc/{pid}/fd").glob("*") if fd.is_symlink()
    }
    rows = [
        line.split()
        for name in ("tcp", "tcp6")
        for line in Path("/proc/net", name).read_text().splitlines()[1:]
    ]
    return {row[1].partition(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets}


def test_ctrl_c_keeps_finished_records_and_leaves_no_process(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], slow=SLOW)
    with Exploration(tmp_path, "--algs", toy, "--workers", 2, "--max-cycles", 10**11) as run:
        wait_until(lambda: len(run.store.records()) == 2 and run.runs("model.bin"))
        loopback = {"0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000"}
        assert set() < listening_addresses(run.commands()) <= loopback
        assert not run.runs("dashboard.py")
        run.press_ctrl_c_and_see_it_end()
    assert [record["status"] for record in dse("pareto", "--all").json] == ["ok", "ok"]


@pytest.mark.parametrize("last_started", ["gcs_server", "raylet/raylet"])
def test_ctrl_c_while_ray_starts_leaves_no_process(tmp_path, last_started):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], slow=SLOW)
    with Exploration(tmp_path, "--algs", toy, "--workers", 2, "--max-cycles", 10**11) as run:
        wait_until(lambda: run.runs(last_started))
        run.press_ctrl_c_and_see_it_end()


@pytest.mark.parametrize("workers", [1, 2])
def test_the_search_continues_after_kill_9(dse, tmp_path, workers):
    toy = write_toy_kernel(tmp_path / "toy", paddings=range(40))
    with Exploration(tmp_path, "--algs", toy, "--workers", workers) as run:
        wait_until(lambda: len(run.store.records()) >= 3)
        run.process.kill()
        run.wait_until_no_process_is_left()
    kept = len(run.store.records())
    (outcome,) = dse("explore", "--algs", toy, "--budget", "all", "--workers", 1, "--no-propose").json
    assert (outcome["measured"], outcome["seen"], outcome["not_ok"]) == (41 - kept, 41, 0)


def test_two_commands_share_a_store_and_a_cache(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=range(15), unique=f"# {uuid.uuid4()}")
    flags = ("--algs", toy, "--workers", 1)
    with Exploration(tmp_path, *flags) as first, Exploration(tmp_path, *flags) as second:
        assert [run.process.wait(PATIENCE_SECONDS) for run in (first, second)] == [0, 0]
    assert [record["status"] for record in dse("pareto", "--all").json] == ["ok"] * 31


@pytest.fixture
def own_cache(dse, toy, tmp_path):
    dse("eval", toy, "--results", "warming")
    return {"DSE_CACHE_DIR": copy_of_cache(tmp_path / "cache")}


def test_damaged_cache_entries_are_rebuilt(dse, toy, own_cache):
    good = dse("eval", toy, "--set", "lang=c", env=own_cache).json
    stages = ("version", "compile", "assemble", "link", "answer")
    files = [file for stage in stages for file in own_cache["DSE_CACHE_DIR"].glob(f"{stage}/*/*")]
    assert len(files) > 10
    for index, file in enumerate(files):
        file.write_bytes(file.read_bytes()[:-1] + b"7" if index % 3 else b"")
    assert dse("eval", toy, "--set", "lang=c", env=own_cache).json == good


def test_the_cache_is_shown_and_trimmed_and_other_files_are_spared(dse, own_cache):
    bystander = own_cache["DSE_CACHE_DIR"] / "notes" / "mine" / "manifest.json"
    bystander.parent.mkdir(parents=True)
    bystander.write_text("{}")
    before = dse("cache", "show", env=own_cache).json["bytes"]
    assert 0 < dse("cache", "trim", env={**own_cache, "DSE_CACHE_LIMIT": before - 1}).json["bytes"] < before
    assert dse("cache", "trim", "--to", 0, env=own_cache).json["entries"] == 0
    assert bystander.exists()


def test_measuring_trims_old_entries_once_an_hour(dse, toy, own_cache):
    def old_entry(name):
        entry = own_cache["DSE_CACHE_DIR"] / "link" / (name * 32)
        entry.mkdir(parents=True)
        (entry / "manifest.json").write_text("{}")
        os.utime(entry, (0, 0))
        dse("eval", toy, env={**own_cache, "DSE_CACHE_LIMIT": 0})
        return entry

    assert not old_entry("a").exists()
    assert old_entry("b").exists()


def with_assembler(tmp_path, script):
    """A PATH whose assembler tells its true version, and otherwise runs `script`."""
    fake = tmp_path / "bin" / "riscv64-unknown-elf-as"
    fake.parent.mkdir()
    fake.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exec {shutil.which(fake.name)} --version\n{script}\n'
    )
    fake.chmod(0o755)
    return f"{fake.parent}:{os.environ['PATH']}"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("sleep 600", "was still running after 5 s; raise DSE_TOOL_TIMEOUT"),
        ("kill -9 $$", "was ended by signal 9"),
        ("echo out.o: No space left on device >&2; exit 1", "ran out of resources (No space left on device)"),
    ],
)
def test_a_passing_fault_of_a_tool_is_not_held_against_the_point(
    dse, toy, tmp_path, own_cache, script, message
):
    faulty = {**own_cache, "PATH": with_assembler(tmp_path, script), "DSE_TOOL_TIMEOUT": 5}
    assert message in dse("explore", "--algs", toy, "--workers", 1, env=faulty, status=1).stderr
    assert dse("pareto", "--all").json == []


def test_a_missing_tool_comes_with_its_remedy(dse, toy):
    bare = {"PATH": "/nonexistent"}
    message = dse("eval", toy, env=bare, status=1).stderr
    assert re.search(r"\S+ is not on PATH; install it \(on Debian: apt-get install \S+\)", message)
    tools = {row["name"]: row for row in dse("doctor", env=bare, status=1).json}
    assert "apt-get install gcc-riscv64-unknown-elf" in tools["gcc"]["remedy"]
    assert dse("doctor").json[0]["version"].startswith("5.")


@pytest.mark.parametrize("what", ["cache", "results"])
def test_a_full_disk_gets_a_clear_message(dse, toy, tmp_path, what):
    (tmp_path / "small").mkdir()
    mount = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=8k none small && "$@"',
        "sh",
    ]
    if subprocess.run([*mount, "true"], cwd=tmp_path, capture_output=True).returncode:
        pytest.skip("this system does not let a user mount a small file system")
    flags, env = (["--results", "small"], {}) if what == "results" else ([], {"DSE_CACHE_DIR": "small"})
    message = dse("eval", toy, *flags, env=env, command=[*mount, *DSE], status=1).stderr
    assert "disk is full" in message or "No space left on device" in message
    assert dse("pareto", "--all").json == []


def test_a_store_of_a_newer_format_is_refused_and_left_alone(dse, toy, tmp_path):
    dse("eval", toy)
    path = tmp_path / "results" / "store.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    for command in (["pareto"], ["eval", toy]):
        assert "format 99 by a newer dse" in dse(*command, status=2).stderr
    assert path.read_bytes() == before
