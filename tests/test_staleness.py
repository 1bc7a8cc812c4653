"""A record goes stale when something that it used has changed, and only then. `dse refresh` renews it."""

import json
import shutil

import pytest

from dse.build.api_sizes import open_catalog
from dse.design import variants
from dse.design.job import JobChoice
from dse.measure.evaluate import evaluate
from dse.measure.request import Request
from dse.workers.workspace import Workspace
from tests.support import TOY_VECTORS

MANIFEST = """
description = "Adds and rotates"
kind = "block"

[constants]
key_bytes = 4
block_bytes = 4

[sources]
"mixer.c.j2" = "lang == 'c'"
"mixer.S.j2" = "lang == 'asm'"

[knobs.lang]
values = ["c", "asm"]

[knobs.opt]
values = ["O1", "O2"]
"""
SOURCE = """
#include <stdint.h>
#include "parts/step.h"
void mixer_setkey(uint32_t *context, const uint32_t *key) { *context = *key; }
void mixer_encrypt(const uint32_t *context, uint32_t *out, const uint32_t *in) {
    uint32_t x = *in;
    for (int round = 0; round < {{ params.rounds() }}; round++) x = step(x, *context);
    *out = x;
}
"""
FILES = {
    "kernel.toml": MANIFEST,
    "mixer.c.j2": SOURCE,
    "mixer.S.j2": "# not used by the C variant\n",
    "parts/step.h": '#include "amount.inl"\n#define step(x, k) ((x << AMOUNT | x >> (32 - AMOUNT)) + k)\n',
    "parts/amount.inl": "#define AMOUNT 7\n",
    "parts/unused.h": "#error never included\n",
    "params.py": "def rounds():\n    return int(open('rounds.txt').read())\n",
    "rounds.txt": "20\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture
def mixer(tmp_path):
    write(tmp_path / "mixer", FILES)
    return tmp_path / "mixer"


def request_of(folder, **knobs):
    catalog = open_catalog()
    kernel = catalog.kernel(str(folder))
    settings = {name: [value] for name, value in knobs.items()}
    point = variants.one_point(kernel, catalog.platform, settings, JobChoice().for_kernel(kernel))
    return Request(point, kernel, catalog.platform)


def keep(folder, **knobs):
    record = Workspace(folder.parent / "results").keep(evaluate(request_of(folder, **knobs)))
    assert record.ok, record.reason
    return record


def staleness(folder):
    return [record.stale for record in Workspace(folder.parent / "results").records(stale=True)]


USED = {
    "a data file": {"rounds.txt": "40\n"},
    "a module": {"params.py": "def rounds():\n    return 3\n"},
    "a header in a subfolder": {"parts/amount.inl": "#define AMOUNT 9\n"},
    "a header that hides the library's": {"stdint.h": "typedef unsigned uint32_t;\n"},
    "new samples": {"samples.py": "def sample(operation, rng, job):\n    return None\n"},
    "new known answers": {"vectors.json": json.dumps({"vectors": TOY_VECTORS})},
    "a constant": {"kernel.toml": MANIFEST.replace("key_bytes = 4", "key_bytes = 8")},
    "another default": {"kernel.toml": MANIFEST.replace('["O1", "O2"]', '["O2", "O1"]')},
    "a rule against it": {"kernel.toml": MANIFEST + "[[rules]]\nrequire = \"opt == 'O2'\"\nreason = 'no'\n"},
}
UNUSED = {
    "a new knob value": {"kernel.toml": MANIFEST.replace('"O2"]', '"O2", "Os"]')},
    "the description": {"kernel.toml": "# Ours.\n" + MANIFEST.replace("Adds and rotates", "Mixes")},
    "another variant's source": {"mixer.S.j2": "nop\n"},
    "a header that nothing includes": {"parts/unused.h": "\n"},
    "notes and outputs": {"README.md": "Ours.\n", "out.json": "{}", "build/mixer.o": "\0"},
}


@pytest.mark.parametrize("change", [*USED, *UNUSED])
def test_only_what_a_record_used_makes_it_stale(mixer, change):
    keep(mixer)
    assert staleness(mixer) == [False]
    write(mixer, {**USED, **UNUSED}[change])
    assert staleness(mixer) == [change in USED]


@pytest.mark.parametrize(
    "reading",
    [
        "open('rounds.txt').read()",
        "open('mixer/rounds.txt').read()",
        "(Path(__file__).parent / 'rounds.txt').read_text()",
        "numpy.loadtxt(Path(__file__).with_name('rounds.txt'))",
    ],
)
def test_a_data_file_travels_with_the_request_and_is_watched(mixer, reading):
    write(
        mixer,
        {"params.py": f"import numpy\nfrom pathlib import Path\nR = int({reading})\nrounds = lambda: R\n"},
    )
    fewer = keep(mixer)
    write(mixer, {"rounds.txt": "40\n"})
    assert staleness(mixer) == [True]
    request = request_of(mixer)
    shutil.rmtree(mixer)  # as on a worker, which has never had the folder
    assert 1.7 * fewer.cycles < evaluate(request).cycles < 2 * fewer.cycles


def test_a_data_file_outside_the_folder_is_refused(mixer, tmp_path):
    (tmp_path / "elsewhere.txt").write_text("5")
    write(mixer, {"params.py": f"def rounds():\n    return int(open('{tmp_path}/elsewhere.txt').read())\n"})
    record = evaluate(request_of(mixer))
    assert record.status == "failed"
    assert f"reads {tmp_path}/elsewhere.txt, whose changes would go unnoticed" in record.reason


def test_assembly_includes_text_and_data_from_its_folder(toy):
    template = toy / "toy.S.j2"
    data = '.section .rodata\nblob: .incbin "parts/blob.bin"\n.text\n'
    template.write_text(
        f'.include "parts/macros.s"\n{data}' + template.read_text().replace("nop", "la t2, blob\nidle")
    )
    write(toy, {"parts/macros.s": '.include "idle.s"\n', "parts/idle.s": ".macro idle\nnop\n.endm\n"})
    (toy / "parts/blob.bin").write_bytes(b"\0\xff\r\n" * 25)
    assert keep(toy, padding=1).static_bytes == 100
    (toy / "parts/blob.bin").write_bytes(b"\0\xfe\r\n" * 25)
    assert staleness(toy) == [True]


def test_two_forms_of_one_unit_both_stay_current(dse, tmp_path):
    dse("new", "unit", "first")
    for path in (tmp_path / "first").iterdir():  # the copy has the same encoding
        write(
            tmp_path / "second",
            {path.name.replace("first", "second"): path.read_text().replace("first", "second")},
        )
    for name in ("first", "second"):
        dse("eval", f"./{name}", "--set", "ise=unit")
    assert [record["algorithm"] for record in dse("pareto").json] == ["first", "second"]
    assert [record["algorithm"] for record in dse("pareto", "--algs", "./first").json] == ["first"]

    manifest, verilog = tmp_path / "first/kernel.toml", tmp_path / "second/second.v"
    manifest.write_text(manifest.read_text().replace('"unit"]', '"unit", "bitmanip"]'))
    verilog.write_text(verilog.read_text() + "// changed\n")
    assert [record["algorithm"] for record in dse("pareto").json] == ["first"]
    assert [row["status"] for row in dse("refresh").json] == ["ok"]
    assert len(dse("pareto").json) == 2


def test_refresh_measures_the_front_or_everything(dse, toy):
    best, worse = keep(toy), keep(toy, padding=2)
    template = toy / "toy.S.j2"
    template.write_text(template.read_text().replace("lw t0, 0(a2)", "nop\nlw t0, 0(a2)"))
    assert "`dse refresh`" in dse("pareto").stderr

    (row,) = dse("refresh").json
    assert (row["id"], row["changed"]["cycles"]) == (best.id, [best.cycles, best.cycles + 1])
    assert dse("refresh").json == []
    assert [row["id"] for row in dse("refresh", "--all", "--algs", "toy").json] == [worse.id]
    assert staleness(toy) == [True, True, False, False]


def test_refresh_says_why_a_point_stays_stale(dse, toy):
    keep(toy, padding=2)
    manifest = toy / "kernel.toml"
    manifest.write_text(manifest.read_text().replace("[0, 1, 2]", "[0, 1]"))
    assert "unknown value of padding '2'" in dse("refresh", status=1).json[0]["reason"]
    shutil.rmtree(toy)
    assert "is gone; give the new place with --include" in dse("refresh", status=1).json[0]["reason"]
