"""A quick guess at a circuit's area, to decide which few candidates are worth synthesizing."""

from collections import defaultdict
from itertools import chain

from dse.rewrite.algebra.words import Word, ones, rotated
from dse.rewrite.unit.datapath import MUX_GE, SELECT_GE, Net, merge, nets_of, selector_inputs
from dse.rewrite.unit.rom import factored

# Gate equivalents, fitted to Yosys's results.
XOR_GE, GATE_GE, FULL_ADDER_GE, HALF_ADDER_GE, COMPARE_GE = 3.0, 1.5, 11.0, 4.5, 5.0
ROM_BIT_GE, DECODE_GE = 0.3, 3.0
CONSTANT_BIT_GE = ROM_BIT_GE * 1.5


def estimated_area(patterns: tuple[Word, ...]) -> float:
    xlen, nets = patterns[0].xlen, nets_of(merge(patterns))
    demanded: dict[Net, int] = defaultdict(int, {nets[-1]: ones(xlen)})
    area = DECODE_GE * (len(patterns) - 1)
    for net in reversed(nets):
        bits = demanded[net] & net.support
        area += _area(net, bits, xlen)
        for position, arg in enumerate(net.args):
            demanded[arg] |= _demand(net, position, bits, xlen)
    return area


def _demand(net: Net, position: int, bits: int, xlen: int) -> int:
    """The bits of one argument that these bits of a net depend on."""
    if net.op == "wire":
        demand = 0
        for arg, rotation, mask in chain.from_iterable(net.choices):
            demand |= rotated(bits & mask, -rotation, xlen) if arg == position else 0
        return demand
    if net.op in ("xor", "and", "or") or (net.op == "select" and position):
        return bits
    return ones(bits.bit_length() if net.op in ("add", "sub") else xlen)


def _area(net: Net, bits: int, xlen: int) -> float:
    varying = [arg.support & bits for arg in net.args if arg.op != "constant" or len(set(arg.choices)) > 1]
    match net.op:
        case "wire":
            return SELECT_GE * selector_inputs(net.choices, bits)
        case "constant":
            return CONSTANT_BIT_GE * bits.bit_count() * (len(set(net.choices)) - 1)
        case "xor":
            return XOR_GE * max(0, sum(map(int.bit_count, varying)) - bits.bit_count())
        case "and" | "or":
            return GATE_GE * bits.bit_count()
        case "add" | "sub":
            both = (varying[0] & varying[1]).bit_count() if len(varying) == 2 else 0
            return FULL_ADDER_GE * both + HALF_ADDER_GE * (bits.bit_length() - both)
        case "select":
            return MUX_GE * bits.bit_count() + GATE_GE * (net.args[0].support.bit_count() - 1)
        case "slt" | "sltu":
            return COMPARE_GE * xlen
        case "sll" | "srl" | "sra" | "ror":
            return MUX_GE * xlen * net.args[1].support.bit_count()
        case "lookup":
            rom = factored(tuple(dict.fromkeys(net.choices)))
            wires = sum(map(bool, (column for columns in rom.layouts.values() for column in columns)))
            xors = sum(len(parts) - 1 for parts in rom.derived.values())
            selecting = SELECT_GE * wires if len(rom.layouts) > 1 else 0.0
            return ROM_BIT_GE * (len(rom.stored) << rom.index_bits) + XOR_GE * xors + selecting
    return 0.0
