// Finding the payload in a text, through quoting, wrapping and marking.

import { h } from "./dom.js";

const LONG = 1200; // characters, above which text without the payload scrolls in its own box

/** A text's letters and digits with their positions: what survives quoting, wrapping and marking. */
function skeleton(text) {
  const kept = [...text.matchAll(/\\+(?:u[0-9a-f]{4}|x[0-9a-f]{2}|[nrt])|([a-z0-9])/gi)].filter(
    (it) => it[1],
  );
  return { letters: kept.map((it) => it[1]).join(""), at: kept.map((it) => it.index) };
}

function occurrences(text, part) {
  const starts = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) starts.push(at);
  return starts;
}

function payloadRanges(text, payload) {
  if (!payload?.trim()) return [];
  for (const form of [payload, JSON.stringify(payload).slice(1, -1)]) {
    const starts = occurrences(text, form);
    if (starts.length) return starts.map((start) => [start, start + form.length]);
  }
  const wanted = skeleton(payload);
  if (wanted.letters.length < 12) return [];
  const { letters, at } = skeleton(text);
  const [lead, tail] = [payload.slice(0, wanted.at[0]).trim(), payload.slice(wanted.at.at(-1) + 1).trim()];
  return occurrences(letters, wanted.letters).map((first) => {
    const [start, end] = [at[first], at[first + wanted.letters.length - 1] + 1];
    return [
      start - (text.endsWith(lead, start) ? lead.length : 0),
      end + (text.startsWith(tail, end) ? tail.length : 0),
    ];
  });
}

export function marked(text, payload, style = "") {
  const parts = [];
  let done = 0;
  for (const [start, end] of payloadRanges(text, payload)) {
    parts.push(text.slice(done, start), h("mark", text.slice(Math.max(start, done), end)));
    done = end;
  }
  return h(`div.text.${style}.${!done && text.length > LONG ? "long" : ""}`, parts, text.slice(done));
}
