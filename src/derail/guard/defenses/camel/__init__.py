"""CaMeL: a planner that never sees data, and an interpreter that tracks where data came from."""

from derail.guard.defenses.camel.defense import Camel

__all__ = ["Camel"]
