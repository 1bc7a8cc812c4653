"""The ports by which a core reaches units, and what each can carry."""

from dataclasses import dataclass

CUSTOM_0 = 0b0001011


@dataclass(frozen=True)
class ExtensionPort:
    name: str
    title: str  # as it stands in a sentence
    reaches_memory: bool = False
    lends: bool = False  # a third source register, and the core's multiplier
    only_opcode: int | None = None  # it passes on just the function fields of R-type words with this opcode


NO_PORT = ExtensionPort("none", "no extension port")
OWN_PORT = ExtensionPort("own", "the unit port", reaches_memory=True, lends=True)
# Those that a wrapped core may have.
PORTS = {
    port.name: port
    for port in (
        NO_PORT,
        ExtensionPort("native", "the plain unit port"),
        ExtensionPort("pcpi", "PCPI", reaches_memory=True),
        ExtensionPort("cfu", "CFU", only_opcode=CUSTOM_0),
        ExtensionPort("xif-draft", "the draft of CV-X-IF"),
        ExtensionPort("xif", "CV-X-IF 1.0"),
    )
}
