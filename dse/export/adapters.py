"""The units behind each standard extension port that can carry them."""

from dataclasses import dataclass

from dse.catalog.extension_ports import CUSTOM_0, PORTS, ExtensionPort
from dse.catalog.instructions import Instruction
from dse.design.hardware import Hardware
from dse.design.port_limits import what_it_lacks
from dse.export.templates import render_file
from dse.measure.design import Design
from dse.render.protocols import PORT_SIGNALS

XLEN = 32  # of every adapter
PICORV32_INTERRUPT_FUNCT7S = range(6)  # getq, setq, retirq, maskirq, waitirq and timer


@dataclass(frozen=True)
class Adapter:
    port: ExtensionPort
    path: str
    template: str = "adapter.v.j2"

    @property
    def folder(self) -> str:
        return self.path.partition("/")[0]

    @property
    def module(self) -> str:
        return self.path.rpartition("/")[2].removesuffix(".v")

    def lacks(self, design: Design) -> list[str]:
        """Why this port cannot carry these units, as the ends of sentences."""
        hardware = design.hardware
        if hardware.xlen != XLEN:
            return [f"has {XLEN} bits, and these units have {hardware.xlen}"]
        reasons = what_it_lacks(self.port, hardware.units, hardware.decoded)
        if borrowers := [f"`{unit.module}`" for unit in design.wired_units if unit.loans.multiplier]:
            reasons.append(f"has no way to the core's multiplier, which is shared by {', '.join(borrowers)}")
        return reasons

    def verilog(self, design: Design) -> str:
        variables = {
            "adapter": self,
            "needs": design.port_needs,
            "pins": PORT_SIGNALS[self.port.name],
            "wires": PORT_SIGNALS["native"],
            "has_parameters": True,
        }
        return render_file(self.template, variables)


PCPI = Adapter(PORTS["pcpi"], "pcpi/ise_pcpi.v", "ise_pcpi.v.j2")
ADAPTERS = (
    PCPI,
    Adapter(PORTS["cfu"], "cfu/ise_cfu.v"),
    Adapter(PORTS["xif-draft"], "xif/ise_xif_draft.v"),
    Adapter(PORTS["xif"], "xif/ise_xif.v"),
)


def adapters_for(design: Design) -> list[Adapter]:
    return [adapter for adapter in ADAPTERS if design.hardware.groups and not adapter.lacks(design)]


def taken_by_picorv32(hardware: Hardware) -> list[Instruction]:
    """Those that PicoRV32 would run as its own interrupt instructions, if it is built with them."""
    words = [funct7 << 25 | CUSTOM_0 for funct7 in PICORV32_INTERRUPT_FUNCT7S]
    funct7_and_opcode = 0xFE00007F
    return [
        row
        for row in hardware.decoded
        if any(not (word ^ row.match) & row.mask & funct7_and_opcode for word in words)
    ]
