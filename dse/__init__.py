"""Design-space exploration of RISC-V cryptography extensions. The names below are the Python API."""

from typing import TYPE_CHECKING, Any

from dse.errors import DseError, InputError

if TYPE_CHECKING:
    from dse.api import evaluate, explore, pick, propose, reproduce, results

__all__ = ["DseError", "InputError", "evaluate", "explore", "pick", "propose", "reproduce", "results"]


def __getattr__(name: str) -> Any:
    """Loads the API on first use: the command line must not pay for pandas and Optuna."""
    if name not in __all__:
        raise AttributeError(f"module 'dse' has no attribute {name!r}")
    from dse import api

    return getattr(api, name)
