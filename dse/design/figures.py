"""The one table of figures. Each can be an objective or a limit, and less is better in all of them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from dse.design.technology import Technology
from dse.tools.toolchain import Stage


class Combination(Enum):
    """How the figures of several jobs give that of a workload."""

    WEIGHTED_SUM = "The weighted sum"
    IMAGE = "That of the one image"
    MEMORY = "The sum, with one stack and heap"
    HARDWARE = "That of the shared hardware"


@dataclass(frozen=True)
class Figure:
    name: str
    stage: Stage  # which measures it
    combination: Combination
    title: str  # for an axis
    unit: str  # empty for a plain count
    meaning: str
    on_request: bool = False  # it is slow to measure, so that happens only if an objective or a limit asks
    caveat: str = ""  # goes wherever the figure is shown; it follows "NAME is"

    @property
    def axis_title(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title


_SCATTERS = "from before layout, and a difference within period_spread means nothing"
_TABLE = (
    Figure(
        "cycles",
        Stage.SIMULATE,
        Combination.WEIGHTED_SUM,
        title="cycles",
        unit="",
        meaning="Clock cycles of the job's calls, each from the call to its return",
    ),
    Figure(
        "instructions",
        Stage.SIMULATE,
        Combination.WEIGHTED_SUM,
        title="instructions",
        unit="",
        meaning="Instructions that the job's calls execute",
    ),
    Figure(
        "code_bytes",
        Stage.LINK,
        Combination.IMAGE,
        title="code",
        unit="bytes",
        meaning="Code that the job's operations reach",
    ),
    Figure(
        "static_bytes",
        Stage.LINK,
        Combination.IMAGE,
        title="static memory",
        unit="bytes",
        meaning="Tables, constants and static variables that the job's operations reach",
    ),
    Figure(
        "ram_bytes",
        Stage.SIMULATE,
        Combination.MEMORY,
        title="RAM",
        unit="bytes",
        meaning="The context, the writable static variables, and the peaks of the stack and the heap",
    ),
    Figure(
        "area_ge",
        Stage.SYNTHESIZE,
        Combination.HARDWARE,
        title="area",
        unit="GE",
        meaning="The core, the unit port and the units, without memories",
    ),
    Figure(
        "ise_area_ge",
        Stage.SYNTHESIZE,
        Combination.HARDWARE,
        title="area of the extension",
        unit="GE",
        meaning="The part of the area that the units and their port add",
    ),
    Figure(
        "ise_depth",
        Stage.SYNTHESIZE,
        Combination.HARDWARE,
        title="depth of the extension",
        unit="gate levels",
        meaning="The longest path through the port and a unit",
    ),
    Figure(
        "core_depth",
        Stage.SYNTHESIZE,
        Combination.HARDWARE,
        title="depth of the core",
        unit="gate levels",
        meaning="The longest path through the core alone",
    ),
    Figure(
        "period_ratio",
        Stage.SYNTHESIZE,
        Combination.HARDWARE,
        title="clock period, against the core alone",
        unit="",
        meaning="The clock period over that of the same core without units",
        on_request=True,
        caveat=_SCATTERS,
    ),
    Figure(
        "period_ns",
        Stage.SYNTHESIZE,
        Combination.HARDWARE,
        title="clock period",
        unit="ns",
        meaning="The shortest clock period of core, port and units together, in your cell library",
        on_request=True,
        caveat=_SCATTERS,
    ),
    Figure(
        "time_us",
        Stage.SYNTHESIZE,
        Combination.WEIGHTED_SUM,
        title="time",
        unit="µs",
        meaning="The job's cycles at that period",
        on_request=True,
        caveat=_SCATTERS,
    ),
    Figure(
        "energy_nj",
        Stage.REPLAY,
        Combination.WEIGHTED_SUM,
        title="energy",
        unit="nJ",
        meaning="What core, units and memories spend during the job's calls, in your cell library",
        on_request=True,
        caveat="an estimate without glitches and clock buffers, with memories at a stated energy per access",
    ),
    Figure(
        "toggles",
        Stage.REPLAY,
        Combination.WEIGHTED_SUM,
        title="toggles",
        unit="",
        meaning="Transitions of the gates' outputs during the job's calls, each times its gate's size",
        on_request=True,
        caveat="a relative estimate of dynamic energy, without memories, clock tree and glitches",
    ),
)
FIGURES = {figure.name: figure for figure in _TABLE}
DEFAULT_OBJECTIVES = ("cycles", "code_bytes", "static_bytes", "area_ge")
TIMING_FIGURES = frozenset({"period_ratio", "period_ns", "time_us"})  # one analysis gives them all


def combined_by(combination: Combination) -> tuple[str, ...]:
    return tuple(figure.name for figure in _TABLE if figure.combination is combination)


def on_request(names: Iterable[str]) -> frozenset[str]:
    """Those of the named figures that are measured only when asked for."""
    return frozenset(name for name in names if name in FIGURES and FIGURES[name].on_request)


def requested(objectives: Iterable[str], technology: Technology, *, timing: bool) -> frozenset[str]:
    """What to measure beyond the usual. `timing` asks for clock and energy, as far as the library goes."""
    with_timing = filter(technology.can_give, ["period_ratio", "energy_nj"] if timing else [])
    return on_request([*objectives, *with_timing])


def caveats(names: Iterable[str]) -> list[str]:
    """What a reader of the named figures must be told."""
    shown, subjects = set(names), defaultdict(list)
    for figure in _TABLE:
        if figure.name in shown and figure.caveat:
            subjects[figure.caveat].append(figure.name)
    return [
        f"{', '.join(alike)} {'is' if len(alike) == 1 else 'are'} {caveat}"
        for caveat, alike in subjects.items()
    ]
