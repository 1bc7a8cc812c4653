"""Longest paths through a gate-level netlist in Yosys's JSON form."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from dse.errors import PointFailure

Net = int | str  # a constant is a string


def depths(
    module: Mapping[str, Any], storage: Collection[str], boxes: Mapping[str, Mapping[str, int]]
) -> tuple[int, dict[str, int]]:
    """The gate levels of the longest path, and of the longest from each input port.

    Paths end at outputs and at cells of the `storage` types. A cell whose type is in `boxes` delays each of
    its inputs by the levels given there, and ignores the rest; any other is one gate.
    """
    feeds: dict[Net, list[tuple[int, str]]] = {}  # the cells that each net feeds, and their delay
    outputs: dict[str, list[Net]] = {}
    for name, cell in module["cells"].items():
        if cell["type"] in storage:
            continue
        outputs[name] = []
        for pin, nets in cell["connections"].items():
            if cell["port_directions"][pin] == "output":
                outputs[name] += nets
                continue
            delay = boxes[cell["type"]].get(pin) if cell["type"] in boxes else 1
            for net in nets if delay is not None else ():
                feeds.setdefault(net, []).append((delay or 0, name))

    tail: dict[str, int] = {}  # levels that follow each cell

    def levels_from(nets: Iterable[Net]) -> int:
        return max((delay + tail[cell] for net in nets for delay, cell in feeds.get(net, ())), default=0)

    followers = {
        name: {cell for net in nets for _, cell in feeds.get(net, ())} for name, nets in outputs.items()
    }
    try:
        for name in TopologicalSorter(followers).static_order():
            tail[name] = levels_from(outputs[name])
    except CycleError:
        raise PointFailure("the logic has a combinational loop; break it with a register") from None
    ports = {name: port["bits"] for name, port in module["ports"].items() if port["direction"] == "input"}
    return levels_from(feeds), {name: levels_from(nets) for name, nets in ports.items()}
