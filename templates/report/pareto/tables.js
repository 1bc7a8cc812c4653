// Tables that sort by a click on a heading.
const shown = (value) => {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? value.toLocaleString("en", { maximumSignificantDigits: value < 1000 ? 4 : 21 }) : value ?? "–";
};

// An empty cell comes last in either direction.
function byColumn(column, direction) {
  return ({ cells: { [column]: a } }, { cells: { [column]: b } }) => {
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  };
}

// Each row has `cells` by column, `choose` for a click, and perhaps `isChosen`. The table keeps its order across calls.
function fillTable(table, rows) {
  const columns = [...new Set(rows.flatMap((row) => Object.keys(row.cells)))];
  const isNumeric = (column) => rows.some((row) => typeof row.cells[column] === "number");
  const classes = Object.fromEntries(columns.map((column) => [column, isNumeric(column) ? "number" : ""]));
  const { column: sortedBy, direction } = table.order ?? {};
  table.replaceChildren();
  const heading = table.createTHead().insertRow();
  for (const column of columns) {
    const cell = Object.assign(document.createElement("th"), { textContent: column, className: classes[column] });
    if (column === sortedBy) cell.ariaSort = direction > 0 ? "ascending" : "descending";
    cell.onclick = () => {
      table.order = { column, direction: column === sortedBy ? -direction : 1 };
      fillTable(table, rows);
    };
    heading.append(cell);
  }
  const body = table.createTBody();
  for (const row of sortedBy ? rows.toSorted(byColumn(sortedBy, direction)) : rows) {
    const line = Object.assign(body.insertRow(), { onclick: row.choose, ariaSelected: Boolean(row.isChosen) });
    for (const column of columns)
      Object.assign(line.insertCell(), { textContent: shown(row.cells[column]), className: classes[column] });
  }
}
