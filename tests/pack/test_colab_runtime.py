"""The student's side, on Colab's libraries: scripts/colab_python.sh builds the Python for it."""

import json
import os
import subprocess

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.utils import is_locked

from fairmark.course.folder import Course
from fairmark.course.source import authored_cells
from fairmark.notebook.compiled import answered, solutions
from tests.classroom import Classroom
from tests.grading.judged.courses import lost, right_answers

PYTHON = os.environ.get("FAIRMARK_COLAB_PYTHON", "")
NO_PYTHON = "FAIRMARK_COLAB_PYTHON is not set; scripts/colab_python.sh builds that Python"
pytestmark = [pytest.mark.thorough, pytest.mark.skipif(not PYTHON, reason=NO_PYTHON)]
WIDGET = "application/vnd.jupyter.widget-view+json"
TURN_THE_KNOBS = """
import ipywidgets
made = list(ipywidgets.Widget.widgets.values())
before = {each: each.value for each in made if isinstance(each, ipywidgets.Image)}
for each in made:
    if hasattr(each, "options"):
        each.index = (each.index + 1) % len(each.options)
assert not any(each.value for each in made if isinstance(each, ipywidgets.Label))
print(sum(image.value != value for image, value in before.items()), "redrawn")
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs cells in a new kernel, in a folder that starts empty."""
    kernel = tmp_path / "kernels/colab/kernel.json"
    kernel.parent.mkdir(parents=True)
    argv = [os.path.abspath(PYTHON), "-E", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel.write_text(json.dumps({"argv": argv, "display_name": "Colab", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    (tmp_path / "content").mkdir()

    def run(notebook, *errors):
        client = NotebookClient(notebook, kernel_name="colab", timeout=240, store_widget_state=False)
        client.allow_error_names = list(errors)
        client.execute(cwd=tmp_path / "content")  # any other error is raised here
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert [each.text for each in outputs if each.get("name") == "stderr"] == []
        return "".join(each.get("text", "") for each in outputs), [each.get("data", {}) for each in outputs]

    return run


def packed(room):
    return nbformat.read(room.root / "packed.ipynb", 4)


@pytest.mark.parametrize("name", ["ps1", "ps2", "starter"])
def test_an_untouched_notebook_runs_alone(rooms, run, name):
    notebook = packed(rooms[name])
    if name != "starter":  # each of our cells once more with no names, as if the kernel had been restarted
        ours = [c for c in notebook.cells[1:] if c.cell_type == "code" and is_locked(c)]
        ours = [cell for cell in ours if "variant(STUDENT" not in cell.source]  # these need the student's id
        notebook.cells += [nbformat.v4.new_code_cell(f"exec({cell.source!r}, {{}})") for cell in ours]
    # The starter has a cell that calls its own stub.
    printed, _ = run(notebook, *(["NotImplementedError"] if name == "starter" else []))
    assert "not yet attempted" in printed.lower()
    assert "passed" not in printed


@pytest.mark.parametrize(("name", "figures"), [("ps1", 3), ("ps2", 5), ("starter", 0)])
def test_a_solved_notebook_passes_alone(rooms, run, name, figures):
    room = rooms[name]
    authored = authored_cells(Course.open(room.root), room.assignment, room.notebook)
    notebook = answered(packed(room), solutions(authored))
    notebook.cells.append(nbformat.v4.new_code_cell(TURN_THE_KNOBS))
    printed, shown = run(notebook)
    assert f"{figures} redrawn" in printed
    assert "passed" in printed
    assert not any(words in printed.lower() for words in ("not yet", "not right", "will run once"))
    assert sum(WIDGET in each for each in shown) == figures


def test_a_variant_runs_alone_and_is_graded_as_it_ran(rooms, run):
    room = Classroom(rooms["starter"].root, "ps3", "own")
    room.run("release", "ps3", "--skip-audit")
    room.run("pack", "ps3", "--for", "colab", "--to", room.root / "own.ipynb", "--skip-audit")
    notebook = answered(nbformat.read(room.root / "own.ipynb", 4), right_answers(room))
    next(cell for cell in notebook.cells if cell.source == 'STUDENT = ""').source = 'STUDENT = "s01"'
    printed, _ = run(notebook)
    assert "A rack holds 23" in printed and printed.count("passed") == 2
    room.hand_in("s01", notebook)
    room.grade()
    assert lost(room, "s01") == {} and room.result("s01")["status"] != "needs_review"


def test_all_of_the_marking_code_imports_with_nothing_of_ours_installed(rooms, tmp_path):
    code = """
import importlib.util, pkgutil, sys, IPython
assert importlib.util.find_spec("fairmark") is None and IPython.__version__.startswith("7.")
exec(sys.stdin.read())
sys.path.append("selfcheck.pyz")
import _selfcheck
for module in pkgutil.walk_packages(_selfcheck.__path__, "_selfcheck."):
    print(importlib.import_module(module.name).__name__)
"""
    done = subprocess.run(
        [os.path.abspath(PYTHON), "-E", "-c", code],
        input=packed(rooms["ps1"]).cells[0].source,
        cwd=tmp_path,
        text=True,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert "_selfcheck.selfcheck.checker" in done.stdout.split()
