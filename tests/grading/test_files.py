"""Submissions as files: finding the notebook, and saying why when there is none."""

import json
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from fairmark.notebook import notebook_file
from tests.classroom import FULL, KERNEL, Classroom, answer, cell, check

UNREADABLE = {
    "truncated": "truncated",
    "empty": "is empty",
    "merge": "merge conflict",
    "pdf": "is a PDF",
    "only-html": "only sheet.html",
    "other": "not this assignment's",
    "list": "not a notebook",
    "nested": "nested more than",
    "many-cells": "more than 5,000 cells",
    "nothing": "No notebook was handed in",
}
FOUND = ["bom", "utf16", "renamed", "txt", "subfolder", "clutter", "blank-beside", "Zoë [b] (2)", "large"]


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom.classic(tmp_path_factory.mktemp("files") / "a [course]", assignment="week [1] é")
    text = json.dumps(room.filled(), indent=1).encode()
    room.hand_in("truncated", text[:900])
    room.hand_in("empty", b"")
    room.hand_in("merge", text.replace(b'\n "cells"', b'\n<<<<<<< HEAD\n "cells"'))
    room.hand_in("pdf", b"%PDF-1.7\n\xe2\xe3")
    room.hand_in("only-html", b"<html>", "sheet.html")
    room.hand_in(
        "other", new_notebook(cells=[answer("cube", "return x**3"), check("cube-check", 1, "cube(1)")])
    )
    room.hand_in("list", b"[1]")
    room.hand_in("nested", b'{"cells": ' + b"[" * 10**5)
    room.hand_in("many-cells", {"cells": [{}] * (notebook_file.MAX_CELLS + 1)})
    (room.root / "submitted" / "nothing" / room.assignment).mkdir(parents=True)

    room.hand_in("bom", b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    room.hand_in("utf16", text.decode().encode("utf-16"))
    room.hand_in("renamed", name="Copy of sheet [final] (1).ipynb")
    room.hand_in("txt", name="sheet.ipynb.txt")
    room.hand_in("subfolder", room.filled(root="from mine import root"), "work/week1/sheet.ipynb")
    room.hand_in("subfolder", b"from math import sqrt as root", "work/week1/mine.py")
    room.hand_in("clutter")
    for name in (".ipynb_checkpoints/sheet-checkpoint.ipynb", "__MACOSX/._sheet.ipynb", "sheet.html"):
        room.hand_in("clutter", room.filled(root="root = abs"), name)
    room.hand_in(
        "clutter", new_notebook(cells=[new_markdown_cell("notes"), new_code_cell("1")]), "Untitled.ipynb"
    )
    room.hand_in("clutter", b'{"format": 1, "status": "graded"}', "result.json")
    room.hand_in("blank-beside", room.filled({}))
    room.hand_in("blank-beside", name="mine.ipynb")
    room.hand_in("Zoë [b] (2)")
    large = room.filled()
    cell(large, "root").outputs = [{"output_type": "display_data", "data": {"image/png": "A" * 10**6}}] * 50
    room.hand_in("large", large)
    room.hand_in("two", name="a.ipynb")
    room.hand_in("two", room.filled(root="root = abs"), "b.ipynb")
    room.before = snapshot(room.root / "submitted")
    room.output = room.grade()
    return room


def snapshot(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_mode) for path in folder.rglob("*")}


@pytest.mark.parametrize("student", UNREADABLE)
def test_unreadable_gives_the_cause_and_no_score(room, student):
    result = room.result(student)
    assert (result["status"], result["notebooks"]) == ("unreadable", {})
    assert UNREADABLE[student] in " ".join(result["notes"])
    assert set(room.stored(student).values()) == {None}
    assert f"  {student} (unreadable)" in room.output


@pytest.mark.parametrize("student", FOUND)
def test_the_notebook_is_found(room, student):
    assert room.scores(student) == FULL
    moved = student in ("renamed", "txt", "subfolder", "blank-beside")
    assert room.result(student)["status"] == ("repaired" if moved else "graded")


def test_a_choice_between_notebooks_is_flagged_for_the_formgrader(room):
    result = room.result("two")
    assert result["status"] == "needs_review"
    assert "b.ipynb was graded, and not a.ipynb" in result["notes"][0]
    with room.gradebook() as book:
        flags = [
            book.find_submission_notebook("sheet", room.assignment, s).flagged for s in ("two", "renamed")
        ]
    assert flags == [True, False]


def test_an_absent_notebook_is_flagged_where_a_marker_can_clear_it(tmp_path):
    room = Classroom.classic(tmp_path, release=False)
    others = {
        "reading": [new_markdown_cell("Some background.")],
        "cubes": [answer("cube", "return x**3"), check("cube-check", 1, "assert cube(2) == 8")],
    }
    for name, cells in others.items():
        notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
        nbformat.write(notebook, room.source.with_stem(name))
    room.run("release", "hw", "--skip-audit")
    room.hand_in("part")
    shutil.copy(room.release.with_stem("cubes"), room.hand_in("whole"))
    room.grade()
    assert (room.result("whole")["status"], room.result("whole")["notes"]) == ("graded", [])
    assert room.result("part")["notes"] == ["cubes.ipynb was not handed in, and scores 0."]
    assert room.stored("part")["cubes", "cube-check"] == 0
    with room.gradebook() as book:
        assert [each.name for each in book.find_submission("hw", "part").notebooks if each.flagged] == [
            "sheet"
        ]
    assert "2 unchanged" in room.grade()
    room.run("feedback", "hw")
    assert (room.root / "feedback" / "whole" / "hw" / "sheet.html").exists()


def test_submitted_is_never_changed(room):
    assert snapshot(room.root / "submitted") == room.before


def test_a_large_data_file_is_stored_once(classic):
    data = classic.source.with_name("data.bin")
    data.write_bytes(b"x" * 10**6)
    for student in "abc":
        shutil.copy(data, classic.hand_in(student))
        classic.grade("--student", student)
    assert len({(classic.graded(student) / "data.bin").stat().st_ino for student in "abc"}) == 1


def test_ids_that_differ_in_case_are_one_student_or_a_message(classic):
    with classic.gradebook() as book:
        book.add_student("ABC1")
    classic.hand_in("abc1")
    assert "taken to be the student ABC1" in classic.grade()
    with classic.gradebook() as book:
        assert [(student.id, student.score) for student in book.students] == [("ABC1", 7)]
    classic.hand_in("Abc1")
    assert "differ only in spelling" in classic.grade()
