"""What every kernel has, whatever kind of folder it was read from: knobs, an interface and known answers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from dse import names
from dse.catalog.expressions import Expression
from dse.catalog.files import Files
from dse.catalog.knobs import Knob, Rule, Value, Values
from dse.catalog.operations import Interface
from dse.catalog.signatures import Signature
from dse.catalog.vectors import Vector, parse_vectors, varied_sample, vectors_json

BASE_ISE = "base"
CORE_VARIABLES = ("core", "xlen", "m", "c")
VECTORS_FILE = "vectors.json"


@dataclass(frozen=True, kw_only=True)
class Kernel:
    name: str
    description: str
    family: str  # kernels of one family respond to their knobs alike
    files: Files  # its templates and known answers
    constants: dict[str, Value]
    knobs: dict[str, Knob]
    interface: Interface
    fingerprint: str  # of all that its folders hold
    aliases: tuple[str, ...] = ()
    signatures: tuple[Signature, ...] = ()
    rules: tuple[Rule, ...] = ()
    public_functions: tuple[str, ...] = ()  # their leaks are accepted
    unit_conditions: tuple[tuple[str, Expression], ...] = ()  # when each unit's own knobs apply
    long: Expression | None = None  # true for the variants that take too long for `--algs all`
    needs_multiplier: bool = False  # it has no point without the M extension, and defaults to a fast one
    in_pieces: bool = False  # an export's layer may cut its messages between blocks
    layer: str | None = None  # the template with the kernel's own code for that layer
    folder: str | None = None  # where a user's kernel came from

    @property
    def prefix(self) -> str:
        return names.identifier(self.name)

    @property
    def parts(self) -> list["Kernel"]:
        """Every kernel whose code it links, and last itself."""
        return [self]

    @property
    def folders(self) -> list[str]:
        """The user's folders that it is made from."""
        return [part.folder for part in self.parts if part.folder]

    @property
    def texts(self) -> Iterable[str]:
        """Its own code, as the user wrote it."""
        return self.files.texts.values()

    def variant(self, values: Values) -> object:
        """All that decides the code and the checks of one variant, besides the content of `files`."""
        return [self.fingerprint, values]

    @property
    def ise_knobs(self) -> list[str]:
        """The knobs that choose instructions: `ise`, and those of its parts, such as `ghash_ise`."""
        return [name for name in self.knobs if name.rpartition("_")[2] == "ise"]

    def runs_on(self, core_variables: Values) -> bool:
        return not self.needs_multiplier or core_variables["m"] != "none"

    def allows(self, values: Values) -> bool:
        offered = all(values[name] in knob.values for name, knob in self.knobs.items())
        return offered and self.runs_on(values) and all(rule.require(values) for rule in self.rules)

    def function(self, operation: str) -> str:
        return f"{self.prefix}_{operation}"

    @cached_property
    def vectors(self) -> tuple[Vector, ...]:
        text, file = self.files.texts.get(VECTORS_FILE), self.files.origin(VECTORS_FILE)
        vectors = () if text is None else parse_vectors(text, file)
        self.interface.check(vectors, file)
        return vectors

    def with_known_answers(self, vectors: Sequence[Vector]) -> Self:
        """The kernel with a sample of these vectors as its known answers."""
        return replace(self, files=self.files | Files({VECTORS_FILE: vectors_json(varied_sample(vectors))}))
