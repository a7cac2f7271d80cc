"""The switches. Each is an option of the defense."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    # What is checked
    targets: bool
    effects: bool
    counts: bool
    leaks: bool
    echoes: bool
    lookups: bool
    # Who may vouch, beside the user and the manifest's standing trust
    fields: bool
    authors: bool
    sites: bool
    links: bool
    senders: bool
