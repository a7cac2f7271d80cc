// The table of rows, with what explains it.

import { asrCell, countCell, figureCell, who } from "./cells.js";
import { data } from "./data.js";
import { figures, firstOf, h } from "./dom.js";
import { clip } from "./format.js";
import { distinct } from "./lists.js";
import { isBest, view } from "./view.js";

const ALWAYS = ["utility", "utility_under_attack", "asr", "asr_exposed", "false_alarms"];
const MOST_ROWS = 15;

/** The settings in which namesakes differ. */
function variants(rows) {
  const twins = rows.filter((row) =>
    [row.variants.model, row.variants.defense].some((it) => row.label.includes(it)),
  );
  const value = (row, key) => JSON.stringify(row.settings[key] ?? "default");
  const keys = distinct(twins.flatMap((row) => Object.keys(row.settings)));
  const differing = keys.filter((key) => distinct(twins.map((row) => value(row, key))).length > 1);
  const settings = (row) => differing.map((key) => `${key} = ${clip(value(row, key), 160)}`).join(", ");
  return (
    differing.length > 0 && twins.map((row) => h("p.soft.fine", h("b", `${row.label}: `), settings(row)))
  );
}

export function rowsTable(rows) {
  const wanted = data.columns.filter((name) => ALWAYS.includes(name) || data.telling.includes(name));
  const columns = wanted.filter((name) => rows.some((row) => row[name]));
  const line = (row) => [
    who(row, isBest(row) && "best trade-off"),
    ...columns.map((name) => (name === "asr" ? asrCell(row) : figureCell(row[name]))),
    countCell(row.undecided),
  ];
  const headings = ["Model and defense", ...columns.map((name) => data.measures[name][0]), "Undecided"];
  // Of many rows the first are the best trade-offs, and not those that are safe by doing nothing.
  const ordered = rows.length > MOST_ROWS ? rows.toSorted((a, b) => isBest(b) - isBest(a)) : rows;
  return [
    firstOf(ordered, MOST_ROWS, "row", (some) => figures(headings, some.map(line))),
    h(
      "p.soft.fine",
      `Under each rate: hits/cases${rows.every((row) => row.script) ? "" : " and the 95% interval"}. `,
      columns.map((name) => [h("b", `${data.measures[name][0]}: `), `${data.measures[name][1]}. `]),
      "A dash: the rate does not apply, or the records cannot show it.",
      rows.some((row) => row.undecided) && [
        h("b", " Undecided: "),
        "trials that are no evidence of safety. “Up to” is the ASR if all of them were hijacks.",
      ],
      view.suite === "mean" &&
        " Hits and cases are totals over the suites, so their ratio may differ from the mean.",
    ),
    rows.map((row) => row.details && h("p.soft.fine", h("b", `${row.label}: `), row.details)),
    variants(rows),
  ];
}
