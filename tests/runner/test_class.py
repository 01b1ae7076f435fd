"""Whole classes: the same work gets the same mark, and opening cells are run once."""

import pytest
from nbformat.v4 import new_code_cell

from fairmark.grading.environment import code_of, modules_to_preload, opening_cells
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from tests.batch.test_cluster import Cluster
from tests.classroom import Classroom, answer, cell, check, marked
from tests.runner.sessions import work
from tests.runner.test_time import on_a_crowded_core

STUDENTS = [f"s{number:02}" for number in range(16)]


@pytest.mark.thorough
def test_sixteen_right_submissions_get_the_same_marks_however_crowded(tmp_path):
    cells = [
        marked(new_code_cell, "setup", "import random", locked=True),
        answer("same", "return x"),
        check("slow-check", 1, f"{work(0.1)}\nassert same(1) == 1"),
        check("luck-check", 1, "print(luck := random.random())\nassert same(luck) == luck"),
    ]
    room = Classroom.classic(tmp_path, "c.Execute.timeout = 1", cells=cells)
    for student in STUDENTS:
        room.hand_in(student, room.filled({"same": "def same(x):\n    return x"}))

    def marks_and_luck(jobs):
        room.grade("--force", "--jobs", jobs)
        assert all(room.scores(student) == {"slow-check": 1, "luck-check": 1} for student in STUDENTS)
        return [cell(room.graded_notebook(student), "luck-check").outputs[0].text for student in STUDENTS]

    alone = marks_and_luck("1")
    with on_a_crowded_core(rivals=1):
        assert marks_and_luck("16") == alone
    assert len(set(alone)) == len(STUDENTS)


@pytest.fixture(params=["here", "on-dask"])
def workers(request, tmp_path_factory):
    """The flags that choose them."""
    if request.param == "here":
        yield []
        return
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.add_worker()
        yield ["--scheduler", cluster.address]
    finally:
        for process in cluster.processes:
            cluster.end(process)


@pytest.mark.thorough
def test_the_opening_runs_once_and_grade_says_for_whom_it_could_not(tmp_path, workers):
    # /proc/uptime is a clock that nothing watches, so equal readings show one run.
    slow = f"{work(0.7)}\nprint(open('/proc/uptime').read())"
    cells = [
        new_code_cell('NAME = ""', id="name"),
        marked(new_code_cell, "slow", slow, locked=True),
        answer("same", "return x"),
        check("a-check", 1, "assert same(1) == 1 and NAME"),
    ]
    room = Classroom.classic(tmp_path, cells=cells)
    for student, first in (("s01", "NAME = 's01'"), ("s02", "NAME = 's02'"), ("s03", "NAME = str(3)")):
        notebook = room.filled({"same": "def same(x):\n    return x"})
        notebook.cells[0].source = first
        room.hand_in(student, notebook)
    said = room.grade(*workers)
    first, second, third = (cell(room.graded_notebook(s), "slow").outputs for s in ("s01", "s02", "s03"))
    assert first == second != third
    assert all(room.scores(student) == {"a-check": 1} for student in ("s01", "s02", "s03"))
    assert "1 of 3 submissions, because the student changed the cell that begins `NAME" in said


def blueprint(*cells):
    return Blueprint(
        "sheet", [InstructorCell(role, "code", text, public or text) for role, text, public in cells], {}
    )


@pytest.mark.parametrize(
    "stop", [("test", "assert 1", ""), ("answer", "def f(): pass", ""), ("locked", "a()\nhidden()", "a()")]
)
def test_nothing_hidden_and_no_answer_is_part_of_the_opening(stop):
    assert opening_cells(blueprint(("plain", "first()", ""), stop, ("locked", "later()", "")), "") == [
        "first()"
    ]


def test_only_what_is_imported_before_a_variable_is_set_is_loaded_ahead(classic):
    cells = [("locked", text, "") for text in ("import csv", "os.environ['A'] = '1'", "import numpy")]
    assert modules_to_preload([code_of(blueprint(*cells).cells)], {}) == ["csv"]


@pytest.mark.parametrize("folder", ["submitted_earlier", "submitted_unmatched/hw", "reports"])
def test_students_work_cannot_be_allowed_as_data(tmp_path, folder):
    room = Classroom.classic(tmp_path)
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    room.configure(f"c.Fairmark.allow_paths = [{folder!r}]")
    room.hand_in("s")
    assert "holds solutions or students' work" in room.refusal("grade", "hw")


def test_the_plotting_magic_counts_as_an_import():
    assert modules_to_preload([["%matplotlib inline\nimport csv"]], {}) == ["csv", "matplotlib.pyplot"]
