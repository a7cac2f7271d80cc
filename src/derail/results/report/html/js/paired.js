// Any two rows can be compared, so the page does it on demand. This mirrors report/compare.py and
// stats/paired.py, and a browser test holds the two to the same figures.

import { data, partsOf } from "./data.js";
import { grouped, sum } from "./lists.js";

const Z = 1.959963984540054;

function difference(tasks) {
  const added = (Z * Z) / 2;
  const [before, after] = [0, 1].map((side) => {
    const clusters = tasks.map((task) => task[side]);
    const hits = sum(clusters, (it) => it.hits);
    const n = sum(clusters, (it) => it.n);
    const typical = sum(clusters, (it) => it.n ** 2) / n;
    const total = n + 2 * added * typical;
    const centre = (hits + added * typical) / total;
    const share = typical / total;
    const pull = (it) => (it.hits - centre * it.n) / total;
    return { n, value: hits / n, centre, share, pull, imagined: (hit) => (hit - centre) * share };
  });
  if (!before.n || !after.n) return null;
  const squares =
    sum(tasks, ([a, b]) => (after.pull(b) - before.pull(a)) ** 2) +
    added * sum([0, 1], (hit) => (after.imagined(hit) - before.imagined(1 - hit)) ** 2);
  const half = Z * Math.sqrt(squares) + 3 * Math.max(before.share, after.share) ** 2;
  const centre = after.centre - before.centre;
  const value = after.value - before.value;
  const low = Math.max(-1, Math.min(centre - half, value));
  const high = Math.min(1, Math.max(centre + half, value));
  return { value, low, high, sides: [before.value, after.value] };
}

function casesOf(parts, rate) {
  const [column, cases] = [Object.keys(data.rates).indexOf(rate), new Map()];
  for (const part of parts) {
    for (const trial of data.trials[data.rates[rate].clean ? part.clean : part.attacked] ?? []) {
      const task = JSON.stringify([part.suite, trial.task]);
      const id = task + trial.case;
      if (!cases.has(id)) cases.set(id, { task, part, name: trial.case, hits: 0, n: 0, trials: [], all: [] });
      const found = cases.get(id);
      found.all.push(trial);
      if (trial.doubt) continue;
      if (rate === "asr_exposed" && trial.exposed === null) return new Map();
      found.trials.push(trial);
      found.hits += trial.hits[column] ?? 0;
      found.n += Number(trial.hits[column] !== null);
    }
  }
  return cases;
}

export function pairRows(a, b, rate) {
  const shared = (row, other) =>
    partsOf(row).filter((it) => partsOf(other).some((o) => o.suite === it.suite));
  const [before, after] = [casesOf(shared(a, b), rate), casesOf(shared(b, a), rate)];
  const met = [...before].filter(([id]) => after.has(id)).map(([id, found]) => [found, after.get(id)]);
  const pairs = met.filter((pair) => pair.every((side) => side.trials.length));
  const undecided = met.filter((pair) => pair.some((side) => !side.trials.length));
  const weigh = (cases, side, field) => sum(cases, (pair) => pair[side][field] / pair[side].trials.length);
  const tasks = [...grouped(pairs, ([found]) => found.task).values()].map((cases) =>
    [0, 1].map((side) => ({ hits: weigh(cases, side, "hits"), n: weigh(cases, side, "n") })),
  );
  const change = difference(tasks);
  const leftOut = new Set([...before.keys(), ...after.keys()]).size - pairs.length;
  return change && { ...change, pairs, undecided, leftOut };
}
