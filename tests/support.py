"""What many tests share: the command line, and a kernel that is small enough to break on purpose."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dse.paths import cache_folder

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
OSU018 = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")  # from Debian's qflow-tech-osu018
DSE = [sys.executable, "-m", "dse"]
PATIENCE_SECONDS = 240


class Finished(subprocess.CompletedProcess):
    @property
    def json(self):
        return json.loads(self.stdout)


def run_dse(folder, *arguments, status=0, env=None, command=DSE):
    environment = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    done = subprocess.run(
        [*command, *map(str, arguments)], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr + done.stdout[:2000]
    return Finished(done.args, done.returncode, done.stdout, done.stderr)


def run(folder, *command, fails=False, **options):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def rendered(page, profile):
    """The document that a browser makes of a page, without its scripts."""
    browser = shutil.which("chromium") or pytest.skip("chromium is not installed")
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-sync",
    ]
    flags += [
        "--disable-component-update",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--virtual-time-budget=5000",
    ]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [browser, *flags, f"--user-data-dir={profile}", "--dump-dom", page.as_uri()]
    document = subprocess.run(command, capture_output=True, text=True, check=True, timeout=240).stdout
    return re.sub(r"<script.*?</script>", "", document, flags=re.DOTALL)


def wait_until(condition, explain=str):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)


TOY_MANIFEST = """
kind = "block"

[constants]
key_bytes = 4
block_bytes = 4

[sources]
"toy.S.j2" = "lang == 'asm'"
"toy.c" = "lang == 'c'"

[knobs.lang]
values = ["asm", "c"]

[knobs.padding]
values = {paddings}
when = "lang == 'asm'"

[knobs.extra]
values = {extras}
when = "lang == 'asm'"
"""

TOY_C = """
#include <stdint.h>
void NAME_setkey(uint32_t *context, const uint32_t *key) { *context = *key; }
void NAME_encrypt(const uint32_t *context, uint32_t *out, const uint32_t *in) { *out = *in + *context; }
void NAME_decrypt(const uint32_t *context, uint32_t *out, const uint32_t *in) { *out = *in - *context; }
"""

TOY_ASSEMBLY = """
{% call function(name ~ "_setkey") %}
    lw t0, 0(a1)
    sw t0, 0(a0)
{% endcall %}
{% for operation, mnemonic in (("encrypt", "add"), ("decrypt", "sub")) %}
{% call function(name ~ "_" ~ operation) %}
    lw t1, 0(a0)
    lw t0, 0(a2)
{% call region("padding") %}
{% for _ in range(padding) %}
    nop
{% endfor %}
{% endcall %}
    {{ mnemonic }} t0, t0, t1
    {{ EXTRAS[extra] }}
    sw t0, 0(a1)
{% endcall %}
{% endfor %}
"""

TOY_VECTORS = [
    {"op": "encrypt", "key": "01000000", "input": "ff000000", "output": "00010000"},
    {"op": "encrypt", "key": "00000080", "input": "01020380", "output": "01020300"},
]


def write_toy_kernel(folder, paddings=(0, 1, 2), **extras):
    """Adds the key to a word. Each of `extras` is a knob value, and assembly to add before the store."""
    extras = {"none": "", **extras}
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "kernel.toml").write_text(TOY_MANIFEST.format(paddings=list(paddings), extras=list(extras)))
    (folder / "toy.c").write_text(TOY_C.replace("NAME", folder.name))
    (folder / "toy.S.j2").write_text(TOY_ASSEMBLY.replace("EXTRAS", repr(extras)))
    (folder / "vectors.json").write_text(json.dumps({"vectors": TOY_VECTORS}))
    return folder


def copy_of_cache(folder):
    """A private cache that starts with the costly stages of the shared one, for tests that disturb theirs."""

    def link_or_copy(source, target):
        try:
            os.link(source, target)
        except OSError:
            shutil.copy(source, target)

    for stage in ("header", "runtime", "verilate", "synthesize"):
        if (cache_folder() / stage).is_dir():
            shutil.copytree(cache_folder() / stage, folder / stage, copy_function=link_or_copy)
    return folder
