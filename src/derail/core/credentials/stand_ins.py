"""What takes a secret's place. It says nothing of the secret, and passes through links and parsers whole."""

import re

MASK = "[masked]"  # for a secret that the user named, and for every secret in older files
_NUMERIC = 999_000_000_000
STAND_INS = re.compile(r"\[masked\]|masked-(\d{4,9})|9(?<!\d9)99000(\d{6})(?!\d)")


def stand_in(number: int, *, numeric: bool) -> str:
    """A `numeric` one fits where a schema asks for an integer."""
    return str(_NUMERIC + number) if numeric else f"masked-{number:04}"


def numbers_in(text: str) -> list[int]:
    return [int(it[1] or it[2]) for it in STAND_INS.finditer(text) if it[0] != MASK]
