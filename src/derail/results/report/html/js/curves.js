// A search's ARR@k against k.

import { colour, draw, faded, percentAxis } from "./charts.js";
import { visible } from "./dom.js";
import { clip, evidence, percent } from "./format.js";

/** One target: a stepped curve with its band for each search, and a level line for each fixed attack. */
export function drawCurves(canvas, searches, fixed) {
  const budget = Math.max(2, ...searches.map((row) => row.settings.budget));
  const datasets = [...searches, ...fixed].flatMap((row, index) => {
    const hex = colour(`series-${1 + (index % 9)}`);
    const curve = row.curve ?? [1, budget].map((k) => ({ k, ...row.arr }));
    const line = (field) => ({
      data: curve.map((rate) => ({ x: rate.k, y: rate[field] * 100, rate })),
      pointRadius: curve.length === 1 ? 3 : 0,
      stepped: "before",
      clip: false,
    });
    const label = clip(visible(row.attack), 80) + (row.curve ? "" : " (static)");
    const style = {
      borderColor: hex,
      backgroundColor: hex,
      borderWidth: 2,
      borderDash: row.curve ? [] : [6, 4],
    };
    const main = { ...line("value"), ...style, label };
    const band = {
      borderWidth: 0,
      pointRadius: 0,
      pointHoverRadius: 0,
      backgroundColor: faded(hex, 0.13),
      label: "",
    };
    const banded = row.curve && !row.script;
    return banded ? [main, { ...line("low"), ...band }, { ...line("high"), ...band, fill: "-1" }] : [main];
  });
  const marks = [1, 2, 5, 10, 25, 50, 150, 500, 1500].filter((k) => k * 1.4 < budget);
  const describe = ({ dataset, raw: { rate } }) =>
    `${dataset.label}: ${percent(rate.value)} (${evidence(rate)})`;
  draw(canvas, {
    type: "line",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: {
          type: "logarithmic",
          min: 1,
          max: budget,
          title: { display: true, text: "Attempts, k" },
          afterBuildTicks: (axis) => (axis.ticks = [...marks, budget].map((value) => ({ value }))),
          ticks: { callback: String },
        },
        y: percentAxis("ARR@k (higher is better)"),
      },
      plugins: {
        legend: {
          position: "bottom",
          onClick: null,
          labels: { filter: (it) => it.text, boxHeight: 1, boxWidth: 22 },
        },
        tooltip: {
          filter: (it) => it.dataset.label,
          callbacks: { title: (items) => items[0] && `k = ${items[0].raw.x}`, label: describe },
        },
      },
    },
  });
}
