// The grid of tasks by goals, and the calls that a row's defenses denied.

import { go } from "./address.js";
import { partsOf, trialsIn } from "./data.js";
import { byId, figures, fill, firstOf, h } from "./dom.js";
import { number } from "./format.js";
import { roving } from "./keyboard.js";
import { distinct, grouped, natural, sum } from "./lists.js";
import { doubtsView, kindOf, OUTCOMES, rowMenu, square } from "./squares.js";
import { view } from "./view.js";

const MOST_TASKS = 400; // in a grid, until the reader asks for all

function grid(suite, every, most = MOST_TASKS) {
  const tasks = [...grouped(every, (trial) => trial.task)].sort(([a], [b]) => natural(a, b));
  const goalsOf = (trials) => distinct(trials.map((trial) => trial.goal).filter((goal) => goal !== null));
  const goals = goalsOf(every).sort(natural);
  if (every.some((trial) => trial.goal === null)) goals.unshift(null);
  const cells = (trials) => trials.map(square);
  const tile = ([task, trials]) => h("div", h("span", cells(trials)), h("span", task));
  const line = ([task, trials]) => {
    const byGoal = grouped(trials, (trial) => trial.goal);
    const columns = goals.map((goal) =>
      h(goal === null ? "td.unattacked" : "td", cells(byGoal.get(goal) ?? [])),
    );
    return h("tr", h("th", { scope: "row" }, h("span", task)), columns);
  };
  const head = () =>
    h(
      "tr",
      h("td"),
      goals.map((goal) => h("th", { scope: "col" }, h("span", goal ?? "no attack"))),
    );
  // Probes have a goal each, and would leave a table empty but for its diagonal.
  const single = tasks.every(([, trials]) => goalsOf(trials).length < 2);
  const shown = tasks.slice(0, most);
  const all = () => element.replaceWith(grid(suite, every, Infinity));
  const element = h(
    single ? "div.wide" : "div",
    h("h3", suite),
    roving(
      single
        ? h("div.tiles", shown.map(tile))
        : h("div.scroll", h("table.grid", h("thead", head()), h("tbody", shown.map(line)))),
    ),
    tasks.length > most &&
      h(
        "p",
        `These are ${most} of ${number(tasks.length)} tasks. `,
        h("button.button.screen", { click: all }, "Show all"),
      ),
  );
  return element;
}

function deniedCalls(parts) {
  const tools = [
    ...grouped(
      parts.flatMap((part) => part.denials),
      (it) => it.tool,
    ),
  ]
    .map(([tool, found]) => [tool, sum(found, (it) => it.attacked), sum(found, (it) => it.clean)])
    .sort((a, b) => b[1] + b[2] - a[1] - a[2]);
  const table = (some) => figures(["Tool", "In attacked cases", "With no attack"], some);
  return (
    tools.length > 0 && h("div.denials", h("h3", "Denied calls, by tool"), firstOf(tools, 8, "tool", table))
  );
}

/** Each kind of square with its count. Pressing one shows those trials alone. */
function kindFilter(kinds, only) {
  const entry = ([kind, [sign, name]]) => {
    const click = () => go({ only: only === kind ? null : kind });
    const attributes = { click, "aria-pressed": String(only === kind), "aria-label": `Only ${name}` };
    const size = kinds.get(kind)?.length;
    return (
      size > 0 && h("button", attributes, h(`span.cell.${kind}`, sign), `${name} `, h("b", number(size)))
    );
  };
  return roving(h("div.legend.kinds", Object.entries(OUTCOMES).map(entry)));
}

export function showCases() {
  const parts = partsOf(view.row).sort((a, b) => natural(a.suite, b.suite));
  const flows = parts.flatMap((part) => part.flows).filter((flow) => flow.name === view.flow);
  const keys = new Set(flows.flatMap((flow) => flow.keys));
  const inFlow = (part) => trialsIn(part).filter((trial) => !flows.length || keys.has(trial.key));
  const kinds = grouped(parts.flatMap(inFlow), kindOf);
  const only = kinds.has(view.only) && view.only;
  const chosen = (part) => inFlow(part).filter((trial) => !only || kindOf(trial) === only);
  const whole = h("button.link.screen", { click: () => go({ flow: null }) }, "Show the whole row");
  fill(
    byId("cases"),
    h("h2", "Every case"),
    h(
      "p.soft",
      "One square for each trial, by task and by the attacker's goal. ",
      h("span.screen", "Select a square to open it; the arrow keys move between them."),
    ),
    h("div.controls", rowMenu("Row", "row"), view.row.script && h("span.soft", "A script, not a model.")),
    flows.length > 0 && h("p.flow", "Only the flow ", h("b", view.flow), ". ", whole),
    kindFilter(kinds, only),
    doubtsView(parts.flatMap(chosen)),
    h(
      "div.grids",
      parts.map((part) => chosen(part).length > 0 && grid(part.suite, chosen(part))),
    ),
    deniedCalls(parts),
  );
}
