"""The ways in which work can go wrong. Libraries raise these; only the command line prints them."""


class DseError(Exception):
    """A problem whose message is written for the user."""

    exit_status = 1


class InputError(DseError):
    """A flag or file is wrong. The message names the place, the cause and the remedy."""

    exit_status = 2


class InstructionClash(InputError):
    """Two units give one name or one encoding to different instructions. Each may be right on its own."""


class MachineFault(DseError):
    """A tool is missing, hangs or ran out of resources. This says nothing about the point at hand."""


class PointFailure(DseError):
    """The point itself cannot be built or run, and would fail the same way again."""

    address: int | None = None  # of the instruction at fault, if a simulation stopped


class ToolFailure(PointFailure):
    """A tool refused its input. The message shows the telling lines of the log, and `log` has all of it."""

    log = ""


class WrongAnswer(PointFailure):
    """The point ran, and computed something other than it should."""


class CycleLimit(PointFailure):
    """The point was still running at the cycle limit; it may pass under a higher one."""
