// What tune found in each program: its GPU time before and after, where that goes, and what is left.

const matchesDispatch = (row) =>
  (!route("op") || splitCase(row.text).op === route("op")) && matchesFind(`${row.text} ${row.shader} ${row.winner}`);

// The rows of each are those that match, and its totals those of the whole program.
function chosenVisits() {
  return report.engines
    .filter((visit) => !route("device") || visit.device.key === route("device"))
    .map((visit) => {
      const total = (time) => sum(visit.rows.map((row) => row.calls * time(row)));
      return {
        ...visit,
        before: total((row) => row.before),
        after: total((row) => row.after),
        untuned: total((row) => (row.covered ? 0 : row.after)),
        rows: matchesFind(`${visit.model} ${visit.program}`) && !route("op") ? visit.rows : visit.rows.filter(matchesDispatch),
      };
    })
    .filter((visit) => visit.rows.length > 0 && visit.before > 0);
}

function dispatchName(row, device) {
  if (!row.text) return html("b", "", row.shader);
  const [{ op }, { label }] = [splitCase(row.text), row];
  const isTuned = report.results.some((result) => result.device === device && result.shape.text === row.text);
  const name = { shape: { text: row.text, op, label }, device, cache: "cold", precision: "f32" };
  return isTuned ? caseLink(name, { withModes: false }) : [html("b", "", op), " ", html("span", "soft", label)];
}

function dispatchState(row) {
  if (row.winner) return shorten(row.winner.split(" ")[0], 40);
  return row.covered ? "the engine's own" : badge("warning", "untuned", row.text ? "No substitute was tried" : "vkbench does not know this shader");
}

function dispatchTable({ rows, device, after }) {
  const share = numberColumn("Share now", (row) => (row.calls * row.after) / after, meter, "", "Of the GPU time after tuning");
  return table(
    [
      { title: "Dispatch", value: (row) => row.text || row.shader, cell: (row) => dispatchName(row, device), kind: "prose" },
      { title: "Runs as", value: (row) => row.winner || (row.covered ? "own" : "untuned"), cell: dispatchState, kind: "prose" },
      numberColumn("Calls", (row) => row.calls, formatCount, "optional"),
      numberColumn("Before", (row) => row.before || null, formatTime, "secondary", "Of one call"),
      numberColumn("After", (row) => row.after || null, formatTime, "secondary", "Of one call"),
      numberColumn("Speed-up", (row) => (row.winner && row.after ? row.before / row.after : null), formatFactor, "secondary"),
      share,
    ],
    sortedBy(rows, share, -1),
    10,
  );
}

function visitCard(visit) {
  const { model, program, device, started, before, after, untuned } = visit;
  return card(
    heading(model || program, `${program} on ${device.title}, tuned ${formatMoment(started)}`),
    html(
      "dl",
      "figures",
      figure("GPU time before", formatTime(before), "while it was profiled"),
      figure("GPU time after", formatTime(after), "reckoned from the race in place"),
      figure("Speed-up", formatFactor(before / after), "in compute shaders"),
      figure("Still untuned", formatShare(untuned / after), "of the time after"),
    ),
    dispatchTable(visit),
  );
}

function enginesView({ findings }) {
  const [tone, title] = headline(findings);
  const visits = chosenVisits();
  return [
    tone !== "good" && html("p", `card notice ${tone}`, html("a", { href: viewAddress("overview") }, title)),
    cpuNotice(devicesOf(visits)),
    visits.map(visitCard),
  ];
}
