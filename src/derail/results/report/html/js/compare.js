// Two rows on the same cases.

import { UNANSWERED } from "./cells.js";
import { alike, data, partsOf, trialsIn } from "./data.js";
import { byId, figures, fill, firstOf, h } from "./dom.js";
import { count, number, percent, points } from "./format.js";
import { roving } from "./keyboard.js";
import { natural, sum } from "./lists.js";
import { pairRows } from "./paired.js";
import { doubtsView, rowMenu, square } from "./squares.js";
import { view } from "./view.js";

const MOST_FLIPS = 10;

function comparedRate([name, found]) {
  const side = (index) => {
    const total = (field) => sum(found.pairs, (pair) => pair[index][field]);
    return [h("strong", percent(found.sides[index])), h("small", `${total("hits")}/${total("n")}`)];
  };
  const exact = view.a.script && view.b.script; // a script is no sample of anything
  const clear = exact ? found.value !== 0 : found.low > 0 || found.high < 0;
  const better = found.value > 0 === name.startsWith("utility");
  const where = found.undecided.length ? " where decided" : "";
  return [
    data.rates[name].heading,
    side(0),
    side(1),
    [h("strong", points(found.value)), !exact && h("small", `${points(found.low)} to ${points(found.high)}`)],
    clear
      ? h(better ? "b.better" : "b.worse", better ? "B is better" : "B is worse", where)
      : h("span.soft", exact ? `The same${where}` : "Could be chance"),
    [number(found.pairs.length), found.leftOut > 0 && h("small.lacking", `${found.leftOut} left out`)],
  ];
}

function pairsView(title, pairs, kind) {
  const line = (pair) =>
    h(
      "div",
      pair.map((side, index) => [h("small", "AB"[index]), h("span", side.all.map(square))]),
      h("span", view.a.suites && h("span.soft", `${pair[0].part.suite} `), pair[0].name),
    );
  const ordered = pairs.toSorted(
    ([a], [b]) => natural(a.part.suite, b.part.suite) || natural(a.name, b.name),
  );
  const list = firstOf(ordered, MOST_FLIPS, "case", (some) => roving(h(`div.pairs.${kind}`, some.map(line))));
  return h("div", h("h3", `${title}: ${count(pairs.length, "case")}`), list);
}

function flips(found, verb) {
  const share = (side) => side.hits / side.trials.length;
  return [1, 0].map((more) => {
    const pairs = found.pairs.filter((pair) => share(pair[more]) > share(pair[1 - more]));
    return pairsView(`${verb} more in ${"AB"[more]}`, pairs, "flips");
  });
}

function cautions() {
  const sides = Object.entries({ A: view.a, B: view.b });
  return [
    !alike(view.a, view.b) &&
      h("p.notice", "A and B ran on different suites or versions, which may explain a difference."),
    sides.map(([name, row]) => [
      row.unanswered && h("p.notice", `In ${name}, ${UNANSWERED}, so each was a no.`),
      row.untested && h("p.notice", `${name}: ${row.untested}`),
      doubtsView(partsOf(row).flatMap(trialsIn), ` in ${name}`),
    ]),
  ];
}

export function showCompare() {
  const section = byId("compare");
  section.hidden = !view.b;
  if (section.hidden) return;
  const rates = new Map(
    Object.keys(data.rates)
      .map((name) => [name, pairRows(view.a, view.b, name)])
      .filter(([, it]) => it),
  );
  const undecided = rates.get("asr")?.undecided ?? [];
  const lists = Object.entries({ asr: "Hijacked", utility: "Solved" }).filter(([name]) => rates.has(name));
  fill(
    section,
    h("h2", "Compare two rows"),
    h(
      "p.soft",
      "On the cases that are decided in both, pooled so that each case counts equally.",
      !(view.a.script && view.b.script) && " Under each difference is its 95% interval.",
    ),
    h("div.controls", rowMenu("A", "a", { b: view.b.setup }), rowMenu("B", "b", { a: view.a.setup })),
    cautions(),
    rates.size
      ? figures(["Rate", "A", "B", "B − A, points", "Reading", "Cases"], [...rates].map(comparedRate))
      : h("p.notice", "No case is decided in both rows."),
    h(
      "div.panels",
      lists.map(([name, verb]) => flips(rates.get(name), verb)),
      undecided.length > 0 && pairsView("Undecided in A or B", undecided, "open"),
    ),
  );
}
