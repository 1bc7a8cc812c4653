"""The page of fronts, in a real browser."""

import html
import re

import pytest

from tests.support import rendered, write_toy_kernel

VIEWS = 3

# After the page has drawn: choose other axes, hover over a point, and leave what is seen in the document.
PROBE = """<script>
setTimeout(async () => {
  document.getElementById("x").value = "instructions";
  await draw();
  const plot = document.getElementById("plot");
  Plotly.Fx.hover(plot, [{ curveNumber: 0, pointNumber: 0 }]);
  setTimeout(() => (document.body.dataset.hover = plot.querySelector(".hovertext").textContent), 500);
}, 500);
</script>"""

# Sorts the table, sets a limit that shuts out the front, and clicks what is left.
LIMIT_AND_CLICK = """<script>
setTimeout(async () => {
  const ids = () => [...document.querySelectorAll("#points td:first-child")].map((cell) => cell.textContent);
  const heading = () => document.querySelector("#points th:nth-child(2)");
  heading().click();
  heading().click();
  document.body.dataset.sorted = ids().join();
  document.getElementById("limit-area_ge").value = LIMIT;
  await draw();
  document.querySelector("#points tbody tr:last-child").click();
}, 500);
</script>"""


def test_the_page_draws_offline_and_shows_knobs_and_id_on_hover(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0, 3])
    dse("explore", "--algs", toy, "--set", "lang=asm", "--budget", "all", "--workers", 1, "--no-propose")
    best, dominated = sorted(dse("pareto", "--all", "--plot").json, key=lambda record: record["cycles"])
    page = tmp_path / "results" / "pareto.html"
    assert not re.search(r"<(script|link|img)[^>]+(src|href)=.https?:", page.read_text())
    page.write_text(page.read_text() + PROBE)

    document = rendered(page, tmp_path / "profile")
    assert "1 of 2 points are on the front" in document
    assert len(re.findall(r'<path class="point\b', document)) == 2 * VIEWS
    assert re.search(r'class="xtitle"[^>]*>instructions<', document)
    hover = html.unescape(re.search(r'data-hover="([^"]*)"', document)[1])
    assert dominated["id"] in hover and "padding=3" in hover and best["id"] not in hover


@pytest.mark.long
def test_one_plot_can_show_all_algorithms(dse, tmp_path):
    toys = ",".join(str(write_toy_kernel(tmp_path / name, paddings=[0, 3])) for name in ("first", "second"))
    dse("explore", "--algs", toys, "--set", "lang=asm", "--budget", "all", "--workers", 1, "--no-propose")
    dse("pareto", "--plot")
    page = tmp_path / "results" / "pareto.html"
    page.write_text(
        page.read_text().replace("<body>", '<body><script>location.hash = "algorithm=all"</script>')
    )

    document = rendered(page, tmp_path / "profile")
    assert "2 of 4 points are on their own algorithm's front" in document
    assert len(re.findall(r'<path class="point\b', document)) == 4 * VIEWS


def test_the_page_opens_on_the_summary_and_sorts_filters_and_gives_a_command(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0], plain="nop\nnop", unit="rori t0, t0, 0")
    flags = ["--set", "lang=asm", "--set", "extra=plain,unit", "--workers", 1, "--no-propose"]
    dse("explore", "--algs", toy, "--budget", "all", *flags)
    records = dse("pareto", "--all", "--objectives", "cycles,code_bytes", "--plot").json
    best, base = sorted(records, key=lambda record: record["cycles"])
    page = tmp_path / "results" / "pareto.html"
    page.write_text(page.read_text() + LIMIT_AND_CLICK.replace("LIMIT", str(base["area_ge"])))

    document = rendered(page, tmp_path / "profile")
    assert re.search(rf'id="overview".*{base["id"]}.*{best["id"]}.*id="fronts"', document, re.DOTALL)
    assert f'data-sorted="{base["id"]},{best["id"]}"' in document
    assert "1 of 1 points are on the front" in document
    assert re.search(rf"extra=plain[^<]*dse eval --point {base['id']}<", document)
