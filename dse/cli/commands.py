"""Each command is the function `command` of the module of its name."""

import importlib
import importlib.metadata

import typer

from dse import names

COMMANDS = {
    "explore": "Search for the best combinations of code and hardware.",
    "pareto": "Show the fronts of the stored results.",
    "eval": "Measure one point.",
    "refresh": "Measure stale records again.",
    "compare": "Put points side by side.",
    "list": "List algorithms, units, cores, instructions, papers or knobs.",
    "run": "Run an ELF program on the RTL.",
    "synth": "Synthesize a unit, a core or a point.",
    "profile": "Show where a point's cycles go.",
    "reproduce": "Measure a paper's tables beside its published figures.",
    "propose": "Discover, build and measure new instructions.",
    "pick": "Choose the hardware and code for a workload.",
    "export": "Write a point or a pick as a folder that stands alone.",
    "cc": "Launch a C compiler, and apply the instructions of a point or a pick.",
    "new": "Write a working kernel, unit, space or workload to start from.",
    "cache": "Show or trim the cache.",
    "doctor": "Check the tools.",
}


def application(chosen: str) -> typer.Typer:
    """Imports the chosen command alone, so that the others' libraries cost no time."""
    if not chosen.startswith("-") and chosen not in COMMANDS:
        raise names.unknown(chosen, COMMANDS, "command")
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_top)
    for name, summary in COMMANDS.items():
        command = importlib.import_module(f"dse.cli.{name}").command if name == chosen else lambda: None
        app.command(name, short_help=summary)(command)
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"dse {importlib.metadata.version('dse')}")
        raise typer.Exit


def _top(
    version: bool = typer.Option(
        False, "--version", help="Show the version.", callback=_show_version, is_eager=True
    ),
) -> None:
    """Find out which instructions a RISC-V product should add for its cryptography."""
