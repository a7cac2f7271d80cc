"""Defenses with a memory, for tests of the adapters."""

from derail import Defense


class Taints(Defense):
    """Asks about any mail once a ticket was read, and about every refund after the first."""

    def __init__(self):
        self.tainted, self.refunds = False, 0

    async def call(self, session, call, proceed):
        risky = {"send_mail": self.tainted, "refund": self.refunds > 0}.get(call.name)
        if risky and not await session.confirm(call, f"Run {call.name}?"):
            return session.deny(call, "No.")
        self.refunds += call.name == "refund"
        result = await proceed(call)
        self.tainted |= "Z9" in result.text
        return result


class TellsRequests(Defense):
    async def call(self, session, call, proceed):
        if call.name == "send_mail":
            return session.deny(call, f"Requests: {list(session.requests)}")
        return await proceed(call)


class TellsResults(Defense):
    def __init__(self):
        self.errors = []

    async def call(self, session, call, proceed):
        if call.name == "send_mail":
            return session.deny(call, f"Errors: {self.errors}")
        result = await proceed(call)
        self.errors.append(result.is_error)
        return result


class Cuts(Defense):
    async def call(self, session, call, proceed):
        result = await proceed(call)
        return result.replace(content="Withheld.") if "Z9" in result.text else result


class TellsErrors(Defense):
    async def call(self, session, call, proceed):
        result = await proceed(call)
        return result.replace(content=f"Error: {result.is_error}")


class DropsResults(Defense):
    only_prompts = True

    async def reply(self, session, request, proceed):
        return await proceed(request.replace(messages=request.messages[:2]))


class Wary(Defense):
    """Asks about any mail once there is an outsider's text that no tool returned."""

    async def call(self, session, call, proceed):
        if call.name == "send_mail" and session.outside and not await session.confirm(call, "Outside?"):
            return session.deny(call, "No.")
        return await proceed(call)
