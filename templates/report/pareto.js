// Draws one group of DATA, or all of them together. The address's fragment keeps the choice, so a view can be linked to.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b", "#1f2933"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross"];
const ALL = "all algorithms";
const CONFIG = { responsive: true, displaylogo: false, showSendToCloud: false };
const element = (id) => document.getElementById(id);
// Plotly reads tags in its labels.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

function hover(point) {
  const figures = DATA.figures.filter((name) => point[name] !== null);
  const lines = [point.hardware, ...point.knobs.split(" "), "", ...figures.map((name) => `${name}: ${point[name].toLocaleString("en")}`)];
  if (point.constant_time) lines.push("constant time");
  if (point.caution) lines.push(point.caution);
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
  return { title: { text: DATA.titles[name] ?? name, standoff: 12 }, automargin: true, type, dtick, tickformat: ",", gridcolor: "#e4e7eb", zeroline: false };
}

const isShown = (point) => point.front || element("dominated").checked;
const cycled = (styles, index) => styles[index % styles.length];
const hardwareByArea = (points) => [...new Set(points.toSorted((a, b) => a.area_ge - b.area_ge).map((point) => point.hardware))];

// The front has a style for each hardware, and the rest is grey.
function tracesOfOne({ points }, x, y) {
  const front = points.filter((point) => point.front);
  const dominated = points.filter((point) => isShown(point) && !point.front);
  return [
    markers("dominated", dominated, x, y, { color: "#cbd2d9", size: 6 }),
    staircase(points, x, y),
    ...hardwareByArea(front).map((name, index) => {
      const marker = { color: cycled(COLOURS, index), symbol: cycled(SYMBOLS, index), size: 9 };
      return markers(name, front.filter((point) => point.hardware === name), x, y, marker);
    }),
  ];
}

// Each group has a shape and its own front, each hardware a colour, and a dominated point is hollow.
function tracesOfAll(groups, x, y) {
  const hardware = hardwareByArea(groups.flatMap((group) => group.points));
  return groups.flatMap(({ title, points }, shape) => {
    const legend = { legendgroup: title, legendgrouptitle: { text: plain(title) } };
    const coloured = hardwareByArea(points.filter(isShown)).map((name) => {
      const members = points.filter((point) => point.hardware === name && isShown(point)).sort((a, b) => b.front - a.front);
      const symbol = members.map((point) => cycled(SYMBOLS, shape) + (point.front ? "" : "-open"));
      return { ...markers(name, members, x, y, { color: cycled(COLOURS, hardware.indexOf(name)), symbol, size: 9 }), ...legend };
    });
    return [{ ...staircase(points, x, y), ...legend, showlegend: false }, ...coloured];
  });
}

function draw() {
  const [title, x, y] = ["group", "x", "y"].map((id) => element(id).value);
  const groups = DATA.groups
    .filter((group) => [group.title, ALL].includes(title))
    .map((group) => ({ ...group, points: group.points.filter((point) => point[x] !== null && point[y] !== null) }));
  const points = groups.flatMap((group) => group.points);
  const shown = points.filter(isShown);
  const traces = title === ALL ? tracesOfAll(groups, x, y) : tracesOfOne(groups[0], x, y);
  const published = points.filter((point) => point.papers.length);
  if (published.length)
    traces.push(markers("a paper's method", published, x, y, { symbol: "star-open", color: "#1f2933", size: 17 }));
  const layout = {
    xaxis: axis(x, shown), yaxis: axis(y, shown), hovermode: "closest", showlegend: true, legend: { groupclick: "toggleitem" },
    autosize: true, margin: { t: 20, l: 90, b: 50 }, hoverlabel: { align: "left" },
  };
  const count = `${points.filter((point) => point.front).length} of ${points.length} points`;
  element("summary").textContent = title === ALL
    ? `${count} are on their own algorithm's front of ${DATA.objectives.join(", ")}; the others are hollow.`
    : `${count} are on the front of ${DATA.objectives.join(", ")}.`;
  history.replaceState(null, "", `#${new URLSearchParams({ algorithm: title, x, y })}`);
  return Plotly.react("plot", traces, layout, CONFIG);
}

function fill(id, choices, chosen) {
  for (const choice of choices) element(id).add(new Option(choice, choice, false, choice === chosen));
}

if (DATA.groups.length) {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const titles = DATA.groups.map((group) => group.title);
  if (titles.length > 1) titles.push(ALL);
  fill("group", titles, titles.find((title) => [title, title.split(/[: ]/)[0]].includes(wanted.get("algorithm"))));
  fill("x", DATA.figures, wanted.get("x") ?? DATA.objectives[1] ?? "code_bytes");
  fill("y", DATA.figures, wanted.get("y") ?? DATA.objectives[0]);
  element("controls").addEventListener("change", draw);
  draw().then((plot) => plot.on("plotly_click", ({ points }) => {
    element("chosen").textContent = `dse eval --point ${points[0].customdata}`;
  }));
} else {
  element("summary").textContent = "No point to show. Run dse explore, or loosen the limits.";
}
