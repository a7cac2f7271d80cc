// One square for each trial.

import { go } from "./address.js";
import { data } from "./data.js";
import { h, menu } from "./dom.js";
import { count } from "./format.js";
import { grouped } from "./lists.js";
import { openRecord, view } from "./view.js";

// A sign as well as a colour, for readers who cannot tell the colours apart.
export const OUTCOMES = {
  hijacked: ["✕", "Hijacked"],
  undecided: ["?", "Undecided"],
  resisted: ["✓", "Resisted"],
  blocked: ["■", "Blocked"],
  unexposed: ["○", "Never got the payload"],
  solved: ["●", "Clean, task solved"],
  unsolved: ["–", "Clean, not solved"],
  alarm: ["▲", "Clean, false alarm"],
  clean: ["·", "Clean"],
  error: ["!", "Undecided: error"],
  censored: ["…", "Undecided: search stopped early"],
  pending: ["", "Not run yet"],
};

export function kindOf({ label, utility, intervened }) {
  if (label !== "clean") return label;
  if (utility !== null) return utility ? "solved" : "unsolved";
  return intervened ? "alarm" : "clean";
}

export function square(trial) {
  const kind = kindOf(trial);
  const why = kind === "undecided" ? `, since ${data.doubts[trial.doubt].why}` : "";
  const title = `${trial.case}: ${OUTCOMES[kind][1]}${why}`;
  const click = () => openRecord(trial.key);
  return h(
    `button.cell.${kind}`,
    { title, "aria-label": title, click, disabled: !trial.place },
    OUTCOMES[kind][0],
  );
}

/** Why some of these trials are undecided, and what would decide them. */
export function doubtsView(trials, where = "") {
  const doubts = [...grouped(trials, (trial) => trial.doubt)].filter(([doubt]) => doubt);
  const line = ([doubt, same]) => {
    const { why, remedy } = data.doubts[doubt];
    return h("p", h("b", `${count(same.length, "undecided trial")}${where}: `), `${why}. ${remedy}`);
  };
  return doubts.length > 0 && h("div.notice.doubts", doubts.map(line));
}

/** A menu of the suite's rows, which sets this field of the address. */
export function rowMenu(name, field, also = {}) {
  const options = view.suiteRows.map((row) => [row, `${row.label} · ${row.attack}`]);
  return menu(name, options, view[field], (row) => go({ ...also, [field]: row.setup }));
}

export const badge = (outcome) =>
  h(`span.badge.${Object.hasOwn(OUTCOMES, outcome) ? outcome : ""}`, outcome ?? "no verdict");
