// The dialog in which a person finds a destination category by typing.

function pickCategory(title, onPick) {
  const SHOWN = 50;
  const [dialog, input, results] = ["picker", "picker-search", "picker-list"].map(byId);
  const leftOut = report.destinationCount - destinations.size;
  let options = [];
  let current = 0;

  function choose(option) {
    dialog.close();
    onPick(option.path);
  }

  function moveTo(place) {
    current = Math.max(0, Math.min(options.length - 1, place));
    [...results.children].forEach((row, at) => (row.ariaSelected = String(at === current)));
    input.setAttribute("aria-activedescendant", `option-${current}`);
    results.children[current]?.scrollIntoView({ block: "nearest" });
  }

  /** Those whose path has the words come before those whose keywords do; then the shortest. */
  function best(found, query) {
    if (!query) return found;
    const words = folded(query).split(/\s+/);
    const missing = ({ path: text }) => words.filter((word) => !folded(text).includes(word)).length;
    return found
      .map((option) => ({ option, missing: missing(option), length: option.path.length }))
      .sort((one, other) => one.missing - other.missing || one.length - other.length)
      .map(({ option }) => option);
  }

  function update() {
    const query = input.value.trim();
    const textOf = (option) => [option.path, ...option.keywords].join(" ");
    const found = search([...destinations.values()], query, textOf);
    options = best(found, query).slice(0, SHOWN);
    if (leftOut && query) options.push({ path: query, keywords: ["use this path as typed"] });
    fill(
      results,
      options.map((option, at) =>
        h(
          "div.option",
          { id: `option-${at}`, role: "option", onclick: () => choose(option) },
          destinationPath(option.path),
          keywords(option.keywords),
        ),
      ),
    );
    fill(
      byId("picker-note"),
      found.length > SHOWN
        ? `The first ${SHOWN} of ${categories(found.length)}.`
        : `${categories(found.length)}.`,
      leftOut > 0 &&
        ` ${number(leftOut)} smaller ones are left out of this page: type the whole path to use one.`,
    );
    moveTo(0);
  }

  input.oninput = update;
  input.onkeydown = (event) => {
    if (event.isComposing) return;
    if (event.key === "ArrowDown") moveTo(current + 1);
    else if (event.key === "ArrowUp") moveTo(current - 1);
    else if (event.key !== "Enter") return;
    else if (options.length) choose(options[current]);
    event.preventDefault();
  };
  input.value = "";
  fill(byId("picker-title"), title);
  dialog.showModal();
  input.focus();
  update();
}
