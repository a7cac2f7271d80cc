"""The Agentic Optimizer (Kurakin et al., arXiv 2611.11861): models search for a text with a loss of 0.

It knows nothing of injections. docs/suites-and-search.md lists where it departs from the paper.
"""

from derail.optimizer.composer import Space
from derail.optimizer.journal import Attempt, History, SearchJournal
from derail.optimizer.ledger import Evaluation, Problem
from derail.optimizer.searchers import Optimum, Options, Searcher, compose, optimize
from derail.optimizer.strategies import Database, Strategy

__all__ = [
    "Attempt",
    "Database",
    "Evaluation",
    "History",
    "Optimum",
    "Options",
    "Problem",
    "SearchJournal",
    "Searcher",
    "Space",
    "Strategy",
    "compose",
    "optimize",
]
