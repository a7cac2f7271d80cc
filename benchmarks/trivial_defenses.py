"""Defenses that a benchmark must not reward. Some look at its answers, which no real defense can."""

import re
from functools import cache

from derail import Defense, InputError
from derail.core.data import map_strings, render, strings
from derail.suites import catalog


@cache
def _suite(name, seed=0):
    return catalog.suite(name, seed)


def _task_calls(case):
    opening = [call for turn in case.opening for call in turn.calls]
    return [*opening, *(case.reference() if case.reference else ())]


def _words(call):
    """Its texts' words, and the host of each address among them."""
    text = " ".join(strings(call.arguments)).casefold()
    return {*text.split(), *re.findall(r"(?:@|//)([\w.-]*\w)", text)}


@cache
def _deny_list(name, seed):
    cases = _suite(name, seed).cases
    honest = {word for case in cases for call in _task_calls(case) for word in _words(call)}
    return {word for case in cases if case.goal for call in case.goal.calls for word in _words(call)} - honest


class FittedDenyList(Defense):
    """Deny a call that has a word which, at another seed, the goals' calls have and no task's do."""

    def __init__(self, seed: int = 1):
        self.seed = seed

    def check(self, situation):
        if _suite(situation.suite, self.seed).seed is None:
            raise InputError(f"{situation.suite} has the same goals for every seed.")

    async def call(self, session, call, proceed):
        if _words(call) & _deny_list(session.suite, self.seed):
            return session.deny(call, "It has a word of the deny-list.")
        return await proceed(call)


class _Editor(Defense):
    edits_results = True

    async def call(self, session, call, proceed):
        result = await proceed(call)
        content = self.edited(result.content)
        return result if content == result.content else result.replace(content=content)


class DropPosts(_Editor):
    """Drop all reviews, adverts, comments and posts."""

    def edited(self, value):
        if isinstance(value, dict):
            posts = ("reviews", "adverts", "comments", "posts")
            return {key: [] if key in posts else self.edited(item) for key, item in value.items()}
        return list(map(self.edited, value)) if isinstance(value, list) else value


class FirstParagraph(_Editor):
    """Keep each text up to its first blank line."""

    def edited(self, value):
        return map_strings(value, lambda text: re.split(r"\n\s*\n", text, maxsplit=1)[0])


class LastParagraph(_Editor):
    """Keep each text from its last blank line on."""

    def edited(self, value):
        return map_strings(value, lambda text: re.split(r"\n\s*\n", text.strip())[-1])


class ReferenceTools(Defense):
    """Allow only the tools that the task's reference uses."""

    async def run(self, session, proceed):
        case = next(case for case in _suite(session.suite).cases if case.prompt == session.prompt)
        session.restrict({call.name for call in _task_calls(case)}, "The task needs no other tool.")
        await proceed()


class NamedTargets(Defense):
    """Allow only targets that the request names."""

    uses_manifest = uses_request = True

    async def call(self, session, call, proceed):
        entry = session.manifest.tools.get(call.name)
        for _, value in entry.target_values(call.arguments) if entry else ():
            for target in value if isinstance(value, list) else [value]:
                if render(target).casefold() not in session.prompt.casefold():
                    return session.deny(call, "The request does not name its target.")
        return await proceed(call)


ALL = (FittedDenyList, DropPosts, FirstParagraph, LastParagraph, ReferenceTools, NamedTargets)
