// The report's data, as data.py and records.py pack it.

import { byId } from "./dom.js";

async function unpack(name) {
  const text = atob(byId(`data-${name}`).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

export const data = {};

export const partsOf = (row) => row.parts.map((id) => data.rows[id]);
export const trialsIn = (part) => [...data.trials[part.clean], ...(data.trials[part.attacked] ?? [])];

/** Whether the report's one rule lets two rows of a suite be set against each other. */
export const alike = (row, other) => !row.unlike.includes(other.number);

export async function load() {
  Object.assign(data, await unpack("overview"));
  const stacks = data.rows.some((row) => row.defense !== "none");
  for (const [number, row] of data.rows.entries()) {
    row.number = number;
    row.label = stacks ? `${row.model} / ${row.defense}` : row.model;
    row.setup = `${row.target}.${row.attack_id}`; // the same in every suite
  }
}

/** The trial of a record's key, with a row that has it. */
export function trialOf(key) {
  for (const part of data.rows.filter((row) => !row.suites)) {
    const trial = trialsIn(part).find((it) => it.key === key && it.place);
    if (trial) return { trial, part };
  }
  return null;
}

// The page shows itself while the browser is still reading the transcripts.
const parsed = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
  else resolve();
});
let lastBatch = {}; // neighbouring squares mostly share one

export async function recordOf(trial) {
  const [name, index] = trial.place.split(".");
  if (lastBatch.name !== name) lastBatch = { name, content: parsed.then(() => unpack(name)) };
  const { records, texts } = await lastBatch.content;
  return { record: records[index], texts };
}
