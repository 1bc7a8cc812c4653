"""What a cell is measured on, from a line such as `aes128 ise=aes32 core.c=true ops=encrypt`."""

from collections.abc import Mapping
from dataclasses import dataclass

from dse import names
from dse.catalog.catalog import Catalog
from dse.design import variants
from dse.design.hardware import Hardware
from dse.design.job import JobChoice
from dse.design.point import Point
from dse.design.settings import check_settings, parse_flags
from dse.errors import InputError


@dataclass(frozen=True)
class CoreTarget:
    """A core with the units that its knobs force."""

    hardware: Hardware


@dataclass(frozen=True)
class UnitTarget:
    """The hardware's only unit, on its own."""

    hardware: Hardware


Target = Point | CoreTarget | UnitTarget


class Targets:
    """Resolves lines: a name, then KNOB=VALUE words, of which the last for each knob counts."""

    def __init__(self, catalog: Catalog, named: Mapping[str, str], common: str = "") -> None:
        self._catalog, self._named, self._common = catalog, named, common
        self._resolved: dict[str, Target] = {}

    def resolve(self, line: str, place: str) -> Target:
        if line not in self._resolved:
            try:
                self._resolved[line] = self._resolve(line)
            except InputError as error:
                raise InputError(f"{place}: {error}") from None
        return self._resolved[line]

    def _resolve(self, line: str) -> Target:
        name, words = self._unfolded(line)
        platform, (owner, _, groups) = self._catalog.platform, name.partition(":")
        if owner in platform.cores:
            return CoreTarget(self._hardware({**words, "core": owner}))
        if owner in platform.units:
            chosen = [group.removeprefix(f"{owner}:") for group in groups.split("+") if group]
            units = "+".join(f"{owner}:{group}" for group in chosen) or owner
            native = {"core.xlen": str(platform.units[owner].xlens[0])}
            return UnitTarget(self._hardware({**native, **words, "units": units}))
        if name not in self._catalog.algorithms and "/" not in name:
            known = [*self._named, *self._catalog.algorithms, *platform.cores, *platform.units]
            raise names.unknown(name, known, "point, algorithm, core or unit")
        kernel = self._catalog.kernel(name)
        ops = [op for op in words.pop("ops", "").split(",") if op]
        job = JobChoice(ops, _length(words, "bytes"), _length(words, "ad_bytes")).for_kernel(kernel)
        settings = check_settings(_as_flags(words), [kernel], platform, kernel.name)
        return variants.one_point(kernel, platform, settings, job)

    def _unfolded(self, line: str) -> tuple[str, dict[str, str]]:
        """Replaces named points by their lines. An empty value restores a knob's default, so it goes."""
        name, words = split(line)
        unused = dict(self._named)  # each is used once, so that a circle of names ends
        while name in unused:
            name, inherited = split(unused.pop(name))
            words = inherited | words
        _, common = split(self._common)
        return name, {knob: value for knob, value in (common | words).items() if value}

    def _hardware(self, words: dict[str, str]) -> Hardware:
        platform = self._catalog.platform
        return variants.one_hardware(platform, check_settings(_as_flags(words), [], platform, "hardware"))


def split(line: str) -> tuple[str, dict[str, str]]:
    """The name, which may hold spaces or be missing, and each knob's value."""
    words = [word.partition("=") for word in line.split()]
    name = " ".join(word for word, equals, _ in words if not equals)
    return name, {knob: value for knob, equals, value in words if equals}


def _as_flags(words: dict[str, str]) -> dict[str, list[str | int | bool]]:
    return parse_flags(f"{knob}={value}" for knob, value in words.items())


def _length(words: dict[str, str], key: str) -> int | None:
    text = words.pop(key, None)
    if text is not None and not text.isdecimal():
        raise InputError(f"{key}={text} is not a length; give a whole number")
    return None if text is None else int(text)
