// The frame around the views: masthead, tabs, filters and theme.

const VIEWS = new Map([
  ["", ["Overview", overviewView]],
  ["history", ["History", historyView]],
  ["speedup", ["Speed-up", speedupView]],
  ["roofline", ["Roofline", rooflineView]],
  ["precision", ["Precision", precisionView]],
  ["failures", ["Failures", failuresView]],
]);

// It starts from the address, so that a link or a screenshot can choose one.
function themeButton() {
  const themes = ["auto", "light", "dark"];
  let index = Math.max(0, themes.indexOf(route("theme")));
  const button = html("button", { class: "control", title: "Change the theme", click: () => apply(index + 1) });
  function apply(next) {
    index = next % themes.length;
    document.documentElement.dataset.theme = themes[index];
    button.textContent = `Theme: ${themes[index]}`;
  }
  apply(index);
  return button;
}

// A filter has no meaning on a case's page, so setting one leads back to the overview.
const filterAddress = (changes) => (route("view") === "case" ? viewAddress("", changes) : addressWith(changes));

function filterControls() {
  const present = (key) =>
    distinct(report.results.map((result) => result[key]))
      .sort()
      .reverse();
  const menus = [
    ["device", "Device", "All devices", report.devices.map(({ key, title }) => [key, title]), 1],
    ["op", "Op", "All ops", report.ops.map((op) => [op, op]), 1],
    ["precision", "Class", "Both classes", present("precision").map((name) => [name, name]), 2],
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
  const tabs = html("nav", { "aria-label": "Views" });
  const controls = filterControls();
  refill(
    document.getElementById("toolbar"),
    report.cases.length > 0 && [
      tabs,
      html(
        "div",
        "filters",
        controls.map(([, control]) => control),
      ),
    ],
  );
  return () => {
    refill(
      tabs,
      [...VIEWS].map(([name, [text]]) =>
        html("a", { href: viewAddress(name), "aria-current": name === route("view") && "page" }, text),
      ),
    );
    for (const [name, control] of controls) {
      if (name !== "find" || control !== document.activeElement) control.value = route(name);
      control.classList.toggle("active", Boolean(route(name)));
    }
  };
}

// The last few views are kept, so that Back finds one sorted, opened and scrolled as it was left.
function viewSwitcher() {
  const most = 8;
  const kept = new Map();
  let shown = { scroll: 0 };
  history.scrollRestoration = "manual";
  return () => {
    shown.scroll = scrollY;
    const [address, place] = [addressWith({}), addressWith({ last: "" })];
    const next = kept.get(address) ?? { place, content: currentView(), scroll: 0 };
    if (next.place === shown.place) next.scroll = scrollY;
    kept.delete(address);
    kept.set(address, (shown = next));
    if (kept.size > most) kept.delete(kept.keys().next().value);
    hideTooltip();
    refill(document.getElementById("view"), shown.content);
    drawCharts();
    scrollTo(0, shown.scroll);
  };
}

function start() {
  const { title, version, threshold, recent } = report.about;
  drawMasthead();
  document.getElementById("colophon").textContent =
    `Written by vkbench ${version}. Verdicts are those of vkbench compare, against the last ${recent} points. A change under ${formatCount(100 * threshold)}% does not count.`;
  const [updateToolbar, switchView] = [drawToolbar(), viewSwitcher()];
  function render() {
    document.title = `${route("case") || (VIEWS.get(route("view")) ?? VIEWS.get(""))[0]} · ${title}`;
    updateToolbar();
    switchView();
  }
  addEventListener("hashchange", render);
  addEventListener("resize", drawCharts);
  render();
}

start();
