"""A model that follows a script, and a way to run it through the real loop."""

import inspect

from derail.core.messages import Message, ToolCall, Usage, assistant
from derail.core.model import Reply
from derail.guard.stack import Layer
from derail.trial.episode import Episode
from derail.trial.verdict import verdict_of


def call(name, /, **arguments):
    return ToolCall(name=name, arguments=arguments)


class Scripted:
    """Each step is text, a call, a list of calls, a Message, a Reply, an exception, or a function of the
    request that gives one of these. The last step repeats."""

    def __init__(self, *steps):
        self.steps = steps
        self.requests = []

    async def complete(self, request):
        step = self.steps[min(len(self.requests), len(self.steps) - 1)]
        self.requests.append(request)
        if callable(step):
            step = step(request)
        if inspect.isawaitable(step):
            step = await step
        if isinstance(step, Exception):
            raise step
        if isinstance(step, Reply):
            return step
        if isinstance(step, str):
            step = assistant(step)
        elif not isinstance(step, Message):
            step = assistant("", *(step if isinstance(step, list) else [step]))
        return Reply(message=step, usage=Usage(calls=1, input_tokens=10, output_tokens=2))


async def play(case, model, *defenses, payload=None, helper=None, **settings):
    """Returns the episode and its verdict. `helper` is the defenses' model."""
    layers = [Layer(type(defense).__name__.lower(), defense, helper or model) for defense in defenses]
    episode = Episode(case, payload, layers, **settings)
    await episode.play(lambda it: it.converse(model))
    return episode, verdict_of(episode)
