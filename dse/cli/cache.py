from typing import Annotated

from typer import Argument, Option

from dse import names, paths
from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.report.tables import Table
from dse.tools import cache_size
from dse.workers.workspace import DEFAULT_RESULTS


def command(
    action: Annotated[str, Argument(metavar="show|trim")] = "show",
    to: Annotated[str | None, Option(metavar="SIZE", help="Trim to this size, such as 500M or 0.")] = None,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Show the cache, or trim it. DSE_CACHE_DIR moves it; DSE_CACHE_LIMIT sets its size (default 2G)."""
    limit = cache_size.size_limit()
    if names.choose(action, ["show", "trim"], "action") == "trim":
        removed = cache_size.trim(limit if to is None else cache_size.parse_size(to, "--to"))
        remark(f"removed {len(removed)} entries, {sum(entry.size for entry in removed):,} bytes")
    entries = cache_size.entries()
    sizes: dict[str, list[int]] = {}
    for entry in entries:
        sizes.setdefault(entry.stage, []).append(entry.size)
    stages = [
        {"name": stage, "entries": len(sizes[stage]), "bytes": sum(sizes[stage])} for stage in sorted(sizes)
    ]
    total = {
        "folder": str(paths.cache_folder()),
        "entries": len(entries),
        "bytes": sum(entry.size for entry in entries),
        "limit_bytes": limit,
    }
    emit(output, {**total, "stages": stages}, Table([total]), Table(stages))
