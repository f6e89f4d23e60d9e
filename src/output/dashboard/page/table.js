// A table that sorts by any column. A column is {title, value(row), cell(row)?, kind?, help?}, or false to leave it out.
// `kind` holds classes: "number" aligns right and sorts downward first; "secondary" and "optional" go on narrow screens.

const isBlank = (value) => value === undefined || value === null || value === "";

function sortedBy(rows, column, direction) {
  const compare = (a, b) => (typeof a === "string" ? compareText(a, b) : a - b);
  return rows
    .map((row) => [column.value(row), row])
    .sort(([a], [b]) => (isBlank(a) || isBlank(b) ? isBlank(a) - isBlank(b) : direction * compare(a, b)))
    .map(([, row]) => row);
}

// Counts those of the view that is being built, so that the address can name each.
let tableCount = 0;

// The rows start in the order given, or as the address says. A column that is blank in every row is left out.
function table(allColumns, rows, portion = 50) {
  const columns = allColumns.filter((column) => column && rows.some((row) => !isBlank(column.value(row))));
  const body = html("tbody");
  const footer = html("div");

  const cell = (column, row) => {
    const value = column.value(row);
    return html("td", column.kind ?? "", !isBlank(value) && (column.cell ? column.cell(row, value) : String(value)));
  };
  const show = (ordered) =>
    refill(
      footer,
      inPortions(refill(body), ordered, portion, (row) =>
        html(
          "tr",
          "",
          columns.map((column) => cell(column, row)),
        ),
      ),
    );

  const choice = `sort${tableCount++}`;
  function sortBy(index, descending) {
    for (const other of headers) other.removeAttribute("aria-sort");
    headers[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
    show(sortedBy(rows, columns[index], descending ? -1 : 1));
  }
  const headers = columns.map((column, index) => {
    const sort = () => {
      const before = headers[index].getAttribute("aria-sort");
      const descending = before ? before === "ascending" : Boolean(column.kind?.includes("number"));
      sortBy(index, descending);
      remember({ [choice]: `${descending ? "-" : "."}${column.title}` });
    };
    const button = html("button", { click: sort, title: column.help }, column.title);
    return html("th", { scope: "col", class: column.kind }, button);
  });

  const chosen = columns.findIndex((column) => column.title === route(choice).slice(1));
  if (chosen < 0) show(rows);
  else sortBy(chosen, route(choice).startsWith("-"));
  return html(
    "div",
    "",
    html("div", "scroller", html("table", "", html("thead", "", html("tr", "", headers)), body)),
    footer,
  );
}

const numberColumn = (title, value, format, kind = "", help = null) => ({
  title,
  value,
  cell: (row, number) => format(number),
  kind: `number ${kind}`,
  help,
});
