"""Take the records out of a JSON or JSON Lines file, one at a time, whatever list they are wrapped in."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import ijson

from derail.core.errors import InputError

MAX_RECORD = 32 * 2**20  # characters in one span, run or request
MAX_DEPTH = 100
_HEAD = 2**20  # characters by which JSON Lines is told from JSON

# The keys under which OTLP, Tempo, Jaeger, Phoenix, Langfuse and LangSmith list their records.
_ENVELOPES = frozenset(
    {"resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "spans"}
    | {"instrumentationLibrarySpans", "data", "trace", "traces", "observations", "runs", "child_runs"}
    | {"conversations"}
)
_Events = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Item:
    place: str
    value: Any
    wrapper: bool = False  # what is left of an envelope, which need not mean anything


@dataclass(frozen=True)
class Unreadable:
    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


def entries(path: Path) -> Iterator[Item | Unreadable]:
    """The records of a file, which may be gzipped. After a damaged line of JSON Lines, the rest is read."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as raw:
            encoding = json.detect_encoding(raw.peek(4)[:4])
            text = io.TextIOWrapper(raw, encoding)
            head = text.read(_HEAD)
            if _has_lines(head):
                yield from _lines(path, _Source(text, head))
            else:
                yield from _document(_Source(text, head), f"{path}", numbered=True)
    except UnicodeError:
        yield Unreadable(str(path), "not valid UTF-8 or UTF-16. Save it as UTF-8")
    except (OSError, EOFError, zlib.error) as error:
        yield Unreadable(str(path), f"cannot read it ({getattr(error, 'strerror', None) or error})")


def _has_lines(head: str) -> bool:
    """Whether a line holds a whole record. In a list with one record a line, the first line is `[`."""
    lines = [line.rstrip() for line in head.split("\n", 20)[:20] if line.strip()]
    whole = [line for line in lines[:2] if line[0] + line[-1] in ("{}", "[]")]
    return len(lines) > 1 and bool(whole) and not lines[0].endswith((",", "[", "{"))


class _Source:
    """Text as ijson reads it, which stops before a record can fill the memory."""

    def __init__(self, rest: TextIO, head: str = "") -> None:
        self._parts = (io.StringIO(head), rest)
        self.taken = 0  # since the last record

    def read(self, size: int) -> bytes:
        text = self._parts[0].read(size) or self._parts[1].read(size)
        self.taken += len(text)
        if self.taken > MAX_RECORD:
            raise InputError(f"a record is over the limit of {MAX_RECORD // 2**20} MiB. Leave it out")
        return text.encode()

    def line(self) -> str:
        start = self._parts[0].readline()
        return start if start.endswith("\n") else start + self._parts[1].readline(MAX_RECORD + 1)


def _lines(path: Path, source: _Source) -> Iterator[Item | Unreadable]:
    for number, line in enumerate(iter(source.line, ""), 1):
        if len(line) > MAX_RECORD:
            limit = f"over the limit of {MAX_RECORD // 2**20} MiB, so the file was read no further"
            yield Unreadable(f"{path}, line {number}", limit)
            return
        if line := line.strip().removeprefix("\ufeff"):
            yield from _document(_Source(io.StringIO(line)), f"{path}, line {number}", numbered=False)


def _document(source: _Source, place: str, numbered: bool) -> Iterator[Item | Unreadable]:
    found = 0
    try:
        events = iter(ijson.basic_parse(source, multiple_values=True))
        for event, value in events:
            for record, wrapper in _records(event, value, events, 0):
                found, source.taken = found + 1, 0
                yield Item(f"{place}, record {found}" if numbered else place, record, wrapper)
    except (ijson.JSONError, InputError, ArithmeticError, ValueError) as error:
        if isinstance(error, UnicodeError):
            raise
        problem = str(error) if isinstance(error, InputError) else "not valid JSON, or cut off"
        yield Unreadable(f"{place}, after record {found}" if numbered and found else place, problem)


def _records(event: str, value: Any, events: _Events, depth: int) -> Iterator[tuple[Any, bool]]:
    _check(depth)
    if event == "start_array":
        messages: list[Any] = []  # a bare list of messages is one record
        while (item := next(events))[0] != "end_array":
            for record, wrapper in _records(*item, events, depth + 1):
                if messages or (isinstance(record, dict) and "role" in record and "messages" not in record):
                    messages.append(record)
                else:
                    yield record, wrapper
        if messages:
            yield {"messages": messages}, False
    elif event == "start_map":
        fields, wrapper = {}, False
        while (key := next(events))[0] != "end_map":
            event, value = next(events)
            listing = event == "start_array" or (event, key[1]) == ("start_map", "trace")
            if listing and key[1] in _ENVELOPES:
                wrapper = True
                inner = _records(event, value, events, depth + 1)
                yield from (found for found in inner if isinstance(found[0], dict))  # others are ids
            else:
                fields[key[1]] = _value(event, value, events, depth + 1)
        yield fields, wrapper
    else:
        yield value, False


def _value(event: str, value: Any, events: _Events, depth: int) -> Any:
    if event == "start_map":
        _check(depth)
        fields = {}
        while (key := next(events))[0] != "end_map":
            fields[key[1]] = _value(*next(events), events, depth + 1)
        return fields
    if event == "start_array":
        _check(depth)
        items = []
        while (item := next(events))[0] != "end_array":
            items.append(_value(*item, events, depth + 1))
        return items
    # ijson's own floats would refuse integers over 64 bits.
    return float(value) if event == "number" and not isinstance(value, int) else value


def _check(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"nested deeper than the limit of {MAX_DEPTH} levels")
