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

const viewAddress = (view, changes = {}) => addressWith({ view, case: "", on: "", mode: "", ...changes });

// Of anything that has a device and a shape.
const caseAddress = ({ device, shape, cache }) =>
  viewAddress("case", { case: shape.text, on: device.key, mode: cache === "cold" ? cache : "" });

// A test for results, findings and failures. What has no class or cache mode passes those two filters.
function currentFilter() {
  const [device, op, precision, cache, find] = FILTERS.map(route);
  const words = find.toLowerCase().split(/\s+/).filter(Boolean);
  const mentions = (item) => {
    const text = `${item.shape.text} ${item.kernel ?? ""}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  return (item) =>
    (!device || item.device.key === device) &&
    (!op || item.shape.op === op) &&
    (!precision || !item.precision || item.precision === precision) &&
    (!cache || !item.cache || item.cache === cache) &&
    (words.length === 0 || mentions(item));
}
