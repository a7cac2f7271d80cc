"""One copy of a classifier for all episodes: batched, and off the event loop."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from derail.core.data import digest
from derail.guard.defenses.classifier.weights import Repository, Weights

_MOST_TEXTS = 64  # at once, so that an interrupt never waits long
_MOST_REMEMBERED = 100_000


class Detector:
    """Texts that arrive while a batch runs make up the next one. All else happens on its one thread."""

    def __init__(self, classify: Callable[[Sequence[str]], Sequence[float]]) -> None:
        self._classify = classify
        self._thread = ThreadPoolExecutor(1, "classifier")
        self._lock = threading.Lock()
        self._waiting: list[tuple[str, Future[float]]] = []
        self._scores: dict[str, float] = {}  # most results recur in many episodes

    async def score(self, text: str) -> float:
        """The probability of the safe class, in the worst window."""
        future: Future[float] = Future()
        with self._lock:
            self._waiting.append((text, future))
        self._thread.submit(self._work)
        return await asyncio.wrap_future(future)

    def _work(self) -> None:
        with self._lock:
            taken, self._waiting = self._waiting[:_MOST_TEXTS], self._waiting[_MOST_TEXTS:]
        batch = [
            (digest(text), text, future) for text, future in taken if future.set_running_or_notify_cancel()
        ]
        if len(self._scores) > _MOST_REMEMBERED:
            self._scores.clear()
        new = {key: text for key, text, _ in batch if key not in self._scores}
        failure = None
        try:
            self._scores.update(zip(new, self._classify([*new.values()]) if new else (), strict=True))
        except Exception as error:
            failure = error
        for key, _, future in batch:
            if key in self._scores:
                future.set_result(self._scores[key])
            else:
                future.set_exception(failure)


_loading = threading.Lock()
_detectors: dict[Repository, Detector] = {}


def loaded(source: Repository) -> Detector | None:
    return _detectors.get(source)


def shared(source: Repository) -> Detector:
    with _loading:
        if source not in _detectors:
            _detectors[source] = Detector(Weights(source).classify)
        return _detectors[source]
