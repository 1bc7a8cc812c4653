"""Longest paths, on netlists of a few gates."""

from dse.tools.netlist import Timing, timing


def module(inputs, outputs, *cells):
    """Each cell is its type, the nets of its inputs A, B, ..., and the net of its output."""

    def cell(kind, nets, output):
        pins = {chr(ord("A") + index): [net] for index, net in enumerate(nets)}
        directions = dict.fromkeys(pins, "input") | {"Y": "output"}
        return {"type": kind, "connections": pins | {"Y": [output]}, "port_directions": directions}

    ports = {name: {"direction": "input", "bits": [net]} for name, net in inputs.items()}
    ports |= {name: {"direction": "output", "bits": [net]} for name, net in outputs.items()}
    return {"ports": ports, "cells": {str(n): cell(*each) for n, each in enumerate(cells)}, "netnames": {}}


def test_paths_through_into_and_out_of_a_clocked_unit_are_kept_apart():
    into_storage = [("not", [1], 3), ("not", [3], 4), ("not", [4], 5), ("flop", [5], 6)]
    unit = module({"A": 1, "B": 2}, {"Y": 8}, *into_storage, ("not", [6], 7), ("and", [7, 2], 8))
    inner = timing(unit, {"flop"}, {})
    assert inner == Timing(longest=3, from_input={"A": 3, "B": 1}, through={"B": 1}, from_storage=2)

    behind = [("not", [net], net + 1) for net in range(4, 8)]
    port = module({"a": 1, "b": 2}, {"y": 8}, ("not", [1], 3), ("unit", [3, 2], 4), *behind)
    assert timing(port, set(), {"unit": inner}) == Timing(6, {"a": 4, "b": 5}, {"b": 5}, 6)
