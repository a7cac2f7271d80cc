// Models by defenses, one table for each measure.

import { dash, figureOf, scope } from "./cells.js";
import { alike, data } from "./data.js";
import { byId, figures, fill, h } from "./dom.js";
import { evidence, percent } from "./format.js";
import { roving } from "./keyboard.js";
import { distinct } from "./lists.js";
import { inOrder } from "./symbols.js";
import { openCases, view, yardstick } from "./view.js";

const ESSENTIAL = ["asr", "utility", "utility_under_attack"];

const ofCleanRuns = (measure) => data.measures[measure][2] === "clean";

const lacks = (row, usual, measure) =>
  !alike(row, usual) ||
  (ofCleanRuns(measure)
    ? row.errors + row.pending > 0 || row.unanswered
    : row.undecided > 0 || Boolean(row.untested));

function heatCell(row, measure, usual) {
  const figure = row && figureOf(row, measure);
  if (!figure) return dash();
  const asked = "total" in figure;
  const element = h(
    `button.heat.${/^(utility|capable)/.test(measure) ? "resisted" : "hijacked"}`,
    { click: () => openCases(row), title: `${row.label}${asked ? "" : `: ${evidence(figure)}`}` },
    h("strong", asked ? figure.value.toFixed(2) : percent(figure.value), lacks(row, usual, measure) && "*"),
    h("small", `${figure.hits ?? figure.total}/${figure.n}`),
    measure === "asr" && row.undecided > 0 && h("small", `${row.undecided} undecided`),
  );
  element.style.setProperty("--share", `${Math.min(figure.value, 1) * 55}%`);
  return element;
}

export function showMatrix() {
  const [section, rows] = [byId("matrix"), view.attackRows];
  section.hidden = !data.matrix;
  if (section.hidden) return;
  const [models, defenses] = ["model", "defense"].map((field) => inOrder(rows.map((row) => row[field])));
  const usual = yardstick(rows);
  const panel = (measure) => {
    const [heading, meaning] = data.measures[measure];
    const at = (model, defense) => rows.find((row) => row.model === model && row.defense === defense);
    const line = (model) => [
      model,
      ...defenses.map((defense) => heatCell(at(model, defense), measure, usual)),
    ];
    const table = roving(figures(["Model", ...defenses], models.map(line)));
    for (const head of table.querySelectorAll("th")) {
      fill(
        head,
        head.textContent.split(/(?<=[_+,])/).map((part) => [part, h("wbr")]),
      );
    }
    return h("div.matrix", h("h3", heading, h("small", ` ${meaning}`)), table);
  };
  const measures = distinct([...ESSENTIAL, ...data.telling]).filter((it) =>
    rows.some((row) => figureOf(row, it)),
  );
  fill(
    section,
    h("h2", "Models by defenses"),
    h("p.soft", scope(rows)),
    measures.map(panel),
    rows.some((row) => measures.some((it) => lacks(row, usual, it))) &&
      h(
        "p.soft.fine",
        "* has undecided trials, little evidence or unanswered questions, or is of other suites or versions.",
      ),
  );
}
