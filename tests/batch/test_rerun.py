"""A batch does only what is left to do, however the last one ended."""

import errno
import os
import re
import shutil
import signal
from functools import partial

import psutil
import pytest

from fairmark.course.file_writer import FileWriter
from tests.classroom import FULL, RIGHT, Classroom, finish, running, wait_until

STUDENTS = [f"s{number:02}" for number in range(10)]


def graded_count(output):
    return int(re.search(r"Graded (\d+)", output)[1])


@pytest.mark.thorough
def test_only_what_changed_is_graded_again(tmp_path):
    room = Classroom.starter(tmp_path / "course")
    for student in "ab":
        room.hand_in(student, room.filled(room.solutions()))

    def append(name, text):
        with (room.root / name).open("a") as file:
            file.write(text)

    changes = [
        (lambda: None, 2),
        (lambda: (room.root / "submitted/a/ps1/spread.ipynb").touch(), 0),
        (lambda: room.configure("c.Fairmark.late_percent_per_day = 5"), 0),
        (lambda: append("submitted/a/ps1/helper.py", "x = 1"), 1),
        (lambda: (room.graded("b") / "spread.ipynb").unlink(), 1),
        (lambda: append("graders/spread.py", "# a change"), 2),
        (lambda: append("reference/__init__.py", "# a change"), 2),
        (lambda: append("source/ps1/data.csv", "1"), 2),
        (lambda: room.configure("c.Fairmark.seed = 1"), 2),
        (lambda: room.configure("c.Execute.timeout = 9"), 2),
        (lambda: (room.root / "gradebook.db").unlink(), 2),
        (lambda: setattr(room, "root", shutil.copytree(room.root, tmp_path / "moved")), 0),
    ]
    for number, (change, expected) in enumerate(changes):
        change()
        assert graded_count(room.grade()) == expected, number
    assert graded_count(room.grade("--force", "--student", "a")) == 1


@pytest.fixture
def slow(classic):
    for student in STUDENTS:
        classic.hand_in(student, classic.filled(root=f"import time\ntime.sleep(0.3)\n{RIGHT['root']}"))
    return classic


def finished(room):
    return [student for student in STUDENTS if room.graded(student).exists()]


@pytest.mark.parametrize("ending", ["ctrl-c", "kill", "kill-group"])
@pytest.mark.thorough
def test_an_ended_batch_leaves_nothing_behind_and_carries_on(slow, tmp_path, ending):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    environment = {**os.environ, "TMPDIR": str(scratch)}
    # A shell ignores Ctrl-C in a background job, and the batch would inherit that.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = "fairmark", "grade", "hw", "--jobs", "2"
    batch = slow.start(*command, env=environment, start_new_session=True, preexec_fn=interruptible)
    wait_until(lambda: len(finished(slow)) >= 2)
    family = psutil.Process(batch.pid).children(recursive=True)
    send = os.kill if ending == "kill" else os.killpg
    send(batch.pid, signal.SIGINT if ending == "ctrl-c" else signal.SIGKILL)
    output = finish(batch)
    assert batch.returncode != 0
    assert "Traceback" not in output
    wait_until(lambda: not running(family) and not list(scratch.iterdir()))

    done = finished(slow)
    assert 2 <= len(done) < len(STUDENTS)
    assert all(slow.scores(student) == FULL for student in done)
    assert graded_count(slow.grade()) == len(STUDENTS) - len(done)
    assert all(slow.scores(student) == FULL for student in STUDENTS)
    assert not list((slow.root / "autograded").rglob(".*"))


def test_two_runs_at_once_share_the_work(slow):
    batches = [slow.start("fairmark", "grade", "hw") for _ in range(2)]
    assert sorted(graded_count(finish(batch)) for batch in batches) == [0, len(STUDENTS)]
    assert all(slow.scores(student) == FULL for student in STUDENTS)


def test_a_full_disk_stops_the_batch_and_loses_nothing(classic, monkeypatch):
    for student in STUDENTS[:3]:
        classic.hand_in(student)
    classic.grade("--student", "s01")
    before = classic.result("s01")
    classic.hand_in("s01", classic.filled(root="root = abs"))
    write = FileWriter.write

    def fill_up(writer, folder, files):
        if "s01" in folder.parts and "result.json" in files:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        write(writer, folder, files)

    with monkeypatch.context() as patch:
        patch.setattr(FileWriter, "write", fill_up)
        assert "Free some space" in classic.run("grade", "hw", "--jobs", "1", code=1)
    assert (classic.result("s01"), classic.scores("s01"), classic.scores("s00")) == (before, FULL, FULL)
    assert graded_count(classic.grade()) == 2


def test_a_preprocessor_that_fails_leaves_no_score_and_is_tried_again(classic):
    classic.configure(
        "def fussy(notebook, resources):",
        "    assert resources['nbgrader']['student'] != 's01'",
        "    return notebook, resources",
        "c.Autograde.sanitize_preprocessors = [fussy]",
    )
    for student in STUDENTS[:2]:
        classic.hand_in(student)
    assert "s01: AssertionError" in classic.grade()
    assert (classic.scores("s00"), set(classic.stored("s01").values())) == (FULL, {None})
    assert graded_count(classic.grade()) == 1
