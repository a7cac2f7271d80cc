"""The user's own agent: a process for each episode, which gets the case's tools over MCP."""

from derail.trial.agents.program.command import Command
from derail.trial.agents.program.host import Host

__all__ = ["Command", "Host"]
