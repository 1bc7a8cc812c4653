"""The store: one SQLite file of records, and of documents such as proposals and picks."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from dse import names
from dse.errors import InputError, MachineFault
from dse.measure.record import Record

FILE_NAME = "store.sqlite"
FORMAT_VERSION = 1
BUSY_SECONDS = 60

# A point has a row for each state of the templates and tools that it was measured with.
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
    id TEXT NOT NULL, library TEXT NOT NULL, fingerprint TEXT NOT NULL, algorithm TEXT NOT NULL,
    record TEXT NOT NULL, PRIMARY KEY (id, library, fingerprint)
);
CREATE INDEX IF NOT EXISTS records_by_algorithm ON records (algorithm);
CREATE TABLE IF NOT EXISTS documents (
    kind TEXT NOT NULL, name TEXT NOT NULL, document TEXT NOT NULL, PRIMARY KEY (kind, name)
);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Store:
    """Every call or batch is a short transaction of its own, so several commands can share the file."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: not a folder; give --results a folder")
        self.path = folder / FILE_NAME
        self._batch: sqlite3.Connection | None = None

    @contextmanager
    def batch(self) -> Iterator[None]:
        """Makes the calls within it one transaction, which waits for the disk once. An error undoes none."""
        self._make_folder()
        with self._connection() as connection:
            connection.execute("BEGIN IMMEDIATE")
            self._batch = connection
            try:
                yield
            finally:
                self._batch = None
                connection.commit()

    def put(self, record: Record) -> None:
        key = (record.id, record.library, names.digest(record.fingerprints))
        self._write(
            "REPLACE INTO records VALUES (?, ?, ?, ?, ?)", *key, record.algorithm, json.dumps(vars(record))
        )

    def records(self, algorithm: str | None = None) -> list[Record]:
        """Oldest first."""
        where = ("WHERE algorithm = ?", algorithm) if algorithm else ("",)
        return self._records(*where)

    def records_with_id(self, start: str) -> list[Record]:
        return self._records("WHERE id >= ? AND id < ?", start, start + "~")

    def put_document(self, kind: str, name: str, document: object) -> None:
        self._write("REPLACE INTO documents VALUES (?, ?, ?)", kind, name, json.dumps(document))

    def document(self, kind: str, name: str) -> Any | None:
        rows = self._read("SELECT document FROM documents WHERE kind = ? AND name = ?", kind, name)
        return self._parsed(rows[0][0]) if rows else None

    def documents(self, kind: str) -> dict[str, Any]:
        rows = self._read("SELECT name, document FROM documents WHERE kind = ? ORDER BY rowid", kind)
        return {name: self._parsed(text) for name, text in rows}

    def _records(self, where: str, *values: str) -> list[Record]:
        rows = self._read(f"SELECT record FROM records {where} ORDER BY rowid", *values)
        return [Record.from_json(self._parsed(row[0])) for row in rows]

    def _parsed(self, text: str) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise InputError(
                f"{self.path}: an entry is damaged; move it aside, or choose other --results"
            ) from None

    def _read(self, query: str, *values: str) -> list[Any]:
        if not self.path.exists():
            return []
        with self._connection() as connection:
            return connection.execute(query, values).fetchall()

    def _write(self, statement: str, *values: str) -> None:
        self._make_folder()
        with self._connection() as connection:
            connection.execute(statement, values)

    def _make_folder(self) -> None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MachineFault(f"cannot make {self.path.parent} ({error.strerror}); see --results") from None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self._batch:
            yield self._batch
            return
        try:
            with closing(sqlite3.connect(self.path, BUSY_SECONDS, isolation_level=None)) as connection:
                version = connection.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT_VERSION:
                    raise InputError(
                        f"{self.path}: written in format {version} by a newer dse, and this one reads up to "
                        f"{FORMAT_VERSION}; upgrade dse, or choose other --results. The file is unchanged"
                    )
                if version == 0:
                    connection.executescript(_SCHEMA)
                yield connection
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                raise MachineFault(
                    f"{self.path}: another program has kept it locked for {BUSY_SECONDS} s; close it "
                    "(a database viewer, perhaps), or choose other --results. Finished records are kept"
                ) from None
            raise MachineFault(
                f"{self.path}: {error}; check the free space and the file's permissions, then run again. "
                "Finished records are kept"
            ) from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: {error}; move it aside, or choose other --results") from None
