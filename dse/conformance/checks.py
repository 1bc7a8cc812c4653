"""All checks of a core, in an order in which each relies only on those before it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from dse.catalog.extension_ports import NO_PORT
from dse.conformance import basics
from dse.conformance.operand_time import check_variable_times
from dse.conformance.port import check_port
from dse.conformance.rig import Miswired, Rig
from dse.errors import InputError, PointFailure
from dse.measure.area import measure_area
from dse.measure.design import Design, naming_sources
from dse.measure.simulator import Simulator


@dataclass(frozen=True)
class CheckResult:
    check: str
    status: Literal["ok", "failed", "not run"]
    problem: str | None = None


def _check_sources(rig: Rig) -> None:
    Simulator(Design(rig.hardware))


def _check_synthesis(rig: Rig) -> None:
    with naming_sources(rig.hardware):
        measure_area(Design(rig.hardware))


CHECKS: dict[str, Callable[[Rig], None]] = {
    "sources and pins": _check_sources,
    "reset": basics.check_reset,
    "trace": basics.check_trace,
    "traps": basics.check_trap,
    "stores": basics.check_stores,
    "loads": basics.check_loads,
    "wait states": basics.check_wait_states,
    "instruction set": basics.check_instruction_set,
    "calls": basics.check_calls,
    "variable time": check_variable_times,
    "extension port": check_port,
    "synthesis": _check_synthesis,
}


def check_core(rig: Rig) -> list[CheckResult]:
    """It stops at the first failure, since whatever followed would only echo that."""
    findings: list[CheckResult] = []
    for name, check in CHECKS.items():
        if check is check_port and rig.hardware.core.port == NO_PORT:
            continue
        if findings and findings[-1].status != "ok":
            findings.append(CheckResult(name, "not run"))
            continue
        try:
            check(rig)
            findings.append(CheckResult(name, "ok"))
        except (Miswired, InputError, PointFailure) as error:
            findings.append(CheckResult(name, "failed", str(error)))
    return findings
