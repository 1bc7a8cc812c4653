"""A name for people: what a proposal does, step by step, as in `xor-rotate`."""

from statistics import mode

from dse.rewrite.algebra.patterns import truth_table
from dse.rewrite.algebra.words import REGISTERS, ones, rotated, runs
from dse.rewrite.proposal import Proposal
from dse.rewrite.unit.datapath import Net, Wiring, merge, nets_of

STEPS = {"lookup": "table", "sign": "mask", "slt": "compare", "sltu": "compare", "ror": "rotate"}
STEPS |= dict.fromkeys(("sll", "srl", "sra"), "shift") | dict.fromkeys(("mulh", "mulhu"), "mulhigh")
MOST_SIGNS = 2  # that arithmetic shifts explain
# Bitwise functions of three registers that have names, by their truth tables.
FUNCTIONS = {0xE8: "majority"} | dict.fromkeys((0xAC, 0xB8, 0xCA, 0xD8, 0xE2, 0xE4), "choose")


def label(proposal: Proposal) -> str:
    if len(proposal.patterns) == 1 and (table := truth_table(proposal.patterns[0])) in FUNCTIONS:
        return FUNCTIONS[table]
    nets = nets_of(merge(proposal.patterns, rotators=False))
    if not proposal.patterns[0].operations and sum(net.op == "sign" for net in nets) > MOST_SIGNS:
        return "feedback-shift"  # as in a CRC
    indexes = {net.args[0] for net in nets if net.op in ("lookup", "sign", "select")}
    named = (_step(net, proposal.xlen) for net in nets if not (net in indexes and net.op == "wire"))
    steps = list(reversed(dict.fromkeys(reversed(list(filter(None, named))))))  # each where it comes last
    if "rotate" in steps:  # a shift among rotations is no step of its own
        steps = [step for step in steps if step not in ("field", "shift")]
    is_wider_form = len(steps) == 1 and len(proposal.registers) == len(REGISTERS)
    return f"{steps[0]}3" if is_wider_form else "-".join(steps)


def _step(net: Net, xlen: int) -> str:
    if net.op in (*REGISTERS, "constant"):
        return ""
    if net.op == "xor" and len(net.args) == 2 and set(net.args[-1].choices) == {ones(xlen)}:
        return "not"
    return _wiring(net, xlen) if net.op == "wire" else STEPS.get(net.op, net.op)


def _wiring(net: Net, xlen: int) -> str:
    """What most of the patterns do here."""

    def kind(wiring: Wiring) -> str:
        if len(wiring) != 1:
            return "join" if len({strand.arg for strand in wiring}) > 1 else "permute"
        ((arg, turn, mask),) = wiring
        if mask == rotated(net.args[arg].support, turn, xlen):
            return "rotate"
        if mask in (ones(xlen - turn), ones(turn) << xlen - turn):
            return "shift"
        return "field" if len(runs(mask)) == 1 else "mask"

    return (
        "table" if all(arg.op == "lookup" for arg in net.args) else mode(map(kind, filter(None, net.choices)))
    )
