// The run's data, turned from columns into objects that point at each other.

const report = JSON.parse(byId("data").textContent);

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, row) =>
    Object.fromEntries(names.map((name) => [name, columns[name][row]])),
  );
}

const byNumber = (rows) => new Map(rows.map((row) => [row.number, row]));
const byStatus = (values) =>
  Object.fromEntries(report.statuses.map((name, at) => [name, values[at]]));

const sources = byNumber(rowsOf(report.sources));
const destinations = byNumber(rowsOf(report.destinations));
const spread = byStatus(report.spread);
const totals = byStatus(report.spread.map(sum));
const documentCount = sum(Object.values(totals));

/** Categories are numbered depth first, so a branch is a range. */
const holds = (branch, category) =>
  branch.number <= category?.number && category.number < branch.end;

const mapped = rowsOf(report.map).map(({ source, statuses }) =>
  Object.assign(sources.get(source), { statuses: byStatus(statuses), matches: [] }),
);
for (const { source, destination, share, relation } of rowsOf(report.matches)) {
  sources.get(source).relation ??= relation;
  sources.get(source).matches.push({ destination: destinations.get(destination), share });
}

const examples = rowsOf(report.examples).map((example) => ({
  title: example.title,
  source: sources.get(example.source),
  destination: destinations.get(example.destination),
  status: report.statuses[example.status],
}));
for (const example of examples) (example.source.examples ??= []).push(example);

const queue = rowsOf(report.queue).map((item) => ({
  ...item,
  caption: item.title || item.text || item.id,
  source: sources.get(item.source),
  suggestions: item.categories.map((category, rank) => ({
    destination: destinations.get(category),
    thousandths: item.confidences[rank],
  })),
}));

const OUTCOMES = {
  auto: ["Filed automatically", `confidence of ${percent(report.minConfidence)} or more`],
  linked: ["Already there", "listed in both catalogs"],
  corrected: ["Corrected", "one by one, by a person"],
  pinned: ["Pinned", "by category, by a person"],
  review: ["To review", "suggested, but not sure"],
};

const RELATIONS = {
  same: ["Same", "matches one category"],
  narrower: ["Narrower", "fits inside one category"],
  split: ["Split", "spreads over several"],
  "no match": ["No match", "may need a new category"],
};

const sourcePath = (text) => path(text, report.separators[0]);
const destinationPath = (text) => path(text, report.separators[1]);
const className = (word) => word.replace(" ", "-");
