// From the address to the rows that it names. What it leaves out, or names wrongly, gets a default.

import { address, go } from "./address.js";
import { alike, data } from "./data.js";
import { distinct, grouped, sum } from "./lists.js";

export const view = {};

/** The widest view that leaves no target out. */
function leadingSuite() {
  const width = (rows) => distinct(rows.map((row) => row.target)).length + (rows[0].suites ? 0.5 : 0);
  return [...grouped(data.rows, (row) => row.suite)].sort(([, a], [, b]) => width(b) - width(a))[0][0];
}

/** The attack that most rows met, and of those the strongest. */
function leadingAttack(suiteRows) {
  const strength = (rows) => sum(rows, (row) => row.asr?.value ?? 0) / (rows.length + 1);
  const weight = (rows) => (rows[0].attack === "none" ? 0 : rows.length + strength(rows));
  return [...grouped(suiteRows, (row) => row.attack_id)].sort(([, a], [, b]) => weight(b) - weight(a))[0][0];
}

export function readView() {
  const asked = address();
  const known = (rows, field, value) => (rows.some((row) => row[field] === value) ? value : null);
  const suite = known(data.rows, "suite", asked.suite) ?? leadingSuite();
  const suiteRows = data.rows.filter((row) => row.suite === suite);
  const attack = known(suiteRows, "attack_id", asked.attack) ?? leadingAttack(suiteRows);
  const attackRows = suiteRows.filter((row) => row.attack_id === attack);
  attackRows.sort((x, y) => (x.worst_asr ?? 2) - (y.worst_asr ?? 2));
  const model = known(attackRows, "model", asked.model);
  const modelRows = attackRows.filter((row) => !model || row.model === model);
  const defense = known(modelRows, "defense", asked.defense);
  const rows = modelRows.filter((row) => !defense || row.defense === defense);

  const real = rows.filter((row) => !row.script);
  const leading = real.length ? real : rows;
  const bare = leading.findLast((row) => row.defense === "none" && row.asr) ?? leading.at(-1);
  const named = (setup) => suiteRows.find((row) => row.setup === setup);
  const a = named(asked.a) ?? bare;
  const others = [...attackRows.filter((row) => row.model === a.model), ...leading, ...rows, ...suiteRows];
  const rivals = others.filter((row) => row !== a);
  const b = named(asked.b) ?? rivals.find((row) => alike(a, row)) ?? rivals[0];
  const chosen = { suite, attack, model, defense, row: named(asked.row) ?? bare, a, b };
  Object.assign(view, chosen, {
    suiteRows,
    attackRows,
    modelRows,
    rows,
    y: asked.y,
    flow: asked.flow,
    only: asked.only,
  });
}

/** The chosen rows follow to the other attack, unless they were picked from a third. */
export function chooseAttack(attack) {
  const moved = (setup) => setup?.replace(`.${view.attack}`, `.${attack}`);
  const { row, a, b } = address();
  go({ attack, row: moved(row), a: moved(a), b: moved(b) });
}

export const openCases = (row) => go({ row: row.setup, flow: null, only: null, at: "cases" });
export const openRecord = (key) => go({ case: key, tab: null });

/** The changes to the address that show a row of any suite and attack. */
const aboutRow = (row) => ({
  suite: row.suite,
  attack: row.attack_id,
  row: row.setup,
  model: null,
  defense: null,
  flow: null,
  only: null,
});

/** The cases of a row of any suite and attack, or of one of its flows. */
export const openFlow = (row, flow) => go({ ...aboutRow(row), flow: flow?.name, at: "cases" });

/** A row that compares with most of these. Whatever does not compare with it is left out of a chart. */
export function yardstick(rows) {
  const peers = (row) => sum(view.attackRows, (other) => alike(row, other));
  return rows.toSorted((a, b) => a.apart - b.apart || peers(b) - peers(a))[0];
}

/** Among the rows of the chosen model, or among all. */
export const isBest = (row) => (view.model ? row.best_for_model : row.best);
