"""The package is as docs/architecture.md describes it."""

import ast
import re
from collections import Counter

from tests.support import ROOT

PACKAGE = ROOT / "dse"
MODULES = sorted(PACKAGE.rglob("*.py"))
SECTION = (ROOT / "docs" / "architecture.md").read_text().partition("## The package")[2].partition("\n## ")[0]
LAYERS = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`.*?) \|", SECTION, re.MULTILINE)))


def layer_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def nodes(path):
    return ast.walk(ast.parse(path.read_text()))


def imported_modules(path):
    for node in nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imported_layers(path):
    return {name.split(".")[1] for name in imported_modules(path) if name.startswith("dse.")}


def test_the_table_lists_every_module_and_package_once():
    assert sorted(LAYERS) == sorted({layer_of(path) for path in MODULES})


def test_each_layer_imports_only_from_those_above_it():
    for path in MODULES:
        assert imported_layers(path) <= set(LAYERS[: LAYERS.index(layer_of(path)) + 1]), path


def test_the_catalog_runs_no_tool_and_an_export_needs_no_pick():
    for layer, avoided in (("catalog", "tools"), ("export", "picking")):
        for path in (PACKAGE / layer).rglob("*.py"):
            assert avoided not in imported_layers(path), path


def test_no_two_classes_share_a_name():
    classes = Counter(node.name for path in MODULES for node in nodes(path) if isinstance(node, ast.ClassDef))
    assert [name for name, count in classes.items() if count > 1 and not name.startswith("_")] == []


def test_the_folders_that_the_page_names_exist():
    page = (ROOT / "docs" / "architecture.md").read_text()
    paths = re.findall(r"`((?:dse|templates|kernels|search_spaces|tests)/[\w/.]*)`", page)
    assert paths
    assert [path for path in paths if not (ROOT / path).exists()] == []
