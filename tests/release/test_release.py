import shutil

import nbformat
import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell

from fairmark.cli.main import main
from tests.classroom import FULL, KERNEL, Classroom, answer, cell, check, marked, position


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def marked_up(classic):
    """Graded, and then marked by a person."""
    classic.hand_in("s", timestamp="2027-01-01 00:00:00 UTC")
    classic.grade()
    with classic.gradebook() as book:
        book.find_grade("essay", "sheet", "hw", "s").manual_score = 2
        book.find_grade("essay", "sheet", "hw", "s").needs_manual_grade = False
        book.find_grade("double-check", "sheet", "hw", "s").extra_credit = 0.5
        book.find_comment("essay", "sheet", "hw", "s").manual_comment = "Neat."
        book.grant_extension("hw", "s", days=1)
    return classic


def test_tests_change_after_collection_and_marking_survives(marked_up):
    room = marked_up
    with room.editing_source() as source:
        cell(source, "double-check").source = "assert double(-3) == -6"
        cell(source, "double-check").metadata.nbgrader.points = 1.5
        del source.cells[position(source, "square-check")]
        source.cells.insert(position(source, "root-check"), check("zero-check", 2, "assert root(0) == 0"))
    assert "--force" in room.refusal("release", "hw")
    room.run("release", "hw", "--force")
    room.grade()
    assert room.scores("s") == {"double-check": 1.5, "zero-check": 2, "root-check": 4}
    assert room.result("s")["status"] == "graded"
    with room.gradebook() as book:
        work = book.find_submission("hw", "s")
        assert (work.score, work.max_score, work.extension.days, work.needs_manual_grade) == (
            10,
            10.5,
            1,
            False,
        )
        assert book.find_comment("essay", "sheet", "hw", "s").comment == "Neat."


def test_a_change_that_would_discard_marking_is_refused(marked_up):
    room = marked_up
    released = room.release.read_bytes()
    with room.editing_source() as source:
        del source.cells[position(source, "essay")]
    assert "would discard the manual marks or comments of s" in room.refusal("release", "hw", "--force")
    assert room.release.read_bytes() == released
    assert "grading is by the released tests" in room.grade()
    with room.gradebook() as book:
        assert book.find_submission("hw", "s").score == 9.5


def test_points_may_be_lowered_as_far_as_the_manual_marks(marked_up):
    with marked_up.editing_source() as source:
        cell(source, "essay").metadata.nbgrader.points = 1
    assert "less than the manual marks of s" in marked_up.refusal("release", "hw", "--force")
    with marked_up.editing_source() as source:
        cell(source, "essay").metadata.nbgrader.points = 2
    marked_up.run("release", "hw", "--force")
    with marked_up.gradebook() as book:
        assert book.find_submission("hw", "s").max_score == 9


def test_new_work_under_old_manual_marks_is_flagged(marked_up):
    marked_up.hand_in("s", marked_up.filled(essay="Something else."))
    marked_up.grade()
    assert marked_up.result("s")["status"] == "needs_review"
    with marked_up.gradebook() as book:
        grade = book.find_grade("essay", "sheet", "hw", "s")
        assert (grade.manual_score, grade.needs_manual_grade) == (2, True)


def test_grade_takes_up_an_edited_test_if_the_solution_passes_it(classic):
    classic.hand_in("s", classic.filled(double="double = lambda x: 2 * abs(x)"))
    replace_in(classic.source, "double(1234) == 2468", "double(-1) == 99")
    assert "grading is by the released tests" in classic.grade()
    assert classic.scores("s") == FULL
    replace_in(classic.source, "== 99", "== -2")
    assert "Grading by the current source" in classic.grade()
    assert classic.scores("s") == {**FULL, "double-check": 0}


def test_a_failing_solution_is_refused_by_cell(tmp_path):
    room = Classroom.classic(tmp_path, release=False)
    replace_in(room.source, "return x * x", "return x + x")
    assert "The solution fails the cell square-check" in room.refusal("release", "hw")
    assert not room.release.parent.exists()
    assert "FAIL the solution: 5 of 7" in room.run("audit", "hw", code=1)
    room.run("release", "hw", "--skip-audit")
    assert room.release.exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("BEGIN HIDDEN TESTS", "BEGIN HIDDEN TEST"),
        ("BEGIN HIDDEN TESTS", "BGIN HIDDEN TESTS"),
        ("HIDDEN TESTS", "hidden tests"),
    ],
)
def test_a_misspelt_marker_is_refused(tmp_path, old, new):
    room = Classroom.classic(tmp_path, release=False)
    replace_in(room.source, old, new)
    assert "marker" in room.refusal("release", "hw")


@pytest.mark.parametrize("secret", ["source/ps1/spread.ipynb", "reference/__init__.py", "graders/spread.py"])
def test_a_secret_among_the_support_files_is_refused(tmp_path, secret):
    room = Classroom.starter(tmp_path)
    shutil.copy(tmp_path / secret, room.source.with_name("old.bak"))
    assert "old.bak would be released" in room.refusal("release", "ps1", "--force")


def test_an_image_in_a_mark_scheme_is_not_released(classic):
    text = (
        "![](attachment:ask.png)\n=== BEGIN MARK SCHEME ===\n![](attachment:key.png)\n=== END MARK SCHEME ==="
    )
    task = marked(new_markdown_cell, "task", text, task=True, locked=True, points=1)
    task.attachments = {"ask.png": {"image/png": "QVNL"}, "key.png": {"image/png": "S0VZ"}}
    with classic.editing_source() as source:
        source.cells.append(task)
    classic.run("release", "hw", "--force")
    assert "QVNL" in classic.release.read_text()
    assert "S0VZ" not in classic.release.read_text()


def test_the_audit_finds_a_test_that_a_blank_passes(classic):
    with classic.editing_source() as source:
        source.cells.append(check("free-check", 1, "assert callable(root)"))
        source.cells.append(new_code_cell("1"))
    assert "An untouched notebook gets marks in the cell free-check" in classic.run("audit", "hw", code=1)


@pytest.mark.parametrize("command", ["release", "grade", "audit"])
def test_faults_of_the_course_are_one_line_each(tmp_path, command):
    room = Classroom.starter(tmp_path)
    grader = tmp_path / "graders" / "spread.py"
    assert "No assignment 'ps9' in source/. Choose one of: ps1." in room.refusal(command, "ps9")
    replace_in(grader, "@mean.cases(points=2)", "@mean.cases(points=5)")
    assert "mean-check is worth 2 points, but the grader of mean gives 5" in room.refusal(command, "ps1")
    replace_in(grader, "import reference", "import refrence")
    assert "graders/spread.py does not import: ModuleNotFoundError" in room.refusal(command, "ps1")
    (tmp_path / "nbgrader_config.py").unlink()
    assert "No nbgrader_config.py" in room.refusal(command, "ps1")


def test_init_leaves_a_used_folder_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result = CliRunner().invoke(main, ["init", str(tmp_path)])
    assert (result.exit_code, [path.name for path in tmp_path.iterdir()]) == (1, ["notes.txt"])


def test_a_test_may_run_another_notebook(tmp_path):
    cells = [
        answer("double", "return 2 * x"),
        check("double-check", 1, "%run helper.ipynb\nassert double(TWO) == 4"),
    ]
    room = Classroom.classic(tmp_path, cells=cells, release=False)
    helper = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell("TWO = 2")], metadata={"kernelspec": KERNEL}
    )
    nbformat.write(helper, room.source.with_name("helper.ipynb"))
    assert "The solution passes" in room.run("release", "hw")


def test_a_released_check_imports_the_selfcheck_itself_and_still_counts_as_untouched(tmp_path):
    room = Classroom.starter(tmp_path)
    notebook = room.filled(room.solutions())
    assert cell(notebook, "mean-check").source.startswith("import selfcheck\n")
    room.hand_in("s01", notebook)
    assert "has changed" not in room.grade()
    assert room.result("s01")["notes"] == []
