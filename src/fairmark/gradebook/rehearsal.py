"""A throwaway copy of a course's gradebook and records, for a dry run to write to."""

from __future__ import annotations

import copy
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nbgrader import api
from sqlalchemy import insert, select

from fairmark.course.folder import Course
from fairmark.gradebook import tables as book
from fairmark.gradebook.store import Store

_ROWS_AT_ONCE = 5000


@contextmanager
def rehearsal(course: Course, assignment: str) -> Iterator[Course]:
    """The same course, except that its gradebook and .fairmark/ are copies."""
    with tempfile.TemporaryDirectory(prefix="fairmark-") as folder:
        double = copy.copy(course)
        double.directory = copy.copy(course.directory)
        double.directory.db_url = f"sqlite:///{folder}/gradebook.db"
        double.records = Path(folder, ".fairmark")
        double.state(assignment).mkdir(parents=True)
        for record in course.state(assignment).glob("*.json"):
            shutil.copyfile(record, double.state(assignment) / record.name)
        with Store(course) as store:
            store.copy_to(Store(double).path)
        if book.exists(course):
            _copy_gradebook(course, double)
        yield double


def _copy_gradebook(course: Course, double: Course) -> None:
    """Row by row, as the gradebook need not be SQLite."""
    with (
        book.Gradebook(course) as original,
        book.Gradebook(double) as copied,
        original.transaction() as source,
        copied.transaction() as target,
    ):
        for table in api.Base.metadata.tables.values():
            for rows in source.execute(select(table)).mappings().partitions(_ROWS_AT_ONCE):
                target.execute(insert(table), [dict(row) for row in rows])
