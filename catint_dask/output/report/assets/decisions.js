// A person's decisions: each is {id, source, category, caption}, and one with no id is a pin.

const decisions = (() => {
  const storageKey = `catint-${report.key}`;
  const subject = ({ id, source }) => (id ? `id ${id}` : `pin ${source}`);
  const sourcesByPath = new Map([...sources.values()].map((source) => [source.path, source]));
  const history = [];
  const listeners = [];
  let made = new Map();
  let pins = [];
  let unsaved = false;

  function set(all) {
    made = new Map(all.map((decision) => [subject(decision), decision]));
    pins = [...made.values()]
      .filter(({ id, source }) => !id && sourcesByPath.has(source))
      .map((pin) => ({ pin, branch: sourcesByPath.get(pin.source) }))
      .sort((one, other) => other.branch.number - one.branch.number); // the deepest pin wins
  }

  // The browser's storage keeps them through a reload or a crash. It may be full or forbidden.
  try {
    set(JSON.parse(localStorage.getItem(storageKey)) ?? []);
  } catch {}

  function change(all) {
    set(all);
    unsaved = made.size > 0;
    try {
      localStorage.setItem(storageKey, JSON.stringify([...made.values()]));
    } catch {}
    listeners.forEach((listener) => listener());
  }

  function replace(old, ...added) {
    history.push({ about: old, before: made.get(subject(old)) });
    change([...allBut(old), ...added]);
  }

  const allBut = (old) => [...made.values()].filter((other) => subject(other) !== subject(old));

  /** Quoted, and with an apostrophe before a formula: the rule of output/cells.py. */
  const cell = (text) => `"${text.replace(/^(?=[' ]*[=+\-@\t\r\n])/, "'").replaceAll('"', '""')}"`;

  addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

  return {
    all: () => [...made.values()],
    onChange: (listener) => listeners.push(listener),
    pinOver: (source) => pins.find(({ branch }) => holds(branch, source))?.pin,
    about: (item) => made.get(subject(item)) ?? decisions.pinOver(item.source),
    remove: (decision) => replace(decision),

    add(decision) {
      replace(decision, decision);
      announce(`${decision.caption} → ${decision.category}`);
    },

    pin: (source, category) =>
      decisions.add({ id: "", source: source.path, category, caption: `All of ${source.path}` }),

    /** Take back the last change, and return the decision that it was about. */
    undo() {
      if (!history.length) return undefined;
      const { about, before } = history.pop();
      change([...allBut(about), ...(before ? [before] : [])]);
      announce(`Undone: ${about.caption}`);
      return about;
    },

    save() {
      if (!made.size) return;
      const rows = decisions.all().map(({ id, source, category }) => [id, source, category]);
      const lines = ["id,source_category,correct_category", ...rows.map((row) => row.map(cell))];
      const file = new Blob([`\ufeff${lines.join("\r\n")}\r\n`], { type: "text/csv" });
      h("a", { href: URL.createObjectURL(file), download: "decisions.csv" }).click();
      unsaved = false;
      announce(`Downloading ${counted(made.size, "decision")} as decisions.csv`);
    },
  };
})();

function drawDecisions() {
  const all = decisions.all().reverse();
  byId("save").textContent = `Save ${all.length ? counted(all.length, "decision") : "decisions"}`;
  byId("save").disabled = byId("decided").hidden = !all.length;
  const row = (decision) =>
    h(
      "div.decision",
      {},
      h("span.clipped", {}, decision.caption),
      destinationPath(decision.category),
      h("button", { onclick: () => decisions.remove(decision) }, "Remove"),
    );
  list(byId("decision-list"), all, row, 5);
}
