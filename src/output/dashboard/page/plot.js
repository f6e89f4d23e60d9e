// What all charts share: scales, axes, marks and legends. Charts are drawn at their real width, so text keeps its size.

const painters = new WeakMap();

// `paint(width)` returns {height, marks, points, byColumn?}. It runs once the chart has a place, and when that resizes.
function chart(description, paint) {
  const holder = html("div", "chart");
  painters.set(holder, { description, paint, width: 0 });
  return holder;
}

function drawCharts() {
  // All widths first: reading one after each drawing would lay the page out again each time.
  const holders = [...document.querySelectorAll(".chart")].map((holder) => [holder, holder.clientWidth]);
  for (const [holder, width] of holders) {
    const painter = painters.get(holder);
    if (width === 0 || width === painter.width) continue;
    painter.width = width;
    const { height, marks, points, byColumn } = painter.paint(width);
    const picture = svg("svg", { width, height, role: "img", "aria-label": painter.description }, marks);
    makeProbeable(picture, points, byColumn);
    refill(holder, picture);
  }
}

function linearTicks(low, high, most) {
  const rough = (high - low) / most;
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((multiple) => multiple * decade >= rough * 0.999);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

function logTicks(low, high, most) {
  const powers = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); ++power) powers.push(power);
  const ticksAt = (multiples, stride = 1) =>
    powers
      .filter((power) => power % stride === 0)
      .flatMap((power) => multiples.map((multiple) => Number(`${multiple}e${power}`)))
      .filter((tick) => tick >= low && tick <= high);
  const choices = [ticksAt([1, 2, 5]), ticksAt([1, 3]), ...[1, 2, 3, 5].map((stride) => ticksAt([1], stride))];
  return choices.find((ticks) => ticks.length <= Math.max(3, most) + 1) ?? ticksAt([1], 10);
}

// Maps `values`, with a margin, to the pixels `from` to `to`. It spans a factor of `span` at least, so noise looks small.
function logScale(values, from, to, { span = 1.1, margin = 0.06 } = {}) {
  const logs = values.map(Math.log).filter(Number.isFinite);
  const [smallest, largest] = logs.length ? [least(logs), greatest(logs)] : [0, 0];
  const half = Math.max(largest - smallest, Math.log(span)) * (0.5 + margin);
  const start = (smallest + largest) / 2 - half;
  const scale = (value) => Math.round(10 * (from + ((Math.log(value) - start) / (2 * half)) * (to - from))) / 10;
  const [low, high] = [Math.exp(start), Math.exp(start + 2 * half)];
  const fitting = (spacing) => Math.max(2.5, Math.abs(to - from) / spacing);
  // Both spacings are in pixels. A narrow range has too few round logarithms, and gets even steps.
  const ticks = (spacing, evenSpacing) =>
    high / low < 5 ? linearTicks(low, high, fitting(evenSpacing)) : logTicks(low, high, fitting(spacing));
  return Object.assign(scale, { from, to, low, high, ticks });
}

const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const label = (x, y, text, anchor = "start", kind = null) =>
  svg("text", { x, y, "text-anchor": anchor, class: kind }, text);
const pathThrough = (corners) => corners.map(([x, y], i) => `${i ? "L" : "M"}${x} ${y}`).join("");
const trace = (corners, kind) => svg("path", { d: pathThrough(corners), class: `trace ${kind}` });
const box = (x1, y1, x2, y2, kind, rx = null) =>
  svg("rect", {
    x: Math.min(x1, x2),
    y: Math.min(y1, y2),
    width: Math.abs(x2 - x1),
    height: Math.abs(y2 - y1),
    rx,
    class: kind,
  });

// Gridlines from `top` to `bottom`, with their values below.
const xAxis = (x, top, bottom, format, title) => [
  x
    .ticks(84, 84)
    .map((tick) => [
      line(x(tick), top, x(tick), bottom, "gridline"),
      label(x(tick), bottom + 15, format(tick), "middle"),
    ]),
  title && label(x.to, bottom + 31, title, "end"),
];

const yAxis = (y, left, right, format, title) => [
  y
    .ticks(40, 22)
    .map((tick) => [
      line(left, y(tick), right, y(tick), "gridline"),
      label(left - 7, y(tick) + 4, format(tick), "end"),
    ]),
  title && label(0, y.to - 9, title),
];

const SERIES_COLOURS = 7;
const OUTLINES = {
  circle: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  diamond: (r) => `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r} ${-1.3 * r} ${1.3 * r} ${-1.3 * r} ${-1.3 * r}z`,
  square: (r) => `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
  triangle: (r) => `m0 ${-1.3 * r}l${1.2 * r} ${2.1 * r}h${-2.4 * r}z`,
};

const mark = (x, y, kind, radius = 4, outline = "circle") =>
  svg("path", { d: `M${x} ${y}${OUTLINES[outline](radius)}`, class: `mark ${kind}` });
const cross = (x, y, kind) => svg("path", { d: `M${x - 3.5} ${y - 3.5}l7 7m0 -7l-7 7`, class: `trace ${kind}` });

const seriesTone = (index) => `series-${index % SERIES_COLOURS}`;
// Shape and colour turn at different rates, so that neighbours differ in both and 28 series are all unlike.
const seriesMark = (x, y, index, kind = "", radius = 4.5) =>
  mark(x, y, `${seriesTone(index)} ${kind}`, radius, Object.keys(OUTLINES)[index % 4]);

// A fixed offset in [-1, 1] that spreads the marks of a strip.
const jitter = (index) => 2 * ((index * 0.618034 + 0.5) % 1) - 1;

// Each entry is [a symbol drawn around (7, 7), text, address?], or false.
const legend = (entries) =>
  html(
    "div",
    "legend",
    entries
      .filter(Boolean)
      .map(([symbol, text, href]) =>
        html(href ? "a" : "span", { href }, svg("svg", { width: 14, height: 14, "aria-hidden": true }, symbol), text),
      ),
  );

// Room for names at the left of a chart, and how many characters fit in it.
function nameGutter(names, width) {
  const perCharacter = 7.4;
  const most = Math.min(
    greatest(names.map((name) => name.length)),
    Math.floor(Math.min(0.45 * width, 420) / perCharacter),
  );
  return { left: most * perCharacter + 12, most };
}
