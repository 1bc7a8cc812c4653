"""Matching names as people spell them, and naming things by their content."""

import difflib
import hashlib
import json
import re
from collections.abc import Iterable
from functools import lru_cache

from dse.errors import InputError

LONGEST_LIST = 16


def canonical(name: object) -> str:
    """`AES-128`, `aes_128` and `aes128` are one name."""
    return _without_separators(str(name))


@lru_cache(maxsize=4096)  # reading a manifest compares each of its keys with all the others
def _without_separators(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


@lru_cache(maxsize=4096)
def identifier(name: str) -> str:
    """The name as C, assembly and Verilog can spell it."""
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def find(name: object, known: Iterable[str]) -> str | None:
    known = list(known)
    if name in known:
        return str(name)
    return next((candidate for candidate in known if canonical(candidate) == canonical(name)), None)


def choose(name: object, known: Iterable[str], what: str, place: str = "") -> str:
    """The known spelling of `name`, or an error that suggests the nearest one."""
    known = list(known)
    if (match := find(name, known)) is None:
        raise unknown(name, known, what, place)
    return match


def nearest(name: object, known: Iterable[str]) -> str | None:
    """The known name that `name` is most likely a misspelling of, if any is close."""
    spellings = {canonical(candidate): candidate for candidate in known}
    matches = difflib.get_close_matches(canonical(name), spellings, n=1, cutoff=0.5)
    return spellings[matches[0]] if matches else None


def unknown(name: object, known: Iterable[str], what: str, place: str = "") -> InputError:
    spellings = {canonical(candidate): candidate for candidate in known}
    message = at(place, f"unknown {what} {str(name)!r}")
    if suggestion := nearest(name, spellings.values()):
        message += f"; did you mean {suggestion!r}?"
    if spellings and (len(spellings) <= LONGEST_LIST or not suggestion):
        message += (" Choose from: " if suggestion else "; choose from: ") + ", ".join(spellings.values())
    return InputError(message)


def at(place: str, message: str) -> str:
    """The message behind its place, if that is known."""
    return f"{place}: {message}" if place else message


def digest(*content: object) -> str:
    """A hash of anything that JSON can hold, or of bytes."""
    text = json.dumps(content, sort_keys=True, default=lambda data: hashlib.sha256(data).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()[:32]
