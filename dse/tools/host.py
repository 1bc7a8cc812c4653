"""Builds portable C for this computer, and runs scripts on it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dse.errors import ToolFailure
from dse.tools.cache import cached, cached_json
from dse.tools.programs import HOST_COMPILER
from dse.tools.runner import run, write_files

# `char` is unsigned on RISC-V.
C_FLAGS = ("-O1", "-w", "-fPIC", "-funsigned-char", "-fno-strict-aliasing", "-fcommon", "-ffunction-sections")


class HostSource(NamedTuple):
    name: str
    texts: Mapping[str, str]  # the C file and its headers
    flags: Sequence[str]
    is_spare: bool  # it is left out if it does not compile


def run_on_host(sources: Sequence[HostSource], prefix: str, harness: Mapping[str, str], script: str) -> str:
    """The replies to a script, which may call the functions that start with `prefix`."""

    def replies(folder: Path) -> str:
        return run([_runner(harness), _library(sources, prefix)], folder, stdin=script, accept=(0, 3))

    inputs = [sources, C_FLAGS, HOST_COMPILER.version(), harness, script]
    return str(cached_json("answer", inputs, replies))


def _library(sources: Sequence[HostSource], prefix: str) -> Path:
    def build(folder: Path) -> list[str]:
        objects = []
        for index, (name, texts, flags, is_spare) in enumerate(sources):
            write_files(folder / str(index), texts)
            command = [HOST_COMPILER.program, "-x", "c", *flags, *C_FLAGS, "-I.", "-c", f"./{name}"]
            with suppress(*([ToolFailure] if is_spare else [])):
                run([*command, "-o", f"../{index}.o"], folder / str(index))
                objects.append(f"{index}.o")
        # As on the target, only what these functions reach has to be defined.
        write_files(folder, {"exports": f"{{ global: {prefix}_*; local: *; }};"})
        options = ["-shared", "-Wl,-z,defs,--gc-sections,--version-script=exports", "-o", "kernel.so"]
        run([HOST_COMPILER.program, *objects, *options], folder)
        return ["kernel.so"]

    return cached("host", [sources, prefix, C_FLAGS, HOST_COMPILER.version()], build) / "kernel.so"


def _runner(harness: Mapping[str, str]) -> Path:
    def build(folder: Path) -> list[str]:
        write_files(folder, harness)
        run([HOST_COMPILER.program, "-std=c++17", "-O1", "host.cpp", "-ldl", "-o", "host"], folder)
        return ["host"]

    return cached("host", [harness, HOST_COMPILER.version()], build) / "host"
