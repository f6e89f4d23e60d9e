// The History view, with a small chart for each series, and the large chart of a case's page.

const RANGES = [30, 100, 365];

function inRange(points) {
  const count = Number(route("last"));
  return RANGES.includes(count) ? points.slice(-count) : points;
}

function rangeControl(trends) {
  const longest = greatest(trends.map((trend) => trend.count));
  const choices = RANGES.filter((count) => count < longest).map((count) => [String(count), `Last ${count} runs`]);
  return (
    choices.length > 0 &&
    dropdown("Range", [["", "All runs"], ...choices], route("last"), (last) => (location.hash = addressWith({ last })))
  );
}

// Those with a finding first, the gravest of them foremost; then by their number of steps.
function byInterest({ results, findings }) {
  const tracked = results.filter((result) => result.trend);
  const shown = new Set(tracked);
  const notable = findings.filter(({ severity, result }) => severity !== "note" && shown.has(result));
  return distinct([
    ...notable.map((finding) => finding.result),
    ...sortedBy(tracked, { value: ({ trend }) => trend.steps }, -1),
  ]);
}

const historyPanel = (result, height) =>
  html(
    "section",
    "card panel",
    html("div", "", trendBadges(result), caseLink(result, { withDevice: namesDevices() })),
    historyChart(inRange(readSeries(result.trend).points), height, false),
  );

function historyView(selection) {
  const tracked = byInterest(selection);
  if (!tracked.length) {
    return emptyCard(
      "No history here",
      "Each bench verifies and times the stored winners again, and adds a point to their series.",
      "vkbench bench --label NAME",
    );
  }
  const panels = html("div", "multiples");
  return [
    card(
      heading(
        "Time over history",
        `${plural(tracked.length, "series", "series")}: first those that need attention, then those with the most steps. Lower is faster, and no axis starts at zero.`,
        rangeControl(tracked.map((result) => result.trend)),
      ),
      historyLegend(),
    ),
    panels,
    inPortions(panels, tracked, 12, (result) => historyPanel(result, 160)),
  ];
}

function stepsTable(points) {
  const steps = points.filter(startsStep).reverse();
  const cause = ({ level }) =>
    level.gradual
      ? "a drift, with no one run to blame"
      : level.changes.map(describeChange).join("; ") || "nothing that was recorded";
  return (
    steps.length > 0 &&
    table(
      [
        {
          title: "Step at",
          value: (point) => point.index,
          cell: (point) => shorten(point.run.name, 80),
          kind: "prose",
        },
        { title: "Date", value: (point) => formatDay(point.run.started), kind: "secondary unbroken" },
        {
          title: "Commit",
          value: (point) => point.run.commit.slice(0, 12),
          cell: (point, text) => html("code", "", text),
          kind: "optional",
        },
        { title: "What else changed", value: cause, kind: "prose" },
        numberColumn("Before", ({ level }) => level.us / level.ratio, formatTime, "secondary"),
        numberColumn("After", ({ level }) => level.us, formatTime, "secondary"),
        {
          title: "Change",
          value: ({ level }) => level.ratio,
          cell: ({ level }) => html("b", `toned ${stepTone(level)}`, formatChange(level.ratio)),
          kind: "number",
        },
      ],
      steps,
      5,
    )
  );
}

function pointsTable(points) {
  const outcome = (point) =>
    point.us ? [verificationBadge(point) || "verified", point.accepted && `; accepted: ${point.accepted}`] : [statusBadge(point.status), " ", point.reason];
  return table(
    [
      { title: "Run", value: (point) => point.index, cell: (point) => shorten(point.run.name, 80), kind: "prose" },
      { title: "Date", value: (point) => formatMoment(point.run.started), kind: "secondary" },
      { title: "Driver", value: (point) => point.run.driver, kind: "optional prose" },
      { title: "Output", value: (point) => point.status ?? point.verified, cell: outcome, kind: "prose" },
      numberColumn(
        "Time",
        (point) => point.us,
        (us) => formatTime(us, 4),
      ),
      {
        title: "95% interval",
        value: (point) => (point.high > point.low ? point.high / point.low : null),
        cell: (point) => formatInterval(point.low, point.high),
        kind: "number secondary",
      },
    ],
    [...points].reverse(),
    15,
  );
}

function historyCard(result, namesClass) {
  const points = inRange(readSeries(result.trend).points);
  return card(
    heading(
      [`History${namesClass ? ` of ${result.precision}` : ""} `, trendBadges(result)],
      null,
      rangeControl([result.trend]),
    ),
    historyChart(points, 280, true),
    historyLegend(points),
    stepsTable(points),
    html("details", "", html("summary", "soft", `${plural(points.length, "point")} as a table`), pointsTable(points)),
  );
}
