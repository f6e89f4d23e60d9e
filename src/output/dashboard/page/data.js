// Reads what page_data.cpp wrote, and turns its numbers for devices and cases into references.

const readJson = (id) => JSON.parse(document.getElementById(id).textContent);

function splitCase(text) {
  const [, op, inside = ""] = /^([^(]*)(?:\((.*?)\)?)?$/s.exec(text);
  return { op, settings: inside.match(/(?:\[[^\]]*\]|[^,])+/g) ?? [] };
}

const namesWeights = (setting) => /^type_a=|^type=(?!f32$)/.test(setting);

// A case's label has the type of its weights, and the settings in which the cases of its op differ.
function describeCases(shapes) {
  shapes.forEach((shape, index) => Object.assign(shape, { index, ...splitCase(shape.text) }));
  const ops = [...groupBy(shapes, (shape) => shape.op)].sort(([a], [b]) => compareText(a, b));
  ops.forEach(([, members], series) => {
    const having = groupBy(
      members.flatMap((shape) => shape.settings),
      (setting) => setting,
    );
    for (const shape of members) {
      const own = shape.settings.filter((setting) => having.get(setting).length < members.length);
      const shown = shape.settings.filter((setting) => !own.length || own.includes(setting) || namesWeights(setting));
      Object.assign(shape, { series, label: shown.join(" ") });
    }
  });
  return ops.map(([op]) => op);
}

// One GPU under two drivers is two devices of one name.
function describeDevices(devices) {
  const unique = (describe, device) =>
    devices.every((other) => other === device || describe(other) !== describe(device));
  const titles = [({ name }) => name, ({ name, driver_name: driver }) => `${name} (${driver})`, ({ key }) => key];
  devices.forEach((device, index) =>
    Object.assign(device, { index, title: titles.find((title) => unique(title, device))(device) }),
  );
}

// A result is a case on a device in one class and cache mode. It has a winner, a trend, or both.
function joinResults({ winners, trends }) {
  const results = new Map();
  const resultOf = ({ device, shape, precision, cache }) => {
    const key = `${device.index} ${shape.index} ${precision} ${cache}`;
    if (!results.has(key)) results.set(key, { device, shape, precision, cache, findings: [] });
    return results.get(key);
  };
  for (const trend of trends) Object.assign(resultOf(trend), { trend, kernel: trend.kernel });
  for (const winner of winners) {
    Object.assign(resultOf(winner), {
      winner,
      kernel: winner.kernel,
      speedup: winner.baseline && winner.baseline.us / winner.us,
    });
  }
  const find = ({ device, shape, precision, cache }) =>
    results.get(`${device.index} ${shape.index} ${precision} ${cache}`);
  return { results: [...results.values()], find };
}

function readReport() {
  const index = readJson("index");
  const ops = describeCases(index.cases);
  describeDevices(index.devices);
  for (const item of [index.winners, index.trends, index.searches, index.failures, index.findings].flat()) {
    Object.assign(item, { device: index.devices[item.device], shape: index.cases[item.shape] });
  }
  for (const visit of index.engines) visit.device = index.devices[visit.device];
  const { results, find } = joinResults(index);
  for (const finding of index.findings) {
    const result = find(finding);
    result?.findings.push(finding);
    Object.assign(finding, { result, kernel: result?.kernel });
  }
  [...index.cases]
    .sort((a, b) => a.series - b.series || compareText(a.text, b.text))
    .forEach((shape, rank) => (shape.rank = rank));
  results.sort(
    (a, b) =>
      a.shape.rank - b.shape.rank ||
      a.device.index - b.device.index ||
      compareText(b.precision + b.cache, a.precision + a.cache),
  );
  return { ...index, ops, results };
}

const report = readReport();

const runsOf = (device) =>
  (device.runs ??= readJson(`block-${device.block}`).map(([name, commit, started, driver]) => ({
    name,
    commit,
    started,
    driver,
  })));

// A trend's points, oldest first, and its levels. A point without `us` failed.
function readSeries(trend) {
  const columns = readJson(`block-${trend.block}`);
  const events = new Map(columns.events);
  const runs = runsOf(trend.device);
  let lasting = {};
  const points = columns.runs.map((run, index) => {
    const event = events.get(index);
    if (event) lasting = { variant: event.variant ?? lasting.variant, verified: event.verified ?? lasting.verified };
    const [us, low, high] = [columns.us[index], columns.low[index], columns.high[index]];
    return { index, run: runs[run], us, low, high, changes: [], ...lasting, ...event };
  });
  for (const level of columns.levels) {
    for (let index = level.begin; index < level.end; ++index) points[index].level = level;
  }
  return { points, levels: columns.levels };
}

// Those timed in this cache mode, and those that failed.
function readVariants(search, cache) {
  return Object.entries(readJson(`block-${search.block}`))
    .flatMap(([kernel, { parameters, variants }]) =>
      variants.map(([numbers, precision, us, nmse, facts]) => {
        const settings = numbers.map((value, i) => [parameters[i], value]).filter(([, value]) => value !== null);
        settings.sort(([a], [b]) => (a < b ? -1 : 1));
        const config = settings.map(([name, value]) => `${name}=${value}`).join(" ");
        return {
          kernel,
          values: new Map(settings),
          config,
          precision,
          us,
          nmse,
          status: "ok",
          cache: "warm",
          ...facts,
        };
      }),
    )
    .filter((variant) => variant.status !== "ok" || variant.cache === cache);
}
