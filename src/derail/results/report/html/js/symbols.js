// A colour and a shape for each defense, the same in the chart, its legend and the tables.

import { data } from "./data.js";
import { distinct, natural } from "./lists.js";

const SHAPES = [
  "M-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
  "M-5.5-5.5h11v11h-11z",
  "M0-7L7 5.5H-7z",
  "M0-7.5L7.5 0 0 7.5-7.5 0z",
  "M0 7L7-5.5H-7z",
  "M-2.3-7h4.6v4.7H7v4.6H2.3V7h-4.6V2.3H-7v-4.6h4.7z",
  "M0-8L2.3-2.9 7.6-2.5 3.6 1.2 4.7 6.5 0 3.8-4.7 6.5-3.6 1.2-7.6-2.5-2.3-2.9z",
  "M-6-3.5L-3.5-6 0-2.5 3.5-6 6-3.5 2.5 0 6 3.5 3.5 6 0 2.5-3.5 6-6 3.5-2.5 0z",
  "M7 0L-5.5 7V-7z",
  "M-7 0L5.5 7V-7z",
  "M-7.5-3h15v6h-15z",
];
const COLOURS = 10; // with the shapes, 110 different symbols

/** What the symbols tell apart: defenses, or models where all rows have the same stack. */
export const seriesField = () =>
  data.rows.some((row) => row.defense !== data.rows[0].defense) ? "defense" : "model";

/** With no defense first. */
export const inOrder = (names) =>
  distinct(names).sort((a, b) => (b === "none") - (a === "none") || natural(a, b));

let allSeries;

export function symbolOf(row) {
  allSeries ??= { field: seriesField(), names: inOrder(data.rows.map((it) => it[seriesField()])) };
  const index = allSeries.names.indexOf(row[allSeries.field]);
  return { shape: SHAPES[index % SHAPES.length], hue: `series-${index % COLOURS}` };
}

export function symbol(row) {
  const { shape, hue } = symbolOf(row);
  const [svg, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("viewBox", "-9 -9 18 18");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("symbol");
  svg.style.color = `var(--${hue})`;
  path.setAttribute("d", shape);
  svg.append(path);
  return svg;
}
