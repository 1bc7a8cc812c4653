"""The sources of a whole program: its own files, and the start-up code and runtime that dse adds."""

from dse.catalog.files import Files, short_name
from dse.catalog.knobs import Values
from dse.catalog.pinning import keep_calls
from dse.catalog.programs import MAIN, Firmware, TranslationUnit
from dse.render.engine import render
from dse.render.includes import Includes
from dse.render.source import Source, compiler_extensions, offered_bundles
from dse.render.submissions import OWN_FLAGS, knob_flags, supplied_runtime

START_UP = "start.c.j2"
SUPPLIED_HEADERS = ("crypto_declassify.h",)


def program_sources(program: Firmware, values: Values) -> list[Source]:
    return [_source(unit, program, values) for unit in program.units]


def program_runtime(program: Firmware, values: Values) -> list[Source]:
    variables = {
        "name": program.name,
        "function": program.function(MAIN),
        "spare_bytes": program.interface.ops[MAIN].spare_bytes,
        "strings": values["strings"],
    }
    read = {"interface.toml"}
    text = render(START_UP, program.files, variables, read=read)
    start_up = Source(f"{program.prefix}-start.c", text, {}, OWN_FLAGS, files_read=frozenset(read))
    return [start_up, supplied_runtime(program.files)]


def _supplied_headers(program: Firmware) -> dict[str, str]:
    return {name: program.files.texts[f"include/{name}"] for name in SUPPLIED_HEADERS}


def _source(unit: TranslationUnit, program: Firmware, values: Values) -> Source:
    texts, read = program.files.texts, {short_name(unit.name)}
    own = {name: texts[name] for name in (unit.name, *unit.headers)}
    if values["cc"] == "clang":
        own = {name: keep_calls(text) for name, text in own.items()}
    text = own.pop(unit.name)
    if not unit.name.endswith(".c"):
        text = Includes(program.files, Files(), texts.__getitem__, read, unit.folders).inlined(
            unit.name, text
        )
    is_preprocessed = not unit.name.endswith(".s")
    return Source(
        unit.name,
        text,
        (own | _supplied_headers(program)) if is_preprocessed else {},
        # The last folder has the supplied headers, and those that a flag names by their whole path.
        (*knob_flags(values, program.prefix), *unit.flags, "-idirafter."),
        compiler_extensions(values["ise"]),
        origin=program.root,
        files_read=frozenset(read),
        compiler=str(values["cc"]),
        offered=offered_bundles(values["ise"]),
        has_spare_headers=is_preprocessed,
    )
