// What each parameter of a kernel does to its time on one case.

// A search tries good values more often, so plain averages mislead. Variants that differ in this parameter alone do not.
function pairedEffect(variants, name, value, reference) {
  const others = (variant) => JSON.stringify([...variant.values].filter(([other]) => other !== name));
  const ratios = [...groupBy(variants, others).values()]
    .map((group) => [value, reference].map((wanted) => group.find((variant) => variant.values.get(name) === wanted)))
    .filter(([changed, kept]) => changed && kept)
    .map(([changed, kept]) => changed.us / kept.us);
  return ratios.length ? `${formatChange(median(ratios))} (median of ${plural(ratios.length, "pair")})` : null;
}

// `timed` holds one kernel's variants, the fastest first. The parameters that matter most come first.
function parameterEffects(timed) {
  return distinct(timed.flatMap((variant) => [...variant.values.keys()]))
    .map((name) => {
      const having = timed.filter((variant) => variant.values.has(name));
      const groups = [...groupBy(having, (variant) => variant.values.get(name))].sort(([a], [b]) => (a < b ? -1 : 1));
      const bests = groups.map(([, members]) => members[0].us);
      return { name, having, groups, best: having[0].values.get(name), spread: greatest(bests) / least(bests) };
    })
    .filter((effect) => effect.groups.length > 1)
    .sort((a, b) => b.spread - a.spread);
}

function parameterChart({ name, having, groups, best }, allTimes) {
  const height = 150;
  const paint = (width) => {
    const y = logScale(allTimes, height - 20, 4);
    const left = 52;
    const slot = (width - left) / groups.length;
    const stride = Math.ceil((7 * greatest(groups.map(([value]) => String(value).length)) + 6) / slot);
    const points = groups.map(([value, members], index) => ({
      x: left + slot * (index + 0.5),
      y: y(members[0].us),
      tip: () =>
        tip(`${name} = ${value}`, plural(members.length, "variant"), [
          [
            "fastest",
            `${formatTime(members[0].us)}${value === best ? "" : ` (${formatChange(members[0].us / having[0].us)})`}`,
          ],
          ["median", formatTime(median(members.map((variant) => variant.us)))],
          value !== best && [`changed alone from ${best}`, pairedEffect(having, name, value, best)],
        ]),
    }));
    const marks = [
      yAxis(y, left, width, formatTimeTick),
      groups.map(([value, members], index) => [
        members
          .slice(1)
          .map((variant, i) =>
            mark(points[index].x + jitter(i) * Math.min(12, slot / 4), y(variant.us), "faded note", 1.8),
          ),
        index % stride === 0 &&
          label(points[index].x, height - 4, String(value), "middle", value === best ? "toned accent" : null),
      ]),
      trace(
        points.map((point) => [point.x, point.y]),
        "accent",
      ),
      points.map((point, index) =>
        mark(
          point.x,
          point.y,
          groups[index][0] === best ? "accent" : "accent hollow",
          groups[index][0] === best ? 4.5 : 3,
        ),
      ),
    ];
    return { height, marks, points, byColumn: true };
  };
  return chart(`Time by the value of ${name}`, paint);
}

// `timed` holds a case's variants, the fastest first. Classes stay apart, and the strictest one's winner comes first.
function parametersCard(timed, results) {
  const namesClass = timed.some((variant) => variant.precision !== "f32");
  const nameOf = (variant) => (namesClass ? `${variant.kernel}, ${variant.precision}` : variant.kernel);
  const kernels = new Map([...groupBy(timed, nameOf)].filter(([, members]) => parameterEffects(members).length > 0));
  if (!kernels.size) return null;
  const plots = html("div", "multiples tight");
  function show(kernel) {
    const times = kernels.get(kernel).map((variant) => variant.us);
    const plot = (effect) =>
      html(
        "div",
        "",
        html("h3", "", effect.name, html("span", "soft", ` up to ${formatChange(effect.spread)}`)),
        parameterChart(effect, times),
      );
    refill(plots, parameterEffects(kernels.get(kernel)).map(plot));
  }
  const names = [...kernels.keys()];
  const won = Object.keys(PRECISION_TONES)
    .map((precision) => results.find((result) => result.precision === precision)?.winner)
    .flatMap((winner) => timed.filter((variant) => winner && sameVariant(winner, variant)).map(nameOf));
  const first = [route("kernel"), ...won, ...names].find((name) => kernels.has(name));
  show(first);
  return card(
    heading(
      "Effect of each parameter",
      "The line joins the fastest variant found with each value, and grey dots are the rest. A value that was seldom tried may look worse than it is.",
      dropdown(
        "Kernel",
        names.map((name) => [name, name]),
        first,
        (kernel) => (show(kernel), drawCharts(), remember({ kernel })),
      ),
    ),
    plots,
    legend([[mark(7, 7, "accent"), "the value of the kernel's fastest variant"]]),
  );
}
