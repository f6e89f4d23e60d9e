// Numbers as text, and the little arithmetic that summaries need. Verdicts and steps come computed.

const numberFormats = new Map();

function significant(value, digits = 3) {
  if (!numberFormats.has(digits)) {
    const options = { minimumSignificantDigits: digits, maximumSignificantDigits: digits };
    numberFormats.set(digits, new Intl.NumberFormat("en-US", options));
  }
  return numberFormats.get(digits).format(value);
}

const plainFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 12 });
const formatCount = (count) => plainFormat.format(count);
const plural = (count, noun, nouns = `${noun}s`) => `${formatCount(count)} ${count === 1 ? noun : nouns}`;

const timeUnit = (us) => (us >= 1e6 ? [1e6, "s"] : us >= 1e3 ? [1e3, "ms"] : [1, "µs"]);

function formatTime(us, digits = 3) {
  const [size, unit] = timeUnit(us);
  return `${significant(us / size, digits)}\u00a0${unit}`;
}

function formatInterval(low, high) {
  const [size, unit] = timeUnit(low);
  return `${significant(low / size, 4)}–${significant(high / size, 4)}\u00a0${unit}`;
}

// For an axis, where every value is round.
function formatTimeTick(us) {
  const [size, unit] = timeUnit(us);
  return `${formatCount(us / size)} ${unit}`;
}

function withPrefix(value, unit, format = significant) {
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(value) / 3 + 1e-9)));
  return `${format(value / 1000 ** power)}\u00a0${["", "k", "M", "G", "T", "P"][power]}${unit}`;
}

const formatFactor = (ratio) => `${significant(ratio)}×`;
const formatShare = (share) => (share < 0.095 ? `${significant(100 * share, 2)}%` : `${Math.round(100 * share)}%`);
const formatError = (nmse) => (nmse === 0 ? "0" : nmse.toExponential(1));
const formatDay = (time) => time.slice(0, 10);
const formatMoment = (time) => `${formatDay(time)} ${time.slice(11, 16)} UTC`;

function formatChange(ratio) {
  const percent = Math.abs(100 * (ratio - 1)).toFixed(ratio >= 2 ? 0 : 1);
  return `${percent === "0.0" ? "" : ratio < 1 ? "−" : "+"}${percent}%`;
}

function shorten(text, most) {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, Math.max(1, most - 1)).join("")}…` : text;
}

// Names often differ only at their end.
function shortenMiddle(text, most) {
  const characters = [...text];
  const tail = most >> 1;
  return characters.length > most
    ? shorten(text, most - tail) + characters.slice(characters.length - tail).join("")
    : text;
}

// Broken at a space, if it is longer than `most` and has one.
function inTwoLines(text, most) {
  const space = text.length > most ? text.lastIndexOf(" ", most) : -1;
  return (space < 0 ? [text] : [text.slice(0, space), text.slice(space + 1)]).map((part) => shortenMiddle(part, most));
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const greatest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);
const geometricMean = (values) => Math.exp(sum(values.map(Math.log)) / values.length);
const distinct = (values) => [...new Set(values)];
const compareText = new Intl.Collator("en", { numeric: true }).compare;

function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
