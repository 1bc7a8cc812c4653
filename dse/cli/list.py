from collections.abc import Callable, Iterable
from typing import Annotated

from typer import Argument

from dse import names
from dse.build.api_sizes import open_catalog
from dse.catalog.catalog import Catalog
from dse.catalog.knobs import Knob
from dse.cli import options as flag
from dse.cli.output import emit
from dse.design.job import JobChoice
from dse.design.sampling import Variants
from dse.design.settings import hardware_knobs
from dse.design.space import read_space
from dse.design.variants import MAX_POINTS
from dse.errors import InputError
from dse.report.tables import Table
from dse.reproducing.papers import read_paper, shipped_papers
from dse.workers.workspace import DEFAULT_RESULTS

Rows = list[dict[str, object]]


def command(
    what: Annotated[str, Argument(metavar="algs|units|cores|instructions|papers|knobs")],
    name: Annotated[str | None, Argument(help="For knobs: an algorithm, a unit or a core.")] = None,
    include: flag.Include = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """List what there is to explore."""
    catalog = open_catalog(include or ())
    what = names.choose("algs" if what == "algorithms" else what, [*_LISTS, "knobs"], "list")
    if what == "knobs":
        views = _knobs(catalog, name)
    elif name:
        raise InputError(f"`dse list {what}` takes no name; did you mean `dse list knobs {name}`?")
    else:
        views = [Table(_LISTS[what](catalog))]
    emit(output, views[0].rows, *views)


def _algorithms(catalog: Catalog) -> Rows:
    space = read_space("default", catalog)
    return [
        {
            "name": kernel.name,
            "points": _count(space.variants(kernel, catalog.platform)),
            "ops": [name for name, op in kernel.interface.ops.items() if not op.part_of],
            "job": JobChoice().for_kernel(kernel).to_json(),
            "description": kernel.description,
        }
        for kernel in catalog.kernels(["all"])
    ]


def _count(variants: Variants) -> int | None:
    listed = variants.listed(MAX_POINTS)
    return None if listed is None else len(listed)


def _units(catalog: Catalog) -> Rows:
    return [
        {
            "name": unit.name,
            "xlen": unit.xlens,
            "groups": list(dict.fromkeys(row.group for row in unit.instructions)),
            "knobs": {name: list(knob.values) for name, knob in unit.knobs.items()},
            "description": unit.description,
        }
        for unit in catalog.platform.units.values()
    ]


def _cores(catalog: Catalog) -> Rows:
    return [
        {
            "name": core.name,
            "description": core.description,
            "knobs": {n: list(k.values) for n, k in core.knobs.items()},
        }
        for core in catalog.platform.cores.values()
    ]


def _instructions(catalog: Catalog) -> Rows:
    return [
        {
            "name": row.name,
            "unit": row.unit,
            "group": row.group,
            "status": row.status,
            "xlen": list(row.xlens),
            "extensions": list(row.extensions),
            "operands": row.operands,
            "encoding": row.encoding,
            "does": row.does,
        }
        for unit in catalog.platform.units.values()
        for row in unit.instructions
    ]


def _papers(catalog: Catalog) -> Rows:
    papers = [read_paper(path, catalog) for path in shipped_papers()]
    return [
        {"name": paper.name, "tables": list(paper.titles), "title": paper.title, "citation": paper.citation}
        for paper in papers
    ]


def _knobs(catalog: Catalog, name: str | None) -> list[Table]:
    if name is None:
        raise InputError("name an algorithm, a unit or a core: `dse list knobs aes128`")
    platform = catalog.platform
    if core := names.find(name, platform.cores):
        return [Table(_knob_rows(platform.cores[core].knobs.values(), "core."))]
    if unit := names.find(name, platform.units):
        return [Table(_knob_rows(platform.units[unit].knobs.values(), f"{unit}."))]
    kernel = catalog.kernel(name)
    units = {unit for unit, _ in kernel.unit_conditions}
    of_units = [knob for knob in hardware_knobs(platform) if knob.name.partition(".")[0] in units]
    rules = [{"require": rule.require.text, "reason": rule.reason} for rule in kernel.rules]
    return [Table(_knob_rows([*kernel.knobs.values(), *of_units])), Table(rules, "Rules")]


def _knob_rows(knobs: Iterable[Knob], prefix: str = "") -> Rows:
    return [
        {
            "name": prefix + knob.name,
            "values": list(knob.values),
            "default": knob.default,
            "when": knob.when and knob.when.text,
            "help": knob.help,
        }
        for knob in knobs
    ]


_LISTS: dict[str, Callable[[Catalog], Rows]] = {
    "algs": _algorithms,
    "units": _units,
    "cores": _cores,
    "instructions": _instructions,
    "papers": _papers,
}
