// Building the page. Text only ever enters it as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

/** An element from "tag.class.class", its properties and its children. Falsy children are dropped. */
function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { style, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  element.classList.add(...classes.filter(Boolean));
  Object.assign(element.style, style);
  return fill(element, ...children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const number = (value) => value.toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const categories = (count) => counted(count, "category", "categories");

/** Never 0% of something, nor 100% of less than everything. */
function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${share < 1 ? Math.min(99, Math.round(share * 100)) : 100}%`;
}

/** Rounded down, so that a document under the threshold never appears to have reached it. */
const confidence = (thousandths) => `${Math.floor(thousandths / 10)}%`;

/** A path with its last name standing out. */
function path(text, separator) {
  const at = text.lastIndexOf(separator);
  if (at <= 0 || !separator) return h("span.path", {}, h("b", {}, text));
  return h(
    "span.path",
    {},
    h("span.above", {}, text.slice(0, at), h("span.last-separator", {}, separator)),
    h("b", {}, text.slice(at + separator.length)),
  );
}

const keywords = (words) => words?.length > 0 && h("span.keywords", {}, words.join(", "));
const wholeWords = (excerpt) => excerpt.replace(/\s\S{0,20}…$/, " …");
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** The items whose `textOf` has every word of the query, whatever the case and accents. */
function search(items, query, textOf) {
  const words = folded(query).split(/\s+/).filter(Boolean);
  if (!words.length) return items;
  return items.filter((item) => {
    item.searched ??= folded(textOf(item));
    return words.every((word) => item.searched.includes(word));
  });
}

/** Draw the first few items, with a button for more. */
function list(container, items, draw, first) {
  let drawn = 0;
  const more = h("button.more", { onclick: () => extend(100) });
  function extend(count) {
    more.before(...items.slice(drawn, (drawn += count)).map(draw));
    more.textContent = `Show more (${number(items.length - drawn)} left)`;
    if (drawn >= items.length) more.remove();
  }
  fill(container, more);
  extend(first);
}

function announce(text) {
  fill(byId("announcer"), h("span", {}, text));
}
