import csv
import io
import json
import shutil
import warnings
import zipfile
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.api import Gradebook

from fairmark.cli.main import main
from fairmark.course.folder import Course
from fairmark.course.students import read_timestamp

CONFIG = """\
c = get_config()
c.Fairmark.timezone = "America/New_York"
c.Fairmark.due_dates = {"ps1": "2027-01-15 23:59"}
c.Fairmark.late_percent_per_day = 10
"""
ANSWER = """\
### BEGIN SOLUTION
double = lambda x: 2 * x
half = lambda x: x / 2
### END SOLUTION"""


class Instructor:
    """Runs commands in a course whose assignments, ps1 and ps2, are each worth 2.5 + 7.5 marks."""

    def __init__(self, root, desk):
        self.root, self.desk = root, desk

    def run(self, *arguments, code=0):
        result = CliRunner().invoke(
            main, ["--course", self.root, *map(str, arguments)], catch_exceptions=False
        )
        assert result.exit_code == code, result.output
        return result.output

    def configure(self, line):
        (self.root / "nbgrader_config.py").write_text(f"{CONFIG}{line}\n")

    @staticmethod
    def zip_bytes(files, year=2027):
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as archive:
            for name, content in files.items():
                member = zipfile.ZipInfo(name, (year, 1, 1, 0, 0, 0)) if isinstance(name, str) else name
                archive.writestr(member, content, zipfile.ZIP_DEFLATED)
        return data.getvalue()

    def write(self, name, content):
        path = self.desk / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def collect(self, files, *options, roster=None, assignment="ps1", year=2027, code=0):
        download = self.write("download.zip", self.zip_bytes(files, year))
        sheet = ["--roster", self.write("roster.csv", roster)] if roster is not None else []
        return self.run("collect", assignment, download, *sheet, *options, code=code)

    def fill(self, sheet, *options, code=0):
        """The filled sheet's bytes, and what was printed."""
        target = self.desk / "upload.csv"
        output = self.run(
            "export", "ps1", "--to", target, "--into", self.write("sheet.csv", sheet), *options, code=code
        )
        return target.read_bytes() if target.exists() else None, output

    def table(self):
        self.run("export", "ps1", "--to", self.desk / "marks.csv")
        with (self.desk / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["student_id"]: row for row in csv.DictReader(file)}

    def files(self, folder="submitted"):
        paths = (
            path for path in (self.root / folder).rglob("*") if path.is_file() and path.name != ".gitignore"
        )
        return {str(path.relative_to(self.root / folder)): path.read_text("latin-1") for path in paths}

    def snapshot(self):
        """Each file's date. Our record of a `collect` is written as it begins, so that goes by its text."""
        return {
            path: path.read_bytes() if path.name == "collected.json" else path.stat().st_mtime_ns
            for path in [self.root, *self.root.rglob("*")]
            if path.parent.name != ".fairmark" or path.is_file()
        }

    def gradebook(self):
        return Gradebook(f"sqlite:///{self.root}/gradebook.db")

    def students(self):
        with self.gradebook() as book:
            return {s.id: (s.first_name, s.last_name, s.email, s.lms_user_id) for s in book.students}

    def late(self):
        record = json.loads((self.root / ".fairmark/ps1/collected.json").read_text())
        return {id for id, entry in record["students"].items() if entry["late"]}

    def mark(self, student, double, half, status="graded"):
        """Store scores as grading would, without the time that it takes to run a notebook."""
        handed_in = read_timestamp(Course.open(self.root), student, "ps1")
        with self.gradebook() as book, warnings.catch_warnings(action="ignore"):  # nbgrader's own
            submission = book.update_or_create_submission("ps1", student, timestamp=handed_in)
            submission.notebooks[0].flagged = status == "needs_review"
            for grade in submission.notebooks[0].grades:
                grade.auto_score = {"double": double, "half": half}[grade.name]
            book.db.commit()
        folder = self.root / "autograded" / student / "ps1"
        folder.mkdir(parents=True, exist_ok=True)
        result = {"format": 1, "status": status, "notes": [], "notebooks": {}}
        (folder / "result.json").write_text(json.dumps(result))

    def notebook(self, answer):
        notebook = nbformat.read(self.root / "release/ps1/sums.ipynb", 4)
        notebook.cells[0].source = answer
        return nbformat.writes(notebook)


def _cell(source, name, points=None):
    test = points is not None
    marking = {"schema_version": 3, "grade_id": name, "grade": test, "solution": not test, "locked": test}
    return new_code_cell(source, metadata={"nbgrader": marking | ({"points": points} if test else {})})


@pytest.fixture(scope="session")
def released_course(tmp_path_factory):
    root = tmp_path_factory.mktemp("released")
    (root / "nbgrader_config.py").write_text(CONFIG)
    cells = [
        _cell(ANSWER, "answer"),
        _cell("assert double(2) == 4", "double", 2.5),
        _cell("assert half(2) == 1", "half", 7.5),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    for assignment in ("ps1", "ps2"):
        (root / "source" / assignment).mkdir(parents=True)
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, root / "source" / assignment / "sums.ipynb")
        (root / "source" / assignment / "data.zip").write_bytes(Instructor.zip_bytes({"data.csv": "1"}))
    Instructor(root, root).run("release", "ps1", "--skip-audit")
    return root


@pytest.fixture
def instructor(released_course, tmp_path):
    return Instructor(Path(shutil.copytree(released_course, tmp_path / "course")), tmp_path)
