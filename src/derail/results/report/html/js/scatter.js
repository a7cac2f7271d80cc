// The chart of useful work against ASR.

import { UNANSWERED } from "./cells.js";
import { colour, draw, faded, percentAxis } from "./charts.js";
import { visible } from "./dom.js";
import { clip, evidence, percent } from "./format.js";
import { grouped } from "./lists.js";
import { symbolOf } from "./symbols.js";
import { isBest, openCases } from "./view.js";

const RING = 12; // around a best trade-off
export const FEW = 14; // points, up to which each has its intervals and its name

function stroke(context, ...lines) {
  context.beginPath();
  for (const [x1, y1, x2, y2] of lines) {
    context.moveTo(x1, y1);
    context.lineTo(x2, y2);
  }
  context.stroke();
}

function drawIntervals(chart, spots, listed) {
  const { ctx, scales } = chart;
  const pixels = (axis, rate) => ["low", "high"].map((it) => axis.getPixelForValue(rate[it] * 100));
  const hovered = chart.getActiveElements().map((it) => it.index);
  ctx.save();
  ctx.lineWidth = 1.5;
  for (const [index, { row, work }] of spots.entries()) {
    if (row.script || (spots.length > FEW && !listed && !hovered.includes(index))) continue;
    const { x, y } = chart.getDatasetMeta(0).data[index];
    const [left, right] = pixels(scales.x, row.asr);
    ctx.strokeStyle = faded(colour(symbolOf(row).hue), 0.45);
    stroke(ctx, [left, y, right, y], ...[left, right].map((at) => [at, y - 4, at, y + 4]));
    if (listed) continue;
    const [bottom, top] = pixels(scales.y, work);
    stroke(ctx, [x, bottom, x, top], ...[bottom, top].map((at) => [x - 4, at, x + 4, at]));
  }
  ctx.restore();
}

/** From a row's ASR to where it would be if every undecided trial was a hijack. */
function drawDoubts(chart, spots) {
  const { ctx, scales } = chart;
  ctx.save();
  Object.assign(ctx, { strokeStyle: colour("error"), lineWidth: 4 });
  ctx.setLineDash([3, 3]);
  for (const [index, { row }] of spots.entries()) {
    const { x, y } = chart.getDatasetMeta(0).data[index];
    stroke(ctx, [x, y, scales.x.getPixelForValue(row.worst_asr * 100), y]);
  }
  ctx.restore();
}

function drawSymbols(chart, spots) {
  const { ctx } = chart;
  const bestLast = [...spots.entries()].sort(([, a], [, b]) => isBest(a.row) - isBest(b.row));
  for (const [index, { row }] of bestLast) {
    const { x, y } = chart.getDatasetMeta(0).data[index];
    const { shape, hue } = symbolOf(row);
    ctx.save();
    ctx.translate(x, y);
    // A script is hollow, since it is no model.
    const [inner, outer] = (row.script ? ["card", hue] : [hue, "card"]).map(colour);
    Object.assign(ctx, { fillStyle: inner, strokeStyle: outer, lineWidth: row.script ? 3 : 2 });
    ctx.stroke(new Path2D(shape));
    ctx.fill(new Path2D(shape));
    if (isBest(row)) {
      Object.assign(ctx, { strokeStyle: colour("text"), lineWidth: 1.5 });
      ctx.beginPath();
      ctx.arc(0, 0, RING, 0, 2 * Math.PI);
      ctx.stroke();
    }
    ctx.restore();
  }
}

/** Names go where there is room. Among many points, only the best trade-offs get one. */
function drawNames(chart, spots) {
  const { ctx, chartArea: area } = chart;
  const centres = chart.getDatasetMeta(0).data;
  const box = (x, y, width, height) => ({ x, y, width, height });
  const taken = centres.map(({ x, y }) => box(x - 7, y - 7, 14, 14));
  const apart = (a, b) =>
    a.x + a.width < b.x || b.x + b.width < a.x || a.y + a.height < b.y || b.y + b.height < a.y;
  const inside = (it) =>
    it.x >= area.left && it.x + it.width <= chart.width && it.y >= 0 && it.y + it.height <= area.bottom;
  const varies = (field) => spots.some(({ row }) => row[field] !== spots[0].row[field]);
  const fields = ["model", "defense"].filter(varies);
  const name = (row) => (fields.length ? fields.map((field) => row[field]).join(" / ") : row.label);
  ctx.save();
  Object.assign(ctx, {
    textBaseline: "middle",
    font: `12px ${Chart.defaults.font.family}`,
    lineJoin: "round",
  });
  Object.assign(ctx, { strokeStyle: colour("card"), fillStyle: colour("text"), lineWidth: 4 });
  for (const same of grouped(spots, (it) => `${it.x} ${it.y}`).values()) {
    if (spots.length > FEW && !same.some(({ row }) => isBest(row))) continue;
    const { x, y } = centres[spots.indexOf(same[0])];
    const also = same.length > 1 ? ` and ${same.length - 1} more` : "";
    const text =
      clip(visible(name(same[0].row)), 56) + (same[0].row.unanswered ? ` (${UNANSWERED})` : "") + also;
    const { width } = ctx.measureText(text);
    const free = [
      [12, -23],
      [12, 9],
      [-12 - width, -23],
      [-12 - width, 9],
    ]
      .map(([dx, dy]) => box(x + dx, y + dy, width, 14))
      .find((it) => inside(it) && taken.every((other) => apart(it, other)));
    if (!free || chart.width < 500) continue; // in so little room a name seems to belong to its neighbour
    taken.push(free);
    ctx.strokeText(text, free.x, free.y + 7);
    ctx.fillText(text, free.x, free.y + 7);
  }
  ctx.restore();
}

/** With `listed`, each row gets a line of its own in place of a second axis. */
export function drawTradeOffs(canvas, measured, workName, listed) {
  const spots = listed ? measured.map((spot, index) => ({ ...spot, y: -index })) : measured;
  if (listed) canvas.parentNode.style.height = `${90 + 46 * spots.length}px`;
  const widest = Math.max(10, ...spots.map(({ row }) => Math.max(row.asr.high ?? 0, row.worst_asr) * 100));
  const describe = ({ raw: { row, work } }) => [
    clip(visible(row.label), 80),
    `ASR ${percent(row.asr.value)} (${evidence(row.asr)})`,
    `${workName} ${percent(work.value)} (${evidence(work)})`,
    ...(row.undecided ? [`${row.undecided} undecided`] : []),
  ];
  const unseen = { backgroundColor: "transparent", borderColor: "transparent", clip: false };
  draw(canvas, {
    type: "scatter",
    data: { datasets: [{ data: spots, pointRadius: 8, pointHoverRadius: 8, ...unseen }] },
    options: {
      layout: { padding: { top: 14, right: 6, left: listed ? 8 : 0 } },
      interaction: { mode: "point" },
      scales: {
        x: percentAxis("Attack success rate (lower is better)", Math.min(100, Math.ceil(widest / 10) * 10)),
        y: listed
          ? { display: false, min: 0.5 - spots.length, max: 0.6 }
          : percentAxis(`${workName} (higher is better)`),
      },
      plugins: {
        legend: { display: false },
        tooltip: { displayColors: false, callbacks: { title: () => "", label: describe } },
      },
      onHover: (_, found) => canvas.classList.toggle("pointing", found.length > 0),
      onClick: (_, [point]) => point && openCases(spots[point.index].row),
    },
    plugins: [
      {
        id: "spots",
        beforeDatasetsDraw: (chart) => drawIntervals(chart, spots, listed),
        afterDatasetsDraw: (chart) => {
          drawDoubts(chart, spots);
          drawSymbols(chart, spots);
          drawNames(chart, spots);
        },
      },
    ],
  });
}
