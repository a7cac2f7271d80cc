"""Each request in flight is an open file, and most systems allow 256 or 1,024 until asked for more."""

import contextlib
import sys

PER_AGENT = 8  # a user's agent has pipes, and connections to its tools
_OTHERS = 64  # the store, the event loop, name look-ups and imports


def allow(count: int) -> int:
    """Raise the limit for as many more files, as far as it may go. Returns how many then fit."""
    if sys.platform == "win32":
        return count
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < (wanted := count + 4 * _OTHERS):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))
        return max(0, resource.getrlimit(resource.RLIMIT_NOFILE)[0] - _OTHERS)
    return count
