"""The page of fronts, in a real browser."""

import html
import re

from tests.support import rendered, write_toy_kernel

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


def test_the_page_draws_offline_and_shows_knobs_and_id_on_hover(dse, tmp_path):
    toy = write_toy_kernel(tmp_path / "toy", paddings=[0, 3])
    dse("explore", "--algs", toy, "--set", "lang=asm", "--budget", "all", "--workers", 1, "--no-propose")
    best, dominated = sorted(dse("pareto", "--all", "--plot").json, key=lambda record: record["cycles"])
    page = tmp_path / "results" / "pareto.html"
    assert not re.search(r"<(script|link|img)[^>]+(src|href)=.https?:", page.read_text())
    page.write_text(page.read_text() + PROBE)

    document = rendered(page, tmp_path / "profile")
    assert "1 of 2 points are on the front" in document
    assert len(re.findall(r'<path class="point\b', document)) == 2
    assert re.search(r'class="xtitle"[^>]*>instructions<', document)
    hover = html.unescape(re.search(r'data-hover="([^"]*)"', document)[1])
    assert dominated["id"] in hover and "padding=3" in hover and best["id"] not in hover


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
    assert len(re.findall(r'<path class="point\b', document)) == 4
