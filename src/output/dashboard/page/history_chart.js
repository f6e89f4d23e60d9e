// A series over its runs: the times, each level's noise band, the steps, and where the driver or the kernel changed.

function sparkline({ recent, verdict }) {
  const [width, height] = [96, 22];
  const points = recent.map((us, index) => ({ us, index }));
  const times = recent.filter(Boolean);
  const y = logScale(times, height, 0);
  const x = ({ index }) => Math.round(10 * (width - 4) * (points.length > 1 ? index / (points.length - 1) : 1)) / 10;
  const tone = ["slower", "faster"].includes(verdict) ? VERDICT_TONES.get(verdict) : "note";
  const last = points.at(-1);
  // A failed point breaks the line.
  const corners = points.map((point, i) => (point.us ? `${recent[i - 1] ? "L" : "M"}${x(point)} ${y(point.us)}` : ""));
  return svg(
    "svg",
    { class: "sparkline", width, height, role: "img" },
    svg(
      "title",
      "",
      `The last ${plural(points.length, "point")}${times.length ? `: ${formatInterval(least(times), greatest(times))}` : ""}`,
    ),
    svg("path", { d: corners.join(""), class: "trace thin note" }),
    points.map((point) => !point.us && cross(x(point), height / 2, "alarm")),
    last.us && verdict !== "missing" && mark(x(last), y(last.us), tone, 3),
  );
}

const KERNEL_CHANGES = ["winner", "shader", "compiler"];
const describeChange = ([what, before, after]) => `${what} ${before} → ${after}`;
const changeOf = (point, ...kinds) => point.changes.find(([what]) => kinds.includes(what));
const startsStep = (point) => point.index > 0 && point.level?.begin === point.index;
const stepTone = (level) => (level.ratio > 1 ? "alarm" : "good");

const pointTip = (point) =>
  tip(shorten(point.run.name, 120), formatMoment(point.run.started), [
    point.us ? ["time", formatTime(point.us, 4)] : [point.status.replace("_", " "), point.reason || "no reason given"],
    point.high > point.low && ["95% interval", formatInterval(point.low, point.high)],
    point.level && ["noise band", formatInterval(point.level.low, point.level.high)],
    startsStep(point) && [point.level.gradual ? "drift" : "step", formatChange(point.level.ratio)],
    ["commit", point.run.commit.slice(0, 12)],
    ["driver", point.run.driver],
    !changeOf(point, "winner") && ["variant", point.variant],
    point.us && ["verified", describeVerification(point.verified)],
    ["accepted", point.accepted],
    point.canary && ["canary", `${formatChange(point.canary)}: throttled or shared`],
    ...point.changes.map((change) => ["changed", describeChange(change)]),
  ]);

// Of labels that would overprint, only the first is kept. Each is {x, text, draw(x, text)}, centred on x.
function spacedLabels(labels, left, right) {
  const taken = [];
  return labels.map(({ x, text, draw }) => {
    const half = 3.4 * text.length + 4;
    const centre = Math.max(left + half - 4, Math.min(x, right - half + 4));
    if (taken.some(([from, to]) => centre + half > from && centre - half < to)) return null;
    taken.push([centre - half, centre + half]);
    return draw(centre, text);
  });
}

function runAxis(points, x, left, right, bottom, withDates) {
  const count = Math.min(points.length, Math.max(2, Math.floor((right - left) / 120)));
  const stride = Math.max(1, Math.ceil((points.length - 1) / Math.max(1, count - 1)));
  const ticks = points.filter((point, i) => i === 0 || (points.length - 1 - i) % stride === 0).reverse();
  const labels = ticks.map((point) => ({
    x: x(point),
    text: shortenMiddle(point.run.name, 16).padEnd(withDates ? 10 : 0),
    draw: (at, text) => [
      line(x(point), bottom, x(point), bottom + 4, "axis"),
      label(at, bottom + 16, text, "middle"),
      withDates && label(at, bottom + 29, formatDay(point.run.started), "middle"),
    ],
  }));
  return [line(left, bottom, right, bottom, "axis"), spacedLabels(labels, left - 30, right)];
}

function levelMarks(points, x, y, slot) {
  const [first, last] = [points[0].index, points.at(-1).index];
  return distinct(points.map((point) => point.level).filter(Boolean)).map((level) => {
    const from = x({ index: Math.max(level.begin, first) }) - slot / 2;
    const to = x({ index: Math.min(level.end - 1, last) }) + slot / 2;
    return box(from, y(level.low), to, y(level.high), "band accent");
  });
}

function stepMarks(points, x, y, slot, right) {
  const steps = points.slice(1).filter(startsStep);
  const ends = ({ level }) => [y(level.us / level.ratio), y(level.us)];
  const arrows = steps.map((point) => {
    const [at, [from, to]] = [x(point) - slot / 2, ends(point)];
    const back = to + Math.sign(from - to) * 5;
    return svg("path", {
      d: `M${at} ${from}V${to}M${at - 4} ${back}L${at} ${to}L${at + 4} ${back}`,
      class: `trace step ${stepTone(point.level)}`,
    });
  });
  // Above the lower level, where the line is not.
  const labels = steps.reverse().map((point) => {
    const text = formatChange(point.level.ratio);
    return {
      x: x(point) - slot / 2 + (point.level.ratio > 1 ? -1 : 1) * (3.4 * text.length + 8),
      text,
      draw: (at) => label(at, least(ends(point)) + 4, text, "middle", `toned haloed ${stepTone(point.level)}`),
    };
  });
  return [arrows, spacedLabels(labels, x(points[0]), right)];
}

function changeMarks(points, x, slot, { left, right, top, bottom }) {
  const changed = (...kinds) => points.slice(1).filter((point) => changeOf(point, ...kinds));
  const names = changed("driver")
    .reverse()
    .map((point, i) => ({
      x: x(point) - slot / 2,
      text: `${i === 0 ? "driver " : ""}${shorten(point.run.driver, 20)}`,
      draw: (at, text) => label(at, top - 5, text, "middle", "toned driver"),
    }));
  return [
    changed("driver").map((point) =>
      trace(
        [
          [x(point) - slot / 2, top],
          [x(point) - slot / 2, bottom],
        ],
        "dashed driver",
      ),
    ),
    spacedLabels(names, left, right),
    changed(...KERNEL_CHANGES).map((point) => mark(x(point), bottom - 4, "note", 3.5, "triangle")),
  ];
}

// In a long series, one disturbed run long ago must not flatten all the rest. The newest points always set the scale.
function loneOutliers(points) {
  const isFar = (point) =>
    point?.us && Math.abs(Math.log(point.us / point.level.us)) > 3 * Math.log(point.level.high / point.level.us);
  const isLone = (point, i) => i < points.length - 3 && isFar(point) && !isFar(points[i - 1]) && !isFar(points[i + 1]);
  return new Set(points.length > 30 ? points.filter(isLone) : []);
}

function pointMarks(points, outliers, x, y, slot, top) {
  const roomy = slot >= 7;
  return points.map((point) => {
    if (!point.us) return cross(x(point), top + 6, point.status === "skipped" ? "note" : "alarm");
    const tone = point.canary ? "warning" : "accent";
    if (outliers.has(point)) return mark(x(point), y(point.us), `faded ${tone}`, 2.6, "diamond");
    return [
      roomy &&
        point.high > point.low &&
        trace(
          [
            [x(point), y(point.low)],
            [x(point), y(point.high)],
          ],
          "faded accent",
        ),
      (roomy || point === points.at(-1) || point.canary) &&
        mark(x(point), y(point.us), isFullyVerified(point.verified) ? tone : `${tone} hollow`, 3),
    ];
  });
}

// Dotted wherever it leads to a point that was not verified against a reference.
function seriesLine(points, x, y, slot) {
  const joins = points
    .slice(1)
    .map((point, i) => [points[i], point])
    .filter(([from, to]) => from.us && to.us);
  return [...groupBy(joins, ([, to]) => isFullyVerified(to.verified))].map(([verified, own]) => {
    const d = own
      .map(([from, to], i) => `${own[i - 1]?.[1] === from ? "" : `M${x(from)} ${y(from.us)}`}L${x(to)} ${y(to.us)}`)
      .join("");
    return svg("path", { d, class: `trace accent ${!verified ? "dotted" : slot < 3 ? "thin" : ""}` });
  });
}

function historyChart(points, height, withDates) {
  const outliers = loneOutliers(points);
  const usual = points.filter((point) => !outliers.has(point));
  const times = usual.flatMap(({ us, level }) => (us ? [us, level.low, level.high] : []));
  const paint = (width) => {
    const frame = { left: 56, right: width - 4, top: 18, bottom: height - (withDates ? 34 : 21) };
    const { left, right, top, bottom } = frame;
    const slot = (right - left) / points.length;
    const x = ({ index }) => Math.round(10 * (left + slot * (index - points[0].index + 0.5))) / 10;
    const scale = logScale(times, bottom - 6, top + 10);
    const y = (us) => Math.max(top + 4, Math.min(scale(us), bottom - 2));
    const marks = [
      times.length > 0 && yAxis(scale, left, right, formatTimeTick),
      runAxis(points, x, left, right, bottom, withDates),
      levelMarks(points, x, y, slot),
      changeMarks(points, x, slot, frame),
      seriesLine(usual, x, y, slot),
      pointMarks(points, outliers, x, y, slot, top),
      stepMarks(points, x, y, slot, right),
    ];
    const probes = points.map((point) => ({
      x: x(point),
      y: point.us ? y(point.us) : top + 6,
      tip: () => pointTip(point),
    }));
    return { height, marks, points: probes, byColumn: true };
  };
  return chart("Time over the history", paint);
}

// Of what these points show; without them, of all.
function historyLegend(points) {
  const shows = (test) => !points || points.some(test);
  return legend([
    [box(0, 2, 14, 12, "band accent"), "noise band"],
    shows(startsStep) && [svg("path", { d: "M7 13V1M3 6l4-5 4 5", class: "trace alarm" }), "step"],
    shows((point) => changeOf(point, "driver")) && [
      trace(
        [
          [7, 0],
          [7, 14],
        ],
        "dashed driver",
      ),
      "new driver",
    ],
    shows((point) => changeOf(point, ...KERNEL_CHANGES)) && [
      mark(7, 8, "note", 3.5, "triangle"),
      "new winner, shader or compiler",
    ],
    shows((point) => !point.us) && [cross(7, 7, "alarm"), "failed"],
    (!points || loneOutliers(points).size > 0) && [
      mark(7, 7, "faded accent", 3, "diamond"),
      "lone outlier, at the edge if off the scale",
    ],
    shows((point) => point.canary) && [mark(7, 7, "warning", 3.5), "throttled"],
    shows((point) => !isFullyVerified(point.verified)) && [
      [
        trace(
          [
            [0, 7],
            [14, 7],
          ],
          "dotted accent",
        ),
        mark(7, 7, "accent hollow", 3),
      ],
      "unverified, or a weaker check",
    ],
  ]);
}
