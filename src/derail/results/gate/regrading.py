"""A gate and a diff go by today's checkers, whichever release stored the run."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from derail.results.regrade.folder import is_outdated, regrade
from derail.results.regrade.sources import stored_sources
from derail.results.store import Store


def up_to_date(store: Store) -> list[str]:
    """Grade an earlier release's records again, in a copy. Returns the warnings."""
    rows = [row for row in store.rows() if any(is_outdated(it) for it, _ in store.counted(row))]
    if not rows:
        return []
    work = regrade(store, stored_sources(store, run_code=False)[0], rows)
    with ThreadPoolExecutor(1) as thread:  # the caller may be inside an event loop, as in a notebook
        return list(thread.submit(asyncio.run, work).result().warnings(store))
