// Speed against error: what the f16 class gains over f32, and what it costs.

const PRECISION_TONES = { f32: "series-0", f16: "series-1", i8: "series-2" };
const precisionMark = (x, y, precision, kind = "", radius = 4) =>
  mark(x, y, `${PRECISION_TONES[precision]} ${kind}`, radius, precision === "f32" ? "circle" : "diamond");

// An exact result has no place on a logarithmic axis, so it stands at the left edge.
function errorScale(errors, limits, from, to) {
  const scale = logScale([...errors, ...limits], from + (errors.includes(0) ? 24 : 0), to, { span: 100 });
  return Object.assign((error) => (error > 0 ? scale(error) : from + 6), scale);
}

// `limits` are [class, NMSE] pairs.
const errorAxis = (x, y, limits) => [
  xAxis(x, y.to, y.from, (tick) => tick.toExponential(0), "error, as NMSE"),
  limits.map(([precision, limit]) => [
    trace(
      [
        [x(limit), y.to],
        [x(limit), y.from],
      ],
      `dashed ${PRECISION_TONES[precision]}`,
    ),
    label(x(limit), y.to - 6, `${precision} limit`, "middle", `toned ${PRECISION_TONES[precision]}`),
  ]),
];

// The limits that all these cases share.
const sharedLimits = (shapes, precisions) =>
  precisions
    .map((precision) => [precision, distinct(shapes.map((shape) => shape.limits?.[precision]))])
    .filter(([, limits]) => limits.length === 1 && limits[0] > 0)
    .map(([precision, [limit]]) => [precision, limit]);

// Each f16 result that has an f32 twin, with that twin as `exact`.
function precisionPairs(results) {
  const tuned = results.filter((result) => result.winner);
  return [...groupBy(tuned, ({ device, shape, cache }) => `${device.index} ${shape.index} ${cache}`).values()]
    .map((group) => ["f32", "f16"].map((precision) => group.find((result) => result.precision === precision)))
    .filter(([exact, loose]) => exact && loose)
    .map(([exact, loose]) => ({ ...loose, exact, gain: exact.winner.us / loose.winner.us }));
}

const sameVariant = (a, b) => a.kernel === b.kernel && a.config === b.config;

function precisionChart(pairs) {
  const height = Math.min(420, innerWidth);
  const limits = sharedLimits(
    pairs.map((pair) => pair.shape),
    ["f32", "f16"],
  );
  const paint = (width) => {
    const errors = pairs.flatMap((pair) => [pair.exact.winner.nmse, pair.winner.nmse]);
    const x = errorScale(
      errors,
      limits.map(([, limit]) => limit),
      46,
      width - 16,
    );
    const y = logScale([1, ...pairs.map((pair) => pair.gain)], height - 36, 38);
    const place = (result, gain, pair) => ({
      result,
      x: x(result.winner.nmse),
      y: y(gain),
      tip: () => winnerTip(result, [["f16 gain", formatFactor(pair.gain)]]),
      address: () => caseAddress(result),
    });
    const ends = pairs.map((pair) => [place(pair.exact, 1, pair), place(pair, pair.gain, pair)]);
    const points = ends.flat().sort((a, b) => a.x - b.x);
    const marks = [
      yAxis(y, x.from, x.to, (tick) => `${formatCount(tick)}×`),
      label(0, 12, "Speed, where the f32 winner has 1×"),
      errorAxis(x, y, limits),
      line(x.from, y(1), x.to, y(1), "axis"),
      ends.map((pair) =>
        trace(
          pair.map((end) => [end.x, end.y]),
          "faded note",
        ),
      ),
      points.map(({ result, ...at }) => precisionMark(at.x, at.y, result.precision, "", 4.5)),
    ];
    return { height, marks, points };
  };
  return [
    chart("Speed against error of the f32 and f16 winners", paint),
    legend([
      [precisionMark(7, 7, "f32"), "f32 winner"],
      [precisionMark(7, 7, "f16"), "f16 winner"],
    ]),
  ];
}

function precisionView(selection) {
  // Both classes are the point of this view, so it passes over that filter.
  const accepts = (result) => selection.accepts({ ...result, precision: null });
  const pairs = precisionPairs(report.results).filter((pair) => accepts(pair) || accepts(pair.exact));
  if (!pairs.length) {
    return emptyCard(
      "No case here is tuned in both classes",
      "The matrix products offer an f16 class beside f32.",
      "vkbench run --op MUL_MAT,MUL_MAT_ID",
    );
  }
  const gain = numberColumn(
    "f16 gain",
    (pair) => pair.gain,
    formatFactor,
    "",
    "The f32 winner's time over the f16 winner's",
  );
  const remark = (pair) => (sameVariant(pair.winner, pair.exact.winner) ? "f32 wins both" : "");
  return [
    card(
      heading(
        "Speed against error",
        "A line joins the two winners of a case. The f32 class accumulates in fp32; the f16 class may accumulate in fp16.",
      ),
      precisionChart(pairs),
    ),
    card(
      heading("By case"),
      table(
        [
          ...identityColumns({ withModes: false }),
          numberColumn("f32 time", (pair) => pair.exact.winner.us, formatTime, "secondary"),
          numberColumn("f16 time", (pair) => pair.winner.us, formatTime, "secondary"),
          gain,
          numberColumn("f32 NMSE", (pair) => pair.exact.winner.nmse, formatError, "secondary"),
          numberColumn("f16 NMSE", (pair) => pair.winner.nmse, formatError),
          {
            title: "Remark",
            value: remark,
            cell: (pair, text) => badge("note", text),
            kind: "secondary",
          },
        ],
        sortedBy(pairs, gain, -1),
      ),
    ),
  ];
}
