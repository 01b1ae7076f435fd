"""Courses written with typed markers alone, as in a plain editor."""

import importlib.util
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from tests.classroom import Classroom

SETUP = "### READ ONLY\nimport numpy as np\nfrom fairmark import selfcheck\n"
# It leaves a process that cannot be forked.
THREAD = "import threading\nthreading.Thread(target=threading.Event().wait, args=[99], daemon=True).start()\n"


def needs(*modules):
    missing = [name for name in modules if not importlib.util.find_spec(name)]
    return pytest.mark.skipif(missing, reason=f"`make libraries` installs {', '.join(modules)}")


def solved(name, code):
    return f"### BEGIN SOLUTION --id {name}\n{textwrap.dedent(code).strip()}\n### END SOLUTION"


def judged(name, points, public="", hidden="", options=""):
    public, hidden = (textwrap.dedent(part).strip() for part in (public, hidden))
    region = f"### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS" if hidden else ""
    return "\n".join(
        filter(None, [f"%%judge --points {points} --id {name} {options}".strip(), public, region])
    )


def cells_of(sources):
    """A source that begins `md:` is Markdown."""
    return [
        new_markdown_cell(source[3:]) if source.startswith("md:") else new_code_cell(source)
        for source in sources
    ]


def course(root, sources, *settings, hidden_files=None, support=None):
    room = Classroom.classic(root, *settings, cells=cells_of(sources), release=False)
    for folder, files in ((root / "graders", hidden_files), (room.source.parent, support)):
        for name, text in (files or {}).items():
            folder.mkdir(exist_ok=True)
            (folder / name).write_text(text)
    return room


def right_answers(room):
    from fairmark.course.folder import Course
    from fairmark.course.source import authored_cells
    from fairmark.notebook.compiled import solutions

    return solutions(authored_cells(Course.open(room.root), room.assignment, room.notebook))


def grade_class(room, students):
    """Each student has the solution, but for the answers given."""
    right = right_answers(room)
    for student, answers in students.items():
        changed = {name: textwrap.dedent(source).strip() for name, source in answers.items()}
        room.hand_in(student, room.filled(right | changed))
    return room.grade("--jobs", "1")


def lost(room, student):
    """The score of each test on which the student lost marks."""
    cells = room.cells(student)
    return {name: cell["score"] for name, cell in cells.items() if cell["score"] != cell["max_score"]}


def run_cells(folder, sources, as_student=True, python=sys.executable):
    """What each shows in one IPython shell. A student's has no fairmark."""
    told = json.dumps({"cells": sources, "as_student": as_student})
    script = Path(__file__).with_name("in_ipython.py")
    environment = {**os.environ, "IPYTHONDIR": str(folder / ".ipython"), "MPLBACKEND": "agg"}
    done = subprocess.run(
        [python, script], input=told, cwd=folder, env=environment, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[0])  # a library may say more as Python ends
