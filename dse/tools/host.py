"""Builds portable C for this computer, and runs scripts on it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from dse.tools.cache import cached, cached_json
from dse.tools.programs import HOST_COMPILER
from dse.tools.runner import run, write_files

# `char` is unsigned on RISC-V.
C_FLAGS = ("-O1", "-w", "-fPIC", "-funsigned-char", "-fno-strict-aliasing", "-fcommon")


def run_on_host(
    sources: Sequence[tuple[str, Mapping[str, str]]], harness: Mapping[str, str], script: str
) -> str:
    """The replies to a script. Each source is a C file's name, and the texts of it and its headers."""

    def replies(_: Path) -> str:
        return run([_runner(harness), _library(sources)], stdin=script, accept=(0, 3))

    return str(cached_json("answer", [sources, C_FLAGS, script], replies))


def _library(sources: Sequence[tuple[str, Mapping[str, str]]]) -> Path:
    def build(folder: Path) -> list[str]:
        for index, (name, texts) in enumerate(sources):
            write_files(folder / str(index), texts)
            command = [HOST_COMPILER.program, "-x", "c", *C_FLAGS, "-I.", "-c", f"./{name}"]
            run([*command, "-o", f"../{index}.o"], folder / str(index))
        objects = [f"{index}.o" for index in range(len(sources))]
        run([HOST_COMPILER.program, "-shared", "-Wl,-z,defs", *objects, "-o", "kernel.so"], folder)
        return ["kernel.so"]

    return cached("host", [sources, C_FLAGS, HOST_COMPILER.version()], build) / "kernel.so"


def _runner(harness: Mapping[str, str]) -> Path:
    texts = {name: harness[name] for name in ("script.h", "host.cpp")}

    def build(folder: Path) -> list[str]:
        write_files(folder, texts)
        run([HOST_COMPILER.program, "-std=c++17", "-O1", "host.cpp", "-ldl", "-o", "host"], folder)
        return ["host"]

    return cached("host", [texts, HOST_COMPILER.version()], build) / "host"
