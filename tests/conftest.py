import os
import sysconfig

import pytest

from fairmark.nbcompat.quick_import import import_nbgrader

import_nbgrader()
pytest_plugins = ["tests.lms.instructor", "tests.pages.fixtures"]
# The tests start fairmark, nbgrader and dask by name.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])


@pytest.fixture
def classic(tmp_path):
    """A released classic course, with no submission yet."""
    from tests.classroom import Classroom

    return Classroom.classic(tmp_path / "course")


def pytest_collection_modifyitems(items):
    """The slowest first, so that the cores finish together."""
    items.sort(key=lambda item: "end_to_end" not in item.path.parts)


@pytest.fixture(autouse=True)
def no_variable_left_by_nbgrader():
    """nbgrader leaves this set when `autograde` raises, and later notebooks would act as if graded."""
    yield
    os.environ.pop("NBGRADER_EXECUTION", None)
