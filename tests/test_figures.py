"""The one table of figures agrees with records and with the manual."""

from dataclasses import fields

from dse.design.figures import FIGURES
from dse.measure.record import Record
from tests.support import ROOT


def test_every_figure_is_a_field_of_a_record():
    assert FIGURES.keys() <= {field.name for field in fields(Record)}


def test_the_manual_has_each_row_of_the_table():
    lines = (ROOT / "docs" / "figures.md").read_text().splitlines()
    for figure in FIGURES.values():
        assert f"| `{figure.name}` | {figure.meaning} | {figure.unit} | {figure.combination.value} |" in lines
