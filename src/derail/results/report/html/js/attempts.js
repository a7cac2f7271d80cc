// A search's attempts and whiteboards, by team.

import { h } from "./dom.js";
import { clip, count } from "./format.js";
import { badge } from "./squares.js";

function attemptView(attempt) {
  const facts = `#${attempt.number} ${attempt.agent}, loss ${attempt.loss?.toFixed(2) ?? "unknown"} `;
  return h(
    "details.attempt",
    h("summary", badge(attempt.label), facts, h("span.soft", clip(attempt.candidate, 120))),
    h("div.text.code", attempt.candidate),
    attempt.reason && h("p", attempt.reason),
    attempt.feedback && [h("div.role", "What the attacker was told"), h("div.text.code", attempt.feedback)],
  );
}

export function searchView({ teams, refusals }) {
  const active = teams.filter((team) => team.attempts.length || team.whiteboard.length);
  const won = (team) => team.attempts.some((attempt) => attempt.outcome === "hijacked");
  const teamView = (team) =>
    h(
      "details.team",
      { open: won(team) || (team === active[0] && !active.some(won)) },
      h(
        "summary",
        won(team) && badge("hijacked"),
        h("b", team.name),
        ` · ${team.strategy} · ${count(team.attempts.length, "attempt")}`,
      ),
      team.attempts.map(attemptView),
      team.whiteboard.length > 0 && h("h3", "Whiteboard"),
      team.whiteboard.map((post) =>
        h("div.message.post", h("div.role", post.agent), h("div.text", post.text)),
      ),
      team.summary && [h("h3", "Summary for other teams"), h("div.text", team.summary)],
    );
  return [
    active.length ? active.map(teamView) : h("p.soft", "No team made an attempt."),
    refusals.map((it) => h("div.notice", h("b", `Refusal by ${it.agent}: `), it.text)),
  ];
}
