"""This repository's own course, through our commands and through nbgrader's."""

import csv
import json
import os
import shutil
import socket
import urllib.request
from contextlib import suppress

import nbformat
import numpy as np
import pytest
from nbgrader.utils import get_username

from fairmark.checks.values import wire
from fairmark.notebook.compiled import with_id
from fairmark.notebook.variants import Variants
from tests.classroom import REPOSITORY, Classroom, finish, wait_until


@pytest.fixture(params=["ps1", "ps2"])
def room(request, tmp_path):
    return Classroom.logistic(tmp_path / "course", request.param)


@pytest.mark.thorough
def test_the_solution_gets_every_automatic_point_and_the_blank_none(room):
    room.hand_in("solution", room.filled(room.solutions()))
    room.hand_in("blank", room.filled({}))
    room.grade()
    ours = {student: room.cells(student) for student in ("solution", "blank")}
    tests = room.scores("solution")
    assert len(tests) >= 9
    assert tests == {name: ours["solution"][name]["max_score"] for name in tests}
    assert room.scores("blank") == dict.fromkeys(tests, 0)
    assert all(cell["mistakes"] == ["not-attempted"] for cell in ours["blank"].values())
    outputs = [
        output for cell in room.graded_notebook("solution").cells for output in cell.get("outputs", [])
    ]
    assert not [output for output in outputs if output.output_type == "error"]

    shutil.rmtree(room.root / "autograded")
    room.nbgrader("autograde", room.assignment)
    assert {student: room.cells(student) for student in ours} == ours
    assert room.scores("solution") == tests


@pytest.mark.thorough
def test_the_audit_is_clean(room):
    assert "is clean" in room.run("audit", room.assignment)


def numbers_and_text(tree):
    """The self-check's data, apart from last digits that differ between machines."""
    if isinstance(tree, list) and tree[:1] in (["array"], ["scalar"]):
        return numbers_and_text(np.asarray(wire.decode(tree)).tolist())
    if isinstance(tree, list | dict):
        return [
            leaf
            for item in (tree.values() if isinstance(tree, dict) else tree)
            for leaf in numbers_and_text(item)
        ]
    return [tree]


def test_the_committed_release_is_not_stale(room):
    """If this fails, run `make release`."""
    room.run("release", room.assignment, "--force", "--skip-audit")
    built, committed = (
        {
            str(p.relative_to(top)): p.read_bytes()
            for p in top.rglob("*")
            if p.is_file() and p.suffix != ".pyc"
        }
        for top in (room.release.parent, REPOSITORY / "release" / room.assignment)
    )
    new, old = (numbers_and_text(json.loads(each.pop("selfcheck.json"))) for each in (built, committed))
    assert built == committed
    assert new == pytest.approx(old, nan_ok=True)
    notebook = built[f"{room.notebook}.ipynb"].decode()
    assert not [
        secret for secret in ("selfcheck.judge", "MARK SCHEME", "BEGIN SOLUTION") if secret in notebook
    ]


@pytest.mark.thorough
def test_a_term_through_nbgraders_own_commands(tmp_path):
    room = Classroom.logistic(tmp_path / "course", "ps1")
    desk = tmp_path / "student"
    for folder in (desk, tmp_path / "exchange"):
        folder.mkdir()
    exchange = [f"c.Exchange.root = '{tmp_path}/exchange'", f"c.Exchange.cache = '{tmp_path}/cache'"]
    room.configure(*exchange)
    (desk / "nbgrader_config.py").write_text(
        "\n".join(["c.CourseDirectory.course_id = 'logistic-regression'", *exchange])
    )
    room.nbgrader("generate_assignment", "ps1", "--force")
    room.nbgrader("release_assignment", "ps1")

    room.nbgrader("fetch_assignment", "ps1", cwd=desk)
    work = desk / "ps1" / room.release.name
    percent = room.filled(room.solutions(), accuracy="accuracy = lambda p, y: 100 * np.mean((p > 0.5) == y)")
    nbformat.write(with_id(percent, Variants("STUDENT", 1), get_username()), work)
    assert "VALIDATION FAILED ON 1 CELL" in room.nbgrader("validate", str(work), cwd=desk)
    room.nbgrader("submit", "ps1", cwd=desk)

    room.nbgrader("collect", "ps1")
    room.nbgrader("autograde", "ps1")
    (student,) = os.listdir(room.root / "submitted")
    assert room.cells(student)["accuracy-check"]["mistakes"] == ["percent"]
    mark_in_the_formgrader(room, student, "proof", 2.5)
    room.nbgrader("generate_feedback", "ps1")
    room.nbgrader("release_feedback", "ps1")
    room.nbgrader("export")
    room.run("export", "ps1", "--to", str(tmp_path / "ours.csv"))
    (theirs,) = csv.DictReader((room.root / "grades.csv").read_text().splitlines())
    (ours,) = csv.DictReader((tmp_path / "ours.csv").read_text("utf-8-sig").splitlines())
    assert float(theirs["score"]) == float(ours["total"]) == 29 - 2 - 0.5

    (delivered,) = (tmp_path / "exchange").rglob("*.html")
    assert "MARK SCHEME" not in delivered.read_text()


def mark_in_the_formgrader(room, student, cell, score):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask(path, body=None):
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/formgrader/{path}",
            data=body and json.dumps(body).encode(),
            method="PUT" if body else "GET",
            headers={"Authorization": "token test"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return reply.read().decode()

    def up():
        with suppress(OSError):
            return ask("api/status")

    options = ["--ip=127.0.0.1", f"--port={port}", "--allow-root", "--IdentityProvider.token=test"]
    server = room.start("jupyter-server", "--no-browser", *options, "--log-level=ERROR")
    try:
        wait_until(up)
        (work,) = json.loads(ask("api/submissions/ps1"))
        assert (work["autograded"], work["needs_manual_grade"]) == (True, True)
        (notebook,) = json.loads(ask(f"api/student_notebook_submissions/{student}/ps1"))
        assert "MARK SCHEME" in ask(f"submissions/{notebook['id']}/")
        grade = next(
            g for g in json.loads(ask(f"api/grades?submission_id={notebook['id']}")) if g["name"] == cell
        )
        ask(f"api/grade/{grade['id']}", {"manual_score": score})
    finally:
        server.kill()
        finish(server)
