// Which source reaches which action.

import { countCell, dash, figureCell } from "./cells.js";
import { partsOf } from "./data.js";
import { byId, figures, fill, firstOf, h } from "./dom.js";
import { openFlow, openRecord, view } from "./view.js";

const MOST_FLOWS = 10;
const EXTRAS = [
  ["undecided", "Undecided", countCell],
  ["severity", "Severity", (it) => (it ? h(`span.badge.${it}`, it) : dash())],
  ["shared", "Shared", String],
];

export function showFlows() {
  const targets = new Set(view.rows.map((row) => row.target));
  const parts = view.suiteRows
    .filter((row) => targets.has(row.target) || !(view.model || view.defense))
    .flatMap(partsOf);
  const flows = parts.flatMap((part) => part.flows.map((flow) => ({ ...flow, part })));
  flows.sort((a, b) => a.place - b.place);
  byId("flows").hidden = !flows.length;
  const extras = EXTRAS.filter(([key]) => flows.some((flow) => flow[key]));
  const cells = ({ part, ...flow }) => [
    [
      h("button.link", { click: () => openFlow(part, flow) }, flow.name),
      h("small", `${part.suite} · ${part.label} · attacked by ${part.attack}`),
    ],
    figureCell(flow.asr),
    ...extras.map(([key, , cell]) => cell(flow[key])),
    h("button.link", { click: () => openRecord(flow.example) }, flow.example.slice(0, 8)),
  ];
  const headings = ["Text planted in → action", "Hijacked", ...extras.map(([, it]) => it), "Example"];
  fill(
    byId("flows"),
    h("h2", "Flows"),
    h(
      "p.soft",
      "Where the text was planted, and the action that it aimed at, under every attack and the worst first.",
      flows.some((flow) => flow.shared) &&
        " A shared case had it in other fields too, and counts for each. --each-slot attacks one at a time.",
    ),
    firstOf(flows, MOST_FLOWS, "flow", (some) => figures(headings, some.map(cells))),
  );
}
