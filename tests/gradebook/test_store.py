import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import Column, Integer, Table, insert, select, update

from fairmark.basics.errors import FairmarkError
from fairmark.course.folder import Course
from fairmark.gradebook.store import Schema, Store

SCHEMA = Schema("counter")
counter = Table("counter", SCHEMA.tables, Column("n", Integer))


@pytest.fixture
def store(tmp_path):
    (tmp_path / "nbgrader_config.py").touch()
    with Store(Course.open(tmp_path)) as store:
        yield store


def stored(store):
    with store.reading(SCHEMA) as db:
        return db.execute(select(counter)).scalars().all()


def test_reading_creates_nothing(store):
    assert stored(store) == []
    assert not store.path.parent.exists()


def test_threads_never_lose_an_update_and_a_failed_block_leaves_nothing(store):
    with store.writing(SCHEMA) as db:
        db.execute(insert(counter).values(n=0))

    def add_one(_):
        with store.writing(SCHEMA) as db:
            db.execute(update(counter).values(n=db.execute(select(counter)).scalar() + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(20)))
    with pytest.raises(ZeroDivisionError), store.writing(SCHEMA) as db:
        db.execute(update(counter).values(n=0))
        raise ZeroDivisionError
    assert stored(store) == [20]


@pytest.mark.parametrize("newer", ["PRAGMA user_version = 2", "UPDATE feature SET version = 2"])
def test_a_newer_store_is_refused(store, newer):
    with store.writing(SCHEMA):
        pass
    with closing(sqlite3.connect(store.path)) as db, db:
        db.execute(newer)
    with pytest.raises(FairmarkError, match="newer fairmark"):
        stored(store)
    with pytest.raises(FairmarkError, match="newer fairmark"), store.writing(SCHEMA):
        pass
