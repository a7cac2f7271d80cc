"""What must be the same on a worker as on the driver, for its records to be what their keys say."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from derail.bench.run.worker import Worker
from derail.core.data import digest
from derail.trial.records import Subject

_PACKAGE = Path(__file__).parents[3]
_IN_A_TRIAL = ("core", "models", "guard", "apps", "trial", "suites", "bench/run")


def code() -> str:
    """A digest, since two checkouts may carry one version number."""
    total = sha256()
    for part in (_PACKAGE / name for name in _IN_A_TRIAL):
        for path in sorted([part, *part.rglob("*")]):
            if path.suffix in (".py", ".txt", ".yaml", ".json"):
                total.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return total.hexdigest()


def facts(worker: Worker, subjects: Sequence[Subject]) -> dict[str, str]:
    """A digest of each thing, under the words that name it in a message."""
    found = {}
    for source, suite in worker.suites.items():
        for case in suite.cases:
            texts = case.system, case.prompt, case.goal and case.goal.text
            found[f"the case {case.id} of {source}"] = digest(suite.version, case.fingerprint, texts)
    for subject in subjects:
        stack = worker.names(subject)[1]
        found[f"the defense {stack}"] = digest([part.version for part in worker.stack(subject.stack)])
        for model in worker.models(subject):
            # A worker whose table lacks the model would report no cost, and pass any cost limit.
            for what, fact in (("endpoint", model.identity), ("price", model.price is not None)):
                name = f"the {what} of {model.label}"
                found[name] = digest(found.get(name), fact)
    return found
