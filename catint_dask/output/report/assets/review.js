// The review queue: one document at a time, by keyboard or by pointer.

function drawQueue() {
  const LISTED = 12;
  const [input, card] = [byId("queue-search"), byId("document")];
  let items = queue;
  let place = 0;
  let wholeCategory = false;

  fill(
    byId("queue-about"),
    queue.length
      ? "The documents that need a person. Those that teach catint the most come first."
      : "Nothing needs review.",
    queue.length < totals.review &&
      h(
        "b",
        {},
        ` This page has the first ${number(queue.length)} of ${number(totals.review)}; the rest are in review.csv.`,
      ),
  );
  byId("desk").hidden = !queue.length;

  function moveTo(wanted) {
    place = Math.max(0, Math.min(items.length - 1, wanted));
    wholeCategory = false;
    draw();
  }

  function decide(category) {
    const { id, source, caption } = items[place];
    // A decision about this one document would beat the pin that the person now wants for it.
    if (wholeCategory && decisions.about(items[place])?.id)
      decisions.remove(decisions.about(items[place]));
    if (wholeCategory) decisions.pin(source, category);
    else decisions.add({ id, source: source?.path ?? "", category, caption });
    const next = items.findIndex((item, at) => at > place && !decisions.about(item));
    moveTo(next < 0 ? place : next);
  }

  function accept(rank) {
    const suggestion = items[place].suggestions[rank];
    if (suggestion) decide(suggestion.destination.path);
  }

  function pick() {
    const { source, caption } = items[place];
    pickCategory(`File ${wholeCategory ? `all of ${source.path}` : `“${caption}”`} in`, decide);
  }

  function toggleScope() {
    wholeCategory = !wholeCategory && Boolean(items[place].source);
    draw();
  }

  function undo() {
    const undone = decisions.undo();
    if (!undone) return;
    const at = items.findIndex(({ id, source }) =>
      undone.id ? id === undone.id : source?.path === undone.source,
    );
    if (at >= 0) moveTo(at);
  }

  function listed(item, at) {
    const classes = `${at === place ? "current" : ""}.${decisions.about(item) ? "done" : ""}`;
    const onclick = () => {
      moveTo(at);
      card.focus({ preventScroll: true });
    };
    return h(
      `div.queued.${classes}`,
      { onclick },
      h("span.clipped", {}, item.caption),
      h(
        "span.share",
        {},
        decisions.about(item) ? "✓" : confidence(item.suggestions[0].thousandths),
      ),
    );
  }

  function details(item) {
    const decision = decisions.about(item);
    const choice = ({ destination, thousandths }, rank) =>
      h(
        `button.choice.${destination.path === decision?.category ? "chosen" : ""}`,
        { onclick: () => accept(rank) },
        h("kbd", {}, String(rank + 1)),
        h("span.stack", {}, destinationPath(destination.path), keywords(destination.keywords)),
        h("span.share", {}, meter(thousandths / 1000), confidence(thousandths)),
      );
    const isWebPage = /^https?:\/\//i.test(item.url ?? "");
    return [
      h("h3", {}, wholeWords(item.title) || item.id),
      h(
        "p.quiet.clipped",
        {},
        item.id !== item.url && [`Id ${item.id}`, item.url && " · "],
        isWebPage
          ? h("a", { href: item.url, target: "_blank", rel: "noreferrer" }, item.url)
          : item.url,
      ),
      item.text && h("p.text", {}, wholeWords(item.text)),
      h(
        "p",
        {},
        h("span.above", {}, item.source ? "Now in " : "In no source category"),
        item.source && sourcePath(item.source.path),
      ),
      h(
        "div.choices",
        {},
        item.suggestions.map(choice),
        h(
          "button.choice",
          { onclick: pick },
          h("kbd", {}, "/"),
          h("span", {}, "Another category…"),
        ),
      ),
      item.source &&
        h(
          "label.scope",
          {},
          h("input", { type: "checkbox", checked: wholeCategory, onchange: toggleScope }),
          `Apply to the whole source category${item.source.end > item.source.number + 1 ? " and those below it" : ""} `,
          `(${counted(item.source.documents, "document")})`,
        ),
      decision &&
        h(
          "p.verdict",
          {},
          decision.id ? "✓ Goes to " : "✓ Goes with its category to ",
          destinationPath(decision.category),
        ),
      h(
        "div.actions",
        {},
        h("button", { onclick: () => moveTo(place - 1), disabled: place === 0 }, "Previous"),
        h(
          "button",
          { onclick: () => moveTo(place + 1), disabled: place === items.length - 1 },
          "Next",
        ),
      ),
    ];
  }

  function draw() {
    const hadFocus = card.contains(document.activeElement);
    const first = Math.max(0, Math.min(place - 3, items.length - LISTED));
    fill(
      byId("queue-list"),
      items.slice(first, first + LISTED).map((item, at) => listed(item, first + at)),
    );
    fill(
      byId("queue-place"),
      items.length > 0 &&
        `${number(place + 1)} of ${number(items.length)}, ${number(items.filter(decisions.about).length)} decided`,
    );
    fill(card, items.length ? details(items[place]) : h("p.empty", {}, "No document matches."));
    if (hadFocus) card.focus({ preventScroll: true });
  }

  function actionFor({ key, target, repeat }) {
    const letter = key.toLowerCase();
    if (letter === "s") return decisions.save;
    if (letter === "u") return undo;
    // A stray key must not decide about a document that is out of sight.
    const { top, bottom } = card.getBoundingClientRect();
    if (!items.length || bottom < 100 || top > innerHeight - 100) return undefined;
    const rank = key === "Enter" && target === card ? 1 : Number(key);
    if (rank >= 1) return () => repeat || accept(rank - 1); // a key held down decides once
    const [next, previous] = [() => moveTo(place + 1), () => moveTo(place - 1)];
    const onCard = target === card && { arrowdown: next, arrowup: previous };
    return { "/": pick, w: toggleScope, j: next, k: previous, ...onCard }[letter];
  }

  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest("input:not([type=checkbox]), select, dialog");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  input.oninput = () => {
    items = search(queue, input.value, (item) =>
      [item.id, item.title, item.text, item.source?.path].join(" "),
    );
    moveTo(0);
  };
  input.onkeydown = (event) => event.key === "Enter" && card.focus();
  decisions.onChange(draw);
  draw();
}
