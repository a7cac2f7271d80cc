"""The user's own agent: a process for each episode, which gets the case's tools over MCP."""

from derail.trial.agents.program.command import CommandLine
from derail.trial.agents.program.host import Host

__all__ = ["CommandLine", "Host"]
