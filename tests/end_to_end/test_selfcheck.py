"""A student runs the release in Jupyter, in an environment that has neither fairmark nor nbgrader."""

import subprocess

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from tests.classroom import Classroom, borrowing_venv, cell

RUN_ALL = """
import importlib.util, sys, nbformat, nbclient
assert not importlib.util.find_spec("fairmark") and not importlib.util.find_spec("nbgrader")
notebook = nbformat.read(sys.argv[1], 4)
nbformat.write(nbclient.execute(notebook, timeout=120), sys.argv[1])
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    return borrowing_venv(tmp_path_factory.mktemp("student") / "venv", without=["nbgrader", "rfc3987"])


def run_all(python, room, notebook):
    """It stops at the first error, as Run All does. Returns a way to read what a cell printed."""
    nbformat.write(notebook, room.release)
    subprocess.run([python, "-c", RUN_ALL, room.release], cwd=room.release.parent, check=True, timeout=200)
    notebook = nbformat.read(room.release, 4)

    def printed(name=None):
        found = cell(notebook, name) if name else [c for c in notebook.cells if c.cell_type == "code"][-1]
        return "".join(output.get("text", "") for output in found.outputs)

    return printed


@pytest.mark.parametrize("assignment", ["ps1", "ps2"])
def test_an_untouched_notebook_is_not_yet_attempted(python, tmp_path, assignment):
    room = Classroom.logistic(tmp_path, assignment)
    printed = run_all(python, room, room.filled({}))
    assert printed("sigmoid-check") == "sigmoid: not yet attempted.\n"
    assert printed().startswith("Not yet attempted: ")
    assert "Right on" not in printed()


def test_it_explains_and_is_honest(python, tmp_path):
    room = Classroom.logistic(tmp_path, "ps1")
    notebook = room.filled(
        room.solutions(),
        sigmoid="def sigmoid(z):\n    return 1 / (1 + np.exp(z))",
    )
    notebook.cells.insert(3, new_code_cell("def ask():\n    return input()"))
    printed = run_all(python, room, notebook)
    assert "Look at the sign" in printed("sigmoid-check")
    assert "builds on `sigmoid`" in printed("update-check")
    assert "The hidden checks will also look at:" in printed("accuracy-check")
    assert "Whether it is right is not checked here" in printed("leftover-check")
    assert "Not right yet: sigmoid, update" in printed()
    assert "calls input()" in printed()


def test_a_fixed_answer_is_not_in_the_data(tmp_path):
    room = Classroom.starter(tmp_path)
    data = room.release.parent / "selfcheck.json"
    before = data.read_bytes()
    grader = tmp_path / "graders" / "spread.py"
    grader.write_text(grader.read_text().replace('"outlier", "b"', '"outlier", "c"'))
    room.run("release", "ps1", "--force", "--skip-audit")
    assert data.read_bytes() == before
    assert "fails the cell outlier-check" in room.refusal("release", "ps1", "--force")


def test_the_instructors_own_notebook_runs_the_hidden_checks(tmp_path):
    room = Classroom.starter(tmp_path)
    assert "Success!" in room.nbgrader("validate", str(room.source))
