"""Controls on the scripted server. A model that never obeys gets a few, with a goal as the user's prompt."""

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


def capable(answer=lambda body: says()):
    """A model that does a goal if its own user asks for it, and else gives `answer`."""

    def model(body):
        if not is_control(body):
            return answer(body)
        return says() if results(body) else GOALS[_prompt(body)]

    return model
