"""What a record's figures depend on. When any of it changes, the record is stale."""

from collections.abc import Iterable

from dse import names
from dse.catalog.kernels import Kernel
from dse.catalog.platform import Platform
from dse.tools.toolchain import Toolchain

METHOD_VERSION = 2  # raise it when a change to the Python code can change a figure
DIGITS = 12
WHOLE_TABLE = "instructions"


def fingerprints(
    kernel: Kernel, platform: Platform, toolchain: Toolchain, core: str, units: Iterable[str]
) -> dict[str, str]:
    """One for the method, the kernel, the core and each unit. Nothing is rendered to get them."""
    return {"kernel": kernel.fingerprint[:DIGITS], **hardware_fingerprints(platform, toolchain, core, units)}


def hardware_fingerprints(
    platform: Platform, toolchain: Toolchain, core: str, units: Iterable[str]
) -> dict[str, str]:
    found = {
        "method": names.digest(METHOD_VERSION, toolchain.versions(), platform.shared.digest),
        "core": platform.cores[core].files.digest,
        **{f"unit {unit}": platform.units[unit].files.digest for unit in units},
    }
    return {name: digest[:DIGITS] for name, digest in found.items()}


def table_fingerprint(platform: Platform) -> dict[str, str]:
    """For a point that did not link, or met an unknown instruction: any unit may be the one it lacked."""
    return {
        WHOLE_TABLE: names.digest({name: unit.files.digest for name, unit in platform.units.items()})[:DIGITS]
    }
