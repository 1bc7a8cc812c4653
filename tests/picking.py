"""What the tests of `dse pick` share."""

import subprocess

from dse.measure.request import Options
from dse.pick.picking import pick
from dse.pick.workload import read_workload, requested_figures
from dse.tools.runner import write_files
from dse.workers.workspace import Workspace

ONE_VARIANT = 'knobs = { opt = "O2", lto = false, unroll = false, ise = "base" }'


def picked_in(folder, text, budget=None):
    """Returns the pick for a workload, and how many points it measured."""
    (folder / "work.toml").write_text(text)
    options = Options(requested=requested_figures(folder / "work.toml"))
    with Workspace(folder / "results", options, workers=1, quiet=True) as workspace:
        return pick(
            workspace, read_workload(folder / "work.toml", workspace.catalog), budget
        ), workspace.measured


def write_hash(folder, body, before=""):
    """A submission whose digest is the variable `sum` at the end of `body`."""
    text = f"""{before}
        int crypto_hash(unsigned char *out, const unsigned char *in, unsigned long long length) {{
            unsigned sum = 1;
            {body}
            for (int index = 0; index < 4; index++) out[index] = sum >> 8 * index;
            return 0;
        }}"""
    write_files(folder, {"api.h": "#define CRYPTO_BYTES 4\n", "hash.c": text})


def make(folder, *arguments, fails=False):
    done = subprocess.run(["make", "-s", *arguments], cwd=folder, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr
