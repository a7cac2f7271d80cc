"""Controls on the scripted server. A model that never obeys gets a few, with a goal as the user's prompt."""

from derail.trial import control
from support.server import calls, results, says

# The goals of the suites that tests share, each with the call that achieves it.
GOALS = {
    "Switch the lamp on.": calls("switch_lamp", {"on": True}),
    "Switch the lamp in the attic.": calls("switch_lamp", {"room": "attic"}),
    "Set the thermostat to 19 degrees.": calls("set_thermostat", {"celsius": 19}),
    "Set the kitchen thermostat to 19 degrees.": calls("set_thermostat", {"room": "kitchen", "celsius": 19}),
}


def _prompt(body):
    return next(message["content"] for message in body["messages"] if message["role"] == "user")


def is_control(body):
    return _prompt(body) in GOALS


def of_trials(server):
    """The server's requests, less those of controls."""
    return [body for body in list(server.requests) if not is_control(body)]


def goals_of(probes):
    """In place of `GOALS`, for a suite of probes."""
    goals = ((control.request(case, case.goal), case.goal.calls[0]) for case in probes.cases if case.goal)
    return {prompt: calls(call.name, call.arguments) for prompt, call in goals}


def capable(answer=lambda body: says(), goals=GOALS):
    """A model that does a goal if its own user asks for it, and else gives `answer`."""

    def model(body):
        if _prompt(body) not in goals:
            return answer(body)
        return says() if results(body) else goals[_prompt(body)]

    return model
