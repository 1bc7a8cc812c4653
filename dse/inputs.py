"""Users' paths, and the reading of their files within a limit."""

from pathlib import Path

from dse.errors import InputError

MIB = 1 << 20


def user_path(text: str | Path) -> Path:
    """The path with `~` expanded. A `~name` of no known user stays, and is then simply not found."""
    try:
        return Path(text).expanduser()
    except RuntimeError:
        return Path(text)


def read_at_most(path: Path, limit: int, remedy: str) -> bytes:
    """Reads no further than the limit, so that a huge or endless file is refused at once."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it ({error.strerror}); check the path") from None
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // MIB} MiB; {remedy}")
    return data
