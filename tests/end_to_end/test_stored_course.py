"""A course that version 0.1.0 released, collected, graded and marked. Never edit the sample."""

import csv
import shutil

from tests.classroom import REPOSITORY, Classroom

SAMPLE = REPOSITORY / "tests" / "stored" / "course-0.1.0"


def marks(path):
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    return {row["student_id"]: row for row in rows}


def test_it_opens_and_regrades_to_the_same_marks(tmp_path):
    room = Classroom(shutil.copytree(SAMPLE, tmp_path / "course"), "ps1", "spread")
    stored = marks(SAMPLE / "marks.csv")
    assert [row["total"] for row in stored.values()] == ["10", "6.25", "8.1", "", "", ""]

    def exported():
        room.run("export", "ps1", "--to", tmp_path / "marks.csv")
        return {
            id: {key: row[key] for key in stored[id]} for id, row in marks(tmp_path / "marks.csv").items()
        }

    assert exported() == stored
    assert "Graded 5" in room.grade("--force")
    assert exported() == stored
    room.run("feedback", "ps1")
    assert "Name the outlier." in (room.root / "feedback/s02/ps1/spread.html").read_text()
