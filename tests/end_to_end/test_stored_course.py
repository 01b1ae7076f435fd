"""Courses that earlier versions released, graded and marked. Never edit the samples."""

import csv
import re
import shutil

import nbformat
import pytest

from fairmark.build.selfcheck_files import selfcheck_files
from fairmark.course.folder import Course
from fairmark.course.right_values import read_right_values
from fairmark.gradebook.receipts import latest_receipts
from fairmark.judge.graders import Graders
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.marking.server import open_site
from tests.classroom import REPOSITORY, Classroom
from tests.grading.judged.courses import lost, run_cells
from tests.marking.marked_class import PROOF, Marker

STORED = REPOSITORY / "tests" / "stored"
# By version: the assignment, its notebook, the totals, and a marker's comment with its student.
SAMPLES = {
    "0.1.0": ("ps1", "spread", ["10", "6.25", "8.1", "", "", ""], "s02", "Name the outlier."),
    "0.2.0": ("hw", "sheet", ["7", "4.5", "1"], "s01", "Names the outlier"),
    "0.4.0": ("hw", "sheet", ["4", "3", "", "1"], "s01", "Well put"),
    "0.4.0-term": ("hw", "sheet", ["6.5", "", "", "", ""], "s01", "Nearly there."),
}


def marks(path):
    rows = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    return {row["student_id"]: row for row in rows}


@pytest.mark.parametrize("version", SAMPLES)
def test_it_opens_and_regrades_to_the_same_marks(tmp_path, version):
    assignment, notebook, totals, student, comment = SAMPLES[version]
    sample = STORED / f"course-{version}"
    room = Classroom(shutil.copytree(sample, tmp_path / "course"), assignment, notebook)
    stored = marks(sample / "marks.csv")
    assert [row["total"] for row in stored.values()] == totals

    def exported():
        room.run("export", assignment, "--to", tmp_path / "marks.csv")
        return {
            id: {key: row[key] for key in stored[id]} for id, row in marks(tmp_path / "marks.csv").items()
        }

    assert exported() == stored
    assert f"Graded {len(list(sample.glob('submitted/*')))}" in room.grade("--force")
    assert exported() == stored
    room.run("feedback", assignment)
    assert comment in (room.root / "feedback" / student / assignment / f"{notebook}.html").read_text()


def test_a_served_course_with_variants_keeps_its_attempts_and_marks(tmp_path):
    sample = STORED / "course-0.5.0"
    room = Classroom(shutil.copytree(sample, tmp_path / "course"))
    opened = Course.open(room.root)
    assert read_right_values(opened, "hw")["sheet/0"]["top-test"][-1] == ["top", "40"]
    assert sorted(latest_receipts(opened, "hw")) == ["s01", "s02", "s03"]
    room.grade("--force")
    room.run("export", "hw", "--to", tmp_path / "marks.csv")
    stored = marks(sample / "marks.csv")
    assert [row["total"] for row in stored.values()] == ["2", "0", ""]
    assert marks(tmp_path / "marks.csv") == stored


def test_stored_holds_and_excusals_still_act(tmp_path):
    room = Classroom(shutil.copytree(STORED / "course-0.4.0-term", tmp_path / "course"))
    room.configure("c.Fairmark.late_by = {'hw': 1}")
    with OpenAssignment(Course.open(room.root), "hw") as opened:
        ta = Marker(open_site(opened, "127.0.0.1", "ta1"), "ta1")
        for item in ta.open("s02")["rubric"]["items"]:
            ta.post("rubric", question=PROOF, old=item, new=item | {"points": 2 * item["points"]})
    room.run("totals", "--to", tmp_path / "totals.csv")
    rows = csv.DictReader((tmp_path / "totals.csv").read_text("utf-8-sig").splitlines())
    assert [row["hw"] for row in rows] == ["6", "8", "", "7.2", "excused"]


def test_the_stored_solution_is_graded_by_when_the_source_is_broken(tmp_path):
    room = Classroom(shutil.copytree(STORED / "course-0.2.0", tmp_path / "course"))
    room.source.write_text(room.source.read_text().replace("max(xs) - min(xs)", "1 / 0"))
    assert "by the released tests" in room.grade("--force")
    assert [lost(room, student) for student in ("s01", "s02")] == [
        {"why": None},
        {"kept-test": 0, "why": None},
    ]


@pytest.mark.parametrize(
    ("version", "student", "headlines"),
    [
        ("0.2.0", "s01", ["passed", "passed", "passed"]),
        ("0.2.0", "s03", ["passed", "not right", "not right"]),
        ("0.4.0", "s02", ["right values"]),
        ("0.5.0", "s02", ["passed"]),
    ],
)
def test_a_stored_self_check_still_marks_judged_cells(tmp_path, version, student, headlines):
    sample = STORED / f"course-{version}"
    for name, content in selfcheck_files(Graders(sample, 0, {}, []), []).items():
        (tmp_path / name).write_bytes(content)
    shutil.copy(sample / "release/hw/selfcheck.json", tmp_path)
    cells = nbformat.read(sample / "submitted" / student / "hw/sheet.ipynb", 4).cells
    shown = run_cells(tmp_path, [cell.source for cell in cells if cell.cell_type == "code"])
    assert re.findall("-test: (passed|not right|right values)", "".join(shown)) == headlines
