// Every string reaches the page through `h` or `fill`, as a text node or a plain attribute.

import { count } from "./format.js";

const INVISIBLE =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is its purpose
  /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;
export const visible = (text) =>
  String(text).replace(INVISIBLE, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(visible(child));
  }
  return element;
}

/** h("p.soft", {title: "..."}, child, ...). Children that are null, false or empty are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, visible(value));
  }
  return fill(element, children);
}

export const byId = (id) => document.getElementById(id);

/** A labelled menu of [value, text] options. */
export function menu(name, options, chosen, choose) {
  const change = (event) => choose(options[event.target.selectedIndex][0]);
  const items = options.map(([value, text]) => h("option", { selected: value === chosen }, text));
  return h("label", h("span", name), h("select", { change, "aria-label": name }, items));
}

/** Each cell carries its heading, which a narrow screen shows in place of the table's head. */
export function figures(headings, rows) {
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((heading) => h("th", { scope: "col" }, heading)),
    ),
  );
  const line = (cells) =>
    h(
      "tr",
      cells.map((content, at) => h("td", { "data-label": headings[at] }, content)),
    );
  return h("div.scroll", h("table.figures", head, h("tbody", rows.map(line))));
}

/** The first few, and the rest behind a line that says how many they are. */
export function firstOf(items, most, noun, show) {
  const rest = items.slice(most);
  const more =
    rest.length > 0 && h("details.more", h("summary", count(rest.length, `more ${noun}`)), show(rest));
  return [show(items.slice(0, most)), more];
}
