"""Imports point one way, as docs/architecture.md lists the layers."""

import re

from tests.support import ROOT


def test_each_layer_imports_only_from_those_above_it():
    table = (ROOT / "docs" / "architecture.md").read_text().partition("## The package")[2]
    order = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE)))
    assert {path.parent.name for path in (ROOT / "dse").glob("*/__init__.py")} <= set(order)
    for rank, layer in enumerate(order):
        for path in (ROOT / "dse" / layer).rglob("*.py"):
            imported = set(re.findall(r"^\s*from dse\.(\w+)", path.read_text(), re.MULTILINE))
            assert not imported & set(order[rank + 1 :]), path
