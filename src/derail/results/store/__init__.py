"""A run folder: one SQLite file, written by one command at a time."""

from derail.results.store.database import StoreError
from derail.results.store.keys import at_seed, key_stem, trial_key
from derail.results.store.results import Result
from derail.results.store.store import Place, RowSpec, Store

__all__ = ["Place", "Result", "RowSpec", "Store", "StoreError", "at_seed", "key_stem", "trial_key"]
