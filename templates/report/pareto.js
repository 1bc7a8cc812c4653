// Draws one group of DATA at a time. The address's fragment keeps the choice, so a view can be linked to.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b", "#1f2933"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross"];
const TITLES = {
  code_bytes: "code (bytes)",
  static_bytes: "static memory (bytes)",
  ram_bytes: "RAM (bytes)",
  area_ge: "area (GE)",
  ise_area_ge: "area of the extension (GE)",
  toggles: "toggles (a relative estimate of dynamic energy)",
};
const CONFIG = { responsive: true, displaylogo: false, showSendToCloud: false };
const element = (id) => document.getElementById(id);
// Plotly reads tags in its labels.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

function hover(point) {
  const figures = DATA.figures.filter((name) => point[name] !== null);
  const lines = [point.hardware, ...point.knobs.split(" "), "", ...figures.map((name) => `${name}: ${point[name].toLocaleString("en")}`)];
  if (point.constant_time) lines.push("constant time");
  return [`<b>${point.id}</b>`, ...[...point.papers, ...lines].map(plain)].join("<br>");
}

function markers(name, points, x, y, marker) {
  return {
    type: "scatter", mode: "markers", name: plain(name), marker, hoverinfo: "text",
    x: points.map((point) => point[x]), y: points.map((point) => point[y]),
    hovertext: points.map(hover), customdata: points.map((point) => point.id),
  };
}

// The front in the two figures on view; other front points win in a figure that is not.
function staircase(points, x, y) {
  const steps = [];
  for (const point of [...points].sort((a, b) => a[x] - b[x] || a[y] - b[y]))
    if (!steps.length || point[y] < steps.at(-1)[y]) steps.push(point);
  return {
    type: "scatter", mode: "lines", name: "best in these two figures", hoverinfo: "skip",
    x: steps.map((point) => point[x]), y: steps.map((point) => point[y]),
    line: { shape: "hv", color: "#7b8794", width: 1 },
  };
}

function axis(name, points) {
  const values = points.map((point) => point[name]);
  const spansWidely = Math.min(...values) > 0 && Math.max(...values) > 4 * Math.min(...values);
  const type = element("log").checked && spansWidely ? "log" : "linear";
  const decades = Math.log10(Math.max(...values) / Math.min(...values));
  const dtick = type === "log" ? (decades > 4 ? 1 : "D2") : undefined;
  return { title: { text: TITLES[name] ?? name }, type, dtick, tickformat: ",", gridcolor: "#e4e7eb", zeroline: false };
}

function draw() {
  const group = DATA.groups[element("group").selectedIndex];
  const [x, y] = [element("x").value, element("y").value];
  const points = group.points.filter((point) => point[x] !== null && point[y] !== null);
  const front = points.filter((point) => point.front);
  const shown = element("dominated").checked ? points : front;
  const traces = [markers("dominated", shown.filter((point) => !point.front), x, y, { color: "#cbd2d9", size: 6 })];
  traces.push(staircase(points, x, y));
  [...new Set(front.toSorted((a, b) => a.area_ge - b.area_ge).map((point) => point.hardware))].forEach((name, index) => {
    const marker = { color: COLOURS[index % COLOURS.length], symbol: SYMBOLS[index % SYMBOLS.length], size: 9 };
    traces.push(markers(name, front.filter((point) => point.hardware === name), x, y, marker));
  });
  const published = points.filter((point) => point.papers.length);
  if (published.length)
    traces.push(markers("a paper's method", published, x, y, { symbol: "star-open", color: "#1f2933", size: 17 }));
  const layout = {
    xaxis: axis(x, shown), yaxis: axis(y, shown), hovermode: "closest", showlegend: true,
    autosize: true, margin: { t: 20, l: 90, b: 50 }, hoverlabel: { align: "left" },
  };
  element("summary").textContent =
    `${front.length} of ${points.length} points are on the front of ${DATA.objectives.join(", ")}.`;
  history.replaceState(null, "", `#${new URLSearchParams({ algorithm: group.title, x, y })}`);
  return Plotly.react("plot", traces, layout, CONFIG);
}

function fill(id, choices, chosen) {
  for (const choice of choices) element(id).add(new Option(choice, choice, false, choice === chosen));
}

if (DATA.groups.length) {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const titles = DATA.groups.map((group) => group.title);
  fill("group", titles, titles.find((title) => [title, title.split(":")[0]].includes(wanted.get("algorithm"))));
  fill("x", DATA.figures, wanted.get("x") ?? DATA.objectives[1] ?? "code_bytes");
  fill("y", DATA.figures, wanted.get("y") ?? DATA.objectives[0]);
  element("controls").addEventListener("change", draw);
  draw().then((plot) => plot.on("plotly_click", ({ points }) => {
    element("chosen").textContent = `dse eval --point ${points[0].customdata}`;
  }));
} else {
  element("summary").textContent = "No point to show. Run dse explore, or loosen the limits.";
}
