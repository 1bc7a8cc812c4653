"""The manual's commands run, and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from dse.cli import application
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICK_PAGES = ("tutorial.md", "commands.md", "python.md")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def follow(page, folder):
    """Saves the files that the page names, then runs its shell and Python blocks."""
    for name, text in re.findall(
        r"Save this as\s+`([^`]+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.DOTALL
    ):
        (folder / name).write_text(text)
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    commands = [["bash", "-euo", "pipefail", "-c", "".join(blocks(page, "sh")).replace("./run ", "")]]
    commands += [[sys.executable, "-c", block] for block in blocks(page, "python")]
    for command in commands:
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[] if page.name in QUICK_PAGES else [pytest.mark.long])
        for page in PAGES[1:]
    ],
)
def test_the_commands_run(page, tmp_path):
    follow(page, tmp_path)


@every_page
def test_every_command_has_known_flags(page):
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        if match := re.match(r"(?:\./run )?dse ([^|>#]*)", line):
            name, *arguments = shlex.split(match[1])
            get_command(application(name)).commands[name].make_context(name, arguments)


@every_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    assert {page.name for page in PAGES[1:]} <= set(re.findall(r"docs/([\w.-]+)", PAGES[0].read_text()))


def test_the_example_space_is_one(dse, tmp_path):
    (tmp_path / "space.toml").write_text(blocks(ROOT / "docs" / "spaces.md", "toml")[0])
    outcomes = dse(
        "explore", "--space", "space.toml", "--set", "core=pipe5", "--budget", 1, "--no-propose"
    ).json
    assert [outcome["algorithm"] for outcome in outcomes] == ["aes128", "sha256"]
