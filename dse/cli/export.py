import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.export.contents import export_files
from dse.export.folder import check_folder, write_folder
from dse.export.shipment import load_shipment
from dse.report.tables import Table
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    stored_id: Annotated[str, Argument(metavar="ID", help="A stored point or pick.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    force: Annotated[
        bool, Option("--force", help="Write into a folder that is not empty. Other files there stay.")
    ] = False,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Write the Verilog, the kernels, a data sheet and a Makefile into a folder that needs no Python."""
    check_folder(out, force)
    with Workspace(results) as workspace:
        shipment = load_shipment(workspace, stored_id)
        files = export_files(shipment)
    write_folder(out, files)
    row = {"id": shipment.id, "kind": shipment.kind, "isa": shipment.image.hardware.isa, "folder": str(out)}
    emit(output, {**row, "files": sorted(files)}, Table([row]))
    remark(f"wrote {len(files)} files; `make -C {shlex.quote(str(out))} test` runs the known answers")
