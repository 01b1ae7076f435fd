import os
import signal

import pytest

from fairmark.collect import submission_store as store

ATTEMPTS = {
    "canvas": lambda n: {f"01student_1001_{n}_sums.ipynb": f"try {n}"},
    "blackboard": lambda n: {f"PS1_s01_attempt_2027-01-0{n}-10-00-00_sums.ipynb": f"try {n}"},
    "moodle": lambda n: {"Student 01_71_assignsubmission_file/sums.ipynb": f"try {n}"},
    "folders": lambda n: {"s01/sums.ipynb": f"try {n}", "s01/timestamp.txt": f"2027-01-0{n} 10:00:00 UTC"},
    "files": lambda n: {"s01.ipynb": f"try {n}"},
}


def tries(instructor, folder):
    return sorted(text for text in instructor.files(folder).values() if text.startswith("try"))


@pytest.mark.parametrize("attempt", ATTEMPTS.values(), ids=ATTEMPTS)
def test_newer_replaces_older_and_nothing_else_changes_anything(instructor, attempt):
    instructor.collect(attempt(2))
    instructor.collect(attempt(3) | {"stray.pdf": ""})
    assert (tries(instructor, "submitted"), tries(instructor, "submitted_earlier")) == (["try 3"], ["try 2"])

    before = instructor.snapshot()
    assert "1 unchanged" in instructor.collect(attempt(3) | {"stray.pdf": ""})
    assert "1 older" in instructor.collect(attempt(2))
    assert instructor.snapshot() == before

    assert "1 older" in instructor.collect(attempt(1), year=2026)
    assert tries(instructor, "submitted") == ["try 3"]
    assert tries(instructor, "submitted_earlier") == ["try 1", "try 2"]


def test_a_student_may_go_back_to_an_earlier_version(instructor):
    for number, text in enumerate(["try a", "try b", "try a"], start=1):
        instructor.collect({f"01student_1001_{number}_sums.ipynb": text})
    assert tries(instructor, "submitted") == ["try a"]


@pytest.mark.parametrize("has_gradebook", [True, False])
def test_a_dry_run_writes_nothing(instructor, has_gradebook):
    if not has_gradebook:
        (instructor.root / "gradebook.db").unlink()
    before = instructor.snapshot()
    output = instructor.collect({"s01.ipynb": "a", "who.ipynb": "b"}, "--dry-run", roster="id\ns01\ns02\n")
    assert instructor.snapshot() == before
    assert "s01: s01.ipynb" in output and "No submission (1):\n  s02" in output and "who.ipynb" in output


def test_the_instructors_repair_survives_the_same_download(instructor):
    instructor.collect(ATTEMPTS["blackboard"](1))
    instructor.write("course/submitted/s01/ps1/sums.ipynb", "try repaired")
    instructor.write("course/submitted/s01/ps1/timestamp.txt", "2026-12-31 10:00:00 UTC")
    before = instructor.files()
    instructor.collect(ATTEMPTS["blackboard"](1))
    assert instructor.files() == before


def test_work_that_nbgrader_collected_is_ordered_by_its_timestamp(instructor):
    for name, text in ATTEMPTS["folders"](2).items():
        instructor.write(f"course/submitted/S01/ps1/{name.split('/')[1]}", text)
    assert "1 older" in instructor.collect(ATTEMPTS["folders"](1))
    instructor.collect(ATTEMPTS["folders"](3))
    assert instructor.files()["S01/ps1/sums.ipynb"] == "try 3"
    assert tries(instructor, "submitted_earlier") == ["try 1", "try 2"]


def test_a_late_mark_that_canvas_withdrew(instructor):
    instructor.collect({"01student_LATE_1001_5_sums.ipynb": "a"})
    instructor.collect({"01student_1001_5_sums.ipynb": "a"})
    assert instructor.late() == set() and not instructor.files("submitted_earlier")


def test_a_full_disk_leaves_the_earlier_attempt_in_place(instructor, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    instructor.collect(ATTEMPTS["canvas"](1))
    with monkeypatch.context() as patch:
        patch.setattr(store.shutil, "copyfileobj", full)
        assert "Free some space" in instructor.collect(ATTEMPTS["canvas"](2), code=1)
    assert instructor.files() == {"1001/ps1/sums.ipynb": "try 1"}
    assert "1 replaced" in instructor.collect(ATTEMPTS["canvas"](2))


def test_a_file_beside_its_students_folder_never_replaces_it(instructor):
    for _ in range(2):
        instructor.collect({"s01/sums.ipynb": "a", "s02/sums.ipynb": "b", "s01.pdf": "c"})
        assert instructor.files() == {"s01/ps1/sums.ipynb": "a", "s02/ps1/sums.ipynb": "b"}
        assert instructor.files("submitted_unmatched") == {"ps1/s01.pdf": "c"}


@pytest.mark.parametrize("step", ["stage", "put_in_place"])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_newer_attempts_stay_after_a_kill_and_an_older_download(instructor, step):
    def download(n):
        return {f"student_{user}_{n}_sums.ipynb": f"try {n}" for user in (1001, 1002)}

    def then_die(*arguments):
        original(*arguments)
        os.kill(os.getpid(), signal.SIGKILL)

    instructor.collect(download(1))
    original = getattr(store.SubmissionStore, step)
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            setattr(store.SubmissionStore, step, then_die)
            instructor.collect(download(3))
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    instructor.collect(download(2))
    assert tries(instructor, "submitted") == ["try 2" if step == "stage" else "try 3"] * 2


def test_a_refused_attempt_puts_the_one_before_in_doubt(instructor):
    instructor.configure("c.Fairmark.submission_mb = 1")
    instructor.collect({"s01.ipynb": "a"})
    assert "s01: Another attempt was handed in" in instructor.collect({"s01.ipynb": "b" * 2**21})
    assert "Another attempt" not in instructor.collect({"s01.ipynb": "c"})
