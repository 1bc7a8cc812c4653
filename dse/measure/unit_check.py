"""Refuses a user's unit with a wrong port, a latch or a syntax error before any point is blamed for it."""

from dse.catalog.platform import Platform
from dse.design.hardware import Hardware
from dse.design.settings import Settings
from dse.errors import InputError, PointFailure
from dse.measure.area import synthesize_unit
from dse.measure.design import Design
from dse.measure.unit_flows import check_factors


def check_own_units(platform: Platform, settings: Settings | None = None) -> None:
    """Each with all of its groups, at the XLENs that the settings list, or else at its narrowest."""
    listed = (settings or {}).get("core.xlen", ())
    for unit in platform.units.values():
        if unit.folder is None:
            continue
        for xlen in [xlen for xlen in unit.xlens if xlen in listed] or unit.xlens[:1]:
            groups = [(unit.name, group) for group in unit.groups_at(xlen)]
            hardware = Hardware(platform, {"core.xlen": xlen, "core.m": "fast"}).with_groups(groups)
            try:
                if Design(hardware).port_needs.loans.multiplier:
                    check_factors(unit, hardware)
                synthesize_unit(unit, hardware)
            except PointFailure as error:
                raise InputError(str(error)) from None
