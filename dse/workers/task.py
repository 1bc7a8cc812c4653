"""What a worker can run."""

from typing import Protocol, TypeVar

R_co = TypeVar("R_co", covariant=True)


class Task(Protocol[R_co]):
    """Plain data that can be pickled, with all that it needs: a worker sees none of the driver's files."""

    def run(self) -> R_co: ...


class RememberedTask(Task[R_co], Protocol):
    """A task whose result is kept in the store's memo. The return type of `run` says how to read it back."""

    @property
    def identity(self) -> object:
        """Whatever JSON can hold. It must have the fingerprints of all that the result depends on."""
