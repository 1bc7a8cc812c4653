"""Where a job's cycles go, from the RTL's trace."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from dse.asm import regions
from dse.catalog.signatures import Signature
from dse.measure.bench import Bench
from dse.measure.code_survey import survey
from dse.measure.constant_time import follow_secrets
from dse.measure.left_alone import LeftAlone, left_alone
from dse.measure.recognition import Recognized, recognize
from dse.measure.record import Leak
from dse.measure.replies import ProfileReply
from dse.measure.request import Request
from dse.tools import gnu
from dse.tools.elf import Elf

STALL_CAUSES = ("other", "load-use", "branch", "unit", "multiply-divide", "code-wait", "data-wait")
NO_REGION = "(none)"


@dataclass(frozen=True)
class Executed:
    """One instruction of the program that ran in the timed calls."""

    address: int
    count: int
    stalls: dict[str, int]

    @property
    def cycles(self) -> int:
        return self.count + sum(self.stalls.values())


@dataclass(frozen=True)
class Share:
    """The part of a job that falls to one region, function or mnemonic."""

    name: str
    cycles: int
    instructions: int


@dataclass(frozen=True)
class Profile:
    cycles: int
    instructions: int
    by_region: list[Share]
    by_function: list[Share]
    by_instruction: list[Share]
    stalls: dict[str, int]
    leaks: list[Leak] | None  # as in a record
    accepted_leaks: list[Leak] | None
    left_alone: list[LeftAlone]
    recognized: list[Recognized]


def trace(bench: Bench) -> list[Executed]:
    """Runs the job, and gives the instructions of its timed calls in the order of their addresses."""
    replies = bench.run(bench.timed_script(), "profile")
    rows = sorted((row for row in replies if isinstance(row, ProfileReply)), key=lambda row: row.address)
    return [Executed(row.address, row.count, _named(row.stalls)) for row in rows]


def _named(stalls: Iterable[int]) -> dict[str, int]:
    return {cause: cycles for cause, cycles in zip(STALL_CAUSES, stalls, strict=True) if cycles}


def profile(request: Request, signatures: Mapping[str, Sequence[Signature]] | None = None) -> Profile:
    """`signatures` are those of the algorithms to look for."""

    def marked(assemblies: Mapping[str, str]) -> dict[str, str]:
        rewritten = request.rewrite(assemblies) if request.rewrite else assemblies
        return {name: regions.with_region_symbols(text) for name, text in rewritten.items()}

    bench = Bench(replace(request, rewrite=marked))
    executed, elf = trace(bench), Elf(bench.program.path)
    _, verdict = follow_secrets(Bench(request))
    by_function = _shares(executed, _finder((s.address, s.name) for s in elf.symbols if s.is_function))
    listing = gnu.disassemble(request.options.toolchain, elf.path)
    code = survey(elf, listing, {row.address: (row.count, row.cycles) for row in executed})
    return Profile(
        cycles=sum(row.cycles for row in executed),
        instructions=sum(row.count for row in executed),
        by_region=_shares(executed, _region_finder(elf)),
        by_function=by_function,
        by_instruction=_shares(executed, _mnemonics(elf, listing, bench).__getitem__),
        stalls=_named(sum(row.stalls.get(cause, 0) for row in executed) for cause in STALL_CAUSES),
        leaks=verdict.leaks if verdict else None,
        accepted_leaks=verdict.accepted_leaks if verdict else None,
        recognized=recognize(signatures or {}, elf, code),
        left_alone=left_alone({share.name: share.cycles for share in by_function}, bench.build),
    )


def _shares(executed: Iterable[Executed], name_at: Callable[[int], str]) -> list[Share]:
    groups: dict[str, list[Executed]] = {}
    for row in executed:
        groups.setdefault(name_at(row.address), []).append(row)
    shares = [
        Share(name, sum(r.cycles for r in rows), sum(r.count for r in rows)) for name, rows in groups.items()
    ]
    return sorted(shares, key=lambda share: -share.cycles)


def _finder(starts: Iterable[tuple[int, str]]) -> Callable[[int], str]:
    """Makes a function that names an address after the last of these starts at or below it."""
    names = {0: NO_REGION, **dict(starts)}
    addresses = sorted(names)
    return lambda address: names[addresses[bisect_right(addresses, address) - 1]]


def _region_finder(elf: Elf) -> Callable[[int], str]:
    # Library code has no region symbols, so every function starts outside any region.
    starts = [(symbol.address, NO_REGION) for symbol in elf.symbols if symbol.is_function]
    marks = [symbol for symbol in elf.symbols if symbol.name.startswith(regions.REGION_SYMBOL)]
    return _finder([*starts, *((mark.address, mark.name.rpartition(".")[2] or NO_REGION) for mark in marks)])


def _mnemonics(elf: Elf, listing: Mapping[int, gnu.Disassembled], bench: Bench) -> dict[int, str]:
    hardware = bench.design.hardware
    words = dict(elf.instructions())
    added = hardware.platform.decode(words.values(), hardware.xlen)
    known = {address: row.mnemonic for address, row in listing.items()}
    return {
        address: added[word].name if word in added else known.get(address, "?")
        for address, word in words.items()
    }
