// The view and the filters live in the address after "#", so that Back works and any state can be linked to.

const FILTERS = ["device", "op", "precision", "cache", "find"];

const route = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

// The present address with `changes`. An empty value removes its name.
function addressWith(changes) {
  const parameters = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value) parameters.set(name, value);
    else parameters.delete(name);
  }
  return `#${parameters}`;
}

// What a reader chose within a view: how its tables are sorted, and which kernel it shows.
const viewChoices = () =>
  [...new URLSearchParams(location.hash.slice(1))].filter(([name]) => /^(sort\d+|kernel)$/.test(name));
const withoutChoices = () => Object.fromEntries(viewChoices().map(([name]) => [name, ""]));

// For a reload or a link. It draws nothing, and leaves no trail for Back.
function remember(changes) {
  history.replaceState(null, "", addressWith(changes));
  dispatchEvent(new Event("remembered"));
}

const viewAddress = (view, changes = {}) =>
  addressWith({ ...withoutChoices(), view, case: "", on: "", mode: "", ...changes });

// A setting or a number matches as a whole, so that n=1 is not n=16. Any other word may be a part of a name.
function mentions(text, word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  if (!/=|^\d+$/.test(word)) return text.includes(word);
  return new RegExp(`${/^\w/.test(word) ? "(?<!\\w)" : ""}${literal}${/\w$/.test(word) ? "(?![\\w.])" : ""}`).test(text);
}

function matchesFind(text) {
  const words = route("find").toLowerCase().split(/\s+/).filter(Boolean);
  return words.every((word) => mentions(text.toLowerCase(), word));
}

// Of anything that has a device and a shape.
const caseAddress = ({ device, shape, cache }) =>
  viewAddress("case", { case: shape.text, on: device.key, mode: cache === "cold" ? cache : "" });

// A test for results, findings and failures. What has no class or cache mode passes those two filters.
function currentFilter() {
  const [device, op, precision, cache, find] = FILTERS.map(route);
  return (item) =>
    (!device || item.device.key === device) &&
    (!op || item.shape.op === op) &&
    (!precision || !item.precision || item.precision === precision) &&
    (!cache || !item.cache || item.cache === cache) &&
    (!find || matchesFind(`${item.shape.text} ${item.kernel ?? ""} ${item.trend?.kernel ?? ""}`));
}
