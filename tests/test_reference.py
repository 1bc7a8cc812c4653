"""The files of results/reference are what today's code gives, byte for byte.

This writes them anew; add `-k NAME` for the files of one paper:

    DSE_WRITE_REFERENCE=1 ./run pytest -n0 -m long tests/test_reference.py
"""

import os
import sys

import pytest

from tests.support import ROOT, run_dse

REFERENCE = ROOT / "results" / "reference"
PAPERS = ("yang2023", "kuo2023", "marshall2021", "nisanci2022")
# The commands that make each file. The last one prints it.
COMMANDS = {
    "fronts.csv": ["explore --algs all --budget all", "pareto --format csv"],
    "proposals.md": [
        "explore --algs all --budget all",
        "propose --algs all --inputs 3 --top 16 --summary --format markdown",
    ],
    **{f"{paper}.csv": [f"reproduce {paper} --format csv"] for paper in PAPERS},
    **{f"{paper}.md": [f"reproduce {paper} --format markdown"] for paper in PAPERS},
    "nisanci-lwc.csv": ["reproduce nisanci-lwc --max-cycles 20000000 --format csv"],
}
# The modules of benchmarks/ that print the other files, given a results folder.
MODULES = {"cores.md": "cores", "public-key.md": "public_key"}
NEEDS_OTHER_PEOPLES_CODE = "nisanci-lwc-sources.csv"


def test_every_file_has_its_commands():
    others = {NEEDS_OTHER_PEOPLES_CODE, "README.md"}
    assert {file.name for file in REFERENCE.iterdir()} == {*COMMANDS, *MODULES, *others}


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(COMMANDS))
def test_the_file_is_what_its_commands_print(name, tmp_path_factory):
    file = REFERENCE / name
    # A paper's two files share a store. The fronts have their own, so that no paper's point enters them.
    folder = tmp_path_factory.getbasetemp() / f"reference-{file.stem}"
    folder.mkdir(exist_ok=True)
    outputs = [run_dse(folder, *command.split()).stdout for command in COMMANDS[name]]
    compare_or_write(file, outputs[-1].encode())


@pytest.mark.long
@pytest.mark.parametrize("name", sorted(MODULES))
def test_the_file_is_what_its_module_prints(name, tmp_path):
    done = run_dse(ROOT, tmp_path, command=[sys.executable, "-m", f"benchmarks.{MODULES[name]}"])
    compare_or_write(REFERENCE / name, done.stdout.encode())


def compare_or_write(file, printed):
    if os.environ.get("DSE_WRITE_REFERENCE"):
        file.write_bytes(printed)
        pytest.skip(f"wrote {file.name}, and so compared nothing")
    assert printed.splitlines(keepends=True) == file.read_bytes().splitlines(keepends=True)
