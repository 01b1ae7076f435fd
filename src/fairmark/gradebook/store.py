"""Our own database, .fairmark/store.db, for what nbgrader's tables have no room for.

Each feature declares its tables in its own module of this package, under a version of its own:

    SCHEMA = Schema("notes", version=1)
    notes = Table("note", SCHEMA.tables, Column("text", Text))

    with Store(course) as store:
        with store.writing(SCHEMA) as db:
            db.execute(insert(notes).values(text="Hello"))
        with store.reading(SCHEMA) as db:
            db.execute(select(notes)).all()
"""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, MetaData, QueuePool, create_engine
from sqlalchemy.exc import DBAPIError

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course

STORE_FILE = "store.db"
_MOST_NAMED = 500  # databases limit the length of a query
FORMAT = 1  # of the file as a whole, kept as SQLite's user_version


@dataclass(frozen=True)
class Schema:
    """One feature's tables. Raise the version when an older fairmark would misread them."""

    feature: str
    version: int = 1
    tables: MetaData = field(default_factory=MetaData)


def narrowed(query: Any, column: Any, values: Collection[str] | None) -> Any:
    """Ask only for these values if they are few. The caller must be ready for other rows too."""
    return query if values is None or len(values) > _MOST_NAMED else query.where(column.in_(list(values)))


class Store:
    """Use as a context manager. Threads may share it, and several processes may have it open."""

    def __init__(self, course: Course, name: str = STORE_FILE) -> None:
        self.path = course.records / name
        self._wait = course.settings.database_wait
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def writing(self, *schemas: Schema) -> Iterator[Connection]:
        """A transaction that no other writer overlaps. It is on disk, whole, when the block ends."""
        if not (ignore := self.path.with_name(".gitignore")).exists():
            self.path.parent.mkdir(exist_ok=True)
            ignore.write_text("*\n")
        with self._transaction("BEGIN IMMEDIATE") as db:
            for schema in schemas:
                self.prepare(db, schema)
            yield db

    def prepare(self, db: Connection, schema: Schema) -> None:
        """Within `writing`, make one more feature's tables ready."""
        if self._version(db, schema) < schema.version:
            db.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")
            db.exec_driver_sql("CREATE TABLE IF NOT EXISTS feature (name TEXT PRIMARY KEY, version INTEGER)")
            db.exec_driver_sql("REPLACE INTO feature VALUES (?, ?)", (schema.feature, schema.version))
            schema.tables.create_all(db)

    @contextmanager
    def reading(self, schema: Schema) -> Iterator[Connection]:
        """A consistent view, which creates no file. Tables that were never written to read as empty."""
        if self.path.exists():
            with self._transaction("BEGIN") as db:
                if self._version(db, schema):
                    yield db
                    return
        empty = create_engine("sqlite://")
        try:
            with empty.begin() as db:
                schema.tables.create_all(db, checkfirst=False)
                yield db
        finally:
            empty.dispose()

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while another process writes. Nothing is made if there is no store."""
        if self.path.exists():
            with self._transaction("BEGIN") as db, closing(sqlite3.connect(path)) as copy:
                db.exec_driver_sql(
                    "SELECT count(*) FROM sqlite_master"
                )  # waits for a writer, within the limit
                db.connection.backup(copy)

    def _connect(self) -> sqlite3.Connection:
        # No write-ahead log: it fails on network drives, and makes even a reader create files.
        return sqlite3.connect(self.path, timeout=self._wait, isolation_level=None, check_same_thread=False)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as db:
                db.exec_driver_sql(begin)
                yield db
        except DBAPIError as error:
            raise FairmarkError(self._explain(str(error.orig))) from error

    def _explain(self, cause: str) -> str:
        advice = "Check the file and the disk, then run again"
        if "locked" in cause:
            advice = "Another fairmark command is holding it. Run again when that has ended"
        return f"{self.path} cannot be used ({cause}). {advice}."

    def _version(self, db: Connection, schema: Schema) -> int:
        """0 if the feature has no tables yet."""
        whole = db.exec_driver_sql("PRAGMA user_version").scalar_one()
        query = "SELECT version FROM feature WHERE name = ?"
        stored = (db.exec_driver_sql(query, (schema.feature,)).scalar() or 0) if whole == FORMAT else 0
        if whole > FORMAT or stored > schema.version:
            raise FairmarkError(f"{self.path} was written by a newer fairmark. Upgrade fairmark to open it.")
        return stored
