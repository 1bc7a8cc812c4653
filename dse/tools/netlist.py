"""Gate-level netlists in Yosys's JSON form: their longest paths, and a short form to keep."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypedDict

from dse.errors import PointFailure

Net = int | str  # a constant is a string


class Netlist(TypedDict):
    inputs: dict[str, list[Net]]
    outputs: dict[str, list[Net]]
    cells: list[tuple[str, dict[str, list[Net]]]]  # each one's type, and the nets on its pins
    initially_high: list[Net]


def essentials(module: Mapping[str, Any]) -> Netlist:
    """What it takes to simulate the module."""
    ports = module["ports"].items()
    return Netlist(
        inputs={name: port["bits"] for name, port in ports if port["direction"] == "input"},
        outputs={name: port["bits"] for name, port in ports if port["direction"] == "output"},
        cells=[(cell["type"], cell["connections"]) for cell in module["cells"].values()],
        initially_high=[
            net
            for wire in module["netnames"].values()
            for net, value in zip(wire["bits"], wire["attributes"].get("init", "")[::-1], strict=False)
            if value == "1"
        ],
    )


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
