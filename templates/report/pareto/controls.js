// Joins the controls, views and tables. The address's fragment keeps the algorithm and axes, so a view can be linked to.
const ALL = "all algorithms";
const VIEWS = ["plot", "second", "third"];
let chosenId = null;

function isWithinLimits(point) {
  if (element("constant-time").checked && !point.constant_time) return false;
  return DATA.limited.every((name) => {
    const limit = element(`limit-${name}`).valueAsNumber;
    return Number.isNaN(limit) || (point[name] !== null && point[name] <= limit);
  });
}

const dominates = (a, b) => DATA.objectives.every((name) => a[name] <= b[name]) && DATA.objectives.some((name) => a[name] < b[name]);

// As on the command line, limits apply first, and the front is taken of what is left.
function limited(group) {
  const points = group.points.filter(isWithinLimits);
  if (points.length === group.points.length) return group;
  const rated = points.filter((point) => DATA.objectives.every((name) => point[name] !== null));
  const isOnFront = (point) => point.front || (rated.includes(point) && !rated.some((other) => dominates(other, point)));
  return { ...group, points: points.map((point) => ({ ...point, front: isOnFront(point) })) };
}

function pointRows(groups) {
  return groups.flatMap(({ title, points }) => points.filter(isShown).map((point) => ({
    cells: {
      ...(groups.length > 1 && { algorithm: title.split(":")[0] }),
      id: point.id,
      ...Object.fromEntries(DATA.limited.map((name) => [name, point[name]])),
      front: point.front, "constant time": point.constant_time, hardware: point.hardware, knobs: point.knobs,
    },
    isChosen: point.id === chosenId,
    choose: () => choosePoint(point.id),
  })));
}

function choosePoint(id) {
  const point = DATA.groups.flatMap((group) => group.points).find((each) => each.id === id);
  if (!point) return null;
  chosenId = id;
  element("chosen").textContent = [point.hardware, point.knobs, `dse eval --point ${id}${DATA.resultsFlag}`].join("\n");
  return draw();
}

function draw() {
  const [title, x, y] = ["group", "x", "y"].map((id) => element(id).value);
  const groups = DATA.groups.filter((group) => [group.title, ALL].includes(title)).map(limited);
  const points = groups.flatMap((group) => group.points);
  const count = `${points.filter((point) => point.front).length} of ${points.length} points`;
  element("summary").textContent = title === ALL
    ? `${count} are on their own algorithm's front of ${DATA.objectives.join(", ")}; the others are hollow.`
    : `${count} are on the front of ${DATA.objectives.join(", ")}.`;
  history.replaceState(null, "", `#${new URLSearchParams({ algorithm: title, x, y })}`);
  fillTable(element("points"), pointRows(groups));
  const across = [x, ...DATA.limited.filter((name) => ![x, y].includes(name))];
  return Promise.all(VIEWS.map((id, index) => drawView(id, groups, across[index], y, chosenId)));
}

function fill(id, choices, chosen) {
  for (const choice of choices) element(id).add(new Option(choice, choice, false, choice === chosen));
}

function addLimit(name) {
  const input = Object.assign(document.createElement("input"), { id: `limit-${name}`, type: "number", min: 0, step: "any" });
  const label = document.createElement("label");
  label.append(`${name} ≤ `, input);
  element("limits").append(label);
}

function showFront(title) {
  element("group").value = title;
  element("fronts").scrollIntoView();
  return draw();
}

const wanted = new URLSearchParams(location.hash.slice(1));
const titles = DATA.groups.map((group) => group.title);
if (titles.length > 1) titles.push(ALL);
fill("group", titles, titles.find((title) => [title, title.split(/[: ]/)[0]].includes(wanted.get("algorithm"))));
fill("x", DATA.figures, wanted.get("x") ?? DATA.objectives[1] ?? "code_bytes");
fill("y", DATA.figures, wanted.get("y") ?? DATA.objectives[0]);
DATA.limited.forEach(addLimit);
fillTable(element("overview"), DATA.overview.rows.map(({ cells, group }) => (
  { cells: Object.fromEntries(cells), choose: () => titles.includes(group) && showFront(group) }
)));
element("controls").addEventListener("change", draw);
draw().then((views) => views.forEach((view) => view.on("plotly_click", ({ points }) => choosePoint(points[0].customdata))));
