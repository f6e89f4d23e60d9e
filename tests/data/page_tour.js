// Goes into a report before its own script. It uses the page as a reader would, and tells the parent frame what it saw.
(() => {
  const errors = [];
  addEventListener("error", (event) => errors.push(event.error?.stack ?? event.message));
  addEventListener("securitypolicyviolation", (event) => errors.push(`${event.violatedDirective} ${event.blockedURI}`));

  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent.replaceAll("\u00a0", " "));
  const named = (selector, text) => all(selector).find((node) => node.textContent.includes(text));
  const tooltipText = () => texts("#tooltip:not([hidden]) :is(b, dt, dd)").join("|");

  async function navigate(action) {
    const before = location.hash;
    // A choice changes the address without an event.
    let remembered = false;
    addEventListener("remembered", () => (remembered = true), { once: true });
    await action();
    if (location.hash !== before && !remembered)
      await new Promise((done) => addEventListener("hashchange", done, { once: true }));
  }

  function choose(name, text) {
    const menu = document.querySelector(`select[aria-label="${name}"]`);
    menu.focus();
    menu.value = [...menu.options].find((option) => option.text.includes(text)).value;
    menu.dispatchEvent(new Event("change"));
  }

  // The points of the first `count` charts, by the arrow keys. Each costs a layout.
  const tooltips = (count) =>
    all(".chart > svg")
      .slice(0, count)
      .flatMap((chart) => {
        const seen = [];
        do {
          chart.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
          seen.push(tooltipText());
        } while (seen.at(-1) !== seen.at(-2));
        return seen;
      });
  const probed = [];

  const focusName = (node) => node.getAttribute("aria-label") ?? (node.id || node.textContent.replaceAll("\u00a0", " "));
  // As the keyboard does.
  function press(node) {
    const leads = node.href && node.href !== location.href;
    node.focus();
    node.click();
    // Firefox follows a link only later.
    return leads && new Promise((done) => addEventListener("hashchange", done, { once: true }));
  }

  const look = () => ({
    title: document.title,
    address: location.hash,
    focus: document.activeElement === document.body ? "" : focusName(document.activeElement),
    menus: all("#view select").map((menu) => menu.selectedOptions[0].text),
    firstRow: document.querySelector("tbody tr")?.getBoundingClientRect().bottom + scrollY,
    headings: texts("h1, h2, h3"),
    text: texts("#masthead, #view").join("\n"),
    labels: texts(".chart text"),
    rows: all("tbody tr").map((row) =>
      [...row.cells].map((cell) => cell.textContent.replaceAll("\u00a0", " ")).join("|"),
    ),
    open: all("details[open][data-kind]").map((node) => node.dataset.kind),
    tooltips: probed.splice(0),
    bands: all(".chart .band").length,
    steps: all(".chart .step").length,
    drivers: all(".chart path.driver").length,
    dotted: all(".chart .dotted").length,
    injected:
      all("img, iframe, marquee, [onerror], [onload], a:not([href^='#'])").length + Number("injected" in window),
    broken:
      /NaN|undefined|Infinity|\[object|\bnull\b|\bfalse\b/.exec(document.getElementById("view").outerHTML)?.[0] ?? "",
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    background: getComputedStyle(document.documentElement).backgroundColor,
  });

  const ACTIONS = {
    tab: (text) => press(named("nav a", text)),
    link: (text) => press(named(".case-link, .empty a", text)),
    more: () => press(all(".more:not([hidden]) button").at(-1)),
    back: () => new Promise((done) => (addEventListener("hashchange", done, { once: true }), history.back())),
    sort: (text) => named("th button", text).click(),
    choose,
    probe: (count) => probed.push(...tooltips(count)),
    theme: () => named("button", "Theme").click(),
    address: (hash) => (location.hash = hash),
    find(text) {
      const box = document.querySelector("input[type=search]");
      box.value = text;
      box.dispatchEvent(new Event("input"));
    },
    // Points at the first mark of a chart, and clicks.
    point(description) {
      const chart = document.querySelector(`svg[aria-label^="${description}"]`);
      const { x, y, width, height } = chart.querySelector(".mark:not(.faded)").getBoundingClientRect();
      for (const type of ["pointermove", "pointerdown", "click"]) {
        chart.dispatchEvent(new PointerEvent(type, { clientX: x + width / 2, clientY: y + height / 2 }));
      }
    },
  };

  // Each stop is [name, [action, arguments...], ...].
  window.tour = (name, stops) =>
    addEventListener("load", async () => {
      const seen = {};
      try {
        for (const [stop, ...actions] of stops) {
          for (const [action, ...values] of actions) await navigate(() => ACTIONS[action](...values));
          seen[stop] = look();
        }
      } catch (error) {
        errors.push(error.stack);
      }
      parent.postMessage([name, { errors, seen }], "*");
    });
})();
