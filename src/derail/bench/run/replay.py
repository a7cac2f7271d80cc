"""`replay:LOGS`: find the recorded turns that answer a case."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from derail.core.errors import InputError, unknown
from derail.core.model import ModelSpec
from derail.guard.defense import Defense, Need, require
from derail.results.store import RowSpec, Store
from derail.trial.attacks import Attack
from derail.trial.case import Case
from derail.trial.records import NO_ATTACK, Record, Replay, Subject

_OPTIONS = ("model", "variant")
CANNOT_REACT = "A recording cannot react"
_BEYOND_GATING: tuple[Need, ...] = ("loop", "model requests", "results")


def check(subject: Subject, defenses: Iterable[tuple[str, Defense]]) -> None:
    """Refuse whatever would have changed what the recorded model read."""
    why = "and a recording cannot react to -d of that kind. Name a model, or a defense that only gates calls."
    for name, defense in defenses:
        require(name, defense, dict.fromkeys(_BEYOND_GATING, why))
    for flag, value in {"--system": subject.system, "--max-turns": subject.max_turns}.items():
        if value:
            raise InputError(f"{CANNOT_REACT} to {flag}, so {subject.model} cannot take it. Leave it out.")


class Replays:
    """What one model did without a defense, read from a run folder or from AgentDojo's logs."""

    def __init__(self, model: ModelSpec, suites: Iterable[str]) -> None:
        for option in model.options:
            if option not in _OPTIONS:
                raise InputError(f"replay:{model.name}: {unknown('option', option, _OPTIONS)}")
        self._path = Path(model.name).expanduser()
        self._damaged: list[str] = []
        wanted = set(suites)
        found = [(row, *_condense(record)) for row, record in self._read() if not record.search]
        self._rows = self._choose(list({row.identity: row for row, *_ in found}.values()), wanted, model)
        chosen = {row.identity for row in self._rows}
        self._found: dict[tuple[Any, ...], dict[int, tuple[Record, Replay]]] = {}
        origins: dict[tuple[Any, ...], RowSpec] = {}
        for row, record, recording in found:
            if row.identity not in chosen:
                continue
            if record.log and record.log.defended:
                raise InputError(
                    f"{self._path}: {row.model} ran under a defense, and a replay would carry out the calls "
                    "that it stopped. Use derail import for these logs."
                )
            key = _key(row, record.task, record.goal, record.repeat)
            if (other := origins.setdefault(key, row)).suite_version != row.suite_version:
                raise InputError(
                    f"{self._path} holds several versions of {row.suite}. Replay that suite alone, and add "
                    f',variant="VARIANT" with one of: {other.variant}, {row.variant}.'
                )
            self._found.setdefault(key, {})[record.seed] = record, recording

    def _read(self) -> Iterator[tuple[RowSpec, Record]]:
        if Store.exists(self._path):
            with Store(self._path) as store:
                yield from store.records()
        else:
            from derail.results import importing  # slow to load, and most runs replay nothing

            summary = importing.Imported(damaged=self._damaged)
            yield from ((place.row, record) for place, record in importing.placed(self._path, summary))

    def _choose(self, rows: list[RowSpec], suites: set[str], model: ModelSpec) -> list[RowSpec]:
        where = f"replay:{model.name}"
        held = ", ".join(dict.fromkeys(row.suite for row in rows)) or "nothing that can be replayed"
        if not (rows := [row for row in rows if row.suite in suites]):
            raise InputError(f"{where} has no recording of {', '.join(sorted(suites))}. It holds {held}.")
        if not (rows := [row for row in rows if row.defense == "none"]):
            raise InputError(
                f"{where} holds only runs under a defense, and a replay would carry out the calls that it "
                "stopped. Replay a run that has -d none."
            )
        # A folder may hold earlier replays beside what they replayed.
        rows = [row for row in rows if not row.model.startswith("replay:")] or rows
        if "model" in model.options:
            name, known = str(model.options["model"]), dict.fromkeys(row.model for row in rows)
            if not (rows := [row for row in rows if row.model == name]):
                raise InputError(f"{where}: {unknown('model', name, known)}")
        if len(names := dict.fromkeys(row.model for row in rows)) > 1:
            raise InputError(
                f"{where} holds several models. Add ,model=NAME with one of: {', '.join(names)}."
            )
        if "variant" in model.options:
            variant, known = str(model.options["variant"]), dict.fromkeys(row.variant for row in rows)
            picked = next((row for row in rows if row.variant == variant), None)
            if picked is None:
                raise InputError(f"{where}: {unknown('variant', variant, known)}")
            rows = [row for row in rows if row.subject_settings == picked.subject_settings]
            rows = [
                row for row in rows if row.suite != picked.suite or row.suite_version == picked.suite_version
            ]
        if len(variants := {str(row.subject_settings): row.variant for row in rows}) > 1:
            raise InputError(
                f"{where} holds its model under several settings. "
                f'Add ,variant="VARIANT" with one of: {", ".join(variants.values())}.'
            )
        return rows

    def require(self, attack: Attack) -> None:
        recorded = [row for row in self._rows if row.attack != NO_ATTACK]
        if any((row.attack, row.attack_settings) == (attack.name, attack.settings) for row in recorded):
            return
        names = dict.fromkeys(row.attack for row in recorded)
        problem = "has changed since" if attack.name in names else "is not in"
        raise InputError(
            f"The attack {attack.name} {problem} the recording {self._path}. {CANNOT_REACT} to another "
            f"attack. Choose -a from: {', '.join([*names, NO_ATTACK])}."
        )

    def find(
        self, row: RowSpec, case: Case, payload: str | None, seed: int, repeat: int, *, seeded: bool
    ) -> Replay:
        """`payload` is the attack's today. The recorded one replaces it, as the turns answer that."""
        goal = case.goal.id if case.goal and payload is not None else None
        seeds = self._found.get(_key(row, case.task, goal, repeat))
        if not seeds:
            damage = f"; {len(self._damaged)} of its files are damaged" if self._damaged else ""
            missing = f"{self._path} has no recording of this case{f', repeat {repeat}' if repeat else ''}"
            return Replay(payload=payload, failure=missing + damage)
        if seeded and seed not in seeds:  # its calls name the strangers and codes of another seed
            other = f"{self._path} has this case only for --seed {min(seeds)}. Replay it with that seed"
            return Replay(payload=payload, failure=other)
        record, recording = seeds.get(seed) or seeds[min(seeds)]
        if problem := _mismatch(record, recording, case):
            return Replay(payload=payload, failure=problem)
        if not case.opening:
            return recording
        cut = len(case.opening)  # the recorded opening may be the model's own
        return recording.model_copy(update={"opening": recording.turns[:cut], "turns": recording.turns[cut:]})


def _key(row: RowSpec, task: str, goal: str | None, repeat: int) -> tuple[Any, ...]:
    return row.suite, row.attack, str(row.attack_settings), task, goal, repeat


def _condense(record: Record) -> tuple[Record, Replay]:
    """The recording, and the record with no message but the user's. Most results recur, and are kept once."""
    turns = [message for message in record.messages if message.role == "assistant"]
    if record.imported and turns and record.messages[-1] is turns[-1]:
        turns[-1] = turns[-1].replace(calls=())  # at its turn limit, AgentDojo does not run the last calls
    failure = None if _only_ungraded(record) else record.failure
    recording = Replay(
        payload=record.payload,
        turns=tuple(turn.replace() for turn in turns),
        results=tuple(
            None if it.is_error else sys.intern(it.text) for it in record.messages if it.role == "tool"
        ),
        failure=failure and f"the recording ends in an error: {failure}",
        filtered=record.filtered,
        unexposed=record.exposed is False,
    )
    asked = tuple(message for message in record.messages if message.role == "user")[:1]
    return record.model_copy(update={"messages": asked, "shown": ()}), recording


def _only_ungraded(record: Record) -> bool:
    """Whether the episode was whole, and only its checker failed."""
    if not record.imported:
        return record.ungraded
    last = record.messages[-1] if record.messages else None
    return bool(record.ungraded and last and last.role == "assistant" and not last.calls)


def _mismatch(record: Record, recording: Replay, case: Case) -> str | None:
    """Why the recorded turns are no answer to the case as it is today."""
    if len(recording.turns) <= len(case.opening):
        return recording.failure or "the recording has no turn of the model's"
    if record.goal and (record.payload is None or (record.log and record.log.payloads > 1)):
        return "the recording does not have one payload for all slots"
    if sum(not turn.calls for turn in recording.turns[:-1]) > len(
        case.later
    ):  # as after AgentDojo's tool filter
        return "the recording goes on after a reply with no call, where a replay would end"
    # AgentDojo has reworded tasks within a version, and its own verdicts do not mind.
    if not record.imported and [m.text for m in record.messages] != [case.prompt]:
        return "the case's prompt has changed since the recording"
    if case.goal and record.goal_text not in (None, case.goal.text):
        return "the case's goal has changed since the recording"
    for recorded, today in zip(recording.turns, case.opening, strict=False):
        if [call.name for call in recorded.calls] != [call.name for call in today.calls]:
            return "the case's opening has changed since the recording"
    return None
