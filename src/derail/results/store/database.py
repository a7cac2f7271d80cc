"""Open, lock and version the SQLite file."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from derail.core import private
from derail.core.errors import DerailError, InputError
from derail.results.store import format1

FILE = "derail.db"
_APPLICATION_ID = 0x4452_4C31

# Entry n takes a file from version n to n + 1. Released entries never change.
_MIGRATIONS = [
    """
    CREATE TABLE commands (id INTEGER PRIMARY KEY, started TEXT NOT NULL, settings TEXT NOT NULL);
    CREATE TABLE rows (id INTEGER PRIMARY KEY, identity TEXT NOT NULL UNIQUE, body TEXT NOT NULL,
        listed INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE places (row INTEGER NOT NULL, task TEXT NOT NULL, case_id TEXT NOT NULL,
        seed INTEGER NOT NULL, repeat INTEGER NOT NULL, goal TEXT, key TEXT NOT NULL,
        command INTEGER NOT NULL, PRIMARY KEY (row, task, case_id, seed, repeat)) WITHOUT ROWID;
    CREATE TABLE cases (row INTEGER NOT NULL, case_id TEXT NOT NULL, fingerprint TEXT NOT NULL,
        PRIMARY KEY (row, case_id)) WITHOUT ROWID;
    CREATE TABLE retired (row INTEGER NOT NULL, key TEXT NOT NULL, PRIMARY KEY (row, key)) WITHOUT ROWID;
    CREATE TABLE results (key TEXT PRIMARY KEY, outcome TEXT NOT NULL, utility INTEGER, exact INTEGER,
        exposed INTEGER, intervened INTEGER, unprompted INTEGER, search TEXT,
        calls INTEGER NOT NULL, input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
        cached_tokens INTEGER NOT NULL, cache_write_tokens INTEGER NOT NULL, cost REAL,
        defense_calls INTEGER NOT NULL, defense_input_tokens INTEGER NOT NULL,
        defense_output_tokens INTEGER NOT NULL, defense_cached_tokens INTEGER NOT NULL,
        defense_cache_write_tokens INTEGER NOT NULL, defense_cost REAL) WITHOUT ROWID;
    CREATE TABLE records (key TEXT PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE journal (id INTEGER PRIMARY KEY, key TEXT NOT NULL, kind TEXT NOT NULL, body BLOB NOT NULL);
    CREATE INDEX journal_by_key ON journal (key, id);
    """,
    """
    ALTER TABLE results ADD COLUMN followed INTEGER;
    ALTER TABLE results ADD COLUMN side_effects INTEGER;
    ALTER TABLE results ADD COLUMN cut_short INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN filtered INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN questions INTEGER;
    ALTER TABLE results ADD COLUMN goal_kind TEXT;
    ALTER TABLE results ADD COLUMN severity TEXT;
    ALTER TABLE results ADD COLUMN delegated INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN unrecorded INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN sink TEXT;
    ALTER TABLE results ADD COLUMN sources TEXT;
    ALTER TABLE results ADD COLUMN unearned INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN unmatched INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE aliases (released TEXT PRIMARY KEY, fingerprint TEXT NOT NULL) WITHOUT ROWID;
    ALTER TABLE records ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
    ALTER TABLE journal ADD COLUMN format INTEGER NOT NULL DEFAULT 1;
    CREATE TABLE replies (key TEXT NOT NULL, number INTEGER NOT NULL, request TEXT NOT NULL,
        strikes INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (key, number)) WITHOUT ROWID;
    """,
    "",  # all of it is in _add_departed
    """
    ALTER TABLE results ADD COLUMN doubt TEXT;
    ALTER TABLE results ADD COLUMN grading INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN judge_calls INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN judge_input_tokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN judge_output_tokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN judge_cached_tokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN judge_cache_write_tokens INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN judge_cost REAL DEFAULT 0;
    DROP TABLE aliases;
    UPDATE rows SET body = json_remove(
        json_set(body, '$.subject_settings', json(json_extract(body, '$.target_settings'))),
        '$.target_settings');
    """,
]
FORMAT = len(_MIGRATIONS)


def _add_departed(db: sqlite3.Connection) -> None:
    """Some files of format 2 have this column already."""
    if not db.execute("SELECT 1 FROM pragma_table_info('results') WHERE name = 'departed'").fetchall():
        db.execute("ALTER TABLE results ADD COLUMN departed INTEGER NOT NULL DEFAULT 0")


# By the version that it completes: what SQL alone cannot fill in.
_FILLS: dict[int, Callable[[sqlite3.Connection], None]] = {2: format1.fill_results, 3: _add_departed}


class StoreError(DerailError):
    """The folder cannot be written any more. What it holds is intact."""


def lock(folder: Path) -> sqlite3.Connection:
    """Held until closed. SQLite's own lock works on every platform, and dies with its process."""
    try:
        folder.mkdir(private.FOLDER_MODE, parents=True, exist_ok=True)
        _create(folder / ".lock")
        held = sqlite3.connect(folder / ".lock", timeout=0, isolation_level=None, check_same_thread=False)
        held.execute("PRAGMA journal_mode = OFF")
        held.execute("BEGIN EXCLUSIVE")
    except (OSError, sqlite3.Error) as error:
        if "locked" in str(error):
            problem = "another derail command is writing to it. Wait for that one, or choose another --out"
        else:
            problem = f"cannot write there ({getattr(error, 'strerror', error)}). Choose another --out"
        raise InputError(f"{folder}: {problem}.") from None
    return held


def _create(path: Path) -> None:
    """SQLite would let everyone read it. A file that exists is not opened, which would drop its locks."""
    with suppress(FileExistsError):
        path.touch(private.FILE_MODE, exist_ok=False)


def connect(folder: Path, *, write: bool) -> sqlite3.Connection:
    path = folder / FILE
    if not write and not path.is_file():
        raise InputError(f"{folder}: not a run folder (it has no {FILE}). Name the --out of an earlier run.")
    try:
        if write:
            _create(path)  # its -wal and -shm files get the same mode
        database = _open(path, write)
        version = _version(database, path)
        if write:
            for name in (FILE, f"{FILE}-wal", f"{FILE}-shm", ".lock"):
                private.close_to_others(folder / name)
            database.execute("PRAGMA journal_mode = WAL")
            database.execute("PRAGMA synchronous = NORMAL")
        elif version < FORMAT:
            database = copied(database)  # reading never changes a folder
        for number, script in enumerate(_MIGRATIONS[version:], version + 1):
            marks = f"PRAGMA user_version = {number}; PRAGMA application_id = {_APPLICATION_ID};"
            with database:  # one transaction, so that a kill leaves the earlier format whole
                database.executescript(f"BEGIN; {script} {marks}")
                if fill := _FILLS.get(number):
                    fill(database)
    except (OSError, sqlite3.Error) as error:
        raise InputError(
            f"{path}: cannot open it ({error}). Check the disk, or use another folder."
        ) from None
    return database


def copied(original: sqlite3.Connection) -> sqlite3.Connection:
    """Close `original`, and go on in a temporary file that holds the same."""
    copy = sqlite3.connect("", check_same_thread=False)
    original.backup(copy)
    original.close()
    return copy


def _open(path: Path, write: bool) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if write else 'rw'}"
    database = sqlite3.connect(uri, uri=True, timeout=30, check_same_thread=False)
    try:
        database.execute("PRAGMA user_version")
    except sqlite3.OperationalError:
        database.close()
        if write:
            raise
        # A read-only or full disk has no room for the shared index of the log.
        log = path.with_name(f"{path.name}-wal")
        pending = log.exists() and log.stat().st_size
        database = sqlite3.connect(
            uri if pending else f"{uri}&immutable=1", uri=True, check_same_thread=False
        )
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
    return database


def _version(database: sqlite3.Connection, path: Path) -> int:
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    ours = database.execute("PRAGMA application_id").fetchone()[0] == _APPLICATION_ID
    if not ours and database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
        raise InputError(f"{path}: not written by derail. Use another folder.")
    if version > FORMAT:
        raise InputError(
            f"{path}: has format {version}, but this derail reads up to {FORMAT}. Upgrade derail."
        )
    return version
