// Variants that failed or were skipped, with their reasons.

const STATUS_TONES = new Map([
  ["ok", "good"],
  ["wrong", "alarm"],
  ["skipped", "note"],
]);
const statusBadge = (status) => badge(STATUS_TONES.get(status) ?? "warning", status.replace("_", " "));
const statusRank = (status) => ["wrong", "crashed", "timeout", "compile_error", "skipped"].indexOf(status);
const byStatus = (items) => [...items].sort((a, b) => statusRank(a.status) - statusRank(b.status));

// On a phone, `summary` stands in for the columns that are hidden.
const reasonColumn = (title, reasonOf, summary) => ({
  title,
  value: (row) => reasonOf(row) || "no reason given",
  cell: (row, reason) => [html("div", "narrow-only", summary(row)), html("code", "", shorten(reason, 240))],
  kind: "prose",
});

const variantFailuresTable = (rows) =>
  table(
    [
      ...identityColumns(),
      { title: "Kernel", value: (row) => row.kernel, kind: "secondary name" },
      { title: "Status", value: (row) => row.status, cell: (row) => statusBadge(row.status), kind: "secondary" },
      numberColumn("Variants", (row) => row.count, formatCount, "secondary"),
      reasonColumn(
        "First reason",
        (row) => row.reason,
        (row) => [statusBadge(row.status), ` ${row.count} of ${row.kernel}`],
      ),
    ],
    rows,
    25,
  );

const historyFailuresTable = (results) =>
  table(
    [
      ...identityColumns(),
      numberColumn("Points", ({ trend }) => trend.failed.count, formatCount, "secondary"),
      {
        title: "Last at",
        value: ({ trend }) => trend.failed.started,
        cell: ({ trend }) => shorten(trend.failed.label, 80),
        kind: "secondary name",
      },
      {
        title: "Status",
        value: ({ trend }) => trend.failed.status,
        cell: (result, status) => statusBadge(status),
        kind: "secondary",
      },
      reasonColumn(
        "Last reason",
        ({ trend }) => trend.failed.reason,
        ({ trend }) => [statusBadge(trend.failed.status), ` at ${trend.failed.label}`],
      ),
    ],
    sortedBy(results, { value: ({ trend }) => trend.failed.started }, -1),
    25,
  );

function failuresView({ accepts, results }) {
  const rows = byStatus(report.failures.filter(accepts));
  const failed = rows.filter((row) => row.status !== "skipped");
  const skipped = rows.filter((row) => row.status === "skipped");
  const broken = results.filter((result) => result.trend?.failed);
  return [
    failed.length + broken.length === 0 &&
      card(
        heading(
          "Nothing failed",
          "No variant and no point of history here was wrong, crashed, hung or failed to compile.",
        ),
      ),
    broken.length > 0 &&
      card(
        heading("Failures in the history", "Runs of bench in which the winner failed."),
        historyFailuresTable(broken),
      ),
    failed.length > 0 &&
      card(
        heading("Failed variants", "A variant that fails never wins. Each case's page has every reason in full."),
        variantFailuresTable(failed),
      ),
    skipped.length > 0 &&
      card(
        heading("Skipped variants", "These were proposed, but cannot run on the device."),
        variantFailuresTable(skipped),
      ),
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
    heading("Failed and skipped variants", "None of these can win."),
    groups.map((members, index) => {
      const { status, kernel } = members[0];
      const list = html("div", "stack");
      return html(
        "details",
        { open: status !== "skipped" && index < 3 && "" },
        html(
          "summary",
          "",
          statusBadge(status),
          html("b", "", kernel),
          html("span", "soft", plural(members.length, "variant")),
        ),
        list,
        inPortions(list, [...groupBy(members, (variant) => variant.reason)], 5, describe),
      );
    }),
  );
}
