"""Right answers below a cell that draws other random numbers, or changes the given data."""

import pytest
from nbformat.v4 import new_code_cell

from tests.grading.judged.courses import SETUP, course, grade_class, judged, lost, right_answers, solved

GIVEN = "rng = np.random.default_rng(0)\nnp.random.seed(1)\nraw = [3, None, 1]"
SOLUTIONS = {
    "x": "x = rng.normal(size=3)",
    "y": "y = x + rng.normal(size=3)",
    "u": "u = np.random.rand(2)",
    "v": "v = np.random.rand(2)",
    "kept": "kept = [n for n in raw if n]",
    "size": "size = len(raw)",
    "gaps": "def gaps():\n    return raw.count(None)",
}
IN_PLACE = "kept = raw\nkept.remove(None)"
# Each student's answers, and those that cost marks.
CLASS = {
    "scaled": ({"x": "x = 2 * rng.normal(size=3)"}, ["x"]),
    "spare-draw": ({"x": "x = rng.normal(size=3)\nrng.normal()"}, []),
    "skipped": ({"u": "pass"}, ["u"]),
    "both-wrong": ({"u": "pass", "v": "v = np.random.randn(2)"}, ["u", "v"]),
    "in-place": ({"kept": IN_PLACE}, ["size"]),
    "wrong-in-place": ({"kept": "raw[1] = 0\nkept = raw"}, ["kept"]),
    "in-place-and-wrong": ({"kept": IN_PLACE, "gaps": "def gaps():\n    return 7"}, ["size", "gaps"]),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    sources = [SETUP + GIVEN]
    for name, code in SOLUTIONS.items():
        value = "gaps()" if name == "gaps" else name
        sources += [solved(name, code), judged(f"test-{name}", 1, hidden=f"same_as_solution({value})")]
    room = course(tmp_path_factory.mktemp("effects"), sources)
    room.run("release", "hw", "--skip-audit")
    notebook = room.filled(right_answers(room))
    notebook.cells.insert(1, new_code_cell("raw.remove(None)"))
    room.hand_in("own-cell", notebook)
    grade_class(room, {student: answers for student, (answers, _) in CLASS.items()})
    return room


@pytest.mark.parametrize("student", CLASS)
def test_a_side_effect_is_charged_at_most_once(room, student):
    assert set(lost(room, student)) == {f"test-{name}" for name in CLASS[student][1]}


def test_the_student_is_told_what_they_changed(room):
    assert list(lost(room, "own-cell")) == ["test-size"]
    assert "changes `raw`" in room.cells("own-cell")["test-size"]["message"]
