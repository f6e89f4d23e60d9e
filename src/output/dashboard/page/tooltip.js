// Values on hover, on touch and from the keyboard.

const tooltip = document.getElementById("tooltip");

// Each row is [name, value]; one that is false or has no value is left out.
const tip = (title, subtitle, rows) => [
  html("b", "", title),
  subtitle && html("div", "soft", subtitle),
  html(
    "dl",
    "",
    rows
      .filter((row) => row && row[1])
      .map(([name, value]) => [html("dt", "", name), html("dd", "", shorten(value, 300))]),
  ),
];

function showTooltip(content, x, y) {
  refill(tooltip, content).hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const room = document.documentElement.clientWidth;
  const left = x + 14 + width < room ? x + 14 : x - 14 - width;
  const top = y + 14 + height < innerHeight ? y + 14 : y - 14 - height;
  tooltip.style.left = `${Math.max(8, Math.min(left, room - width - 8))}px`;
  tooltip.style.top = `${Math.max(8, top)}px`;
}

function hideTooltip() {
  tooltip.hidden = true;
  for (const ring of document.querySelectorAll(".focus-ring")) ring.remove();
}

addEventListener("scroll", hideTooltip, { passive: true });

// Lets the pointer and the arrow keys pick among `points`, each {x, y, tip(), address()?}. With `byColumn`, only x counts.
function makeProbeable(picture, points, byColumn) {
  const reach = byColumn ? Infinity : 28;
  const ring = svg("circle", { class: "focus-ring", r: 6.5 });
  let current = -1;
  let follows = false;

  function pick(index) {
    hideTooltip();
    current = index;
    const point = points[index];
    picture.classList.toggle("linked", Boolean(point?.address));
    if (!point) return;
    picture.append(fill(ring, { cx: point.x, cy: point.y }, []));
    const box = picture.getBoundingClientRect();
    showTooltip(point.tip(), box.left + point.x, box.top + point.y);
  }

  function nearest(event) {
    const box = picture.getBoundingClientRect();
    const distances = points.map(({ x, y }) =>
      Math.hypot(event.clientX - box.left - x, byColumn ? 0 : event.clientY - box.top - y),
    );
    const closest = least(distances);
    return closest <= reach ? distances.indexOf(closest) : -1;
  }

  function follow() {
    if (points[current]?.address) location.hash = points[current].address();
  }

  const listeners = {
    pointermove: (event) => pick(nearest(event)),
    pointerdown(event) {
      // A finger cannot hover: its first tap shows the values, and its second follows the link.
      const index = nearest(event);
      follows = event.pointerType !== "touch" || index === current;
      pick(index);
    },
    click: () => follows && follow(),
    pointerleave: (event) => event.pointerType !== "touch" && pick(-1),
    blur: () => ring.isConnected && pick(-1),
    keydown(event) {
      const last = points.length - 1;
      const target = {
        ArrowRight: Math.min(current + 1, last),
        ArrowLeft: current < 0 ? last : Math.max(current - 1, 0),
        Escape: -1,
      }[event.key];
      if (event.key === "Enter") follow();
      if (target === undefined || event.altKey) return;
      event.preventDefault();
      pick(target);
    },
  };
  fill(picture, { tabindex: 0, ...listeners }, []);
}
