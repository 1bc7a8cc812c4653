"""The instructions of a stored point or pick. Its code may have changed since, as a team's code does."""

from pathlib import Path

from dse.catalog.extensions import BUILT_IN_EXTENSIONS
from dse.design.hardware import Hardware, groups_from_json
from dse.design.job import Job
from dse.design.point import Point
from dse.errors import InputError
from dse.launcher.instructions import AddedInstructions
from dse.render.features import feature_macros
from dse.render.mnemonics import assembler_macros
from dse.render.source import COMPILER_EXTENSIONS
from dse.rewrite.apply import rewriter
from dse.workers.picks import hardware_of, hardware_of_pick, stored_pick
from dse.workers.workspace import Workspace


def read_instructions(results: Path, stored_id: str) -> AddedInstructions:
    workspace = Workspace(results)
    hardware = _stored_hardware(workspace, stored_id)
    proposals = workspace.proposals.of(Point("", hardware.knobs, Job((), 0)))
    rows, complete = hardware.runnable, hardware.offered_extensions
    known = [row for row in rows if row.is_known_to_the_assembler]
    platform = workspace.catalog.platform.as_encoded_for(hardware.core)
    return AddedInstructions(
        xlen=hardware.xlen,
        rewriter=rewriter(proposals, platform, hardware.xlen, offered=rows),
        feature_flags={flag.removeprefix("-D").partition("=")[0]: flag for flag in feature_macros(complete)},
        for_the_compiler=tuple(name for name in complete if name in COMPILER_EXTENSIONS.values()),
        for_the_assembler=tuple(name for name in complete if name in BUILT_IN_EXTENSIONS),
        singles={row.name: row.extensions[0] for row in known if not set(row.extensions) & set(complete)},
        macros=assembler_macros(rows),
    )


def _stored_hardware(workspace: Workspace, stored_id: str) -> Hardware:
    if pick := stored_pick(workspace, stored_id):
        hardware, groups = hardware_of_pick(workspace, pick), pick.selection.groups
    else:
        record = workspace.stored(stored_id)
        if not record.ok:
            raise InputError(f"the point {record.id} is {record.status}; name one that is ok")
        groups = frozenset(groups_from_json(record.groups))
        hardware = hardware_of(workspace, record.changes, groups)
    if gone := {unit for unit, _ in groups} - hardware.platform.units.keys():
        raise InputError(
            f"the folder of the unit {min(gone)} is gone; put it back, or measure {stored_id} again"
        )
    return hardware
