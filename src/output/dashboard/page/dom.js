// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined && value !== null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== undefined && child !== null && child !== false) node.append(child);
  }
  return node;
}

// `attributes` may be just the class. One whose value is a function is an event's listener.
const asAttributes = (attributes) => (typeof attributes === "string" ? { class: attributes || null } : attributes);
const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), asAttributes(attributes), children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), asAttributes(attributes), children);

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const heading = (title, explanation, ...controls) =>
  html("div", "heading", html("div", "", html("h2", "", title), explanation && html("p", "", explanation)), controls);
const card = (...children) => html("section", "card", children);
const badge = (tone, text, title) => html("span", { class: `badge ${tone}`, title }, text);

const emptyCard = (title, explanation, command) =>
  html("section", "card empty", html("h2", "", title), html("p", "", explanation), command && html("pre", "", command));

const figure = (name, value, remark) =>
  html("div", "", html("dt", "", name), html("dd", "figure", value), html("dd", "soft small", remark));

// Each entry is [name, figure, remark], or false.
const tiles = (entries) =>
  html(
    "dl",
    "tiles",
    entries
      .filter(Boolean)
      .map(([name, figure, remark]) =>
        html("div", "card", html("dt", "", name), html("dd", "figure", figure), html("dd", "soft small", remark)),
      ),
  );

// `choices` are [value, text] pairs.
function dropdown(name, choices, chosen, choose) {
  const options = choices.map(([value, text]) => html("option", { value, selected: value === chosen && "" }, text));
  return html(
    "select",
    { class: "control", "aria-label": name, change: (event) => choose(event.target.value) },
    options,
  );
}

// Shows the first `step` items in `holder`, and returns a button for more. So no view grows with the database.
function inPortions(holder, items, step, render) {
  let shown = 0;
  const button = html("button", { class: "control", click: goOn });
  const more = html("div", "more", button);
  function showMore(count) {
    fill(holder, {}, items.slice(shown, shown + count).map(render));
    shown = Math.min(shown + count, items.length);
    more.hidden = shown === items.length;
    button.textContent = `Show more (${formatCount(items.length - shown)} left)`;
  }
  // The button may go, so the keyboard goes on from the first new item.
  function goOn() {
    const last = holder.lastElementChild;
    showMore(Math.max(step, shown));
    drawCharts();
    fill(last.nextElementSibling, { tabindex: -1 }, []).focus({ preventScroll: true });
  }
  showMore(step);
  return more;
}
