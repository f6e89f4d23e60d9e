// Speed-up of the stored winners over their baselines, by op and device.

const withSpeedup = (results) => results.filter((result) => result.speedup);
const meanSpeedup = (results) => geometricMean(results.map((result) => result.speedup));

// Classes and cache modes are never averaged together.
const speedupRows = (results, nameOf = (shape) => shape.op) =>
  [...groupBy(results, (result) => [nameOf(result.shape), ...unusualModes(result)].join(" "))].sort(
    ([, a], [, b]) => meanSpeedup(b) - meanSpeedup(a),
  );

const devicesOf = (items) => distinct(items.map((item) => item.device)).sort((a, b) => a.index - b.index);

function speedupChart(results, leastHeight = 0) {
  // One op alone would be one row, so its cases get one each while they are few.
  const shapes = distinct(results.map((result) => result.shape));
  const byCase = shapes.length <= 20 && shapes.every((shape) => shape.op === shapes[0].op);
  const rows = byCase ? speedupRows(results, (shape) => shape.label || shape.op) : speedupRows(results);
  const devices = devicesOf(results);
  const lanes = rows.map(([, members]) => devicesOf(members));
  const laneHeight = devices.length > 1 ? 13 : 14;
  const lanesHeight = laneHeight * sum(lanes.map((lane) => lane.length));
  const gap = Math.min(
    28,
    Math.max(devices.length > 1 || byCase ? 16 : 7, (leastHeight - 20 - lanesHeight) / rows.length),
  );

  const paint = (width) => {
    const gutter = nameGutter(
      rows.map(([name]) => name),
      width,
    );
    const x = logScale([1, ...results.map((result) => result.speedup)], gutter.left, width - 52, {
      span: 2,
      margin: 0.03,
    });
    const bottom = lanesHeight + gap * rows.length;
    const marks = [xAxis(x, 0, bottom, (tick) => `${formatCount(tick)}×`), line(x(1), 0, x(1), bottom, "axis")];
    const points = [];
    let top = gap / 2;
    rows.forEach(([name, members], row) => {
      const lines = byCase ? inTwoLines(name, gutter.most) : [shortenMiddle(name, gutter.most)];
      const middle = top + (laneHeight * lanes[row].length) / 2 + 4;
      marks.push(lines.map((text, i) => label(0, middle + 13 * (i - (lines.length - 1) / 2), text, "start", "strong")));
      if (row > 0 && devices.length > 1) marks.push(line(0, top - gap / 2, width, top - gap / 2, "gridline"));
      for (const device of lanes[row]) {
        const own = members.filter((result) => result.device === device);
        const [y, tone, mean] = [top + laneHeight / 2, seriesTone(device.index), meanSpeedup(own)];
        marks.push(box(x(1), top + 1, x(mean), top + laneHeight - 1, `bar ${tone}`, 2));
        marks.push(label(width, y + 4, formatFactor(mean), "end", "strong"));
        for (const result of own) {
          marks.push(mark(x(result.speedup), y, tone, 3.6));
          points.push({ x: x(result.speedup), y, tip: () => winnerTip(result), address: () => caseAddress(result) });
        }
        top += laneHeight;
      }
      top += gap;
    });
    return { height: bottom + 20, marks, points };
  };
  const tones = devices.map((device) => seriesTone(device.index));
  const several = devices.length > 1;
  const key = legend([
    ...devices.map((device, i) => (several || !byCase) && [mark(7, 7, tones[i]), several ? device.title : "one case"]),
    !byCase && [box(0, 2, 14, 12, `bar ${several ? "note" : tones[0]}`, 2), "geometric mean"],
  ]);
  const picture = chart("Speed-up over the baseline", paint);
  // With several devices it is tall, and cannot be read without the key.
  return several ? [key, picture] : [picture, key];
}

function speedupMatrix(results) {
  const most = Math.max(2, greatest(results.map((result) => result.speedup)));
  const heat = (mean) => {
    const cell = html("span", `heat ${mean < 1 ? "alarm" : "accent"}`, formatFactor(mean));
    cell.style.setProperty("--strength", `${Math.min(45, 5 + (45 * Math.abs(Math.log(mean))) / Math.log(most))}%`);
    return cell;
  };
  const meanOn = (device, members) => {
    const own = members.filter((result) => result.device === device);
    return own.length ? meanSpeedup(own) : null;
  };
  return table(
    [
      {
        title: "Op",
        value: ([name]) => name,
        cell: ([name, members]) => html("a", { href: viewAddress("speedup", { op: members[0].shape.op }) }, name),
      },
      ...devicesOf(results).map((device) => numberColumn(device.title, ([, members]) => meanOn(device, members), heat)),
    ],
    speedupRows(results),
  );
}

function speedupView(selection) {
  const results = withSpeedup(selection.results);
  if (!results.length) {
    return emptyCard(
      "No speed-ups here",
      "A speed-up needs a tuned case whose op has a baseline kernel.",
      "vkbench run --all",
    );
  }
  return [
    devicesOf(results).length > 1 &&
      card(
        heading("Speed-up by op and device", "Geometric means over the cases tuned on each device."),
        speedupMatrix(results),
      ),
    card(
      heading("Speed-up over baseline", "Each winner against its op's baseline kernel, timed in the same rounds."),
      speedupChart(results),
    ),
    card(
      heading("By case"),
      table(
        [...identityColumns(), COLUMNS.kernel, COLUMNS.baseline, COLUMNS.tuned, COLUMNS.speedup],
        sortedBy(results, COLUMNS.speedup, -1),
      ),
    ),
  ];
}
