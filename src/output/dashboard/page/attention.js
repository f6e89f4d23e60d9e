// The findings, by kind. findings.cpp decides what is one.

// Each kind's name, and what it means.
const FINDING_KINDS = new Map([
  ["wrong", ["Wrong", "The output failed verification, or the kernel did not run to its end."]],
  ["withdrawn", ["Winner withdrawn", "It failed after it was chosen, and lookup no longer serves it."]],
  ["no_winner", ["No winner", "No variant passed."]],
  ["slower", ["Slower", "Above the accepted level by more than the threshold and the noise. Mend it, or run vkbench accept."]],
  ["missing", ["Missing", "The latest run has no time for it."]],
  ["step_slower", ["Stayed slower", "The time rose at a recent run, and has not come back."]],
  ["failed_variants", ["Failed variants", "They were rejected, so none of them can win."]],
  ["throttled", ["Throttled", "The GPU was below its best clock, or shared."]],
  ["inconclusive", ["Inconclusive", "Too noisy to tell a change from none."]],
  ["accepted", ["Accepted", "A slowdown that was made the new level."]],
  ["unverified", ["Unverified", "A time says nothing of whether the result was right."]],
  ["weakly_verified", ["Weaker check", "The output was checked, but not against a reference."]],
  ["stale", ["Stale winner", "Its kernel, the driver or the compiler has changed since it was tuned."]],
  ["unconfirmed", ["Unfinished search", "It has no winner yet. Running the same command again continues it."]],
  ["recovered", ["Recovered", "It was slower, and is back at its level."]],
  ["faster", ["Faster", "Below the accepted level by more than the threshold and the noise."]],
  ["step_faster", ["Stayed faster", "The time fell at a recent run, and has stayed there."]],
]);

const VERDICT_ICONS = { alarm: "M20 12v10m0 6v.1", warning: "M20 12v10m0 6v.1", good: "m13 20.5 5 5 9-10.5" };

// A case counts once on each device, however many findings it has there.
const countCases = (items) => distinct(items.map(({ device, shape }) => `${device.index} ${shape.index}`)).length;

function headline(findings) {
  const count = (severity) => countCases(findings.filter((finding) => finding.severity === severity));
  if (count("alarm")) return ["alarm", `${plural(count("alarm"), "case needs", "cases need")} attention`];
  if (count("warning")) return ["warning", `${plural(count("warning"), "case is", "cases are")} worth a look`];
  return ["good", count("note") ? "No alarms or warnings" : "Nothing needs attention"];
}

// What the headline rests on.
function verdictSummary(results) {
  const judged = sortedBy(
    results.filter((result) => result.trend?.verdict),
    { value: verdictRank },
    1,
  );
  if (!judged.length) {
    return [
      "There is no history to compare with yet. ",
      html("code", "", "vkbench bench --label NAME"),
      " records a point.",
    ];
  }
  const labels = distinct(judged.map((result) => result.device.last_label));
  const counts = [...groupBy(judged, (result) => result.trend.verdict)].map(
    ([verdict, members]) => `${formatCount(members.length)} ${verdict}`,
  );
  const subject =
    labels.length > 1 ? "Each device's latest run" : ["The latest run, ", html("b", "", shorten(labels[0], 60)), ","];
  return [subject, ` against the accepted levels: ${counts.join(", ")}.`];
}

function findingRow(finding, withIdentity) {
  const { result, ratio, severity, precision } = finding;
  return html(
    "li",
    withIdentity ? "finding" : "finding bare",
    withIdentity && caseLink(finding, { withDevice: namesDevices() }),
    html(
      "span",
      "message",
      !withIdentity && precision && precision !== "f32" && [badge("note", precision), " "],
      shorten(finding.message, 400),
    ),
    html("span", "secondary", withIdentity && result?.trend && sparkline(result.trend)),
    html("b", `number toned ${severity}`, ratio && formatChange(ratio)),
  );
}

// The kinds of the gravest severity start open, unless that is only a note.
function findingGroups(findings, withIdentity = true) {
  const groups = groupBy(findings, (finding) => finding.kind);
  return [...FINDING_KINDS]
    .filter(([kind]) => groups.has(kind))
    .map(([kind, [name, meaning]]) => {
      const members = groups.get(kind);
      const { severity } = members[0];
      const open = severity === findings[0].severity && severity !== "note";
      const list = html("ul");
      return html(
        "details",
        { open: open && "", "data-kind": kind },
        html(
          "summary",
          "",
          badge(severity, formatCount(members.length)),
          html("b", "", name),
          html("span", "soft small", meaning),
        ),
        list,
        inPortions(list, members, 5, (finding) => findingRow(finding, withIdentity)),
      );
    });
}

function attentionCard({ findings, results }) {
  const [tone, title] = headline(findings);
  const icon = svg(
    "svg",
    { width: 40, height: 40, "aria-hidden": true },
    svg("circle", { cx: 20, cy: 20, r: 20 }),
    svg("path", { d: VERDICT_ICONS[tone] }),
  );
  return card(
    html(
      "div",
      `verdict ${tone}`,
      icon,
      html(
        "div",
        "",
        html("h2", "", title, FILTERS.some(route) && " within these filters"),
        html("p", "soft", verdictSummary(results)),
      ),
    ),
    findingGroups(findings),
  );
}
