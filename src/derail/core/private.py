"""Files that hold users' data are for their owner alone, from the moment that they exist."""

import os
import stat
from contextlib import suppress
from pathlib import Path

FILE_MODE = 0o600
FOLDER_MODE = 0o700


def opener(path: str, flags: int) -> int:
    """For `open`. A file that was there already is closed to others before anything goes into it."""
    descriptor = os.open(path, flags, FILE_MODE)
    close_to_others(Path(path))
    return descriptor


def write_text(path: Path, text: str) -> None:
    with open(path, "w", encoding="utf-8", opener=opener) as file:
        file.write(text)


def close_to_others(path: Path) -> None:
    """A device such as /dev/null stays as it is, and so does a file of another user's."""
    with suppress(FileNotFoundError, PermissionError):
        mode = path.stat().st_mode
        if stat.S_ISREG(mode) and mode & 0o077:
            path.chmod(mode & 0o700)
