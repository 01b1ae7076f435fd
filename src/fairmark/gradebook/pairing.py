"""Noticing that .fairmark/ is not all there, or is older than the gradebook that rests on it.

The store and a SQLite gradebook each count the changes that were made to both. The gradebook keeps its count
in its file's header, where nbgrader never looks. The store also lists the files beside it that marks rest on.
"""

from __future__ import annotations

from pathlib import Path

from sqlalchemy import Column, Connection, Integer, Table, Text, delete, insert, select

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.gradebook.collected import COLLECTED_FILE
from fairmark.gradebook.store import Schema, Store

SCHEMA = Schema("pairing", version=1)
_count = Table("changes_with_gradebook", SCHEMA.tables, Column("count", Integer, nullable=False))
_files = Table("file_needed", SCHEMA.tables, Column("path", Text, primary_key=True))


def changes_seen_by(db: Connection) -> int:
    return db.exec_driver_sql("PRAGMA user_version").scalar_one()


def count_from(db: Connection, count: int) -> None:
    db.exec_driver_sql(f"PRAGMA user_version = {count}")


def changes_in(store: Store) -> int:
    with store.reading(SCHEMA) as db:
        return db.scalar(select(_count)) or 0


def count_change(both: Connection) -> None:
    """`both` has the gradebook attached to the store."""
    count = both.exec_driver_sql("PRAGMA gradebook.user_version").scalar_one()
    count = max(count, both.scalar(select(_count)) or 0) + 1
    both.exec_driver_sql(f"PRAGMA gradebook.user_version = {count}")
    both.execute(delete(_count))
    both.execute(insert(_count).values(count=count))


def note_collected(store: Store, course: Course, assignment: str) -> None:
    """If there is a record of `collect`, it is missed from now on."""
    if (path := course.state(assignment) / COLLECTED_FILE).exists():
        with store.writing(SCHEMA) as db:
            db.execute(insert(_files).prefix_with("OR IGNORE").values(path=_name(course, path)))


def lost_record(store: Store, course: Course, assignment: str) -> Path | None:
    """The record of `collect`, if there was one and it has gone."""
    if (path := course.state(assignment) / COLLECTED_FILE).exists():
        return None
    with store.reading(SCHEMA) as db:
        return path if db.scalar(select(_files).filter_by(path=_name(course, path))) else None


def _name(course: Course, path: Path) -> str:
    return str(path.relative_to(course.records))


def start_again(store: Connection, course: Course) -> None:
    """Expect no more than is there now."""
    lost = [path for path in store.scalars(select(_files)) if not (course.records / path).exists()]
    store.execute(delete(_files).where(_files.c.path.in_(lost)))
    store.execute(insert(_count).values(count=0))  # a change, which is then counted from the gradebook's


def records_lost(course: Course, problem: str) -> FairmarkError:
    return FairmarkError(
        f"{problem}, and marks rest on it, for teams, adjustments, rubrics or holds. Restore the folder "
        f"{course.records.name}/ from where the gradebook came from. To go on without what is lost, run "
        "`fairmark grade ASSIGNMENT --without-records`."
    )
