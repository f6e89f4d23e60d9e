// The frame around the views: masthead, tabs, filters and theme.

const VIEWS = new Map([
  ...(report.engines.length ? [["engines", ["Engines", enginesView]]] : []),
  ["overview", ["Overview", overviewView]],
  ["history", ["History", historyView]],
  ["speedup", ["Speed-up", speedupView]],
  ["roofline", ["Roofline", rooflineView]],
  ["precision", ["Precision", precisionView]],
  ["failures", ["Failures", failuresView]],
]);

// The first is shown unless the address names another.
const viewName = () => (VIEWS.has(route("view")) || route("view") === "case" ? route("view") : [...VIEWS.keys()][0]);

// It starts from the address, so that a link or a screenshot can choose one.
function themeButton() {
  const themes = ["auto", "light", "dark"];
  let index = Math.max(0, themes.indexOf(route("theme")));
  const button = html("button", { class: "control", title: "Change the theme", click: turn });
  function turn() {
    apply(index + 1);
    remember({ theme: index === 0 ? "" : themes[index] });
  }
  function apply(next) {
    index = next % themes.length;
    document.documentElement.dataset.theme = themes[index];
    button.textContent = `Theme: ${themes[index]}`;
  }
  apply(index);
  return button;
}

// But for the class, a filter has no meaning on a case's page, so setting one leads back to the overview.
const leavesCase = (changes) => route("view") === "case" && !("precision" in changes);
const filterAddress = (changes) => (leavesCase(changes) ? viewAddress("overview", changes) : addressWith(changes));

// Typing leaves no trail for Back, but for the page that it left.
function find(text) {
  const changes = { find: text };
  if (leavesCase(changes)) location.hash = filterAddress(changes);
  else location.replace(filterAddress(changes));
}

function filterControls() {
  const present = (key) =>
    distinct(report.results.map((result) => result[key]))
      .sort()
      .reverse();
  const menus = [
    ["device", "Device", "All devices", report.devices.map(({ key, title }) => [key, title]), 1],
    ["op", "Op", "All ops", report.ops.map((op) => [op, op]), 1],
    ["precision", "Class", "All classes", present("precision").map((name) => [name, name]), 2],
    ["cache", "Cache", "Both caches", present("cache").map((name) => [name, `${name} cache`]), 2],
  ]
    .filter(([, , , choices, fewest]) => choices.length >= fewest)
    .map(([name, title, everything, choices]) => [
      name,
      dropdown(
        title,
        [["", everything], ...choices],
        "",
        (value) => (location.hash = filterAddress({ [name]: value })),
      ),
    ]);
  const search = html("input", {
    class: "control",
    type: "search",
    placeholder: "Find a case",
    "aria-label": "Find a case or a kernel",
    input: () => find(search.value),
  });
  return [...menus, ["find", search]];
}

function currentView() {
  if (!report.cases.length && !report.engines.length) {
    return emptyCard(
      "This database has no results yet",
      "Tune some kernels, record a point of history, and write this report again.",
      "vkbench run --all\nvkbench bench --label first\nvkbench report --output report.html",
    );
  }
  if (route("view") === "case") return caseView();
  const accepts = currentFilter();
  // Searches and failures have no class or cache mode, so they cannot vouch for those filters.
  const lists = route("precision") || route("cache") ? [report.results] : [report.results, report.searches, report.failures];
  const hasMatches = viewName() === "engines" ? chosenVisits().length > 0 : lists.some((items) => items.some(accepts));
  if (!hasMatches && FILTERS.some(route)) {
    const cleared = addressWith(Object.fromEntries(FILTERS.map((name) => [name, ""])));
    return emptyCard("Nothing matches these filters", html("a", { href: cleared }, "Clear them"));
  }
  const [, view] = VIEWS.get(viewName());
  return view({ accepts, results: report.results.filter(accepts), findings: report.findings.filter(accepts) });
}

function drawMasthead() {
  const [only] = report.devices.length === 1 ? report.devices : [];
  const latest = report.devices
    .map((device) => device.last_run)
    .sort()
    .at(-1);
  const subject = only
    ? [only.title, only.driver && `driver ${only.driver}`]
    : [plural(report.devices.length, "device")];
  const summary =
    latest && [...subject, `last run ${formatMoment(latest)}`.replaceAll(" ", "\u00a0")].filter(Boolean).join(" · ");
  refill(
    document.getElementById("masthead"),
    svg(
      "svg",
      { class: "logo", width: 22, height: 22, viewBox: "0 0 24 24", "aria-hidden": true },
      svg("path", { d: "M3 20 12 6h9" }),
    ),
    html("div", "", html("h1", "", report.about.title), html("p", "soft", summary)),
    themeButton(),
  );
}

// Returns a function that brings it up to date with the address.
function drawToolbar() {
  const links = [...VIEWS].map(([name, [text]]) => [name, html("a", "", text)]);
  const tabs = html(
    "nav",
    { "aria-label": "Views" },
    links.map(([, link]) => link),
  );
  const controls = filterControls();
  refill(
    document.getElementById("toolbar"),
    report.cases.length + report.engines.length > 0 && [
      tabs,
      html(
        "div",
        "filters",
        controls.map(([, control]) => control),
      ),
    ],
  );
  return () => {
    for (const [name, link] of links) {
      link.href = viewAddress(name);
      if (name === viewName()) link.setAttribute("aria-current", "page");
      else link.removeAttribute("aria-current");
    }
    for (const [name, control] of controls) {
      if (name !== "find" || control !== document.activeElement) control.value = route(name);
      control.classList.toggle("active", Boolean(route(name)));
    }
  };
}

function start() {
  const { title, version, threshold } = report.about;
  drawMasthead();
  document.getElementById("colophon").textContent =
    `Written by vkbench ${version}. Verdicts are those of vkbench compare, against each series' accepted level. A change under ${formatCount(100 * threshold)}% does not count.`;
  const [updateToolbar, switchView] = [drawToolbar(), viewSwitcher(currentView)];
  function render() {
    document.title = `${route("case") || VIEWS.get(viewName())?.[0] || "Case"} · ${title}`;
    updateToolbar();
    switchView();
  }
  addEventListener("hashchange", render);
  addEventListener("resize", drawCharts);
  render();
}

start();
