"""dse as a user installs it, outside the checkout, and its Python API."""

import shutil
import subprocess
import sys
from functools import partial

import pytest

from tests.picking import ONE_VARIANT, make
from tests.support import ROOT, run_dse

PACKAGED = (
    "dse",
    "kernels",
    "templates",
    "search_spaces",
    "pyproject.toml",
    "README.md",
    "LICENSE",
    ".gitignore",
)
OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check")


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *OFFLINE], check=True)


@pytest.fixture(params=["wheel", "git"])
def origin(request):
    return request.param


@pytest.fixture
def installed(tmp_path, origin):
    """Runs the command of a copy that pip has installed, and whose source is gone."""
    source, site = tmp_path / "source", tmp_path / "site"
    source.mkdir()
    for name in PACKAGED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    if origin == "wheel":
        pip("wheel", source, "--wheel-dir", tmp_path)
        pip("install", "--target", site, *tmp_path.glob("dse-*.whl"))
    else:
        for command in (
            "init -q",
            "add .",
            "-c user.name=test -c user.email=test@example.com commit -qm copy",
        ):
            subprocess.run(["git", *command.split()], cwd=source, check=True)
        pip("install", "--target", site, f"git+{source.as_uri()}")
    shutil.rmtree(source)
    return partial(run_dse, tmp_path, env={"PYTHONPATH": site}, command=[site / "bin" / "dse"])


def test_an_installed_copy_explores_and_plots(installed, tmp_path, origin):
    # A kernel that only the installed copy has shows whose data folders are in use.
    kernels = tmp_path / "site" / "dse" / "data" / "kernels"
    shutil.copytree(kernels / "sha256", kernels / "installed-sha256")
    assert installed("eval", "installed-sha256").json["status"] == "ok"
    workers = 2 if origin == "wheel" else 1
    installed("explore", "--algs", "sha256", "--set", "ise=base", "--budget", 2, "--workers", workers)
    assert [record["status"] for record in installed("pareto", "--all", "--plot").json] == ["ok"] * 3
    assert "installed-sha256" in (tmp_path / "results" / "pareto.html").read_text()


@pytest.mark.long
def test_an_installed_copy_speeds_up_firmware_and_exports_a_pick(installed, tmp_path):
    installed("new", "program", "boot")
    plain, with_units = (installed("eval", "./boot", "--set", f"ise={ise}").json for ise in ("base", "zkn"))
    assert with_units["cycles"] < plain["cycles"]
    (tmp_path / "work.toml").write_text(f'[[job]]\nalgorithm = "./boot"\n{ONE_VARIANT}')
    chosen = installed("pick", "work.toml", "--workers", 1).json
    installed("export", chosen["id"], "--out", "chip")
    assert "PASS" in make(tmp_path / "chip", "test")


def test_run_passes_its_arguments_on_and_keeps_standard_output_for_them():
    done = subprocess.run(
        [ROOT / "run", "printf", "%s|", "a b", "$c"], capture_output=True, text=True, check=True
    )
    assert done.stdout == "a b|$c|"


def test_run_without_apt_names_the_programs_to_install(tmp_path):
    for program in ("bash", "dirname"):
        (tmp_path / program).symlink_to(shutil.which(program))
    done = subprocess.run([ROOT / "run", "dse"], env={"PATH": str(tmp_path)}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "")
    assert "install these programs, then try again: verilator g++ make riscv64-unknown-elf-gcc" in done.stderr
