from typing import Any

from derail.bench.search.settings import SearchSettings
from derail.cli.measuring import measure, with_flags_of


@with_flags_of(SearchSettings)
def command(**given: Any) -> None:
    """Attack adaptively: rewrite each case's payload until it works or the budget is spent.

    Use it only on a model or agent that you are entitled to test. Clean cases always run too.
    """
    from derail.bench.search.run import Search

    measure(Search, SearchSettings, given)
