"""Input that is huge, endless or absurd is refused with its cause, within a cap on memory."""

import gzip
import os
import sqlite3
from contextlib import closing

import pytest

from dse.build.api_sizes import open_catalog
from dse.catalog.expressions import Expression
from dse.catalog.vectors import parse_vectors
from dse.design import variants
from dse.design.job import JobChoice
from dse.design.space import read_space
from dse.errors import InputError, MachineFault
from dse.measure.evaluate import evaluate
from dse.measure.request import Request
from dse.picking.workload import read_workload
from dse.store import database
from tests.support import DSE, write_toy_kernel

CAPPED = ["sh", "-c", 'ulimit -v 2000000 && OPENBLAS_NUM_THREADS=1 exec "$@"', "sh", *DSE]
JOB = '[[job]]\nalgorithm = "speck128"\n'


def extend(toy, text):
    with (toy / "kernel.toml").open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{JOB}weight = 1{'0' * 400}", "w.toml:3: weight is too large"),
        (f"{JOB}bytes = 1{'0' * 5000}", "limit of 8,192 bits"),
        (f"{JOB}bytes = 0x{'f' * 5000}", "w.toml:3: bytes is larger than the limit"),
        (f"[hardware]\n{'a.' * 400_000}a = 1", "limit of 32 levels"),
        (f"[hardware]\na = {'[' * 100}{']' * 100}", "limit of 32 levels"),
        (f"[hardware]\na = {'{a = ' * 5000}", "limit of 32 levels"),
        ("".join(f"k{n} = 1\n" for n in range(1001)), "limit of 1,000 keys"),
        ("#" * 2_000_000, "limit of 1 MiB"),
        (f"{JOB}weight = 2024-01-01", "w.toml:3: weight is a date"),
        ('[[job]]\nalgorithm = "~nobody-at-all/x"', "no such folder"),
        (f'include = "~nobody-at-all"\n{JOB}', "w.toml:1: there is no folder"),
    ],
    ids=lambda text: text[:30],
)
def test_a_workload(tmp_path, text, message):
    (tmp_path / "w.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_workload(tmp_path / "w.toml", open_catalog())


@pytest.mark.parametrize("name", ["./secure-boot.toml", "secure-boot.toml", "./secure-boot"])
def test_a_missing_file_does_not_become_the_shipped_one(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no such file; check the path, or write secure-boot for"):
        read_workload(name, open_catalog())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 100_000, "nested too deeply"),
        ("[" + "{}," * 2_000_000 + "{}]", "limit of 100,000 vectors"),
        (f"[{'9' * 10_000}]", "no list of vectors"),
        ('[{"op": "hash", "input": "00", "Input": "01"}]', "'Input' has two values"),
    ],
    ids=lambda text: text[:30],
)
def test_vectors(text, message):
    with pytest.raises(InputError, match=message):
        parse_vectors(text, "v.json")


@pytest.mark.parametrize(
    "text", ["-" * 100_000 + "1", "1" + " + 1" * 100_000, "1\0", "[0] * 99999999999999"], ids=len
)
def test_an_expression(text):
    with pytest.raises(InputError, match="here: "):
        Expression.parse(text, "here", [])({})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[fields]\nkey = { bytes = "key_bytes - 5" }', r"kernel.toml:\d+: 'key_bytes - 5' is -1"),
        ("[fields]\nkey = { bytes = \"'four'\" }", "is 'four'; it must be a number"),
        ("[job]\nbytes_step = -1", "it must be a number from 0"),
        ("[job]\nmax_cycles = 0", "it must be a number from 1"),
        ("[padding]\nfirst = 256", "first must lie between 0 and 255"),
        ("".join(f"[knobs.k{n}]\nvalues = [1]\n" for n in range(70)), "limit of 64 knobs"),
    ],
    ids=lambda text: text[:30],
)
def test_a_kernels_sizes(toy, text, message):
    extend(toy, text)
    with pytest.raises(InputError, match=message):
        open_catalog().kernel(str(toy))


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ('job["bytes"]', "samples.py:2: TypeError"),
        ('{"key": "00"}', "samples.py: TypeError"),
        ("{}", "no 'key' for encrypt"),
    ],
)
def test_a_mistake_in_samples(toy, result, message):
    (toy / "samples.py").write_text(f"def sample(operation, rng, job):\n    return {result}\n")
    catalog = open_catalog()
    kernel = catalog.kernel(str(toy))
    point = variants.one_point(kernel, catalog.platform, {}, JobChoice().for_kernel(kernel))
    with pytest.raises(InputError, match=message):
        evaluate(Request(point, kernel, catalog.platform))


def test_a_block_of_no_bytes(toy):
    manifest = toy / "kernel.toml"
    manifest.write_text(manifest.read_text().replace("block_bytes = 4", "block_bytes = 0"))
    with pytest.raises(InputError, match=r"kernel\.toml:6: block_bytes is 0"):
        open_catalog().kernel(str(toy))


@pytest.mark.parametrize(("rule", "limit"), [("true", "MAX_POINTS"), ('"k8 > 7"', "MAX_COMBINATIONS")])
def test_a_space_of_millions_of_points(toy, monkeypatch, rule, limit):
    monkeypatch.setattr(variants, limit, 1000)
    extend(toy, "".join(f"[knobs.k{n}]\nvalues = {list(range(8))}\n" for n in range(9)))
    extend(toy, f'[[rules]]\nrequire = {rule}\nreason = ""\n')
    catalog = open_catalog()
    with pytest.raises(InputError, match=r"toy has more than the limit of 1,000 .*fix some knobs"):
        read_space("default", catalog).points(catalog.kernel(str(toy)), catalog.platform)


@pytest.mark.parametrize(
    "arguments",
    [
        "run huge",
        "run /dev/zero",
        "pick /dev/zero",
        "eval sha256 --vectors huge",
        "synth pack --liberty /dev/zero",
    ],
)
def test_a_huge_or_endless_file(dse, tmp_path, arguments):
    (tmp_path / "huge").write_bytes(b"\x7fELF")
    os.truncate(tmp_path / "huge", 3 << 30)  # a hole, which takes no room
    assert "larger than the limit of" in dse(*arguments.split(), status=2, command=CAPPED).stderr


def test_a_library_that_unpacks_to_gigabytes(dse, tmp_path):
    (tmp_path / "cells.lib.gz").write_bytes(gzip.compress(b" " * (1 << 20)) * 1536)
    refusal = dse("synth", "pack", "--liberty", "cells.lib.gz", status=2, command=CAPPED)
    assert "unpacks to more than the limit of 256 MiB" in refusal.stderr


def test_a_batch_keeps_what_came_before_an_error(tmp_path):
    store = database.Store(tmp_path / "new")
    with pytest.raises(KeyboardInterrupt), store.batch():
        store.put_document("note", "first", 1)
        raise KeyboardInterrupt
    assert database.Store(tmp_path / "new").documents("note") == {"first": 1}


def test_a_locked_store_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0)
    store = database.Store(tmp_path)
    store.put_document("note", "first", 1)
    with closing(sqlite3.connect(store.path)) as viewer:
        viewer.execute("BEGIN EXCLUSIVE")
        with pytest.raises(MachineFault, match="another program has kept it locked"):
            store.put_document("note", "second", 2)
    assert store.documents("note") == {"first": 1}


def test_the_address_of_ray_client_gets_the_remedy(dse, toy):
    refusal = dse("explore", "--algs", toy, "--ray-address", "ray://127.0.0.1:10001", status=2)
    assert "give the head's HOST:PORT" in refusal.stderr


def test_ray_starts_under_a_long_tmpdir(dse, toy, tmp_path):
    (folder := tmp_path / ("long" * 30)).mkdir()
    explored = dse("explore", "--algs", toy, "--budget", 2, "--workers", 2, env={"TMPDIR": folder})
    assert explored.json[0]["measured"] == 2


def test_explore_fails_only_if_no_point_is_ok(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], broken="not t0, t0")
    explore = ("explore", "--algs", toy, "--set", "lang=asm")
    assert "no point is ok" in dse(*explore, "--set", "extra=broken", status=1).stderr
    assert dse(*explore, "--no-propose").json[0]["not_ok"] == 1


def test_doctor_names_a_tool_that_is_too_old(dse, tmp_path):
    (old := tmp_path / "verilator").write_text("#!/bin/sh\necho Verilator 4.228 2022-10-01\n")
    old.chmod(0o755)
    rows = dse("doctor", status=1, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}).json
    remedies = [row["remedy"] for row in rows if row["remedy"] and row["needed_for"] == "measuring"]
    assert remedies == ["dse needs verilator >=5.006, and this is 4.228; install such a version"]
