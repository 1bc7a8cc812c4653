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
from dse.rewrite.unit.label import label
from dse.rewrite.unit.notation import expression, pattern_texts
from dse.rewrite.unit.stages import in_two_cycles, with_held_product
from dse.rewrite.unit.verilog import datapath_of

CUSTOM_2 = "1011011"
# In one hardware, funct3 and the two highest bits tell the proposals apart.
FUNCT3_VALUES, SHARING_FUNCT3 = 8, 4
MAX_PROPOSALS = FUNCT3_VALUES * SHARING_FUNCT3
REWRITER_VERSION = 3  # raise it when the same proposals would give other code; their records become stale


@cache
def templates() -> Files:
    return Files.read(paths.data_folder("templates") / "rtl" / "proposal")


def module_name(proposal: Proposal) -> str:
    return f"unit_{proposal.name}"


@lru_cache(256)
def verilog(proposal: Proposal, module: str = "", *, latency: int = 1) -> str:
    datapath, is_cut = datapath_of(proposal, IMMEDIATE), latency == 2
    holds_product = is_cut and proposal.multiplies
    variables = {
        "proposal": proposal,
        "patterns": pattern_texts(proposal),
        "label": label(proposal),
        "datapath": with_held_product(datapath) if holds_product else datapath,
        "holds_product": holds_product,
        "stages": in_two_cycles(datapath.signals, datapath.result) if is_cut and not holds_product else None,
    }
    return render("unit.v.j2", templates(), {**variables, "module": module or module_name(proposal)})


def _both_forms(proposal: Proposal) -> str:
    """A template that gives the Verilog for the unit's `latency`."""
    form = "{%% if latency == %d %%}{%% raw %%}%s{%% endraw %%}{%% endif %%}"
    return "".join(form % (latency, verilog(proposal, latency=latency)) for latency in (1, 2))


def has_room_for(proposals: Sequence[Proposal]) -> bool:
    """One with three sources fills a value of funct3. Up to four others share one."""
    wide = sum("rs3" in proposal.registers for proposal in proposals)
    return SHARING_FUNCT3 * wide + len(proposals) - wide <= MAX_PROPOSALS


def encoding(proposal: Proposal, funct3: int, top_bits: int, opcode: str = CUSTOM_2) -> str:
    bits = proposal.immediate_bits
    immediate = f" {IMMEDIATE}:{bits}" if bits else ""
    funct7 = f"rs3 {'0' * (2 - bits)}" if "rs3" in proposal.registers else f"{top_bits:02b}{'0' * (5 - bits)}"
    rs2 = "rs2" if "rs2" in proposal.registers else "00000"
    return f"{funct7.strip()}{immediate} {rs2} rs1 {funct3:03b} rd {opcode}"


def units_of(proposals: Sequence[Proposal]) -> list[Unit]:
    """Encodings go by the order of the names, so they belong to this set of proposals."""
    if not has_room_for(proposals):
        raise InputError(
            f"custom-2 has room for {MAX_PROPOSALS} proposals, and one with three inputs counts as "
            f"{SHARING_FUNCT3}; name fewer than these {len(proposals)}"
        )
    ordered = sorted(proposals, key=lambda proposal: proposal.name)
    wide = [proposal for proposal in ordered if "rs3" in proposal.registers]
    shared = FUNCT3_VALUES - len(wide)
    narrow = (proposal for proposal in ordered if proposal not in wide)
    encodings = {each: encoding(each, n % shared, n // shared) for n, each in enumerate(narrow)}
    encodings |= {each: encoding(each, shared + n, 0) for n, each in enumerate(wide)}
    return [_unit(proposal, encodings[proposal]) for proposal in ordered]


@lru_cache(256)
def _unit(proposal: Proposal, bits: str) -> Unit:
    name, does = proposal.name, expression(proposal)
    row = {"name": name, "encoding": bits, "does": does}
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
