import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dse.cli import options as flag
from dse.cli.output import emit, remark
from dse.export.contents import export_files
from dse.export.folder import check_folder, write_folder
from dse.export.layer.building import Layer
from dse.export.shipment import load_shipment
from dse.report.tables import Table
from dse.workers.workspace import DEFAULT_RESULTS, Workspace


def command(
    stored_id: Annotated[str, Argument(metavar="ID", help="A stored point or pick.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    force: Annotated[
        bool, Option("--force", help="Write into a folder that is not empty. Your own edits there are kept.")
    ] = False,
    output: flag.Output = None,
    results: flag.Results = DEFAULT_RESULTS,
) -> None:
    """Write the Verilog, the kernels, a data sheet and a Makefile into a folder that needs no Python."""
    check_folder(out, force)
    with Workspace(results) as workspace:
        shipment = load_shipment(workspace, stored_id)
        layer = Layer(shipment)
        files = export_files(shipment, layer)
    kept = write_folder(out, files)
    row = {"id": shipment.id, "kind": shipment.kind, "isa": shipment.image.hardware.isa, "folder": str(out)}
    emit(output, {**row, "files": sorted(files), "kept": list(map(asdict, kept))}, Table([row]))
    for algorithm, reason in layer.left_out.items():
        remark(f"warning: dse_crypto.h leaves out {algorithm}, so call it through kernels.h: {reason}")
    for each in kept:
        if each.kept_as == each.file:
            remark(f"{out / each.file} has your edits, so it stays, although this export does not use it")
        else:
            remark(f"{out / each.file} had your edits, which are now in {out / each.kept_as}")
    remark(f"wrote {len(files)} files; `make -C {shlex.quote(str(out))} test` runs the known answers")
