"""A proposal as a unit like any other, from which its decoder row, macro and intrinsic follow."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache

from dse import paths
from dse.catalog.files import Files
from dse.catalog.platform import PROPOSAL_KNOBS
from dse.catalog.reading import TomlTable
from dse.catalog.units import Unit, make_unit
from dse.errors import InputError
from dse.render.engine import render
from dse.rewrite.proposal import IMMEDIATE, Proposal
from dse.rewrite.unit.notation import expression, pattern_texts
from dse.rewrite.unit.stages import in_two_cycles
from dse.rewrite.unit.verilog import signals_of

CUSTOM_2 = "1011011"
MAX_PROPOSALS = 32  # in one hardware: funct3 and the two highest bits tell them apart
REWRITER_VERSION = 1  # raise it when the same proposals would give other code; their records become stale


@cache
def templates() -> Files:
    return Files.read(paths.data_folder("templates") / "rtl" / "proposal")


def module_name(proposal: Proposal) -> str:
    return f"unit_{proposal.name}"


@lru_cache(256)
def verilog(proposal: Proposal, *, latency: int = 1) -> str:
    signals, result = signals_of(proposal, IMMEDIATE)
    variables = {
        "proposal": proposal,
        "patterns": pattern_texts(proposal),
        "signals": signals,
        "result": result,
        "stages": in_two_cycles(signals, result) if latency == 2 else None,
    }
    return render("unit.v.j2", templates(), {**variables, "module": module_name(proposal)})


def _both_forms(proposal: Proposal) -> str:
    """A template that gives the Verilog for the unit's `latency`."""
    form = "{%% if latency == %d %%}{%% raw %%}%s{%% endraw %%}{%% endif %%}"
    return "".join(form % (latency, verilog(proposal, latency=latency)) for latency in (1, 2))


def encoding(proposal: Proposal, slot: int) -> str:
    bits = proposal.immediate_bits
    immediate = f" {IMMEDIATE}:{bits}" if bits else ""
    funct7 = f"{slot >> 3:02b}{'0' * (5 - bits)}{immediate}"
    rs2 = "rs2" if "rs2" in proposal.registers else "00000"
    return f"{funct7} {rs2} rs1 {slot & 7:03b} rd {CUSTOM_2}"


def units_of(proposals: Sequence[Proposal]) -> list[Unit]:
    """Encodings go by the order of the names, so they belong to this set of proposals."""
    if len(proposals) > MAX_PROPOSALS:
        raise InputError(f"custom-2 has room for {MAX_PROPOSALS} proposals, not {len(proposals)}; name fewer")
    return [_unit(proposal, slot) for slot, proposal in enumerate(sorted(proposals, key=lambda p: p.name))]


@lru_cache(256)
def _unit(proposal: Proposal, slot: int) -> Unit:
    name, does = proposal.name, expression(proposal)
    row = {"name": name, "encoding": encoding(proposal, slot), "does": does}
    limits = {IMMEDIATE: len(proposal.patterns) - 1} if proposal.immediate_bits else {}
    contents = {"description": f"Proposed: {does}", "verilog": f"{name}.v.j2", "xlen": proposal.xlen}
    origin = json.dumps({**proposal.document(), "rewriter": REWRITER_VERSION})
    files = Files({f"{name}.v.j2": _both_forms(proposal), "proposal.json": origin})
    unit = make_unit(
        name,
        TomlTable({**contents, "instructions": [{**row, "at_most": limits}]}, f"the proposal {name}"),
        files,
    )
    return replace(unit, knobs=PROPOSAL_KNOBS)
