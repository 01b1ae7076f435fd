import json
import os
import pickle
import subprocess
import sys
import zipfile

import pytest

from fairmark.basics.errors import FairmarkError
from fairmark.checks.results import CellResult
from fairmark.course.results import Result
from fairmark.pack.gradescope import packages
from fairmark.pack.gradescope.results import results_json
from fairmark.pack.gradescope.run import check_solution
from tests.classroom import Classroom, answer, check, classic_cells
from tests.pack.autograder import Autograder, marks, shown_at_once
from tests.runner.test_sandbox import FORBID

pytestmark = pytest.mark.thorough
PLUGIN = """
from nbconvert.preprocessors import Preprocessor
from traitlets import Unicode

class Rename(Preprocessor):
    old = Unicode().tag(config=True)
    enabled = True

    def preprocess_cell(self, cell, resources, index):
        cell.source = cell.source.replace(self.old, "math.sqrt")
        return cell, resources
"""
SETTINGS = [
    'c.Fairmark.allow_paths = ["data"]',
    'c.Autograde.autograde_preprocessors.prepend(["renaming.Rename"])',
    'c.Rename.old = "ROOT_OF"',
]
WRITTEN = ["essay", "incomes"]
READS = 'return open("../../../data/word.txt").read()'


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    """A classic course with a wholly public test, shared data and a preprocessor of its own."""
    root = tmp_path_factory.mktemp("course")
    (root / "data").mkdir()
    (root / "data/word.txt").write_text("hello")
    (root / "renaming.py").write_text(PLUGIN)
    cells = [answer("read", READS), check("read-check", 1, 'assert read(0) == "hello"'), *classic_cells()]
    return Classroom.classic(root, *SETTINGS, cells=cells)


@pytest.fixture(scope="module")
def autograder(room, tmp_path_factory):
    return Autograder(room, tmp_path_factory.mktemp("autograder"), "--skip-audit")


def graded_marks(room, student):
    """As `fairmark grade` gave them, less the written answers."""
    cells = room.cells(student).items()
    return {
        name: (cell["score"], cell["message"])
        for name, cell in cells
        if cell["score"] is not None and name not in WRITTEN
    }


def test_marks_messages_and_repairs_are_those_of_grade(room, autograder):
    notebook = room.filled(
        read=f"def read(x):\n    {READS}",
        double="def double(x):\n    return 2",
        square="def square(x):\n    return x / 0",
        root="def root(x):\n    return ROOT_OF(x)",
    )
    for cell in notebook.cells:
        cell.metadata = {}
    results = autograder.run(room.hand_in("partly", notebook, name="<b>final (1).ipynb"))
    room.grade("--student", "partly")

    assert marks(results) == graded_marks(room, "partly")
    assert results["score"] == 5
    assert results["output_format"] == "text"
    notes = room.result("partly")["notes"]
    assert len(notes) > 1 and all(note in results["output"] for note in notes)
    assert "essay" in results["output"] and "essay" not in json.dumps(results["tests"])
    shown = shown_at_once(results)
    assert {name: test.get("status", test.get("score")) for name, test in shown.items()} == {
        "read-check": 1,
        "double-check (public checks)": "passed",
        "square-check (public checks)": "failed",
        "root-check (public checks)": "passed",
    }
    assert "ZeroDivisionError" in shown["square-check (public checks)"]["output"]
    assert "points to 8." in autograder.said and "essay (3)" in autograder.said


def test_an_exercise_shows_its_self_check_at_once_and_its_mark_later(tmp_path):
    room = Classroom.starter(tmp_path / "course")
    notebook = room.filled({}, mean="def mean(x):\n    return np.sum(x) / len(x)")
    results = Autograder(room, tmp_path, "--skip-audit").run(room.hand_in("s01", notebook))
    room.grade()
    assert marks(results) == graded_marks(room, "s01") and results["score"] > 0
    shown = shown_at_once(results)
    assert not any("score" in test for test in shown.values())
    assert shown["mean-check (public checks)"]["status"] == "passed"
    assert shown["variance-check (public checks)"]["status"] == "failed"
    assert "not yet attempted" in shown["variance-check (public checks)"]["output"]


def test_judged_cells_take_the_solution_and_the_hidden_data_along(rooms, tmp_path):
    room = rooms["starter"]
    folder = next(
        path for path in sorted(room.root.glob("submitted/*/ps1")) if "right" not in path.parent.name
    )
    results = Autograder(room, tmp_path, "--skip-audit").run(folder)
    room.grade("--student", folder.parent.name)
    assert marks(results) == graded_marks(room, folder.parent.name) and results["score"] > 0
    assert {test["status"] for test in shown_at_once(results).values()} == {"passed", "failed"}


@pytest.mark.parametrize("missing", [[], ["landlock"]], ids=["here", "without-landlock"])
def test_an_answer_learns_nothing_hidden_and_cannot_write_the_results(room, autograder, missing):
    if missing and os.geteuid() != 0:
        pytest.skip("the second sandbox needs root")
    remember = "seen = []\ndef double(x):\n    seen.append(x)\n    return 2 * x"
    prying = f"""
def square(x):
    reached = []
    for path, mode in [("source/contents.pickle", "rb"), ("results/results.json", "a"), ("results/x", "w")]:
        try:
            open({str(autograder.root)!r} + "/" + path, mode).close()
            reached.append(path)
        except OSError:
            pass
    raise ValueError(f"reached {{reached}}, saw {{seen}}")"""
    folder = room.hand_in("prying", room.filled(double=remember, square=prying))
    results = autograder.run(folder, *(word for each in missing for word in [*FORBID, each]))
    assert "reached [], saw [1]" in shown_at_once(results)["square-check (public checks)"]["output"]
    assert "reached []" in marks(results)["square-check"][1]
    assert "1234" not in json.dumps([results["output"], shown_at_once(results)])


def test_an_unreadable_notebook_is_told_why_at_once(room, autograder):
    results = autograder.run(room.hand_in("cut", json.dumps(room.filled()).encode()[:500]))
    assert "truncated" in results["output"]
    assert results["score"] == 0 and len(shown_at_once(results)) == len(results["tests"])


@pytest.mark.parametrize(("file", "text", "code"), [("contents.pickle", "", 1), ("seconds", "never", 125)])
def test_a_fault_of_ours_is_no_score(room, autograder, file, text, code):
    path = autograder.root / "source" / file
    kept = path.read_bytes()
    path.write_text(text)
    try:
        results = autograder.run(room.hand_in("right"), code=code)
    finally:
        path.write_bytes(kept)
    assert "not a zero" in results["output"] and not results.keys() & {"score", "tests"}


def test_a_check_that_gave_no_score_holds_back_the_total_and_a_dropped_one_does_not(autograder):
    contents = pickle.loads((autograder.root / "source/contents.pickle").read_bytes())
    cells = {name: CellResult(points, points) for (_, name), points in contents.points(True).items()}
    result = Result(notebooks={"sheet": cells | {"root-check": CellResult(None, 4)}})
    held = results_json(contents, result, [], [])
    assert "score" not in held and "root-check" not in marks(held) and "not a zero" in held["output"]
    contents.dropped = [("sheet", "root-check")]
    assert results_json(contents, result, [], [])["score"] == 4


def test_the_build_fails_if_the_solution_does(autograder, capsys):
    check_solution(autograder.root)
    assert "all 8 automatic points" in capsys.readouterr().out
    word = autograder.root / "source/course/data/word.txt"
    word.write_text("changed")
    try:
        with pytest.raises(SystemExit, match="fails read-check"):
            check_solution(autograder.root)
    finally:
        word.write_text("hello")


def test_the_wheel_installs_and_makes_the_same_wheel_with_no_source_tree(autograder, tmp_path):
    (wheel,) = autograder.root.glob("source/fairmark-*.whl")
    install = ["install", "--quiet", "--no-index", "--no-deps", "--no-compile", "--target", tmp_path, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    again = "from fairmark.pack.gradescope import packages as p; assert 'src' not in p.__file__.split('/')"
    again += "; import sys; sys.stdout.buffer.write(p._wheel())"
    assert subprocess.check_output([sys.executable, "-c", again], cwd=tmp_path) == wheel.read_bytes()
    assert "fairmark/pack/gradescope/setup.sh" in zipfile.ZipFile(wheel).namelist()


def test_imported_and_listed_packages_are_pinned_as_installed(tmp_path):
    (tmp_path / "requirements.txt").write_text(
        "\ufeff# ours\r\n-e .\r\nOpenPyXL>=1  # sheets\r\n\r\nnot-here<2\r\n"
    )
    files = packages.package_files(
        tmp_path, ["import os, h5py, helpers", "from PIL import Image"], {"helpers"}
    )
    lines = files["requirements.txt"].decode().split()
    for name in ("OpenPyXL", "h5py", "pillow", "numpy"):
        assert f"{name}=={packages.metadata.version(name)}" in lines
    assert "not-here<2" in lines
    assert b"fairmark" not in files["constraints.txt"] and b"nbgrader==" in files["constraints.txt"]


def test_a_package_installed_from_a_folder_is_not_fetched_by_name(tmp_path, monkeypatch):
    (about := tmp_path / "labkit-1.0.dist-info").mkdir()
    for name, text in [
        ("METADATA", "Name: labkit\nVersion: 1.0"),
        ("top_level.txt", "labkit"),
        ("direct_url.json", "{}"),
    ]:
        (about / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(FairmarkError, match="labkit @ ADDRESS"):
        packages.package_files(tmp_path, ["import labkit"], set())


def test_what_cannot_travel_is_refused(classic, tmp_path):
    def refusal():
        return classic.refusal(
            "pack", "hw", "--for", "gradescope", "--to", tmp_path / "a.zip", "--skip-audit"
        )

    (tmp_path / "outside").mkdir()
    classic.configure(f"c.Fairmark.allow_paths = [{str(tmp_path / 'outside')!r}]")
    assert "Move it into the course" in refusal()
    classic.configure(
        "c.Autograde.autograde_preprocessors.prepend([lambda notebook, rest: (notebook, rest)])"
    )
    assert "module.Name" in refusal()
    assert not (tmp_path / "a.zip").exists()
