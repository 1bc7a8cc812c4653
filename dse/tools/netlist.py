"""Gate-level netlists in Yosys's JSON form: their longest paths, and a short form to keep."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypedDict, TypeVar

from dse.errors import PointFailure

T = TypeVar("T")
Net = int | str  # a constant is a string
FORM = 2  # of `Netlist`, for the keys of cache entries that hold one


class Netlist(TypedDict):
    inputs: dict[str, list[Net]]
    outputs: dict[str, list[Net]]
    cells: list[tuple[str, dict[str, list[Net]]]]  # each one's type, and the nets on its pins
    initially_high: list[Net]
    registers: list[tuple[int, str, str]]  # a storage cell's index, and its register's name and place


def place_of(item: Mapping[str, Any]) -> str:
    """The `file:line` of a cell or wire, or nothing if Yosys made it up."""
    innermost = item["attributes"].get("src", "").split("|")[-1]
    return re.sub(r"(:\d+)[-.\d]*$", r"\1", innermost)


def essentials(module: Mapping[str, Any], storage: Collection[str] = ()) -> Netlist:
    """What it takes to simulate the module. `storage` has the types of the cells that hold state."""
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
        registers=registers(module, storage),
    )


def registers(module: Mapping[str, Any], storage: Collection[str]) -> list[tuple[int, str, str]]:
    """Several wires may carry a stored bit. Of those that fit best, the first to be declared names it."""
    cells = enumerate(module["cells"].values())
    stored = {
        net: index for index, cell in cells if cell["type"] in storage for net in pins_of(cell, "output")
    }

    def misfit(name: str) -> tuple[bool, bool, list[int]]:
        wire = module["netnames"][name]
        has_logic = any(isinstance(net, int) and net not in stored for net in wire["bits"])
        position = re.findall(r"\d+", wire["attributes"].get("src", "").rpartition(":")[2])
        return name in module["ports"], has_logic, list(map(int, position))

    named: dict[int, tuple[int, str, str]] = {}
    for name in sorted(
        (name for name, wire in module["netnames"].items() if not wire["hide_name"]), key=misfit
    ):
        wire = module["netnames"][name]
        for index in (stored[net] for net in wire["bits"] if net in stored):
            named.setdefault(index, (index, name, place_of(wire)))
    return list(named.values())


@dataclass(frozen=True)
class Timing:
    """The longest paths of a module, in gate levels. A path ends at an output or a storage cell."""

    longest: int
    from_input: dict[str, int]
    through: dict[str, int]  # from each input that reaches an output, to the outputs alone
    from_storage: int | None  # to the outputs


def timing(module: Mapping[str, Any], storage: Collection[str], boxes: Mapping[str, Timing]) -> Timing:
    """A cell is one gate, unless its type is in `storage` or in `boxes`."""
    feeds: dict[Net, list[tuple[int, str]]] = {}  # the cells that each net passes through, and their delay
    inside_boxes: dict[Net, float] = {}  # the longest path from each net that ends within a box
    outputs = {name: pins_of(cell, "output") for name, cell in module["cells"].items()}
    launches: list[tuple[int, str]] = []
    for name, cell in module["cells"].items():
        box = boxes.get(cell["type"])
        if cell["type"] in storage:
            launches.append((0, name))
        elif box is None:
            for net in pins_of(cell, "input"):
                feeds.setdefault(net, []).append((1, name))
        else:
            launches += [] if box.from_storage is None else [(box.from_storage, name)]
            for pin, depth in box.from_input.items():
                for net in cell["connections"].get(pin, ()):
                    inside_boxes[net] = max(inside_boxes.get(net, 0), depth)
                    feeds.setdefault(net, []).extend([(box.through[pin], name)] if pin in box.through else [])

    ports = essentials(module)
    at_outputs = {net: 0.0 for nets in ports["outputs"].values() for net in nets}
    to_any = _levels(feeds, outputs, inside_boxes, 0)
    to_output = _levels(feeds, outputs, at_outputs, -math.inf)
    launched = max((delay + to_output(outputs[name]) for delay, name in launches), default=-math.inf)
    return Timing(
        longest=int(max([to_any(feeds), *(delay + to_any(outputs[name]) for delay, name in launches)])),
        from_input={name: int(to_any(nets)) for name, nets in ports["inputs"].items()},
        through={
            name: int(to_output(nets)) for name, nets in ports["inputs"].items() if to_output(nets) >= 0
        },
        from_storage=int(launched) if launched >= 0 else None,
    )


def pins_of(cell: Mapping[str, Any], direction: str) -> list[Net]:
    connections = cell["connections"].items()
    return [net for pin, nets in connections if cell["port_directions"][pin] == direction for net in nets]


def _levels(
    feeds: Mapping[Net, Sequence[tuple[int, str]]],
    outputs: Mapping[str, Sequence[Net]],
    ends: Mapping[Net, float],
    elsewhere: float,
) -> Callable[[Iterable[Net]], float]:
    """The longest path from some nets. Ending at a net adds its value in `ends`, or `elsewhere`."""
    behind: dict[str, float] = {}

    def from_net(net: Net) -> float:
        return max([ends.get(net, elsewhere), *(delay + behind[cell] for delay, cell in feeds.get(net, ()))])

    def from_nets(nets: Iterable[Net]) -> float:
        return max(map(from_net, nets), default=elsewhere)

    followers = {
        name: {cell for net in nets for _, cell in feeds.get(net, ())} for name, nets in outputs.items()
    }
    for name in in_order(followers):
        behind[name] = from_nets(outputs[name])
    return from_nets


def in_order(needs: Mapping[T, Iterable[T]]) -> list[T]:
    """The keys, each after those that it needs."""
    try:
        return [item for item in TopologicalSorter(needs).static_order() if item in needs]
    except CycleError:
        raise PointFailure("the logic has a combinational loop; break it with a register") from None
