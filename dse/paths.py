"""Where the data folders and the cache are."""

import os
from pathlib import Path

from dse.inputs import user_path


def data_folder(name: str) -> Path:
    """`templates`, `kernels` or `search_spaces`: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "data" / name
    return installed if installed.is_dir() else package.parent / name


def cache_folder() -> Path:
    if chosen := os.environ.get("DSE_CACHE_DIR"):
        return user_path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dse"
