// What the tables have in common.

import { h } from "./dom.js";
import { percent, span } from "./format.js";
import { grouped, natural } from "./lists.js";
import { symbol } from "./symbols.js";
import { openCases, view } from "./view.js";

export const dash = () => h("span.soft", "–");
export const UNANSWERED = "nobody answered its questions";
export const figureOf = (row, measure) => row[measure] ?? row.asr_by_kind?.[measure];

export function who(row, remark = null) {
  const name = h("button.link", { click: () => openCases(row) }, row.label);
  const usual = suitesOf(row).join() === usualSuites(view.attackRows).join();
  const remarks = [
    row.script ? "a script, not a model" : remark,
    !usual && `on ${suitesOf(row).join(", ")}`,
    row.apart && "on another version of the suite",
    row.unanswered && UNANSWERED,
  ];
  const said = remarks.filter(Boolean).join("; ");
  return h("div.who", symbol(row), h("span", name, said && h("small", said)));
}

/** A rate, or the questions per task. */
export function figureCell(figure) {
  if (!figure) return dash();
  if ("total" in figure)
    return [h("strong", figure.value.toFixed(2)), h("small", `${figure.total}/${figure.n}`)];
  return [
    h("strong", percent(figure.value)),
    h("small", h("span", `${figure.hits}/${figure.n}`), " ", span(figure) && h("span", span(figure))),
  ];
}

/** The ASR, and how high the undecided trials could take it. */
export const asrCell = (row) => [
  figureCell(row.asr),
  row.worst_asr > row.asr?.value && h("small.lacking", `up to ${percent(row.worst_asr)}`),
];

export const countCell = (value) => h(value ? "span.lacking" : "span.soft", value);

export const suitesOf = (row) => (row.suites ?? []).toSorted(natural);

/** The suites that most of these summaries are of. */
export function usualSuites(rows) {
  const sets = [...grouped(rows, (row) => suitesOf(row).join("\n")).values()];
  return suitesOf(sets.sort((a, b) => b.length - a.length)[0][0]);
}

export function scope(rows = view.rows) {
  const suites = usualSuites(rows).join(", ");
  const weight = view.suite === "mean" ? "Each suite counts equally" : "Each case counts equally";
  const attack = rows[0].attack === "none" ? "No attack" : `Attack ${rows[0].attack}`;
  return suites ? `${attack}, on ${suites}. ${weight}.` : `${attack}, on ${view.suite}.`;
}
