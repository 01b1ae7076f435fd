"""Our scores against stock nbgrader's, on the notebooks that are installed with it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import nbformat
import nbgrader
import pytest

from tests.classroom import NBGRADER, Classroom, cell, finish

GUIDE = Path(nbgrader.__file__).parent / "docs" / "source" / "user_guide"
FILES = Path(nbgrader.__file__).parent / "tests" / "apps" / "files"
# Each assignment's source, and what is handed in for it.
ASSIGNMENTS = {
    "submitted-unchanged": ["submitted-unchanged", "submitted-changed", "submitted-cheat-attempt"],
    "submitted-changed": [
        "submitted-cheat-attempt-alternative",
        "submitted-grade-cell-changed",
        "submitted-locked-cell-changed",
    ],
    "test": ["test-with-output"],
    "test-hidden-tests": ["test-hidden-tests"],
    "open_relative_file": ["open_relative_file"],
    "validating-environment-variable": ["validating-environment-variable"],
    "validation-zero-points": ["validation-zero-points"],
    "timeout": ["timeout"],
    "autotest-simple": ["autotest-simple-changed", "autotest-simple-unchanged"],
    "autotest-hashed": ["autotest-hashed-changed"],
    "autotest-hidden": ["autotest-hidden-changed-right", "autotest-hidden-changed-wrong"],
    "autotest-multi": ["autotest-multi-changed"],
}
QUERY = """
    select student_id, assignment.name, notebook.name, base_cell.name, {columns} from {table}
    join base_cell on base_cell.id = cell_id
    join notebook on notebook.id = base_cell.notebook_id
    join assignment on assignment.id = notebook.assignment_id
    join submitted_notebook on submitted_notebook.id = {table}.notebook_id
    join submitted_assignment on submitted_assignment.id = submitted_notebook.assignment_id
"""
EXTRA = """
from nbgrader.preprocessors import NbGraderPreprocessor

class Fix(NbGraderPreprocessor):
    def preprocess_cell(self, cell, resources, index):
        cell.source = cell.source.replace("TYPO", "x")
        return cell, resources
"""


def rows(database):
    tables = {
        "grade": "auto_score, needs_manual_grade, timestamp, late_submission_penalty",
        "comment": "auto_comment",
    }
    with closing(sqlite3.connect(database)) as db:
        return {
            row
            for table, columns in tables.items()
            for row in db.execute(QUERY.format(table=table, columns=columns))
        }


def assert_same_as_stock(ours, stock, assignments, database="gradebook.db"):
    theirs = stock.start(*NBGRADER, "autograde", "*", "--force")
    for assignment in assignments:
        ours.run("grade", assignment)
    output = finish(theirs)
    assert theirs.returncode == 0, output
    assert rows(ours.root / database) == rows(stock.root / database)
    return rows(ours.root / database)


def test_the_user_guides_course_as_it_is_installed(tmp_path):
    ours, stock = (Classroom(shutil.copytree(GUIDE, tmp_path / name), "ps1") for name in ("ours", "stock"))
    stock.nbgrader("generate_assignment", "ps1", "--force")
    assert_same_as_stock(ours, stock, ["ps1"])
    with ours.gradebook() as book:
        totals = {
            work.student.id: (work.score, work.max_score) for work in book.assignment_submissions("ps1")
        }
    assert totals == {"bitdiddle": (1.5, 13), "hacker": (3.0, 13)}


@pytest.mark.thorough
def test_nbgraders_own_test_notebooks(tmp_path):
    stock = Classroom(tmp_path / "stock")
    for assignment, submissions in ASSIGNMENTS.items():
        folders = {
            f"source/{assignment}": assignment,
            **{f"submitted/{s}/{assignment}": s for s in submissions},
        }
        for folder, notebook in folders.items():
            (stock.root / folder).mkdir(parents=True)
            shutil.copy(FILES / f"{notebook}.ipynb", stock.root / folder / "p1.ipynb")
        shutil.copy(FILES / "data.txt", stock.root / "source" / assignment)
    shutil.copy(FILES / "autotests.yml", stock.root)
    stock.nbgrader("generate_assignment", "*")
    ours = Classroom(shutil.copytree(stock.root, tmp_path / "ours"))
    compared = assert_same_as_stock(ours, stock, ASSIGNMENTS)
    assert {0, 1, None} <= {row[4] for row in compared}


def test_a_courses_own_settings(tmp_path):
    stock = Classroom.classic(
        tmp_path / "stock",
        "c.CourseDirectory.submitted_directory = 'in'",
        "c.CourseDirectory.autograded_directory = 'out'",
        "c.CourseDirectory.db_url = 'sqlite:///marks.db'",
        "c.CourseDirectory.ignore = ['*.junk']",
        "c.IncludeHeaderFooter.header = 'header.ipynb'",
        "c.LateSubmissionPlugin.penalty_method = 'zero'",
        "c.Autograde.exclude_overwriting = {'hw': ['yours.py']}",
        "c.Autograde.sanitize_preprocessors = ['extra.Fix'] + [",
        "    f'nbgrader.preprocessors.{step}' for step in ('ClearOutput', 'OverwriteCells')]",
        release=False,
    )
    (stock.root / "extra.py").write_text(EXTRA)
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("HEADER = 1")]), stock.root / "header.ipynb"
    )
    for name in ("given.py", "yours.py"):
        stock.source.with_name(name).write_text("VALUE = 1")
    with stock.editing_source() as source:
        cell(source, "double-check").source = (
            "import given, os, yours\n"
            "assert (HEADER, given.VALUE, yours.VALUE, os.path.exists('a.junk')) == (1, 1, 2, False)\n"
            "0.25"
        )
    # A second notebook, which uses a file that the first one wrote.
    second = nbformat.read(stock.source, 4)
    cell(second, "setup").source += "\nopen('left-behind').close()"
    nbformat.write(second, stock.source.with_name("tail.ipynb"))
    stock.nbgrader("generate_assignment", "hw")
    with stock.gradebook("marks.db") as book:
        book.update_or_create_assignment("hw", duedate="2027-01-01 00:00:00 UTC")
    square = "open('left-behind', 'w').close()\nsquare = lambda x: TYPO * x"
    folder = stock.hand_in("late", stock.filled(square=square), timestamp="2027-01-02 00:00:00 UTC")
    shutil.copy(stock.release.with_name("tail.ipynb"), folder)
    for name in ("given.py", "yours.py", "a.junk"):
        (folder / name).write_text("VALUE = 2")
    (stock.root / "submitted").rename(stock.root / "in")

    ours = Classroom(shutil.copytree(stock.root, tmp_path / "ours"))
    compared = assert_same_as_stock(ours, stock, ["hw"], "marks.db")
    scores = {(row[2], row[3]): (row[4], row[-1]) for row in compared if row[3].endswith("-check")}
    assert scores["sheet", "square-check"] == (2, 6.25)
    assert scores["tail", "double-check"] == (0.25, 0.25)
    assert (ours.root / "out" / "late" / "hw" / "result.json").exists()
