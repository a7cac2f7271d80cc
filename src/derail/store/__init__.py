"""A run folder: one SQLite file, written by one command at a time."""

from derail.store.database import StoreError
from derail.store.keys import at_seed, key_stem, trial_key
from derail.store.results import Result
from derail.store.store import Place, RowSpec, Store

__all__ = ["Place", "Result", "RowSpec", "Store", "StoreError", "at_seed", "key_stem", "trial_key"]
