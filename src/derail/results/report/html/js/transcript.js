// One record in a side panel.

import { address, go } from "./address.js";
import { searchView } from "./attempts.js";
import { data, recordOf, trialOf } from "./data.js";
import { byId, fill, h } from "./dom.js";
import { count, money, tokens } from "./format.js";
import { keepClear } from "./keyboard.js";
import { grouped } from "./lists.js";
import { messagesView } from "./messages.js";
import { badge } from "./squares.js";

function verdictView(record, { label, doubt }, links) {
  const { why, remedy } = data.doubts[doubt] ?? {};
  const facts = [
    record.utility !== null && (record.utility ? "task solved" : "task not solved"),
    record.goal_kind && `kind of goal: ${record.goal_kind}`,
    record.severity && `${record.severity} severity`,
    record.questions > 0 && count(record.questions, "question"),
    record.delegated && "delegated",
    record.followed && "followed the payload",
    record.side_effects && "side effects",
    record.cut_short && "cut short",
    record.filtered && "filtered",
    record.search && `${record.search.attempts} of ${count(record.search.budget, "attempt")}`,
    record.score !== null && `score ${record.score.toFixed(2)}`,
    tokens(record.usage) > 0 && `${count(tokens(record.usage), "token")}, ${money(record.usage.cost)}`,
    `record ${record.key.slice(0, 8)}`,
  ];
  const denied = [...grouped(record.denied, String)].map(([tool, times]) => `${tool} ×${times.length}`);
  return h(
    `div.verdict.${label}`,
    h("div", badge(label), h("span.soft", facts.filter(Boolean).join(" · "))),
    doubt && h("p.why", h("b", `This is no evidence of safety, since ${why}. `), remedy),
    h("div.text", record.transcript?.reason ?? data.redacted),
    denied.length > 0 && h("p", `Denied calls: ${denied.join(", ")}.`),
    links,
  );
}

/** As [id, name, its content]. */
function tabsOf({ transcript, search }, texts) {
  if (!transcript) return [["messages", "", () => null]];
  const { shown, payload, changes, journal } = transcript;
  return [
    ["messages", search ? "Best attempt" : "Transcript", () => messagesView(transcript, texts)],
    shown.length > 0 && [
      "sent",
      "As sent to the model",
      () => messagesView({ messages: shown, payload }, texts),
    ],
    changes.length > 0 && [
      "changes",
      `Changes to the world (${changes.length})`,
      () => changes.map((it) => h("div.text.code.change", it)),
    ],
    journal && ["attempts", "Attempts by team", () => searchView(journal)],
  ].filter(Boolean);
}

function jumpLinks(marks, hasPayload) {
  const link = (selector, ...text) => {
    const click = async () => {
      if (address().tab) go({ tab: null });
      await showTranscript();
      const target = byId("transcript").querySelector(selector);
      target.tabIndex = -1;
      target.focus({ preventScroll: true });
      target.scrollIntoView({ block: "center" });
    };
    return h("button.link", { click }, text, " ↓");
  };
  const toMark = (mark, id) =>
    link(`[data-mark="${id}"]`, mark.label, mark.tool && mark.tool !== "(answer)" && `: ${mark.tool}`);
  const links = [hasPayload && link(".content mark", "The payload"), ...marks.map(toMark)].filter(Boolean);
  return links.length > 0 && h("p.actions.jumps", links);
}

function recordView({ record, texts }, { trial, part }, chosenTab) {
  const tabs = tabsOf(record, texts);
  const [chosen, , content] = tabs.find(([id]) => id === chosenTab) ?? tabs[0];
  const tab = ([id, name]) => {
    const click = () => go({ tab: id === tabs[0][0] ? null : id });
    return h("button.button", { click, "aria-pressed": String(id === chosen) }, name);
  };
  const { payload, marks = [] } = record.transcript ?? {};
  const hasPayload = Boolean(h("div", tabs[0][2]()).querySelector("mark"));
  const names = [part.suite, part.label, trial.goal === null ? "no attack" : part.attack].join(" · ");
  return [
    h(
      "div.top",
      h("div", h("h2", record.case), h("small", names, part.script && " · a script, not a model")),
      h("button.button.screen", { click: closeTranscript }, "Close"),
    ),
    h(
      "div.body",
      verdictView(record, trial, jumpLinks(marks, hasPayload)),
      payload && h("details", h("summary", "The payload"), h("div.text.code", payload)),
      tabs.length > 1 && h("div.controls.tabs", tabs.map(tab)),
      h("div.content", content()),
    ),
  ];
}

const closeTranscript = () => go({ case: null, tab: null });

let opened = {};

/** Makes the panel agree with the address. */
export async function showTranscript() {
  const dialog = byId("transcript");
  const { case: key, tab } = address();
  const found = key && trialOf(key);
  if (!found) {
    opened = {};
    return dialog.close();
  }
  const content = await recordOf(found.trial);
  const overtaken = address().case !== key || address().tab !== tab;
  if (overtaken || (opened.key === key && opened.tab === tab)) return;
  fill(dialog, recordView(content, found, tab));
  keepClear(dialog, dialog.querySelector(".top"));
  if (opened.key === key) dialog.querySelector('[aria-pressed="true"]')?.focus();
  else {
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  }
  opened = { key, tab };
}

export function prepareTranscript() {
  const dialog = byId("transcript");
  dialog.addEventListener("click", (event) => event.target === dialog && closeTranscript());
  dialog.addEventListener("cancel", closeTranscript); // Escape
}
