"""Values, handles, lines and plots, from a student's real process."""

import numpy as np
import pandas as pd
import pytest

from fairmark.checks.observe.outcome import outcome_of
from fairmark.checks.remote.student import Student
from fairmark.checks.values.tolerance import Tolerance
from tests.checks.values.words import told
from tests.runner.sessions import sessions

ANSWER = """\
class Point:
    def __init__(self, y): self.y = y
def best(points, key): return sorted(points, key=key)[-1]
def mark_last(table):
    table = table.copy()
    table.iloc[-1, 1] = "last"
    return table
def draw(y):
    plt.plot(y); plt.show()
    plt.bar(["a", "b"], y); plt.show()
def broken():
    return 1 / 0
"""


@pytest.fixture(scope="module")
def session():
    with sessions(cell_seconds=120) as start, start() as session:
        assert session.run(ANSWER).completed
        yield session


@pytest.fixture
def student(session):
    student = Student(session.connect([ANSWER]), for_test=True)
    yield student
    student.finish()


def test_a_table_of_a_million_rows_crosses(student):
    n = 10**6
    table = pd.DataFrame({"x": np.arange(n) / 7, "name": ["ab", "c", None, "d"] * (n // 4)})
    assert f"at row {n - 1} " in told(student.get("mark_last")(table), table, Tolerance())


def test_a_callback_can_use_the_students_objects(student):
    student.forbid(["sorted"])
    points = [student.get("Point")(y) for y in (2, 9, 1)]
    assert student.get("best")(points, lambda point: point.y) is points[1]
    assert student.forbidden_used["sorted"].line == 3


def test_an_exception_comes_with_its_line(student):
    with pytest.raises(ZeroDivisionError) as caught:
        student.get("broken")()
    assert outcome_of(caught.value).where.text == "return 1 / 0"


def test_a_cell_that_imports_pyplot_is_recorded(session):
    run = session.run("import matplotlib.pyplot as plt\nprint('drawn')\ndraw([1, 2])", record="figure")
    assert sum("image/png" in output.get("data", {}) for output in run.outputs) == 2
    student = Student(session.connect([]), for_test=True)
    plot = student.recorded("figure", "plotted")
    assert student.recorded("figure", "printed") == "drawn"
    assert plot.axes[1].bar_labels == ["a", "b"]
    assert (
        student.plotted(student.get("draw"), [1, 2]) == plot != student.plotted(student.get("draw"), [1, 3])
    )
    student.finish()
