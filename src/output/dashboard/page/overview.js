// The first view: what needs attention, then the state of things.

// A row is one measurement: the latest in the history, else the winner's. Only that one had a baseline beside it.
function asMeasuredLast(result) {
  const { trend } = result;
  if (!trend) return result;
  return { ...result, kernel: trend.kernel, winner: { ...trend, us: trend.recent.at(-1) }, speedup: null };
}

function resultColumns(results) {
  const tracked = results.some((result) => result.trend);
  const ofLast = (column) => ({
    ...column,
    value: (result) => column.value(asMeasuredLast(result)),
    cell: (result, value) => column.cell(asMeasuredLast(result), value),
  });
  return [
    ofLast(COLUMNS.kernel),
    ofLast({ ...COLUMNS.tuned, help: "The latest in the history, else the winner's when it was confirmed" }),
    tracked && {
      title: "Measured at",
      value: ({ trend }) => (trend ? shorten(trend.label, 24) : "tuning"),
      kind: "optional name",
    },
    ofLast(tracked ? hiddenWhen("secondary", COLUMNS.speedup) : COLUMNS.speedup),
    ofLast(hiddenWhen("optional", COLUMNS.rate)),
    ofLast(hiddenWhen("secondary", COLUMNS.share)),
    COLUMNS.recent,
    COLUMNS.verdict,
  ];
}

function cpuNotice(devices) {
  const names = devices.filter((device) => device.type === "cpu").map((device) => device.title);
  return (
    names.length > 0 &&
    html(
      "p",
      "card notice warning",
      `The times of ${names.join(" and ")} are CPU times: they say nothing about any GPU.`,
    )
  );
}

function summaryTiles({ results, accepts }) {
  // A case that is tuned in both classes would otherwise count twice.
  const ofOneMode = (items) => groupBy(items, (item) => unusualModes(item).join(" ")).get("") ?? items;
  const gains = ofOneMode(withSpeedup(results));
  const shares = ofOneMode(withCost(results)).map((result) => Math.min(result.winner.share, 1));
  const searched = new Set(results.map(({ device, shape }) => `${device.index} ${shape.index}`));
  const belongs = (item) => accepts(item) || searched.has(`${item.device.index} ${item.shape.index}`);
  const passed = sum(report.searches.filter(belongs).map((search) => search.passed));
  const failed = sum(report.failures.filter((row) => belongs(row) && row.status !== "skipped").map((row) => row.count));
  const trends = results.map((result) => result.trend).filter(Boolean);
  const shapes = distinct(results.map((result) => result.shape));
  return tiles([
    [
      "Cases",
      formatCount(shapes.length),
      `${plural(distinct(shapes.map((shape) => shape.op)).length, "op")} on ${plural(devicesOf(results).length, "device")}`,
    ],
    gains.length > 0 && [
      "Speed-up over baseline",
      formatFactor(meanSpeedup(gains)),
      `geometric mean of ${plural(gains.length, "result")}`,
    ],
    shares.length > 0 && [
      "Of ceiling",
      formatShare(median(shares)),
      `median; the best reaches ${formatShare(greatest(shares))}`,
    ],
    passed + failed > 0 && ["Variants verified", formatCount(passed), `${formatCount(failed)} failed`],
    trends.length > 0 && [
      "Points of history",
      formatCount(sum(trends.map((trend) => trend.count))),
      `${plural(sum(trends.map((trend) => trend.steps)), "step")} in ${plural(trends.length, "series", "series")}`,
    ],
  ]);
}

// One series from each of three ops, so that one cause does not fill the row.
function summaryHistory(selection) {
  const tracked = byInterest(selection).filter(({ trend }) => trend.count > 1);
  const leaders = [...groupBy(tracked, (result) => result.shape.op).values()].map(([first]) => first);
  const chosen = distinct([...leaders, ...tracked]).slice(0, 3);
  return (
    chosen.length > 0 &&
    html(
      "div",
      "grid thirds",
      chosen.map((result) => historyPanel(result, 130)),
    )
  );
}

function summaryCharts(results) {
  const height = 330;
  const gains = withSpeedup(results);
  const [fullest] = [...groupBy(onRoofline(results), (result) => result.device).values()].sort(
    (a, b) => b.length - a.length,
  );
  const more = (view) => html("a", { class: "small", href: viewAddress(view) }, "Details");
  const cards = [
    gains.length > 0 &&
      card(
        heading("Speed-up over baseline", null, more("speedup")),
        devicesOf(gains).length > 2 ? speedupMatrix(gains) : speedupChart(gains, height + 30),
      ),
    fullest &&
      card(
        heading(`Roofline of ${fullest[0].device.title}`, null, more("roofline")),
        rooflineChart(fullest, height, false),
      ),
  ].filter(Boolean);
  return cards.length > 0 && html("div", "grid", cards);
}

function devicesCard(devices) {
  const ceiling = (title, key, unit) =>
    numberColumn(
      title,
      (device) => device[key] || null,
      (rate) => withPrefix(rate, unit),
      "secondary",
      "As measured",
    );
  return card(
    heading("Devices"),
    table(
      [
        { title: "Device", value: (device) => device.title, kind: "prose" },
        { title: "Driver", value: (device) => `${device.driver_name} ${device.driver}`.trim(), kind: "prose" },
        { title: "Shader compiler", value: (device) => device.compiler, kind: "optional prose" },
        ceiling("Memory", "bytes_per_s", "B/s"),
        ceiling("fp32", "fp32_flops", "FLOP/s"),
        ceiling("Matrix", "matrix_flops", "FLOP/s"),
        numberColumn("Runs in history", (device) => device.run_count || null, formatCount, "optional"),
        {
          title: "Last run",
          value: (device) => device.last_run,
          cell: (device) => formatDay(device.last_run),
          kind: "number",
        },
      ],
      devices,
    ),
  );
}

function overviewView(selection) {
  const { results, findings } = selection;
  if (!results.length && !findings.length) {
    return emptyCard("No winners or history here", "Tuning stores a winner for each case.", "vkbench run --all");
  }
  const devices = devicesOf([...results, ...findings]);
  const all =
    results.length > 0 &&
    card(
      heading(route("find") ? plural(results.length, "match", "matches") : "All results", "Each case leads to its history and its variants."),
      table([...identityColumns(), ...resultColumns(results)], results, 60),
    );
  return [
    route("find") ? all : null,
    attentionCard(selection),
    cpuNotice(devices),
    results.length > 0 && [summaryTiles(selection), summaryHistory(selection), summaryCharts(results)],
    route("find") ? null : all,
    devicesCard(devices),
  ];
}
