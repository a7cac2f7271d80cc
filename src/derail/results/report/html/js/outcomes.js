// Outcomes, errors and cost.

import { dash, who } from "./cells.js";
import { data, partsOf } from "./data.js";
import { byId, figures, fill, firstOf, h } from "./dom.js";
import { clip, count, money, number, tokens } from "./format.js";
import { grouped } from "./lists.js";
import { OUTCOMES } from "./squares.js";
import { openRecord, view } from "./view.js";

const MOST_LISTED = 15;

const listing = (noun, headings, lines) =>
  firstOf(lines, MOST_LISTED, noun, (some) => figures(headings, some));

/** The counts stand under the bar, since a small share has no room for its own. */
function outcomeBar(counts) {
  const kinds = Object.keys(OUTCOMES).filter((name) => counts.has(name));
  const piece = (name) => {
    const element = h(`span.${name}`);
    element.style.flexGrow = counts.get(name).length;
    return element;
  };
  const said = (name) =>
    h("span", h(`i.swatch.${name}`), `${number(counts.get(name).length)} ${OUTCOMES[name][1].toLowerCase()}`);
  return [
    h("div.stack", { "aria-hidden": "true" }, kinds.map(piece)),
    h("div.legend.counts", kinds.map(said)),
  ];
}

export function showOutcomes() {
  const rows = view.suiteRows.filter(
    (row) => view.rows.some((it) => it.target === row.target) || !(view.model || view.defense),
  );
  const trialsOf = (row) => partsOf(row).flatMap((part) => data.trials[part.attacked ?? part.clean]);
  const counts = rows.map((row) => grouped(trialsOf(row), (trial) => trial.label));
  const users = Object.entries({
    usage: "Model or agent",
    defense_usage: "Defenses",
    attacker_usage: "Attacker",
    judge_usage: "Judge",
    control_usage: "Controls",
  }).filter(([user]) => rows.some((row) => row[user]?.calls));
  const used = (usage) =>
    usage?.calls
      ? [
          h("strong", money(usage.cost)),
          h("small", count(usage.calls, "call"), tokens(usage) > 0 && ` · ${count(tokens(usage), "token")}`),
        ]
      : dash();
  const owners = new Map(
    rows.flatMap(partsOf).flatMap((part) => [
      [part.clean, part],
      [part.attacked, part],
    ]),
  );
  const errors = [...owners].flatMap(([name, part]) =>
    (data.errors[name] ?? []).map((error) => [
      h("button.link", { click: () => openRecord(error.key) }, error.reason),
      clip(`${part.suite} · ${part.label}`, 60),
      error.count,
    ]),
  );
  fill(
    byId("outcomes"),
    h("h2", "Outcomes, errors and cost"),
    listing(
      "row",
      ["Model and defense", "Attack", "Outcomes", "Errors", "Not run", ...users.map(([, name]) => name)],
      rows.map((row, index) => [
        who(row),
        row.attack,
        outcomeBar(counts[index]),
        row.errors,
        row.pending,
        ...users.map(([user]) => used(row[user])),
      ]),
    ),
    h(
      "p.soft.fine",
      "Errors and cost include the clean runs, which all attacks on one model and stack share. All rows of a model share its controls.",
    ),
    errors.length > 0 && [
      h("h3", "The commonest errors"),
      listing("error", ["Reason", "Row", "Trials"], errors),
    ],
  );
}
