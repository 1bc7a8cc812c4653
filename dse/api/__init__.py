"""The Python API. Arguments mean what the flags of the same name mean."""

from dse.api.designs import pick, propose, reproduce
from dse.api.points import evaluate, explore, results

__all__ = ["evaluate", "explore", "pick", "propose", "reproduce", "results"]
