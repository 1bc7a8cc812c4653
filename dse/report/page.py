"""HTML pages that work offline."""

import os
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup

from dse import paths


def render_html(template: str, variables: Mapping[str, object]) -> str:
    """Renders a file of templates/report/. Values are escaped unless they are marked as HTML."""
    loader = jinja2.FileSystemLoader(paths.data_folder("templates") / "report")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.get_template(template).render(variables)


def write_page(path: Path, title: str, body_html: str) -> None:
    """Writes a page around `body_html`, with plotly.js inside it."""
    from plotly.offline import get_plotlyjs

    variables = {"title": title, "body": Markup(body_html), "plotly": Markup(get_plotlyjs())}
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(render_html("page.html.j2", variables), encoding="utf-8")
    partial.replace(path)
