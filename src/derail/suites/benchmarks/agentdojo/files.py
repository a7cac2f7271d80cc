"""Find the JSON files in a folder, a tar archive or a single file."""

import lzma
import os
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from derail.core.errors import InputError
from derail.core.files import MAX_BYTES

_BROKEN = (tarfile.TarError, lzma.LZMAError, zlib.error, EOFError, OSError)


@dataclass(frozen=True)
class File:
    name: str  # for messages
    parts: tuple[str, ...]  # its whole path, which may reach above what the user named
    data: bytes = b""
    problem: str | None = None  # why there is no data


def walk(path: Path) -> Iterator[File]:
    if path.is_dir():
        yield from _folder(path)
    elif not path.is_file():
        raise InputError(f"{path}: no such file or folder. Check the path.")
    elif path.suffix.lower() == ".json":
        yield _file(path)
    else:
        yield from _archive(path)


def _wanted(name: str) -> bool:
    return name.lower().endswith(".json") and not name.startswith(".")  # macOS adds ._NAME.json


def _folder(path: Path) -> Iterator[File]:
    failures: list[OSError] = []
    seen: set[str] = set()
    for folder, folders, names in os.walk(path, onerror=failures.append, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (_file(Path(folder, name)) for name in sorted(names) if _wanted(name))
    for error in failures:
        yield File(str(error.filename), (), problem=f"cannot read it ({error.strerror})")


def _file(path: Path) -> File:
    parts = Path(os.path.abspath(path)).parts
    if not path.is_file():  # reading a pipe would wait for ever
        return File(str(path), parts, problem="not a regular file")
    try:
        with path.open("rb") as file:
            return _sized(str(path), parts, file.read(MAX_BYTES + 1))
    except OSError as error:
        return File(str(path), parts, problem=f"cannot read it ({error.strerror})")


def _sized(name: str, parts: tuple[str, ...], data: bytes) -> File:
    if len(data) > MAX_BYTES:
        return File(name, parts, problem=f"larger than the limit of {MAX_BYTES // 2**20} MiB")
    return File(name, parts, data)


def _archive(path: Path) -> Iterator[File]:
    """Members are read in memory, and never unpacked."""
    stem = path.name.partition(".tar")[0].removesuffix(".tgz")  # names a run that was packed from inside
    opened = False
    try:
        with tarfile.open(path) as archive:
            opened = True
            for member in archive:
                inner = PurePosixPath(member.name)
                if member.isfile() and _wanted(inner.name) and (file := archive.extractfile(member)):
                    yield _sized(f"{path}: {inner}", (stem, *inner.parts), file.read(MAX_BYTES + 1))
            # tarfile takes a cut or spoilt header for the end, which a whole archive marks with zeros.
            archive.fileobj.seek(archive.offset)
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise EOFError("it has no end mark")
    except _BROKEN as error:
        if not opened:
            raise InputError(
                f"{path}: not a readable tar archive. Name a folder of logs, a .json log or a tar archive."
            ) from None
        yield File(str(path), (), problem=f"the archive breaks off ({error}), so logs may be missing")
