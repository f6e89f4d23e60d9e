// Variants that failed or were skipped, with their reasons.

const STATUS_TONES = new Map([["ok", "good"], ["wrong", "alarm"], ["skipped", "note"]]);
const statusBadge = (status) => badge(STATUS_TONES.get(status) ?? "warning", status.replace("_", " "));
const statusRank = (status) => ["wrong", "crashed", "timeout", "compile_error", "skipped"].indexOf(status);
const byStatus = (items) => [...items].sort((a, b) => statusRank(a.status) - statusRank(b.status));

function failuresView(selection) {
  const rows = byStatus(report.failures.filter(selection.accepts));
  if (!rows.length) return emptyCard("No variant failed", "Every variant that was tried here built, ran and passed verification.");
  const section = (title, explanation, members) =>
    card(
      heading(title, explanation),
      members.length > 0 &&
        table(
          [
            ...identityColumns(),
            { title: "Kernel", value: (row) => row.kernel, kind: "secondary" },
            { title: "Status", value: (row) => row.status, cell: (row) => statusBadge(row.status), kind: "secondary" },
            numberColumn("Variants", (row) => row.count, formatCount, "secondary"),
            { title: "First reason", value: (row) => row.reason, cell: (row) => html("code", "", shorten(row.reason, 240)), kind: "prose" },
          ],
          members,
        ),
    );
  const failed = rows.filter((row) => row.status !== "skipped");
  const skipped = rows.filter((row) => row.status === "skipped");
  return [
    failed.length
      ? section("Failed variants", "A variant that fails is never timed and never wins. Each case's page has every reason in full.", failed)
      : section("No variant failed", "Every variant that ran here passed verification.", []),
    skipped.length > 0 && section("Skipped variants", "The search proposed these, but they ask for more than the device offers.", skipped),
  ];
}

// Of one case, in full.
function failuresCard(variants) {
  const failed = byStatus(variants.filter((variant) => variant.status !== "ok"));
  if (!failed.length) return null;
  const groups = [...groupBy(failed, ({ status, kernel }) => `${status} ${kernel}`).values()];
  const describe = ([reason, members]) =>
    html(
      "div",
      "failure",
      html("pre", "", reason),
      members.slice(0, 5).map((variant) => html("div", "", settingsList(variant.config))),
      members.length > 5 && html("div", "soft small", `and ${members.length - 5} more, listed under "All variants"`),
    );
  return card(
    heading("Failed and skipped variants", "None of these was timed."),
    groups.map((members, index) => {
      const { status, kernel } = members[0];
      const list = html("div", "stack");
      return html(
        "details",
        { open: status !== "skipped" && index < 3 && "" },
        html("summary", "", statusBadge(status), html("b", "", kernel), html("span", "soft", plural(members.length, "variant"))),
        list,
        inPortions(list, [...groupBy(members, (variant) => variant.reason)], 5, describe),
      );
    }),
  );
}
