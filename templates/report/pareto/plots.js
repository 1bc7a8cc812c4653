// Draws two figures of one group's points, or of all groups' together.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b", "#1f2933"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross"];
const INK = "#1f2933";
const CONFIG = { responsive: true, displaylogo: false, showSendToCloud: false };
const element = (id) => document.getElementById(id);
// Plotly reads tags in its labels.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

function hover(point) {
  const figures = DATA.figures.filter((name) => point[name] !== null);
  const lines = [point.hardware, ...point.knobs.split(" "), "", ...figures.map((name) => `${name}: ${shown(point[name])}`)];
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
  const values = points.map((point) => point[name]).filter((value) => value != null);
  const spansWidely = Math.min(...values) > 0 && Math.max(...values) > 4 * Math.min(...values);
  const type = element("log").checked && spansWidely ? "log" : "linear";
  const decades = Math.log10(Math.max(...values) / Math.min(...values));
  const dtick = type === "log" ? (decades > 2.5 ? 1 : "D2") : undefined;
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

// A paper's own figures: a cross where it gives both, and a dash at the left edge where it gives only the upright one.
function publishedTraces(published, points, x, y) {
  const leftEdge = Math.min(...points.map((point) => point[x]));
  const trace = (name, symbol, members) => ({
    type: "scatter", mode: "markers", name, marker: { symbol, color: INK, size: 11 }, hoverinfo: "text",
    x: members.map(({ figures }) => figures[x] ?? leftEdge), y: members.map(({ figures }) => figures[y]),
    hovertext: members.map(({ label, figures }) => (
      [plain(label), ...Object.entries(figures).map(([figure, value]) => `${figure}: ${shown(value)}`)].join("<br>")
    )),
  });
  const given = published.filter(({ figures }) => y in figures);
  return [
    trace("published, on another core", "x-thin-open", given.filter(({ figures }) => x in figures)),
    trace(`published, only its ${y}`, "line-ew-open", given.filter(({ figures }) => !(x in figures))),
  ];
}

// Only the main view has a legend. Every view rings the chosen point.
function drawView(id, allGroups, x, y, chosen) {
  const isMain = id === "plot";
  const hasBoth = (point) => point[x] !== null && point[y] !== null;
  const groups = allGroups.map((group) => ({ ...group, points: group.points.filter(hasBoth) }));
  const points = groups.flatMap((group) => group.points).filter(isShown);
  const published = groups.length === 1 && points.length ? groups[0].published : [];
  const traces = groups.length === 1 ? tracesOfOne(groups[0], x, y) : tracesOfAll(groups, x, y);
  const methods = points.filter((point) => point.papers.length);
  if (methods.length)
    traces.push(markers("a paper's method", methods, x, y, { symbol: "star-open", color: INK, size: 17 }));
  traces.push(...publishedTraces(published, points, x, y));
  const ring = { symbol: "circle-open", color: "#d55e00", size: 22, line: { width: 2 } };
  traces.push({ ...markers("chosen", points.filter((point) => point.id === chosen), x, y, ring), showlegend: false });
  const spanned = [...points, ...published.map((each) => each.figures)];
  const layout = {
    xaxis: axis(x, spanned), yaxis: axis(y, spanned), hovermode: "closest", hoverlabel: { align: "left" },
    showlegend: isMain, legend: { groupclick: "toggleitem" },
    autosize: true, margin: { t: 20, l: 70, r: 15, b: 45 },
  };
  return Plotly.react(id, traces, layout, { ...CONFIG, displayModeBar: isMain && "hover" });
}
