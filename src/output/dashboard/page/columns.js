// How a result appears in tables and tooltips.

const unusualModes = ({ precision, cache }) =>
  [precision !== "f32" && precision, cache === "cold" && cache].filter(Boolean);
const settingsList = (config) =>
  html(
    "span",
    "settings",
    config.split(" ").map((setting) => html("span", "", setting)),
  );

const VERDICT_TONES = new Map([
  ["wrong", "alarm"],
  ["slower", "alarm"],
  ["missing", "alarm"],
  ["inconclusive", "note"],
  ["accepted", "note"],
  ["faster", "good"],
  ["new", "accent"],
  ["same", "note"],
]);
const verdictRank = ({ trend }) => (trend?.verdict ? [...VERDICT_TONES.keys()].indexOf(trend.verdict) : null);

function verdictBadge({ verdict, ratio, low, high, label: name }) {
  if (!verdict) return badge("note", "not in latest run", `Last measured at ${name}`);
  const interval = ratio && `${formatChange(low)} to ${formatChange(high)} against the accepted level`;
  return badge(VERDICT_TONES.get(verdict), ratio ? `${verdict} ${formatChange(ratio)}` : verdict, interval);
}

const isFullyVerified = (verified) => verified === "reference";
const VERIFICATIONS = new Map([
  ["reference", "against the reference"],
  ["default", "only against the default configuration"],
  ["none", "not at all"],
]);
const describeVerification = (verified) => VERIFICATIONS.get(verified) ?? `only against '${verified}'`;
const verificationBadge = ({ verified }) =>
  !isFullyVerified(verified) &&
  badge("warning", verified === "none" ? "unverified" : "weaker check", `Verified ${describeVerification(verified)}`);

// "Same" would hide a recent step or recovery.
function trendBadges({ trend, findings }) {
  const news = trend.verdict === "same" && findings.find(({ kind }) => kind.startsWith("step_") || kind === "recovered");
  const verdict = news
    ? badge(news.severity, news.ratio ? `stepped ${formatChange(news.ratio)}` : news.kind, news.message)
    : verdictBadge(trend);
  return html("span", "badges", verdict, verificationBadge(trend));
}

function caseLink(item, { withModes = true, withDevice = false } = {}) {
  return html(
    "a",
    { class: "case-link", href: caseAddress(item), title: item.shape.text },
    html("b", "", item.shape.op),
    withModes && unusualModes(item).map((mode) => [" ", badge("note", mode)]),
    " ",
    html("span", "soft shape", item.shape.label),
    withDevice && html("span", "soft", item.device.title),
  );
}

// With one device in the report, or one chosen, its name would only repeat.
const namesDevices = () => report.devices.length > 1 && !route("device");

const identityColumns = (options = {}) => [
  {
    title: "Case",
    value: (item) => item.shape.rank,
    cell: (item) => [
      caseLink(item, options),
      namesDevices() && html("span", "soft small narrow-only", item.device.title),
    ],
    kind: "prose",
  },
  namesDevices() && { title: "Device", value: (item) => item.device.title, kind: "prose secondary" },
];

const rateOf = ({ shape, winner }) => (winner.compute_bound ? shape.flops : shape.bytes) / (winner.us * 1e-6);
const formatRate = (result) => withPrefix(rateOf(result), result.winner.compute_bound ? "FLOP/s" : "B/s");

function meter(share, text = formatShare(share)) {
  const filled = html("span");
  filled.style.width = `${Math.min(100, 100 * share)}%`;
  return [text, html("span", "meter", filled)];
}

const COLUMNS = {
  kernel: {
    title: "Kernel",
    value: (result) => result.kernel,
    cell: (result) => html("span", { title: result.winner?.config }, shorten(result.kernel, 40)),
    kind: "optional",
  },
  tuned: numberColumn(
    "Time",
    (result) => result.winner?.us,
    formatTime,
    "",
    "The winner's median when it was confirmed",
  ),
  baseline: numberColumn("Baseline", (result) => result.winner?.baseline?.us, formatTime, "secondary"),
  speedup: numberColumn(
    "Speed-up",
    (result) => result.speedup,
    formatFactor,
    "",
    "The baseline's time over the winner's",
  ),
  rate: {
    title: "Rate",
    value: (result) => (result.winner?.share ? rateOf(result) : null),
    cell: formatRate,
    kind: "number",
  },
  share: {
    title: "Of ceiling",
    value: (result) => result.winner?.share || null,
    cell: ({ winner }) => meter(winner.share, winner.ceiling),
    kind: "number",
    help: "Of the measured bandwidth or arithmetic rate, whichever limits the case",
  },
  recent: {
    title: "Recent",
    value: (result) => result.trend?.ratio ?? (result.trend && 1),
    cell: (result) => sparkline(result.trend),
    kind: "secondary",
  },
  verdict: {
    title: "Verdict",
    value: (result) => (result.trend ? (verdictRank(result) ?? VERDICT_TONES.size) : null),
    cell: trendBadges,
    help: "Of the device's latest run against its accepted level",
  },
};

const hiddenWhen = (kind, column) => ({ ...column, kind: `${column.kind ?? ""} ${kind}` });

function winnerTip(result, moreRows = []) {
  const { shape, winner, device, speedup } = result;
  return tip([shape.op, ...unusualModes(result)].join(" "), shape.label, [
    report.devices.length > 1 && ["device", device.title],
    ["winner", winner.kernel],
    ["time", `${formatTime(winner.us)} (${formatInterval(winner.low, winner.high)})`],
    speedup && ["speed-up", `${formatFactor(speedup)}, from ${formatTime(winner.baseline.us)}`],
    winner.share && ["rate", `${formatRate(result)}, ${winner.ceiling.replace("%", "% of the ceiling")}`],
    ["NMSE", formatError(winner.nmse)],
    !isFullyVerified(winner.verified) && ["verified", describeVerification(winner.verified)],
    ...moreRows,
  ]);
}
