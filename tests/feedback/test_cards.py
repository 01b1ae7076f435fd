"""What the page says beside one answer."""

import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from fairmark.checks.exercises.verdict import Verdict
from fairmark.checks.results import Where
from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.gradebook import hand_marks, rubrics
from fairmark.gradebook.fixes import Fix, record_search
from fairmark.gradebook.history import changing_marks
from fairmark.gradebook.store import Store
from fairmark.gradebook.tables import Gradebook
from fairmark.judge.charge_once.blame import Blame, Cause, result_of
from fairmark.notebook.packed_cell import cell_source
from tests.classroom import Classroom, cell, classic_cells
from tests.pages.reading import text_of


def amend(room, student, name, **fields):
    result = read_result(room.graded(student))
    vars(result.notebooks["sheet"][name]).update(fields)
    (room.graded(student) / "result.json").write_text(result.to_json())


def page(room, student):
    room.run("feedback", "hw", "--student", student)
    return room.page(student)


@pytest.mark.parametrize(
    ("where", "lines"),
    [
        (Where("root", 2, "edit", "return 2"), ["    return 2"]),
        (Where("id-root", 2, "edit"), ["    return 2"]),
        (Where("root", 5, "raised", "return 2"), ["    return 2"]),
        (Where("root", 2, "raised", "return 3"), []),
    ],
)
def test_the_line_at_fault_is_marked_and_the_example_shown(marked, where, lines):
    amend(marked, "s02", "root-check", where=where, example="root(9) < 4")
    found = re.findall("<mark>(.*?)</mark>", page(marked, "s02").read_text())
    assert [re.sub("<.*?>", "", line) for line in found] == lines
    assert "An input to try: root(9) < 4" in text_of(marked.page("s02"), "exercise-3")


def test_an_answer_with_full_marks_is_never_said_to_have_let_another_down(marked):
    for test, answer in (("double-check", "square"), ("square-check", "root")):
        blamed = result_of(Verdict([]), Blame(Cause.WRONG_ANSWER, [answer]))
        amend(marked, "s02", test, message=blamed.message, reproach=blamed.reproach)
    assert "lets it down" not in text_of(page(marked, "s02"), "exercise-1")
    assert "your root, which lets it down" in text_of(marked.page("s02"), "exercise-2")


def test_the_rubric_items_that_applied_and_the_comment_are_shown_as_typed(marked):
    typed = "Show p<y when z>0, then 2*p*q and z**2 + w**2"
    items = (rubrics.Item("a", "Omits that a<b", -1), rubrics.Item("b", "Not ticked", -2))
    with (
        Gradebook(Course.open(marked.root)) as book,
        changing_marks(book, "hw", ["s01"], cause="", schemas=[rubrics.SCHEMA]) as edit,
    ):
        rubrics.write_rubric(edit.store, "hw", "sheet", "essay", rubrics.Rubric("full", items))
        mark = hand_marks.HandMark(2.5, typed, ("a",), 0.5)
        hand_marks.write_hand_marks(edit, hand_marks.Place("sheet", "essay", "essay"), {"s01": mark})
    assert text_of(page(marked, "s01"), "exercise-4").endswith(
        "Starting from full marks 3 Omits that a<b −1 The marker's adjustment +0.5 "
        f"The marker's comment {typed}"
    )


def test_the_packed_cell_is_not_shown_even_if_the_graded_notebook_has_it(marked):
    notebook = marked.graded_notebook("s01")
    notebook.cells[:0] = [new_code_cell(cell_source(bytes(3000))), new_code_cell("my_own = 1")]
    nbformat.write(notebook, marked.graded("s01") / "sheet.ipynb")
    text = text_of(page(marked, "s01"))
    assert "my_own = 1" in text and "packed" not in text


def test_the_report_groups_the_class_by_the_fix_and_no_student_sees_it(marked):
    course = Course.open(marked.root)
    with Store(course) as store:
        for student, label in (("s01", "`+` for `-`"), ("s02", "`<` for `<=`"), ("s03", "`<` for `<=`")):
            fix = Fix(student, "sheet", "root-check", "root", 2, label, "if x < 1:", "if x <= 1:")
            record_search(store, course, "hw", student, [fix])
    assert "<=" not in text_of(page(marked, "s02"))
    marked.run("report", "hw")
    assert (
        "2 67% root : 2 students have < for <= Written if x < 1: Fixed if x <= 1: Who s02 s03 1 33%"
        in text_of(marked.root / "reports/hw.html", "fixes")
    )


def test_a_public_tests_prints_and_a_saved_picture_are_shown(tmp_path):
    cells = classic_cells()
    notebook = nbformat.v4.new_notebook(cells=cells)
    cell(notebook, "double-check").source = "print('Expected 2, got', double(1))\nassert double(1) == 2"
    cell(notebook, "square-check").source = (
        "print('Not to be seen')\n" + cell(notebook, "square-check").source
    )
    room = Classroom.classic(tmp_path, cells=notebook.cells)
    saving = "open('plot.gif', 'wb').write(b'GIF89a drawn')\ndouble = square = abs"
    room.hand_in("s01", room.filled(double=saving, square="", essay="See ![](plot.gif)"))
    room.grade()
    room.run("feedback", "hw")
    path = tmp_path / "feedback/s01/hw/sheet.html"
    assert "What the test printed Expected 2, got 1" in text_of(path, "exercise-1")
    assert "What the test printed" not in text_of(path, "exercise-2")
    assert 'src="data:image/gif;base64,R0lGODlhIGRyYXdu"' in path.read_text()
