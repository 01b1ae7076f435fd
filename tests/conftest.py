import os
import re
import sysconfig
from functools import cache

import pytest

from fairmark.nbcompat.quick_import import import_nbgrader

import_nbgrader()
pytest_plugins = ["tests.lms.instructor", "tests.pages.fixtures"]
# The tests start fairmark, nbgrader and dask by name.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
# The cores are all in use, so NumPy's threads would only wait for one another.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
SLOW_FIXTURES = {"rooms", "graded"}


@pytest.fixture
def classic(tmp_path):
    """A released classic course, with no submission yet."""
    from tests.classroom import Classroom

    return Classroom.classic(tmp_path / "course")


@cache
def _starts_processes(path):
    return bool(
        re.search(r"^(from|import) (tests\.classroom|tests\.runner|subprocess)", path.read_text(), re.M)
    )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Each file runs on one core, and so do all the files that share a slow fixture."""
    groups = {}
    for item in items:
        if shared := SLOW_FIXTURES.intersection(item.fixturenames):
            groups[item.path] = min(shared)
    for item in items:
        # A course and a browser need a folder, and a process is started by one of a few helpers.
        if "tmp_path_factory" not in item.fixturenames and not _starts_processes(item.path):
            item.add_marker(pytest.mark.quick)
        item.add_marker(
            pytest.mark.xdist_group(groups.get(item.path, f"{item.path.parent.name}.{item.path.stem}"))
        )
    # The slowest first, so that the cores finish together.
    items.sort(key=lambda item: (item.path not in groups, "end_to_end" not in item.path.parts))


@pytest.fixture(autouse=True)
def no_variable_left_by_nbgrader():
    """nbgrader leaves this set when `autograde` raises, and later notebooks would act as if graded."""
    yield
    os.environ.pop("NBGRADER_EXECUTION", None)
