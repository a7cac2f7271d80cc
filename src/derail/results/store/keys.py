"""A trial's key: a digest of all that can change its result. Stored runs resume only while this stays."""

from hashlib import sha256

from derail.core.data import digest


def key_stem(row_identity: str, case: str, fingerprint: str, payload: str | None, seed: int) -> str:
    """What the repeats of a trial share."""
    return digest(row_identity, case, fingerprint, payload, seed)


def trial_key(stem: str, repeat: int) -> str:
    return sha256(f"{stem}{repeat}".encode()).hexdigest()[:32]


def at_seed(case: str, seed: int) -> str:
    """The name under which a seeded suite's case has its fingerprint."""
    return f"{case}@{seed}"
