"""Reads the instructions of a stored point or pick, once for all the files of a build."""

import pickle
from pathlib import Path

from dse.errors import InputError
from dse.launcher.instructions import AddedInstructions
from dse.tools.cache import cached

STORE_FILE = "store.sqlite"
_PACKAGE = Path(__file__).parent.parent


def stored_instructions(results: Path, stored_id: str) -> AddedInstructions:
    """The cache spares each compilation the imports, the catalog and the store."""
    store = (results / STORE_FILE).absolute()
    if not store.is_file():
        raise InputError(
            f"{store}: no such file; a build runs in many folders, so give --results as a whole path"
        )

    def build(folder: Path) -> list[str]:
        from dse.launcher.hardware import read_instructions

        (folder / "instructions.pickle").write_bytes(pickle.dumps(read_instructions(results, stored_id)))
        return ["instructions.pickle"]

    # A pickle holds only for the code that wrote it.
    code = [str(_PACKAGE), max(path.stat().st_mtime_ns for path in _PACKAGE.rglob("*.py"))]
    entry = cached("launcher", [stored_id, str(store), store.stat().st_mtime_ns, code], build)
    instructions: AddedInstructions = pickle.loads((entry / "instructions.pickle").read_bytes())
    return instructions
