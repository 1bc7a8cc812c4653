"""Makes the module `core` around a core that was not written for dse, from what its core.toml says."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dse import names
from dse.catalog.cores import Caches
from dse.catalog.files import TEMPLATE, Files
from dse.catalog.wrapping import PACKAGED, Text, Wrapping
from dse.design.hardware import Hardware
from dse.errors import InputError, PointFailure
from dse.render.engine import render
from dse.render.port import with_commas
from dse.render.protocols import BUS_SIGNALS, PORT_SIGNALS
from dse.render.rtl import CORE_MODULE
from dse.render.signals import Pin, Pins, inputs, names_of, outputs, signals_at
from dse.render.simulation_only import code_words
from dse.render.user_verilog import gather
from dse.tools.verilog_files import SYSTEM_VERILOG

INSTANCE = "cpu"
WRAPPER, DEFINES = "dse_wrapper.v", "dse_defines.v"
_ONE_SIGNAL = re.compile(r"[\s!~]*([A-Za-z_]\w*)\s*")


@dataclass(frozen=True)
class CoreSources:
    """All Verilog of a wrapped core, as `gather` takes it."""

    verilog: tuple[str, ...]
    files: Files
    include_dirs: tuple[str, ...]
    folder: str | None
    module: str = CORE_MODULE


def wrapped_files(hardware: Hardware, wrapping: Wrapping, *, has_units: bool) -> dict[str, str]:
    """The one file that the tools are given, and those that it includes."""
    variables = {**hardware.own_core_values, "port": has_units}
    sources = core_sources(hardware, wrapping, has_units=has_units)
    for edit in wrapping.edits:
        names.choose(edit.file, sources.files.texts, "file", edit.place)

    def text_of(name: str) -> str:
        text = render(name, sources.files, variables)
        for edit in (edit for edit in wrapping.edits if edit.file == name):
            if (count := text.count(edit.old)) != 1:
                raise InputError(f"{edit.place}: {name} has {edit.old!r} {count} times; it must have it once")
            text = text.replace(edit.old, edit.new)
        return text

    return gather(sources, text_of, system_verilog=wrapping.language == "systemverilog")


def core_sources(hardware: Hardware, wrapping: Wrapping, *, has_units: bool) -> CoreSources:
    core, package, shared = hardware.core, wrapping.package, hardware.platform.shared
    packaged, listed = package.read() if package else (Files(), [])
    suffix = SYSTEM_VERILOG if wrapping.language == "systemverilog" else ".v"
    wrapper, defines = (name.removesuffix(".v") + suffix for name in (WRAPPER, DEFINES))
    texts = {
        wrapper: _wrapper(hardware, wrapping, has_units),
        defines: render("rtl/wrapper/defines.v.j2", shared, {"wrapping": wrapping}),
    }
    made = Files(texts, dict.fromkeys(texts, f"the wrapper made from {core.files.origin('core.toml')}"))
    searched = [PACKAGED + folder for folder in package.include_dirs] if package else []
    return CoreSources(
        (defines, *listed, *wrapping.sources, wrapper),
        core.files | packaged | made,
        (*wrapping.include_dirs, *searched),
        core.folder,
    )


def expand(text: Text, variables: Mapping[str, object]) -> str:
    """A truth value becomes 1 or 0, as Verilog has it."""
    name = f"text{TEMPLATE}"
    try:
        expanded = render(name, Files({name: text.template}, {name: name}), variables).strip()
    except PointFailure as error:
        raise InputError(re.sub(rf"^{name}(:\d+)?", lambda _: text.place, str(error))) from None
    return {"True": "1", "False": "0"}.get(expanded, expanded)


def check_top(wrapping: Wrapping, files: Mapping[str, str]) -> None:
    """For sources that a tool has refused. Its own message would name only the wrapper's lines."""
    modules = set(re.findall(r"\bmodule (\w+)", _code(files))) - {CORE_MODULE}
    if wrapping.top not in modules:
        raise names.unknown(wrapping.top, sorted(modules), "module", wrapping.top_place) from None


def check_arrays(caches: Caches, files: Mapping[str, str]) -> None:
    """A misspelt array would count in the area, as flip-flops."""
    indexed = sorted(set(re.findall(r"(\w+) \[", _code(files))))
    for array in caches.arrays:
        if not fnmatch.filter(indexed, array):
            nearest = names.nearest(array, indexed)
            remedy = f"did you mean {nearest!r}?" if nearest else "write its name without its instances"
            raise InputError(f"{caches.arrays_place}: the core's Verilog has no array {array}; {remedy}")


def check_pins(wrapping: Wrapping, directions: Mapping[str, str], hardware: Hardware) -> None:
    """`directions` has each port of the top module. Each tool would read a loose end differently."""
    for pin, text in wrapping.pins.items():
        if pin not in directions:
            raise names.unknown(pin, directions, f"port of {wrapping.top}", text.place)
    if loose := [pin for pin, way in directions.items() if way == "input" and pin not in wrapping.pins]:
        raise InputError(
            f"{wrapping.pins_place}: nothing drives the input {', '.join(loose)} of {wrapping.top}; "
            "give it a signal or a constant under [pins]"
        )
    port = hardware.core.port.name
    signals = (*BUS_SIGNALS[wrapping.bus], *PORT_SIGNALS[port])
    known = ["clk", "rst", *names_of(signals)]
    for text in wrapping.pins.values():
        if (alone := _ONE_SIGNAL.fullmatch(text.template)) and alone[1] not in (*known, "True", "False"):
            kind = f"signal of the bus {wrapping.bus} and the port {port},"
            raise names.unknown(alone[1], known, kind, text.place)
    for signal in outputs(signals):
        drivers = [pin for pin, text in wrapping.pins.items() if signal.name in _words(text)]
        if not any(directions[pin] != "input" for pin in drivers):
            raise InputError(
                f"{wrapping.pins_place}: no output of {wrapping.top} drives {signal.name}; connect one"
            )
    for pin, text in wrapping.pins.items():
        if directions[pin] == "output" and (answers := _words(text) & set(names_of(inputs(signals)))):
            raise InputError(f"{text.place}: {pin} is an output, and {min(answers)} needs an input; swap it")


def _code(files: Mapping[str, str]) -> str:
    return " ".join(word for text in files.values() for word in code_words(text))


def _words(text: Text) -> set[str]:
    return set(re.findall(r"[A-Za-z_]\w*", text.template))


def _wrapper(hardware: Hardware, wrapping: Wrapping, has_units: bool) -> str:
    core, values = hardware.core, {**hardware.own_core_values, "port": has_units}
    pins = signals_at(hardware.xlen).core + (PORT_SIGNALS["native"] if has_units else ())
    port = PORT_SIGNALS[core.port.name]

    def expanded(texts: Mapping[str, Text]) -> dict[str, str]:
        return {name: expand(text, values) for name, text in texts.items()}

    variables = {
        "core": core,
        "wrapping": wrapping,
        "instance": INSTANCE,
        "has_units": has_units,
        "pins": pins,
        "wires": _beside((*BUS_SIGNALS[wrapping.bus], *port), pins),
        "answers": inputs(port),
        "parameters": expanded(wrapping.parameters),
        "connections": expanded(wrapping.pins),
        "trace": expanded(wrapping.trace),
    }
    shared = hardware.platform.shared
    return render("rtl/wrapper/core.v.j2", shared, variables, filters={"with_commas": with_commas})


def _beside(signals: Iterable[Pin], pins: Pins) -> list[Pin]:
    return [signal for signal in signals if signal.name not in names_of(pins)]
