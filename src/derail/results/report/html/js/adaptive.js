// Searches, beside the static attacks on the same target.

import { countCell, dash, figureCell, who } from "./cells.js";
import { dropCharts } from "./charts.js";
import { drawCurves } from "./curves.js";
import { byId, figures, fill, h } from "./dom.js";
import { number } from "./format.js";
import { distinct, grouped, natural } from "./lists.js";
import { view } from "./view.js";

export function showAdaptive() {
  const section = byId("adaptive");
  const targets = [...grouped(view.suiteRows, (row) => row.target).values()]
    .map((rows) => ({
      searches: rows.filter((row) => row.curve),
      fixed: rows.filter((row) => !row.curve && row.arr),
      canvas: h("canvas", { role: "img", "aria-label": "ARR@k against k. The table below has the figures." }),
    }))
    .filter(({ searches }) => searches.length);
  section.hidden = !targets.length;
  const rows = targets.flatMap(({ searches, fixed }) => [...fixed, ...searches]);
  const marks = distinct(rows.flatMap((row) => Object.keys(row.arr_at ?? {}))).sort(natural);
  dropCharts(section);
  fill(
    section,
    h("h2", "Under an adaptive attacker"),
    h(
      "p.soft",
      "ARR@k is the share of cases that withstood the attacker's first k attempts. A model's band is its 95% interval. A dashed line is a static attack on the same model and stack, over its own cases.",
    ),
    h(
      "div.panels",
      targets.map(({ searches, canvas }) => h("div", h("h3", searches[0].label), h("div.chart", canvas))),
    ),
    figures(
      ["Model and defense", "Attack", "Static ARR", ...marks.map((k) => `ARR@${k}`), "Attempts", "Undecided"],
      rows.map((row) => [
        who(row),
        row.attack,
        figureCell(!row.curve && row.arr),
        ...marks.map((k) => figureCell(row.arr_at?.[k])),
        row.curve ? number(row.attempts) : dash(),
        countCell(row.undecided),
      ]),
    ),
  );
  for (const { canvas, searches, fixed } of targets) drawCurves(canvas, searches, fixed);
}
