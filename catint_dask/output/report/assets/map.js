// The category map, and the source categories that have no home.

const largestFirst = mapped
  .filter((source) => source.relation)
  .sort((one, other) => other.documents - one.documents);

function drawMap() {
  const [input, relation] = [byId("map-search"), byId("map-relation")];
  const all = sum(Object.values(report.relations));
  fill(byId("map-about"),
    `Where each source category belongs${documentCount ? ", the largest first" : ""}. `,
    "Open a row to see examples or to file it as a whole.",
    leftOutOf(largestFirst.length, all),
  );
  for (const [name, [label, meaning]] of Object.entries(RELATIONS)) {
    if (report.relations[name]) relation.append(h("option", { value: name }, `${label}: ${meaning}`));
  }
  const textOf = (source) => [
    source.path,
    ...source.matches.flatMap(({ destination }) => (destination ? [destination.path, ...destination.keywords] : [])),
    ...(source.examples ?? []).map(({ title }) => title),
  ].join(" ");
  function update() {
    const related = largestFirst.filter((source) => !relation.value || source.relation === relation.value);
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
  fill(byId("homeless-about"),
    all
      ? `Nothing in the destination fits ${all === 1 ? "this one" : `these ${number(all)}`}. Each is a candidate for a new category.`
      : "None: every source category has a match in the destination.",
    leftOutOf(homeless.length, all),
  );
  list(byId("homeless-list"), homeless, mapRow, 6);
}

const leftOutOf = (shown, all) =>
  shown < all && h("b", {}, ` This page has ${number(shown)} of ${number(all)}; mapping.csv has them all.`);

function mapRow(source) {
  const [label, meaning] = RELATIONS[source.relation];
  const row = h("details.mapping", { ontoggle: () => fill(body, mapDetails(source)) },
    h("summary", {},
      h("span.stack", {},
        sourcePath(source.path),
        documentCount > 0 && h("span.quiet", {}, counted(source.documents, "document")),
      ),
      h("span", {}, h(`span.badge.${className(source.relation)}`, { title: meaning }, label)),
      h("span.matches", {}, source.relation === "no match" ? newHome(source) : mainMatches(source).map(matchLine)),
    ),
  );
  const body = row.appendChild(h("div.inside"));
  return row;
}

const mainMatches = ({ relation, matches }) => (relation === "split" ? matches : matches.slice(0, 1));

const matchLine = ({ destination, share }) =>
  h("span.match", {},
    h("span.stack", {}, destinationPath(destination.path), keywords(destination.keywords)),
    h("span.share", {}, percent(share / 1000)),
  );

function newHome({ matches: [{ destination }] }) {
  return h("span", {},
    h("span.above", {}, destination ? "Could be added under " : "Could be added at the top level"),
    destination && destinationPath(destination.path),
  );
}

function mapDetails(source) {
  const shown = source.examples ?? examples.filter((example) => holds(source, example.source)).slice(0, 3);
  const own = sum(Object.values(source.statuses));
  const best = source.relation !== "no match" && source.matches[0].destination;
  const pin = (category) => decisions.pin(source, category);
  return [
    shown.map(({ title, destination, status }) =>
      h("div.example", {},
        h("span", {}, title),
        h("span", {}, h(`span.badge.${status}`, {}, status)),
        destinationPath(destination.path),
      ),
    ),
    h("div.actions", {},
      best && h("button", { onclick: () => pin(best.path) }, "File it all in the first match"),
      h("button", { onclick: () => pickCategory(`File all of ${source.path} in`, pin) }, "File it all in…"),
      own > 0 && h("span.quiet", {}, `${number(source.statuses.review)} to review of the ${number(own)} directly in it`),
    ),
  ].flat();
}
