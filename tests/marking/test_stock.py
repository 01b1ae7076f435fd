"""A course that stock nbgrader graded, with two notebooks and tasks."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.classroom import KERNEL, Classroom, marked
from tests.marking.marked_class import by_hand, rows_of

TASK = "## Draw it\n\n=== BEGIN MARK SCHEME ===\n- the axes (1)\n- the curve (1)\n=== END MARK SCHEME ==="


@pytest.fixture
def room(tmp_path):
    solution = "### BEGIN SOLUTION\nprint(3)\n### END SOLUTION"
    cells = [
        new_markdown_cell("Your answer:"),
        marked(new_code_cell, "sum", solution, grade=True, solution=True, points=1),
        marked(new_markdown_cell, "drawing", TASK, task=True, locked=True, points=2),
        marked(new_markdown_cell, "style", "## Style\n\nKeep it tidy.", task=True, locked=True, points=1),
    ]
    room = Classroom.classic(tmp_path / "course", cells=cells, release=False)
    second = new_notebook(cells=cells[:2], metadata={"kernelspec": KERNEL})
    nbformat.write(second, room.source.with_name("second.ipynb"))
    room.configure("c.Execute.enabled = False")  # no kernel is needed to leave written answers unmarked
    room.run("release", "hw", "--skip-audit")
    for student in ("s01", "s02", "s03"):
        notebook = room.filled({})
        if student == "s01":
            notebook.cells.insert(3, new_markdown_cell("My drawing."))
            notebook.cells.insert(2, new_code_cell("print(1 + 2)"))
        room.hand_in(student, notebook)
        room.hand_in(student, room.release.with_name("second.ipynb").read_bytes(), name="second.ipynb")
    room.nbgrader("autograde", "hw")
    return room


def test_a_stock_course_is_marked_in_the_pages_and_by_sheet(room, markers):
    ta = markers()
    turn = ta.open("s01", "sheet/drawing")
    assert "My drawing." in turn["html"]
    assert ta.save(turn, tick=[0, 1])["mark"]["score"] == 2
    assert ta.ids(ta.next("sheet/drawing")) == ["s02", "s03"]
    assert ta.next("sheet/style")["kind"] == "single"

    # Stock nbgrader gave 0 to the untouched stub, though the answer is under it.
    room.run("mark", "hw", "--to", room.root / "marks.csv")
    rows = rows_of(room.root / "marks.csv")
    assert ["s01", "sheet/sum", "", ""] in rows and ["s01", "second/sum", "0", ""] in rows
    (room.root / "marks.csv").write_text("student,cell,score\ns01,sum,1\n")
    assert "could be second/sum or sheet/sum" in room.run(
        "mark", "hw", "--from", room.root / "marks.csv", code=1
    )
    (room.root / "marks.csv").write_text("student,cell,score\ns01,sheet/sum,1\n")
    room.run("mark", "hw", "--from", room.root / "marks.csv")
    assert by_hand(room, "s01", "sum") == (1, None)
