// All variants of one case: by kernel, against their error, and as a table.

const variantTip = (variant) =>
  tip(variant.kernel, variant.config, [
    ["time", `${formatTime(variant.us)}, ${variant.confirmed ? "confirmed" : "from screening"}`],
    variant.confirmed && ["95% interval", formatInterval(variant.low, variant.high)],
    ["class", variant.precision],
    ["NMSE", formatError(variant.nmse)],
    ["role", variant.roles.join(", ")],
    ["older driver", variant.driver],
  ]);

const isWinner = (variant) => variant.roles.some((role) => role !== "baseline");
const roleRing = (x, y) => svg("circle", { cx: x, cy: y, r: 6.5, class: "role-ring" });

// Winners and the baseline go on top of the crowd.
const variantMarks = (points) => [
  points.map(({ x, y, variant }) => !variant.roles.length && precisionMark(x, y, variant.precision, "faded", 2.8)),
  points.map(
    ({ x, y, variant }) =>
      variant.roles.length > 0 && [
        isWinner(variant)
          ? [roleRing(x, y), precisionMark(x, y, variant.precision)]
          : mark(x, y, "note", 4.5, "square"),
      ],
  ),
];

const variantLegend = (timed) =>
  legend([
    ...distinct(timed.map((variant) => variant.precision))
      .sort()
      .reverse()
      .map((precision) => [precisionMark(7, 7, precision), precision]),
    timed.some(isWinner) && [roleRing(7, 7), "winner"],
    timed.some((variant) => variant.roles.length > 0 && !isWinner(variant)) && [
      mark(7, 7, "note", 4.5, "square"),
      "baseline",
    ],
  ]);

// `timed` has the fastest first, here and below.
function kernelsCard(timed, leastHeight) {
  const kernels = [...groupBy(timed, (variant) => variant.kernel)];
  const rowHeight = Math.max(38, (leastHeight - 20) / kernels.length);
  const paint = (width) => {
    const gutter = nameGutter([...kernels.map(([name]) => name), "1,000 variants"], width);
    const x = logScale(
      timed.map((variant) => variant.us),
      gutter.left,
      width - 16,
    );
    const bottom = rowHeight * kernels.length;
    const middle = (row) => rowHeight * (row + 0.5);
    const points = kernels.flatMap(([, members], row) =>
      members.map((variant, i) => ({
        variant,
        x: x(variant.us),
        y: middle(row) + (variant.roles.length ? 0 : 0.3 * rowHeight * jitter(i)),
        tip: () => variantTip(variant),
      })),
    );
    const names = kernels.map(([name, members], row) => [
      label(0, middle(row) - 2, shortenMiddle(name, gutter.most), "start", "strong"),
      label(0, middle(row) + 11, plural(members.length, "variant")),
      row > 0 && line(0, rowHeight * row, width, rowHeight * row, "gridline"),
    ]);
    return { height: bottom + 20, marks: [xAxis(x, 0, bottom, formatTimeTick), names, variantMarks(points)], points };
  };
  return card(
    heading("Time by kernel", "Every variant that passed. A winner stays until another is clearly faster."),
    chart("Time of each variant, by kernel", paint),
    variantLegend(timed),
  );
}

function tradeOffCard(timed, shape, height) {
  const limits = sharedLimits([shape], distinct(timed.map((variant) => variant.precision)));
  const paint = (width) => {
    const x = errorScale(
      timed.map((variant) => variant.nmse),
      limits.map(([, limit]) => limit),
      52,
      width - 16,
    );
    const y = logScale(
      timed.map((variant) => variant.us),
      height - 36,
      20,
    );
    const points = timed.map((variant) => ({
      variant,
      x: x(variant.nmse),
      y: y(variant.us),
      tip: () => variantTip(variant),
    }));
    const front = [];
    for (const point of points) {
      const previous = front.at(-1);
      if (!previous) front.push([point.x, point.y]);
      else if (point.x < previous[0]) front.push([previous[0], point.y], [point.x, point.y]);
    }
    const marks = [
      yAxis(y, 52, x.to, formatTimeTick),
      errorAxis(x, y, limits),
      trace(front, "thin note"),
      variantMarks(points),
    ];
    return { height, marks, points };
  };
  return card(
    heading("Time against error", "The line is the fastest time that can be had within each error."),
    chart("Time of each variant against its error", paint),
    variantLegend(timed),
  );
}

function variantsTable(variants) {
  const fastest = variants[0].us;
  const describe = (variant) => [
    html("b", "", variant.kernel),
    " ",
    html(
      "span",
      "badges",
      variant.roles.map((role) => badge(role === "baseline" ? "note" : "accent", role)),
      variant.status !== "ok" && statusBadge(variant.status),
      variant.driver && badge("driver", "older driver", variant.driver),
    ),
    html("div", "", settingsList(variant.config)),
    variant.reason && html("div", "soft small", shorten(variant.reason, 160)),
  ];
  return table(
    [
      { title: "Variant", value: (variant) => `${variant.kernel} ${variant.config}`, cell: describe, kind: "prose" },
      { title: "Class", value: (variant) => variant.precision, kind: "secondary" },
      numberColumn("Time", (variant) => variant.us, formatTime),
      {
        title: "95% interval",
        value: (variant) => (variant.confirmed ? variant.high / variant.low : null),
        cell: (variant) => formatInterval(variant.low, variant.high),
        kind: "number optional",
        help: "Only finalists have one. Sorts by relative width",
      },
      numberColumn("Over fastest", (variant) => variant.us && variant.us / fastest, formatFactor, "secondary"),
      numberColumn("NMSE", (variant) => (variant.us ? variant.nmse : null), formatError, "secondary"),
    ],
    variants,
    15,
  );
}

// `results` are those of the case, on one device and in one cache mode.
function variantCards(variants, shape, results) {
  if (!variants.length) return null;
  for (const variant of variants) {
    const won = results.filter(({ winner }) => winner && sameVariant(winner, variant));
    variant.roles = won.map(({ precision }) => (results.length > 1 ? `${precision} winner` : "winner"));
    if (results.some(({ winner }) => winner?.baseline && sameVariant(winner.baseline, variant)))
      variant.roles.push("baseline");
  }
  const ordered = sortedBy(variants, { value: (variant) => variant.us }, 1);
  const timed = ordered.filter((variant) => variant.us);
  const errors = timed.map((variant) => variant.nmse);
  // Errors that differ only by the order of a sum are no trade-off.
  const tradesError = timed.some((variant) => variant.precision !== "f32") || greatest(errors) > 1000 * least(errors);
  const height = 280;
  return [
    timed.length > 0 &&
      html(
        "div",
        "grid",
        kernelsCard(timed, tradesError ? height : 0),
        tradesError && tradeOffCard(timed, shape, height),
      ),
    parametersCard(timed, results),
    failuresCard(variants),
    card(
      heading("All variants", "Times without an interval come from screening, and are rough for slow variants."),
      variantsTable(ordered),
    ),
  ];
}
