// Puts the view that the address names on the page.

// The last few views are kept, so that Back finds one sorted, opened, scrolled and focused as it was left.
function viewSwitcher(build) {
  const most = 8;
  const kept = new Map();
  const view = document.getElementById("view");
  let shown = { scroll: 0 };
  history.scrollRestoration = "manual";
  addEventListener("remembered", () => (shown.choices = Object.fromEntries(viewChoices())));

  // A control that was drawn anew is known by its name.
  function moveFocus(left) {
    const name = left?.getAttribute("aria-label") ?? left?.textContent;
    const twin = [...view.querySelectorAll("select, .legend a")].find(
      (control) => (control.getAttribute("aria-label") ?? control.textContent) === name,
    );
    (twin ?? (shown.focus?.isConnected ? shown.focus : view)).focus({ preventScroll: true });
  }

  return () => {
    const left = view.contains(document.activeElement) ? document.activeElement : null;
    Object.assign(shown, { scroll: scrollY, focus: left });
    const plain = { ...withoutChoices(), theme: "" };
    const [address, place] = [addressWith(plain), addressWith({ ...plain, last: "" })];
    tableCount = 0;
    const choices = Object.fromEntries(viewChoices());
    const next = kept.get(address) ?? { place, content: build(), scroll: 0, choices };
    if (next.place === shown.place) next.scroll = scrollY;
    kept.delete(address);
    kept.set(address, (shown = next));
    if (kept.size > most) kept.delete(kept.keys().next().value);
    const { theme } = document.documentElement.dataset;
    remember({ ...plain, ...shown.choices, theme: theme === "auto" ? "" : theme });
    hideTooltip();
    refill(view, shown.content);
    drawCharts();
    scrollTo(0, shown.scroll);
    if (left) moveFocus(left);
  };
}
