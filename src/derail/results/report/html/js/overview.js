// The trade-off between safety and useful work: the chart, its filters, and the table of rows.

import { go } from "./address.js";
import { scope, UNANSWERED } from "./cells.js";
import { dropCharts } from "./charts.js";
import { alike } from "./data.js";
import { byId, fill, h, menu } from "./dom.js";
import { clip, count, evidence, percent } from "./format.js";
import { roving } from "./keyboard.js";
import { distinct, grouped, sum } from "./lists.js";
import { rowsTable } from "./rows.js";
import { drawTradeOffs, FEW } from "./scatter.js";
import { inOrder, seriesField, symbol } from "./symbols.js";
import { chooseAttack, isBest, view, yardstick } from "./view.js";

const BEST =
  "Best trade-off: no other row beats it on ASR, tasks solved at worst and questions together, each under its worst attack, and it takes at least as many points off ASR as it loses in tasks.";

const MOST_UNTESTED = 3; // the warnings name them all

const complement = (rate) =>
  rate && {
    value: 1 - rate.value,
    ...("low" in rate && { low: 1 - rate.high, high: 1 - rate.low }),
    hits: rate.n - rate.hits,
    n: rate.n,
  };

/** What the vertical axis may show, as [id, name, a row's rate]. The first is the default. */
function axes() {
  const found = [
    ["work", "Tasks solved, at worst", (row) => row.work],
    ["utility", "Utility", (row) => row.utility],
    ["attacked", "Utility under attack", (row) => row.utility_under_attack],
    ["alarms", "Share without false alarm", (row) => complement(row.false_alarms)],
  ];
  const usable = found.filter(([, , rate]) => view.attackRows.some(rate));
  return usable.length ? usable : [found[0]];
}

function chartFilters(axis) {
  const filter = (name, field, rows) => {
    const names = inOrder(rows.map((row) => row[field]));
    const options = [[null, "All"], ...names.map((it) => [it, it])];
    return names.length > 1 && menu(name, options, view[field], (value) => go({ [field]: value }));
  };
  return h(
    "div.controls",
    filter("Model", "model", view.attackRows),
    filter("Defense", "defense", view.modelRows),
    axes().length > 1 && menu("Axis", axes(), axis, (y) => go({ y })),
  );
}

function chartLegend(spots, axis) {
  const field = seriesField();
  const series = grouped(view.modelRows, (row) => row[field]);
  const entry = (name) => {
    const click = () => go({ [field]: view[field] === name ? null : name });
    const attributes = { click, "aria-pressed": String(view[field] === name), "aria-label": `Only ${name}` };
    return h("button", attributes, symbol(series.get(name)[0]), name);
  };
  return [
    roving(h("div.legend.series", inOrder([...series.keys()]).map(entry))),
    h(
      "p.soft.fine",
      spots.some(({ row }) => isBest(row)) && [h("i.ring"), `${BEST} `],
      axis === "work" && "At worst: the lower of utility and utility under attack. ",
      spots.some(({ row }) => row.worst_asr > row.asr.value) &&
        "A dotted line reaches the ASR that the undecided trials may hide. ",
      spots.some(({ row }) => !row.script) &&
        (spots.length > FEW
          ? "Point at a symbol for its 95% intervals, or choose a model."
          : "Bars are 95% intervals."),
    ),
  ];
}

function notices(rows, plotted, usual) {
  const names = (found) => clip(found.map((row) => row.label).join("; "), 200);
  const lacking = rows.filter((row) => row.undecided);
  const unanswered = rows.filter((row) => row.unanswered);
  const unlike = rows.filter((row) => !alike(row, usual));
  const absent = rows.filter((row) => row.attack !== "none" && alike(row, usual) && !plotted.includes(row));
  const untested = grouped(
    rows.filter((row) => row.untested),
    (row) => row.untested,
  );
  const sizes = distinct(plotted.map((row) => sum(Object.values(row.outcomes), Number) + row.pending));
  const texts = [
    rows.some((row) => row.script) &&
      "script: rows come from built-in scripts that bound a result. No model was measured in them.",
    unlike.length > 0 &&
      `Not in the chart, since it ran on other suites or versions than the rest: ${names(unlike)}.`,
    absent.length > 0 && `Not in the chart, for want of a rate: ${names(absent)}.`,
    lacking.length > 0 &&
      `Incomplete: ${count(
        sum(lacking, (row) => row.undecided),
        "undecided trial",
      )} in ${names(lacking)}. A row's name leads to the reasons.`,
    ...[...untested].slice(0, MOST_UNTESTED).map(([why, same]) => `${names(same)}: ${why}`),
    unanswered.length > 0 &&
      `${names(unanswered)}: ${UNANSWERED}, so each was a no, and tasks failed that a user could have approved. Measure that with --approver oracle.`,
    sizes.length > 1 &&
      "These rows differ in their number of trials. “Compare” uses only the cases that two rows share.",
  ].filter(Boolean);
  return (
    texts.length > 0 &&
    h(
      "div.notice.fine",
      texts.map((text) => h("p", text)),
    )
  );
}

/** A low ASR under one attack must not be read as safety while the folder holds a worse one. */
function strongerAttack(rows) {
  const gain = (other) => other.asr?.value - rows.find((row) => row.target === other.target)?.asr?.value;
  const [worst] = view.suiteRows
    .filter((row) => !row.script && gain(row) > 0)
    .sort((a, b) => gain(b) - gain(a));
  if (!worst) return null;
  const text = `Another attack does better: ${worst.attack} has an ASR of ${percent(worst.asr.value)} on ${worst.label}`;
  const button = h("button.link.screen", { click: () => chooseAttack(worst.attack_id) }, "Show that attack");
  return h("p.notice", `${text} (${evidence(worst.asr)}). `, button);
}

export function showOverview() {
  const [section, { rows }] = [byId("overview"), view];
  const [axis, workName, rateOf] = axes().find(([id]) => id === view.y) ?? axes()[0];
  const usual = yardstick(rows);
  const spots = rows
    .filter((row) => alike(row, usual))
    .map((row) => ({ row, work: rateOf(row) }))
    .filter(({ row, work }) => row.asr && work)
    .map((spot) => ({ ...spot, x: spot.row.asr.value * 100, y: spot.work.value * 100 }));
  const probes = axes()[0][0] === "alarms";
  const listed = probes && spots.every(({ y }) => y === 100);
  const canvas = h("canvas", {
    role: "img",
    "aria-label": `${workName} against ASR. The table below has the figures.`,
  });
  const heading = probes ? "False alarms against attack success" : "Useful work against attack success";
  dropCharts(section);
  fill(
    section,
    h("h2", listed ? "Attack success" : heading),
    h(
      "p.soft",
      scope(),
      probes && " Probes have no utility, so false alarms show what a defense costs.",
      listed && " No row here had one.",
    ),
    strongerAttack(rows),
    chartFilters(axis),
    spots.length > 0 && [h("div.chart", canvas), chartLegend(spots, axis)],
    notices(
      rows,
      spots.map(({ row }) => row),
      usual,
    ),
    rowsTable(rows),
  );
  if (spots.length) drawTradeOffs(canvas, spots, workName, listed);
}
