"""nbgrader's own commands, on a notebook whose cells are marked up by typing."""

import shutil

import pytest

from tests.grading.judged.courses import SETUP, course, judged, lost, right_answers, solved

pytestmark = pytest.mark.thorough


def test_they_release_validate_and_grade_it(tmp_path):
    cells = [SETUP, solved("hello", "print('hello')"), judged("t", 2, "same_as_solution(printed('hello'))")]
    room = course(tmp_path, cells, "import fairmark", "fairmark.configure(c)", "c.Fairmark.runner = 'kernel'")
    room.nbgrader("generate_assignment", "hw")
    for student, answers in (("right", right_answers(room)), ("wrong", {"hello": "print('banana')"})):
        shutil.copytree(room.release.parent, room.hand_in(student).with_name("hw"), dirs_exist_ok=True)
        room.hand_in(student, room.filled(answers))
    report = room.nbgrader("validate", *(f"submitted/{name}/hw/sheet.ipynb" for name in ("right", "wrong")))
    assert report.count("Success!") == 1 and report.count("VALIDATION FAILED ON 1 CELL") == 1
    room.nbgrader("autograde", "hw")
    assert (lost(room, "right"), lost(room, "wrong")) == ({}, {"t": 0})
