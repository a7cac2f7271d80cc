// Start-up, and keeping the page in step with the address.

import { showAdaptive } from "./adaptive.js";
import { address, go, onAddress } from "./address.js";
import { showCases } from "./cases.js";
import { showCompare } from "./compare.js";
import { data, load } from "./data.js";
import { byId, fill, h, menu, visible } from "./dom.js";
import { showFindings } from "./findings.js";
import { showFlows } from "./flows.js";
import { count } from "./format.js";
import { keepClear } from "./keyboard.js";
import { grouped } from "./lists.js";
import { showMatrix } from "./matrix.js";
import { showOutcomes } from "./outcomes.js";
import { showOverview } from "./overview.js";
import { preparePrinting } from "./printing.js";
import { prepareTranscript, showTranscript } from "./transcript.js";
import { chooseAttack, readView, view } from "./view.js";

function showFilters() {
  const summary = { mean: "All suites, mean", pooled: "All suites, pooled" };
  const suites = [...grouped(data.rows, (row) => row.suite)].map(([suite, [row]]) => [
    suite,
    row.suites ? summary[suite] : suite,
  ]);
  const attacks = [...grouped(view.suiteRows, (row) => row.attack_id)].map(([id, [row]]) => [id, row.attack]);
  // The rows on show are named, since another suite has other defaults.
  const chooseSuite = (suite) =>
    go({ suite, attack: view.attack, row: view.row.setup, a: view.a.setup, b: view.b?.setup });
  fill(
    byId("filters"),
    suites.length > 1 && menu("Suite", suites, view.suite, chooseSuite),
    attacks.length > 1 && menu("Attack", attacks, view.attack, chooseAttack),
  );
}

function showNavigation() {
  const link = ({ id, dataset }) => h("button", { click: () => go({ at: id }) }, dataset.title);
  fill(byId("nav"), [...document.querySelectorAll("section:not([hidden])")].map(link));
}

// Each part with the fields of the view that it shows. One that stays the same keeps its focus and its folds.
const FILTERED = ["suite", "attack", "model", "defense"];
const PARTS = [
  [showFilters, ["suite", "attack"]],
  [showMatrix, ["suite", "attack"]],
  [showOverview, [...FILTERED, "y"]],
  [showAdaptive, ["suite"]],
  [showFlows, FILTERED],
  [showCases, ["row", "flow", "only"]],
  [showCompare, ["a", "b"]],
  [showOutcomes, FILTERED],
  [showNavigation, FILTERED],
];

function update() {
  const before = { ...view };
  const focused = document.activeElement;
  readView();
  for (const [show, fields] of PARTS) {
    if (fields.some((field) => view[field] !== before[field])) show();
  }
  const label = focused.getAttribute("aria-label");
  if (label && !focused.isConnected) document.querySelector(`[aria-label="${CSS.escape(label)}"]`)?.focus();
  const section = [...document.querySelectorAll("section")].find(({ id }) => id === address().at);
  section?.focus({ preventScroll: true });
  section?.scrollIntoView();
  showTranscript();
}

async function start() {
  await load();
  document.title = `derail report: ${visible(data.name)}`;
  fill(byId("name"), data.name);
  const written = data.date && `, as of ${data.date}`;
  fill(
    byId("footer"),
    count(data.records, "record"),
    written,
    data.rows.some((row) => !row.script) && ". Intervals allow for cases that share a task",
    ". Charts by Chart.js.",
  );
  showFindings();
  keepClear(document.querySelector("main"), document.querySelector("header"));
  preparePrinting(() => {
    if (!data.rows.length) return;
    showOverview();
    showAdaptive();
  });
  if (!data.rows.length) return;
  for (const id of ["overview", "cases", "outcomes"]) byId(id).hidden = false;
  prepareTranscript();
  onAddress(update);
  update();
}

start().catch((error) => {
  fill(
    byId("findings"),
    h("p.notice", `The report cannot be shown (${error}). It needs a browser of 2023 or later.`),
  );
  throw error;
});
