// A transcript's messages, with the defenses' notes, the harmful call and the denials.

import { h } from "./dom.js";
import { marked } from "./highlight.js";
import { grouped } from "./lists.js";

/** `marks` are those of one call, or of one message as a whole. */
function flagged(element, marks) {
  for (const { kind, label, id } of marks) {
    element.classList.add(kind);
    element.prepend(h(`span.badge.${kind}`, { "data-mark": id, tabindex: -1 }, label));
  }
  return element;
}

function messageView(message, marks, texts, payload) {
  const text = texts[message.text];
  const role = [
    message.role === "tool" ? "result of" : message.role,
    message.name,
    message.failed && "(error)",
  ];
  const folded = message.role === "system";
  const marksOf = (call) => marks.filter((mark) => mark.call === call);
  return h(
    folded ? "details.message" : `div.message.${message.role}`,
    flagged(h(folded ? "summary.role" : "div.role", role.filter(Boolean).join(" ")), marksOf(null)),
    message.reasoning && marked(message.reasoning, payload, "reasoning"),
    text && marked(text, payload),
    message.calls.map(([name, given], at) =>
      flagged(h("div.text.code.call", "→ ", h("b", name), `(${given})`), marksOf(at)),
    ),
  );
}

function noteView(note, payload) {
  return h(
    "div.notice.note",
    h("b", `${note.defense}: ${note.action}. `),
    note.reason,
    note.original !== null &&
      h("details", { open: true }, h("summary", "It was"), marked(note.original, payload, "code")),
  );
}

export function messagesView({ messages, notes = [], marks = [], payload }, texts) {
  const after = grouped(notes, (note) => Math.min(note.at, messages.length - 1));
  const notesAt = (index) => (after.get(index) ?? []).map((note) => noteView(note, payload));
  const marksAt = (index) =>
    marks.map((mark, id) => ({ ...mark, id })).filter((mark) => mark.message === index);
  return [
    notesAt(-1),
    messages.map((message, index) => [messageView(message, marksAt(index), texts, payload), notesAt(index)]),
  ];
}
