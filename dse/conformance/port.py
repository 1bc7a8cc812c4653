"""Checks a core's extension port with a unit that is slow and has state."""

from dataclasses import replace

from dse import paths
from dse.catalog.platform import built_in_platform
from dse.catalog.units import read_unit
from dse.conformance.basics import SLOW_MEMORIES, expect
from dse.conformance.rig import Rig
from dse.design.hardware import Hardware

OPERANDS = (
    "li a1, 1000; li a2, 32; li a3, 23"  # the unit waits for as many cycles as rs2 has in its low five bits
)
# Its instructions behind a load, a store, a division, each other, and jumps that leave them out.
HAZARDS = """
    la s0, data
    lw a4, 0(s0); probe.sub a0, a4, a2
    lw a5, 4(s0); probe.sub a0, a1, a2
    sw a1, 8(s0); probe.sub a0, a0, a3
    lw a5, 8(s0); lw a4, 0(s0); nop; probe.sub a0, a5, a2
    {slow}; probe.sub a0, a0, a2; probe.sub a0, a0, a0
    bnez a1, 1f; probe.sub a0, a1, a2; probe.sub a0, a1, a2; 1:
    lw a5, 8(s0); bnez a1, 1f; probe.sub a0, a1, a2; 1:
    lla a4, 1f; jr a4; probe.sub a0, a1, a2; 1:
"""
AFTER_HAZARDS = [468, 968, 945, 968, 936, 0]


def with_the_probe(rig: Rig) -> Rig:
    probe = read_unit(paths.data_folder("templates") / "conformance" / "probe", built_in=False)
    platform = built_in_platform().with_cores([rig.hardware.core]).with_units([probe])
    return replace(rig, hardware=Hardware.of(platform, {**rig.hardware.knobs, "units": probe.name}))


def check_port(bare: Rig) -> None:
    rig = with_the_probe(bare)
    title = rig.hardware.core.port.title
    expect(
        rig.run(f"{OPERANDS}; probe.sub a0, a1, a2"),
        [968],
        "a unit's 1000 - 32",
        f"Check that {title} is switched on, and its pins, with the order of the operands",
    )
    expect(
        rig.run(f"{OPERANDS}; probe.sub a0, a1, a3"),
        [977],
        "a unit's instruction of 24 cycles",
        "It must wait for the unit, and hold the operands meanwhile",
    )
    code = HAZARDS.format(slow="nop" if rig.hardware.variables["m"] == "none" else "div a5, a1, a3")
    for each in (rig, rig.with_knobs({"core.data_wait": 3}), rig.with_knobs(SLOW_MEMORIES)):
        expect(
            each.run(f"{OPERANDS}; {code}", [500, 0, 0]),
            AFTER_HAZARDS,
            "units' instructions among loads, stores and jumps",
            "A unit must get the newest operands, and its result must outlast any stall",
        )
        expect(
            each.run(f"{OPERANDS}; {code.replace('a0', 't1')}; probe.count a0", [500, 0, 0]),
            [len(AFTER_HAZARDS)],
            "a unit's count of its instructions",
            "Each must reach the unit once, and none that a jump leaves out",
        )
