"""The tutorial, followed from an empty folder."""

import csv
import shlex
import subprocess
from pathlib import Path

import nbformat

import fairmark
from tests.classroom import Classroom
from tests.end_to_end import tutorial


def test_following_it_gives_the_marks_that_it_promises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    room = Classroom(tmp_path, "ps1", "bikes")
    for label, text in tutorial.blocks():
        if label == "sh" and text.startswith("fairmark"):
            for line in text.split("\n"):
                room.run(*shlex.split(line)[1:])
        elif label == "sh":
            subprocess.run(["bash", "-ec", text], check=True)
        elif label == "python s01":
            notebook = nbformat.read(path := "submitted/s01/ps1/bikes.ipynb", 4)
            next(cell for cell in notebook.cells if cell.source.startswith(text.split("\n")[0])).source = text
            nbformat.write(notebook, path)
        elif not room.source.exists():
            nbformat.write(tutorial.notebook(), room.source)
    (row,) = csv.DictReader(Path("marks.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (float(row["total"]), float(row["max_total"])) == (2, 13)
    assert "charged only once" in next(Path("feedback/s01/ps1").glob("*.html")).read_text()


def test_it_builds_the_notebook_that_init_writes_with_five_lines_of_test_at_most():
    written = nbformat.read(Path(fairmark.__file__).parent / "starter/source/ps1/bikes.ipynb", 4)
    assert written.cells == tutorial.notebook().cells
    tests = [cell.source.split("\n") for cell in written.cells if cell.source.startswith("%%judge")]
    assert len(tests) == 5
    assert all(sum(not line.startswith("###") for line in lines) <= 5 for lines in tests)


def test_its_last_section_quotes_the_starter():
    written = nbformat.read(Path(fairmark.__file__).parent / "starter/source/ps3/own.ipynb", 4)
    quoted = [text for label, text in tutorial.blocks() if label == "python ps3"]
    assert len(quoted) == 3
    assert all(any(text in cell.source for cell in written.cells) for text in quoted)
