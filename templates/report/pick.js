// The two charts of the design review. CHARTS has their data.
const JOB_COLOURS = ["#0072b2", "#e69f00", "#56b4e9", "#cc79a7", "#009e73", "#d55e00", "#f0e442", "#7b8794"];
const ROLES = {
  chosen: { name: "this design", colour: "#009e73" },
  within: { name: "other choices", colour: "#0072b2" },
  over: { name: "over the limit", colour: "#bcc4cc" },
};
const LIMIT_COLOUR = "#d55e00";
const LABEL_WIDTH = 44;  // characters in a line of a rung's name
const OPTIONS = { responsive: true, displayModeBar: false };

// Plotly reads tags in its labels.
const plain = (text) => text.replace(/&/g, "&amp;").replace(/</g, "&lt;");
const digits = (value) => (value < 100 ? { maximumSignificantDigits: 4 } : { maximumFractionDigits: 1 });
const number = (value) => value.toLocaleString("en", digits(value));
const lines = (text) => text.match(new RegExp(`\\S.{0,${LABEL_WIDTH}}(?=\\s|$)|\\S+`, "g"));

function drawCycles(shares) {
  const sides = shares.every((share) => share.before !== null) ? ["before", "after"] : ["after"];
  const names = sides.map((side) => (side === "before" ? "Without units" : "This design"));
  const totals = sides.map((side) => shares.reduce((sum, share) => sum + share[side], 0));
  const bars = shares.map((share, index) => ({
    type: "bar", orientation: "h", name: plain(share.name), y: names, x: sides.map((side) => share[side]),
    marker: { color: JOB_COLOURS[index % JOB_COLOURS.length] },
    hoverinfo: "text", hovertext: sides.map((side) => `${plain(share.name)}<br>${number(share[side])} cycles`),
  }));
  Plotly.newPlot("cycles", bars, {
    barmode: "stack", height: 210, margin: { t: 10, b: 45, r: 10 },
    showlegend: shares.length <= JOB_COLOURS.length, legend: { traceorder: "normal" },
    xaxis: { title: { text: "Cycles in one period" }, range: [0, 1.2 * Math.max(...totals)] },
    yaxis: { autorange: "reversed", automargin: true, ticksuffix: " " },
    annotations: totals.map((total, index) => (
      { x: total, y: names[index], text: number(total), xanchor: "left", showarrow: false }
    )),
  }, OPTIONS);
}

// A row for each rung, with its area on the left and what the workload minimizes on the right.
function drawLadder({ rungs, areaTitle, amountTitle, limit }) {
  const bars = (figure, xaxis) => Object.entries(ROLES).map(([role, { name, colour }]) => {
    const own = rungs.filter((rung) => rung.role === role);
    return {
      type: "bar", orientation: "h", xaxis, name, legendgroup: role, showlegend: xaxis === "x",
      y: own.map((rung) => rungs.indexOf(rung)), x: own.map((rung) => rung[figure]), width: 0.6,
      text: own.map((rung) => number(rung[figure])), textposition: "outside", cliponaxis: false,
      marker: { color: colour }, hoverinfo: "text",
      hovertext: own.map((rung) => [`<b>${rung.id}</b>`, ...plain(rung.units).split(", ")].join("<br>")),
    };
  });
  const upTo = (...values) => [0, 1.3 * Math.max(0, ...values) || 1];
  const labels = rungs.map((rung) => lines(rung.name).map(plain));
  const rowHeight = 14 + 16 * Math.max(...labels.map((label) => label.length));
  const mark = { xref: "x", yref: "paper" };
  Plotly.newPlot("ladder", [...bars("area", "x"), ...bars("amount", "x2")], {
    barmode: "overlay", height: 110 + rowHeight * rungs.length, margin: { t: 50, b: 50, r: 10 },
    legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom", itemclick: false },
    hoverlabel: { align: "left" },
    xaxis: { title: { text: areaTitle }, domain: [0, 0.46], range: upTo(limit, ...rungs.map((rung) => rung.area)) },
    xaxis2: {
      title: { text: amountTitle }, domain: [0.52, 1], range: upTo(...rungs.map((rung) => rung.amount)),
    },
    yaxis: {
      range: [rungs.length - 0.5, -0.5], automargin: true, zeroline: false, showgrid: false,
      tickvals: rungs.map((_, index) => index), ticktext: labels.map((label) => label.join(" <br>") + " "),
    },
    shapes: limit === null ? [] : [
      { ...mark, type: "line", x0: limit, x1: limit, y0: 0, y1: 1, line: { color: LIMIT_COLOUR, dash: "dash" } },
    ],
    annotations: limit === null ? [] : [
      { ...mark, x: limit, y: 1, yanchor: "bottom", text: `limit ${number(limit)}`, showarrow: false, font: { color: LIMIT_COLOUR } },
    ],
  }, OPTIONS);
}

drawCycles(CHARTS.shares);
if (CHARTS.ladder.rungs.length) drawLadder(CHARTS.ladder);
