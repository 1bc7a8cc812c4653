"""A user's Ray cluster, whose nodes share no files with the driver or each other."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from dse.examples import write_program
from dse.store.database import Store
from tests.support import ROOT, copy_of_cache, wait_until, write_toy_kernel

SOME_WORK = "li t2, 30000\n1: addi t2, t2, -1\nbnez t2, 1b"


@contextmanager
def cluster(*environments):
    command = [
        sys.executable,
        "-m",
        "tests.two_nodes",
        *(json.dumps(env, default=str) for env in environments),
    ]
    with subprocess.Popen(
        command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield process, json.loads(process.stdout.readline())


def test_the_same_records_arrive_although_a_node_is_killed(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=range(30), work=SOME_WORK)
    explore = ("explore", "--algs", toy, "--set", "extra=work", "--budget", "all", "--no-propose")
    dse(*explore, "--workers", 1, "--results", "local")
    caches = [copy_of_cache(tmp_path / name) for name in ("first", "second")]
    with (
        cluster(*({"DSE_CACHE_DIR": cache} for cache in caches)) as (nodes, head),
        ThreadPoolExecutor() as threads,
    ):
        running = threads.submit(dse, *explore, "--ray-address", head["address"], env=head["env"])
        wait_until(lambda: running.done() or all(any(cache.glob("link/*")) for cache in caches))
        shutil.move(toy, tmp_path / "out of the workers' reach")
        assert not running.done(), running.result()
        print(file=nodes.stdin, flush=True)
        running.result()

    def records(folder):
        return sorted(Store(tmp_path / folder).records(), key=lambda record: record.id)

    assert records("results") == records("local") and len(records("local")) == 31


def test_a_worker_with_another_tool_version_is_refused_by_name(dse, toy, tmp_path):
    other = tmp_path / "bin" / "verilator"
    other.parent.mkdir()
    other.write_text("#!/bin/sh\necho Verilator 4.228\n")
    other.chmod(0o755)
    with cluster({"PATH": f"{other.parent}:{os.environ['PATH']}"}) as (_, head):
        refusal = dse("explore", "--algs", toy, "--ray-address", head["address"], env=head["env"], status=1)
    assert f"worker {os.uname().nodename}: it has verilator 4.228, and the driver has 5." in refusal.stderr
    assert dse("pareto", "--all").json == []


@pytest.mark.long
def test_another_clang_on_a_worker_is_refused_only_where_it_would_compile(dse, tmp_path):
    write_program(tmp_path / "boot")
    other = tmp_path / "bin" / "clang"
    other.parent.mkdir()
    other.write_text("#!/bin/sh\necho clang version 3.1.4\n")
    other.chmod(0o755)
    explore = ("explore", "--algs", "./boot", "--budget", 1, "--no-propose", "--ray-address")
    with cluster({"PATH": f"{other.parent}:{os.environ['PATH']}"}) as (_, head):
        dse(*explore, head["address"], env=head["env"])
        refusal = dse(*explore, head["address"], "--set", "cc=clang", env=head["env"], status=1)
    assert "it has clang 3.1.4, and the driver has" in refusal.stderr


def test_a_wrong_token_gets_the_remedy(dse, toy):
    with cluster() as (_, head):
        environment = {**head["env"], "RAY_AUTH_TOKEN": "another"}
        refusal = dse("explore", "--algs", toy, "--ray-address", head["address"], env=environment, status=1)
    assert "RAY_AUTH_TOKEN to the token that the cluster was started with" in refusal.stderr
