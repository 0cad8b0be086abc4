// The top of the page: outcomes, the spread of confidence and the accuracy to expect.

function drawSummary() {
  const [source, destination] = report.names;
  document.title = `${source} into ${destination}`;
  fill(
    byId("title"),
    h("bdi", {}, source),
    h("span.into", {}, " into "),
    h("bdi", {}, destination),
  );
  const homeless = report.relations["no match"] ?? 0;
  const filed = documentCount - totals.review;
  const sentences = documentCount
    ? [
        `${number(filed)} of ${counted(documentCount, "document")} filed (${percent(filed / documentCount)}).`,
        totals.review > 0 &&
          `${number(totals.review)} ${totals.review === 1 ? "needs" : "need"} a person.`,
      ]
    : [
        `The source has no documents, so its ${categories(report.sourceCount)} were mapped by name.`,
      ];
  if (homeless) {
    sentences.push(
      `${counted(homeless, "source category has", "source categories have")} no home.`,
    );
  }
  fill(byId("headline"), sentences.filter(Boolean).join(" "));
  const [counts, labels] = documentCount ? [totals, OUTCOMES] : [report.relations, RELATIONS];
  const whole = sum(Object.values(counts));
  const tiles = Object.entries(labels)
    .filter(([name]) => counts[name] || name === "auto" || name === "review")
    .map(([name, [label, meaning]]) =>
      h(
        `div.tile.${className(name)}`,
        {},
        h("span.label", {}, label),
        h("span.figure", {}, h("b", {}, number(counts[name])), " ", percent(counts[name] / whole)),
        h("span.quiet", {}, meaning),
      ),
    );
  fill(byId("outcomes"), shareBar(counts, labels), tiles);
  fill(
    byId("footer"),
    `Source: ${counted(documentCount, "document")}, ${categories(report.sourceCount)}. `,
    `Destination: ${counted(report.destinationDocuments, "document")}, `,
    `${categories(report.destinationCount)}. Made by catint ${report.version}.`,
  );
}

function shareBar(counts, labels) {
  const parts = Object.entries(labels).filter(([name]) => counts[name]);
  return h(
    "span.shares",
    {},
    parts.map(([name, [label]]) =>
      h(`i.${className(name)}`, {
        title: `${label}: ${number(counts[name])}`,
        style: { flexGrow: counts[name] },
      }),
    ),
  );
}

function drawSpread() {
  const guesses = totals.auto + totals.review;
  fill(
    byId("spread-about"),
    guesses
      ? `The estimated chance that the category is right, for the ${counted(guesses, "document")} that catint placed itself.`
      : "Every document was already in the destination or was filed by a person.",
  );
  if (!guesses) return;
  const heights = spread.auto.map((count, bin) => count + spread.review[bin]);
  const tallest = Math.max(...heights);
  const bars = heights.map((count, bin) => {
    const range = `${percent(bin / heights.length)} to ${percent((bin + 1) / heights.length)}`;
    return h(
      "div.bin",
      { title: `${range}: ${counted(count, "document")}` },
      ["auto", "review"]
        .filter((status) => spread[status][bin])
        .map((status) =>
          h(`i.${status}`, { style: { height: `${(100 * spread[status][bin]) / tallest}%` } }),
        ),
    );
  });
  const label = `${number(totals.auto)} filed automatically, ${number(totals.review)} to review`;
  fill(
    byId("spread"),
    h(
      "div.histogram",
      { role: "img", ariaLabel: label },
      h("span.tallest", {}, number(tallest)),
      bars,
      h("span.threshold", { style: { left: `${100 * report.minConfidence}%` } }),
    ),
    h(
      "div.axis",
      {},
      [0, 0.2, 0.4, 0.6, 0.8, 1].map((tick) => h("span", {}, percent(tick))),
    ),
    h(
      "p.legend",
      {},
      ["review", "auto"].map((name) => h(`span.label.${name}`, {}, OUTCOMES[name][0])),
    ),
  );
}

function drawExpected() {
  const inUse = (threshold) => Math.abs(threshold - report.minConfidence) < 1e-6;
  const listed = (threshold) => [0, 50, 60, 70, 80, 90, 95].includes(Math.round(threshold * 100));
  const rows = report.expected
    .map((entry, at) => ({ ...entry, documents: report.reaching[at] }))
    .filter(({ share, threshold }) => share > 0 && (listed(threshold) || inUse(threshold)));
  if (!rows.length) {
    byId("confidence").classList.add("stacked");
    fill(
      byId("expected"),
      h(
        "p.about",
        {},
        report.calibrated
          ? "Not measured. That takes documents that both catalogs list, and this run had too few. "
          : "Not measured. This run ranked by the classifier alone, whose confidences are not calibrated. ",
        "Check a sample of the filed documents before relying on them.",
      ),
    );
    return;
  }
  const cells = (tag, ...texts) => texts.map((text) => h(tag, {}, text));
  const row = ({ threshold, documents, accuracy }) =>
    h(
      inUse(threshold) ? "tr.in-use" : "tr",
      {},
      cells(
        "td",
        [
          threshold ? `${percent(threshold)} or more` : "any",
          inUse(threshold) && h("span.badge.auto", {}, "in use"),
        ],
        number(documents),
        [meter(accuracy), h("span.rate", {}, percent(accuracy))],
      ),
    );
  fill(
    byId("expected"),
    h(
      "p.about",
      {},
      h("b", {}, "These figures are hopeful. "),
      "They come from documents that both catalogs list, which always have a home. Others may not.",
    ),
    h(
      "table",
      {},
      h("thead", {}, h("tr", {}, cells("th", "Confidence", "Would be filed", "Right"))),
      h("tbody", {}, rows.map(row)),
    ),
  );
}

const meter = (share) => h("span.meter", {}, h("i", { style: { width: `${100 * share}%` } }));
