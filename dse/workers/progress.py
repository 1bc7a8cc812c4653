"""Progress of long work, on standard error: a bar on a terminal, an occasional line elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 15

Advance = Callable[[str], None]  # counts one step, and says what it was


@contextmanager
def progress(title: str, total: int, *, quiet: bool = False) -> Iterator[Advance]:
    if quiet:
        yield lambda _: None
    elif sys.stderr.isatty():
        with _bar(title, total) as advance:
            yield advance
    else:
        yield _lines(title, total)


@contextmanager
def _bar(title: str, total: int) -> Iterator[Advance]:
    from rich import progress as bars
    from rich.console import Console

    columns = [
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[last]}", markup=False),
    ]
    with bars.Progress(*columns, console=Console(stderr=True), refresh_per_second=4, transient=True) as bar:
        task = bar.add_task(title, total=total, last="")
        yield lambda last: bar.update(task, advance=1, last=last)


def _lines(title: str, total: int) -> Advance:
    done, shown = 0, time.monotonic()

    def advance(last: str) -> None:
        nonlocal done, shown
        done += 1
        if time.monotonic() - shown > SECONDS_BETWEEN_LINES:
            note = f" ({last})" if last else ""
            print(f"{title}: {done}/{total}{note}", file=sys.stderr, flush=True)
            shown = time.monotonic()

    return advance
