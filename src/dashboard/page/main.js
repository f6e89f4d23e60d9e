// The frame around the views: masthead, tabs, filters and theme.

const VIEWS = new Map([
  ["", ["Overview", overviewView]],
  ["history", ["History", historyView]],
  ["speedup", ["Speed-up", speedupView]],
  ["roofline", ["Roofline", rooflineView]],
  ["precision", ["Precision", precisionView]],
  ["failures", ["Failures", failuresView]],
]);

function themeButton() {
  const themes = ["auto", "light", "dark"];
  const button = html("button", { class: "control", title: "Change the theme" });
  const apply = (theme) => {
    document.documentElement.dataset.theme = themes.includes(theme) ? theme : "auto";
    button.textContent = `Theme: ${document.documentElement.dataset.theme}`;
  };
  button.addEventListener("click", () => {
    const next = themes[(themes.indexOf(document.documentElement.dataset.theme) + 1) % themes.length];
    location.replace(addressWith({ theme: next === "auto" ? "" : next }));
  });
  return { button, apply };
}

// A filter has no meaning on a case's page, so setting one leads back to the overview.
const filterAddress = (changes) => (route("view") === "case" ? viewAddress("", changes) : addressWith(changes));

function filterControls() {
  const present = (key) => distinct(report.results.map((result) => result[key])).sort().reverse();
  const menus = [
    ["device", "Device", "All devices", report.devices.map(({ key, title }) => [key, title]), 1],
    ["op", "Op", "All ops", report.ops.map((op) => [op, op]), 1],
    ["precision", "Class", "Both classes", present("precision").map((name) => [name, name]), 2],
    ["cache", "Cache", "Both caches", present("cache").map((name) => [name, `${name} cache`]), 2],
  ]
    .filter(([, , , choices, fewest]) => choices.length >= fewest)
    .map(([name, title, everything, choices]) => [
      name,
      dropdown(title, [["", everything], ...choices], "", (value) => (location.hash = filterAddress({ [name]: value }))),
    ]);
  const search = html("input", {
    class: "control",
    type: "search",
    placeholder: "Find a case",
    "aria-label": "Find a case or a kernel",
    // Typing leaves no trail for Back.
    input: () => location.replace(filterAddress({ find: search.value })),
  });
  return [...menus, ["find", search]];
}

function currentView() {
  if (!report.cases.length) {
    return emptyCard(
      "This database has no results yet",
      "Tune some kernels, record a point of history, and write this report again.",
      "vkbench run --all\nvkbench bench --label first\nvkbench report --output report.html",
    );
  }
  if (route("view") === "case") return caseView();
  const accepts = currentFilter();
  if (![report.results, report.searches, report.failures].some((items) => items.some(accepts))) {
    const cleared = addressWith(Object.fromEntries(FILTERS.map((name) => [name, ""])));
    return emptyCard("Nothing matches these filters", html("a", { href: cleared }, "Clear them"));
  }
  const [, view] = VIEWS.get(route("view")) ?? VIEWS.get("");
  return view({ accepts, results: report.results.filter(accepts), findings: report.findings.filter(accepts) });
}

function start() {
  const { title, version, threshold, recent } = report.about;
  const theme = themeButton();
  const tabs = html("nav", { "aria-label": "Views" });
  const controls = filterControls();
  const [only] = report.devices.length === 1 ? report.devices : [];
  const latest = report.devices.map((device) => device.last_run).sort().at(-1);
  const subject = only ? [only.title, only.driver && `driver ${only.driver}`] : [plural(report.devices.length, "device")];
  refill(
    document.getElementById("masthead"),
    svg("svg", { class: "logo", width: 22, height: 22, viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d: "M3 20 12 6h9" })),
    html("div", "", html("h1", "", title), latest && html("p", "soft", [...subject, `last run ${formatMoment(latest)}`].filter(Boolean).join(" · "))),
    theme.button,
  );
  refill(document.getElementById("toolbar"), report.cases.length > 0 && [tabs, html("div", "filters", controls.map(([, control]) => control))]);
  document.getElementById("colophon").textContent =
    `Written by vkbench ${version}. Verdicts are against the last ${recent} points, and a change under ${formatCount(100 * threshold)}% does not count.`;

  // Back returns to where the reader was, which the browser cannot do for a view that is not drawn yet.
  const scrolls = new Map();
  let place = null;
  history.scrollRestoration = "manual";

  function render() {
    theme.apply(route("theme"));
    const view = route("view");
    scrolls.set(place, scrollY);
    place = viewAddress(view, { case: route("case"), on: route("on"), last: "", theme: "" });
    hideTooltip();
    refill(tabs, [...VIEWS].map(([name, [text]]) => html("a", { href: viewAddress(name), "aria-current": name === view && "page" }, text)));
    for (const [name, control] of controls) {
      if (control !== document.activeElement || name !== "find") control.value = route(name);
      control.classList.toggle("active", Boolean(route(name)));
    }
    document.title = `${VIEWS.get(view)?.[0] ?? (route("case") || "Overview")} · ${title}`;
    refill(document.getElementById("view"), currentView());
    drawCharts();
    scrollTo(0, scrolls.get(place) ?? 0);
  }
  addEventListener("hashchange", render);
  addEventListener("resize", drawCharts);
  render();
}

start();
