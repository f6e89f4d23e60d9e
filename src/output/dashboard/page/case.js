// The page of one case on one device.

function winnerCard(result, namesClass) {
  const { winner, speedup, precision, shape } = result;
  const named = (name) => (namesClass ? `${name}, ${precision}` : name);
  const limit = shape.limits?.[precision];
  return card(
    html(
      "div",
      "",
      html(
        "h2",
        "",
        html("span", "soft", `${named("Winner")}: `),
        winner.kernel,
        " ",
        html(
          "span",
          "badges",
          verificationBadge(winner),
        ),
      ),
      settingsList(winner.config),
    ),
    html(
      "dl",
      "figures",
      figure("Time", formatTime(winner.us), formatInterval(winner.low, winner.high)),
      speedup && figure("Speed-up", formatFactor(speedup), `from ${formatTime(winner.baseline.us)}`),
      winner.share > 0 && figure("Of ceiling", winner.ceiling, formatRate(result)),
      figure("NMSE", formatError(winner.nmse), limit !== undefined && `limit ${formatError(limit)}`),
    ),
    html(
      "p",
      "soft small",
      `Verified ${describeVerification(winner.verified)}. Timed ${formatMoment(winner.measured)} under driver ${winner.driver}.`,
      shape.no_cost && ` Its cost is unknown: ${shape.no_cost}`,
    ),
  );
}

// The same case on other devices, and in the other cache mode.
function elsewhereCard(shape, here) {
  const all = report.results.filter((result) => result.shape === shape);
  if (all.every((result) => here.includes(result))) return null;
  const place = (result) => [
    here.includes(result)
      ? html("b", "", result.device.title)
      : html("a", { href: caseAddress(result) }, result.device.title),
    unusualModes(result).map((mode) => [" ", badge("note", mode)]),
  ];
  return card(
    heading("This case everywhere"),
    table(
      [{ title: "Device", value: (result) => result.device.title, cell: place, kind: "prose" }, ...resultColumns(all)],
      all,
    ),
  );
}

const inChosenClass = ({ precision }) => !precision || [precision, ""].includes(route("precision"));

function caseView() {
  const shape = report.cases.find(({ text }) => text === route("case"));
  const device = report.devices.find(({ key }) => key === route("on"));
  if (!shape || !device) return emptyCard("This report has no such case", "The link may come from another database.");
  const isHere = (item) => item.shape === shape && item.device === device;
  const modes = distinct(report.results.filter(isHere).map((result) => result.cache));
  const cache = route("mode") || (modes.length === 1 ? modes[0] : "warm");
  const isShown = (item) => isHere(item) && (item.cache ?? cache) === cache && inChosenClass(item);
  const results = report.results.filter(isShown);
  const findings = report.findings.filter(isShown);
  const search = report.searches.find(isHere);
  const namesClass = results.some((result) => result.precision !== "f32");
  const tuned = results.filter((result) => result.winner);
  // A variant may win a looser class than its own.
  const classes = Object.keys(PRECISION_TONES);
  const competes = ({ precision }) => !route("precision") || classes.indexOf(precision) <= classes.indexOf(route("precision"));
  return [
    html(
      "div",
      "",
      html("h2", "case-title", shape.op, " ", html("span", "soft", shape.label)),
      html("p", "soft", `${device.title}, ${cache} cache`),
      html("code", "soft case-text", shape.text),
    ),
    cpuNotice([device]),
    route("precision") && !results.length
      ? html("p", "card notice note", `This case has no result of class ${route("precision")}.`)
      : null,
    findings.length > 0 && html("section", "card findings", findingGroups(findings, false)),
    tuned.length > 0 &&
      html(
        "div",
        "grid",
        tuned.map((result) => winnerCard(result, namesClass)),
      ),
    results.filter((result) => result.trend).map((result) => historyCard(result, namesClass)),
    search && variantCards(readVariants(search, cache).filter(competes), shape, results),
    elsewhereCard(shape, results),
  ];
}
