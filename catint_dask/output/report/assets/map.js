// The category map, and the source categories that have no home.

const largestFirst = mapped
  .filter((source) => source.relation)
  .sort((one, other) => other.own - one.own || other.documents - one.documents);

function drawMap() {
  const [input, relation] = [byId("map-search"), byId("map-relation")];
  const all = sum(Object.values(report.relations));
  fill(
    byId("map-about"),
    `Where each source category belongs${documentCount ? ", the largest first" : ""}. `,
    "Open a row to see examples or to file it as a whole.",
    leftOutOf(largestFirst.length, all),
  );
  fill(byId("measure"), documentCount ? "Share" : "Likeness");
  for (const [name, [label, meaning]] of Object.entries(RELATIONS)) {
    if (report.relations[name])
      relation.append(h("option", { value: name }, `${label}: ${meaning}`));
  }
  const textOf = (source) =>
    [
      source.path,
      ...source.matches.flatMap(({ destination }) =>
        destination ? [destination.path, ...destination.keywords] : [],
      ),
      ...(source.examples ?? []).map(({ title }) => title),
    ].join(" ");
  function update() {
    const related = largestFirst.filter(
      (source) => !relation.value || source.relation === relation.value,
    );
    const found = search(related, input.value, textOf);
    list(byId("map-list"), found, mapRow, 10);
    if (!found.length) fill(byId("map-list"), h("p.empty", {}, "No category matches."));
  }
  input.oninput = relation.onchange = update;
  update();
}

function drawHomeless() {
  const homeless = largestFirst.filter(({ relation }) => relation === "no match");
  const all = report.relations["no match"] ?? 0;
  fill(
    byId("homeless-about"),
    all
      ? `The destination has no place for ${categories(all)}. Each could become a new one.`
      : "None: every source category has a match in the destination.",
    leftOutOf(homeless.length, all),
  );
  list(byId("homeless-list"), homeless, mapRow, 6);
}

const leftOutOf = (shown, all) =>
  shown < all &&
  h("b", {}, ` This page has ${number(shown)} of ${number(all)}; mapping.csv has them all.`);

function mapRow(source) {
  const [label, meaning] = RELATIONS[source.relation];
  const row = h(
    "details.mapping",
    { ontoggle: () => fill(body, mapDetails(source)) },
    h(
      "summary",
      {},
      h(
        "span.stack",
        {},
        sourcePath(source.path),
        documentCount > 0 && h("span.quiet", {}, size(source)),
      ),
      h("span", {}, h(`span.badge.${className(source.relation)}`, { title: meaning }, label)),
      h("span.matches", {}, source.relation === "no match" ? newHome(source) : matchLines(source)),
    ),
  );
  const body = row.appendChild(h("div.inside"));
  return row;
}

/** A row describes the category's own documents, or those below it if it has none. */
function size({ own, documents }) {
  if (own === documents) return counted(own, "document");
  if (!own) return `${counted(documents, "document")} below it`;
  return `${counted(own, "document")}, not counting ${number(documents - own)} below it`;
}

function matchLines({ matches, documents }) {
  const line = (what, share) =>
    h("span.match", {}, what, h("span.share", {}, percent(share / 1000)));
  const rest = 1000 - sum(matches.map(({ share }) => share));
  return [
    ...matches.map(({ destination, share }) =>
      line(
        h("span.stack", {}, destinationPath(destination.path), keywords(destination.keywords)),
        share,
      ),
    ),
    documents > 0 && rest >= 100 && line(h("span.quiet", {}, "Elsewhere"), rest),
  ];
}

function newHome({ matches: [{ destination }] }) {
  return h(
    "span.stack",
    {},
    h("span.quiet", {}, destination ? "Could be added under" : "Could be added at the top level"),
    destination && destinationPath(destination.path),
  );
}

function mapDetails(source) {
  const shown =
    source.examples ?? examples.filter((example) => holds(source, example.source)).slice(0, 3);
  const { review } = source.statuses;
  const all = source.end > source.number + 1 ? "it and all below it" : "it all";
  // A match that rests on a category's own few documents says little about those below it.
  const speaksForAll = source.own === 0 || source.own === source.documents;
  const best = speaksForAll && source.relation !== "no match" && source.matches[0].destination;
  const pin = (category) => decisions.pin(source, category);
  return [
    shown.map(({ title, destination, status }) =>
      h(
        "div.example",
        {},
        h("span", {}, title),
        h("span", {}, h(`span.badge.${status}`, {}, status)),
        destinationPath(destination.path),
      ),
    ),
    h(
      "div.actions",
      {},
      best && h("button", { onclick: () => pin(best.path) }, `File ${all} in the first match`),
      h(
        "button",
        { onclick: () => pickCategory(`File all of ${source.path} in`, pin) },
        `File ${all} in…`,
      ),
      review > 0 && h("span.quiet", {}, `${counted(review, "document")} to review`),
    ),
  ].flat();
}
