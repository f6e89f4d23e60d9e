// Each winner's arithmetic rate against its arithmetic intensity, under the ceilings measured on its device.

const withCost = (results) => results.filter((result) => result.winner?.share);
const onRoofline = (results) =>
  withCost(results).filter(({ shape, device }) => shape.flops > 0 && shape.bytes > 0 && device.bytes_per_s > 0);

function roofMarks(device, x, y) {
  const roofs = [
    ["fp32", device.fp32_flops],
    ["matrix", device.matrix_flops],
  ].filter(([, rate]) => rate > 0);
  const ridge = greatest(roofs.map(([, rate]) => rate)) / device.bytes_per_s;
  const start = Math.max(x.low, y.low / device.bytes_per_s);
  const slope = [start, ridge].map((intensity) => [x(intensity), y(intensity * device.bytes_per_s)]);
  const [[x1, y1], [x2, y2]] = slope;
  const slopeLabel = label(0, -7, `memory ${withPrefix(device.bytes_per_s, "B/s")}`, "middle", "strong");
  const degrees = (180 / Math.PI) * Math.atan2(y2 - y1, x2 - x1);
  slopeLabel.setAttribute(
    "transform",
    `translate(${x1 + 0.68 * (x2 - x1)} ${y1 + 0.68 * (y2 - y1)}) rotate(${degrees})`,
  );
  return {
    below: [
      svg("path", { d: `${pathThrough([...slope, [x.to, y2], [x.to, y.from], [x1, y.from]])}z`, class: "roofed" }),
      trace(slope, "note"),
      roofs.map(([, rate]) =>
        trace(
          [
            [x(rate / device.bytes_per_s), y(rate)],
            [x.to, y(rate)],
          ],
          "note",
        ),
      ),
    ],
    above: [
      slopeLabel,
      roofs.map(([name, rate]) =>
        // The lower roof's name goes beneath it, or two roofs that are close would overprint.
        label(
          x.to - 2,
          y(rate) + (y(rate) === y2 ? -6 : 14),
          `${name} ${withPrefix(rate, "FLOP/s")}`,
          "end",
          "strong haloed",
        ),
      ),
    ],
  };
}

// Of one device's results.
function rooflineChart(results, height, withBaselines) {
  const { device } = results[0];
  const intensity = ({ shape }) => shape.flops / shape.bytes;
  const rate = ({ shape }, us) => shape.flops / (us * 1e-6);
  const baselines = withBaselines ? results.filter((result) => result.winner.baseline) : [];
  const roofs = [device.fp32_flops, device.matrix_flops].filter((roof) => roof > 0);

  const paint = (width) => {
    const ridges = roofs.map((roof) => roof / device.bytes_per_s);
    const x = logScale([...results.map(intensity), least(ridges) / 4, greatest(ridges) * 8], 46, width - 4, {
      margin: 0.04,
    });
    const rates = [
      ...results.map((result) => rate(result, result.winner.us)),
      ...baselines.map((result) => rate(result, result.winner.baseline.us)),
    ];
    const y = logScale([...rates, ...roofs, least(roofs) / 4], height - 36, 22, { margin: 0.07 });
    const points = results
      .map((result) => ({
        result,
        x: x(intensity(result)),
        y: y(rate(result, result.winner.us)),
        tip: () => winnerTip(result),
        address: () => caseAddress(result),
      }))
      .sort((a, b) => a.x - b.x);
    const roof = roofMarks(device, x, y);
    const stems = baselines.map((result) => {
      const [at, from] = [x(intensity(result)), y(rate(result, result.winner.baseline.us))];
      return [
        trace(
          [
            [at, from],
            [at, y(rate(result, result.winner.us))],
          ],
          `faded ${seriesTone(result.shape.series)}`,
        ),
        seriesMark(at, from, result.shape.series, "faded", 2.5),
      ];
    });
    const marks = [
      xAxis(x, y.to, y.from, formatCount, "FLOP per byte"),
      yAxis(y, x.from, x.to, (tick) => withPrefix(tick, "", formatCount), "FLOP/s"),
      roof.below,
      stems,
      points.map((point) => seriesMark(point.x, point.y, point.result.shape.series)),
      roof.above,
    ];
    return { height, marks, points };
  };
  const ops = groupBy(results, (result) => result.shape.op);
  return [
    chart(`Roofline of ${device.title}`, paint),
    legend([
      ...[...ops].map(([op, [{ shape }]]) => [
        seriesMark(7, 7, shape.series),
        op,
        addressWith({ op: route("op") === op ? "" : op }),
      ]),
      baselines.length > 0 && [
        [
          trace(
            [
              [7, 0],
              [7, 11],
            ],
            "faded note",
          ),
          mark(7, 11, "faded note", 2.5),
        ],
        "baseline",
      ],
    ]),
  ];
}

function rooflineView(selection) {
  const costed = withCost(selection.results);
  if (!costed.length) {
    return emptyCard(
      "No roofline here",
      "A roofline needs tuned cases of an op with a known cost, and the ceilings that tuning measures.",
      "vkbench run --all",
    );
  }
  const plotted = onRoofline(costed);
  const devices = devicesOf(plotted);
  const plots = devices.map((device) =>
    card(
      heading(
        `Roofline of ${device.title}`,
        "The ceilings were measured on this device. With a warm cache, a point can lie above the memory ceiling.",
      ),
      rooflineChart(
        plotted.filter((result) => result.device === device),
        devices.length > 1 ? 340 : Math.min(500, innerWidth),
        true,
      ),
    ),
  );
  const absent = selection.results.filter((result) => result.winner).length - plotted.length;
  const remark = absent > 0 ? ` Not plotted: ${plural(absent, "result")} with no arithmetic, or of unknown cost.` : "";
  return [
    html("div", "grid", plots),
    card(
      heading(
        "Distance from the ceiling",
        `The most room for a faster kernel comes first; in a case of a few microseconds, much of that is the cost of a dispatch.${remark}`,
      ),
      table(
        [
          ...identityColumns(),
          COLUMNS.kernel,
          hiddenWhen("secondary", COLUMNS.tuned),
          numberColumn(
            "FLOP/byte",
            ({ shape }) => (shape.flops > 0 ? shape.flops / shape.bytes : null),
            significant,
            "optional",
          ),
          {
            title: "Bound by",
            value: ({ winner }) => (winner.compute_bound ? "arithmetic" : "memory"),
            kind: "secondary",
          },
          COLUMNS.rate,
          COLUMNS.share,
        ],
        sortedBy(costed, COLUMNS.share, 1),
      ),
    ),
  ];
}
