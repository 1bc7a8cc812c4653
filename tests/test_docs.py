"""The manual's commands run and print what it shows, and its links lead somewhere.

A block's language says how it is checked. `sh` and `python` blocks run. In a `console` block, each command
after `$` runs, and must print the lines below it, where `...` stands for any text. A `text` block has
placeholders, so only its flags are checked.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from dse.cli.commands import application
from tests.support import ROOT

README = ROOT / "README.md"
MANUAL = sorted((ROOT / "docs").glob("*.md"))
QUICK_PAGES = ("tutorial.md", "commands.md", "python.md")
RUNNABLE = ("sh", "console", "python")
AS_ON_A_TERMINAL = 'dse() { command dse "$@" --format table; }\n'
LINK = re.compile(r"\]\(([^):#]*)(?:#([^)]*))?\)")


def blocks(page, *languages):
    """The language and the text of each block in one of these languages, in the page's order."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if language in languages]


def commands_in(*languages):
    """The words after `dse` of each command in such blocks."""
    return [
        pytest.param(shlex.split(command), id=f"{page.name}: {command.strip()}")
        for page in [README, *MANUAL]
        for _, text in blocks(page, *languages)
        for command in re.findall(
            r"^(?:\w*\$ +)?(?:\./run )?dse (.*?)(?: [|>#] .*)?$", text.replace("\\\n", " "), re.MULTILINE
        )
    ]


def output_of(folder, *command):
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def shell(folder, script):
    return output_of(folder, "bash", "-euo", "pipefail", "-c", script.replace("./run ", ""))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[] if page.name in QUICK_PAGES else [pytest.mark.long])
        for page in MANUAL
        if blocks(page, *RUNNABLE)
    ],
)
def test_the_commands_run_and_print_what_the_page_shows(page, tmp_path):
    for name, text in re.findall(
        r"Save this as\s+`([^`]+)`:\n\n```\w+\n(.*?)```", page.read_text(), re.DOTALL
    ):
        (tmp_path / name).write_text(text)
    for language, text in blocks(page, *RUNNABLE):
        if language == "python":
            output_of(tmp_path, sys.executable, "-c", text)
        elif language == "sh":
            shell(tmp_path, text)
        else:
            for session in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = session.partition("\n")
                printed = shell(tmp_path, AS_ON_A_TERMINAL + command)
                options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
                matches = doctest.OutputChecker().check_output(shown, printed, options)
                assert matches, f"`{command}` now prints:\n{printed}"


def test_every_block_names_its_language():
    assert [page.name for page in [README, *MANUAL] if blocks(page, "")] == []


@pytest.mark.parametrize("words", commands_in("sh", "console"))
def test_a_command_parses(words):
    name, *arguments = words
    get_command(application(name)).commands[name].make_context(name, arguments)


@pytest.mark.parametrize("words", commands_in("text"))
def test_a_command_with_placeholders_has_known_flags(words):
    command = get_command(application(words[0])).commands[words[0]]
    known = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
    assert set(re.findall(r"--[\w-]+", " ".join(words))) <= known


@pytest.mark.parametrize(
    "page", [page for page in [README, *MANUAL] if LINK.search(page.read_text())], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for file, anchor in LINK.findall(page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    assert {page.name for page in MANUAL} <= set(re.findall(r"docs/([\w.-]+)", README.read_text()))


def test_the_example_space_is_one(dse, tmp_path):
    (tmp_path / "space.toml").write_text(blocks(ROOT / "docs" / "spaces.md", "toml")[0][1])
    outcomes = dse(
        "explore", "--space", "space.toml", "--set", "core=pipe5", "--budget", 1, "--no-propose"
    ).json
    assert [outcome["algorithm"] for outcome in outcomes] == ["aes128", "sha256"]
