"""The starter's first assignment, with the mistakes that students make in it. All they are told is true."""

import json
import re
import shutil

import nbformat
import pytest
from click.testing import CliRunner

from fairmark.cli.main import main
from tests.classroom import Classroom
from tests.grading.judged.courses import SETUP, course, grade_class, judged, right_answers, run_cells, solved

FORGETFUL = """class Rack:
    def __init__(self, places):
        self.places, self.held = places, 0

    def park(self, n):
        taken = min(n, self.places)
        self.held += taken
        return n - taken

    def __len__(self):
        return self.held"""
TIDY = "def tidy(table):\n    {}\n\n\ndays = tidy(raw)"
IN_PLACE = TIDY.format(
    'table.dropna(subset="rides", inplace=True)\n'
    '    table["weather"] = table["weather"].str.lower()\n    return table'
)
NOT_LOWER = TIDY.format('return table.dropna(subset="rides")')
NO_LENGTH = FORGETFUL.replace("return self.held", "raise NotImplementedError()").replace(
    "n, self.places)", "n, self.places - self.held)"
)
HALF_WRITTEN = NO_LENGTH.replace("return n - taken", "").replace(
    "taken = min(n, self.places - self.held)\n        self.held += taken", "raise NotImplementedError()"
)
CLASS = {
    "half-way": {"Rack": HALF_WRITTEN},
    "forgetful": {"Rack": FORGETFUL},
    "in-place": {"tidy": IN_PLACE},
    "crash": {"tidy": TIDY.format('return table.dropna(subset="ride")')},
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    root = tmp_path_factory.mktemp("starter") / "course"
    assert CliRunner().invoke(main, ["init", str(root)]).exit_code == 0
    shutil.rmtree(root / "submitted")
    room = Classroom(root, "ps1", "bikes")
    assert "Warning" not in room.run("release", "ps1")
    grade_class(room, CLASS)
    return room


@pytest.fixture
def at_home(graded, tmp_path):
    """Runs cells in a student's folder: a number stands for a cell of the release, and text for itself."""
    folder = shutil.copytree(graded.release.parent, tmp_path / "home")
    cells = graded.filled(right_answers(graded)).cells

    def run(*steps):
        return run_cells(folder, [cells[step].source if isinstance(step, int) else step for step in steps])

    run.folder = folder
    return run


def test_an_untouched_notebook_runs_to_its_end_and_is_told_that_nothing_is_attempted(graded, at_home):
    code = [cell for cell in nbformat.read(graded.release, 4).cells if cell.cell_type == "code"]
    shown = at_home(*(cell.source for cell in code))
    for cell, text in zip(code, shown, strict=True):
        assert not text.startswith("FAILED") or "raises-exception" in cell.metadata.tags
        if cell.source.startswith("%%judge"):
            assert re.match(r"[\w-]+: not yet attempted", text) and "spelt" not in text
            assert "Not found? Run all the cells above" in cell.source.split("\n")[0]
    assert "Not yet attempted" in shown[-1] and "Passed" not in shown[-1]


def test_the_solution_passes_and_the_summary_says_so(at_home):
    shown = at_home(1, 3, 4, 6, 7, 9, 10, 12, 13, 15, 16, 20)
    assert "".join(shown[:-1]).count("passed the public checks") == 5
    assert shown[-1].count("\n") == 2 and shown[-1].startswith("Passed the public checks")


def test_an_earlier_definition_does_not_pass_for_a_cell_that_now_fails(at_home):
    broken = "import nothing_here\ndef tidy(table):\n    return table"
    *_, check, summary, _, mended = at_home(1, 3, 4, broken, "1 / 0", 4, 20, 3, 4)
    assert "its cell failed when you last ran it" in check and "line 1 of your code: `import nothing" in check
    assert "Its cell failed when you last ran it: test-tidy" in summary
    assert "passed the public checks" in mended


def test_the_public_checks_see_a_changed_argument_and_a_stub_that_was_left(graded, at_home):
    shown = at_home(1, IN_PLACE, 4, 1, NO_LENGTH, 7)
    assert "leave its argument as it was" in shown[2]
    assert "not right yet" in shown[5] and "NotImplementedError" in shown[5]
    assert "argument" not in shown[5]
    assert graded.cells("in-place")["test-tidy"]["score"] == 0


def test_a_half_written_class_is_told_what_is_left(graded, at_home):
    left = "Not finished: there is still a `raise NotImplementedError()` in `Rack.__len__` and `Rack.park`."
    shown = at_home(1, HALF_WRITTEN, 7)[-1]
    assert left in shown and "attempted" not in shown
    (cell,) = (cell for cell in graded.cells("half-way").values() if cell["score"] == 0)
    assert cell["message"] == left and cell["mistakes"] == ["unfinished"]


def test_a_later_check_says_what_is_true_now(at_home):
    no_labels = "def plot_rides(table):\n    plt.scatter(table['rides'], table['temperature'])"
    shown = at_home(1, NOT_LOWER, 4, no_labels, 10, 3, 10)
    assert "`days`, which does not pass yet" in shown[4] or "`tidy`, which does not pass yet" in shown[4]
    assert "not right yet" in shown[6] and "does not pass yet" not in shown[6]


def test_what_a_check_quotes_can_be_pasted(at_home):
    wrong = [
        "def plot_rides(table):\n    plt.scatter(table['rides'], table['temperature'])",
        "def report(table):\n    print('sunny')",
    ]
    steps = [1, TIDY.format("return table"), 4, 3, wrong[0], 10, wrong[1], 13]
    examples = re.findall("It goes wrong on `(.*)`", "".join(at_home(*steps)))
    assert len(examples) == 3 and "nan" in examples[0]
    assert not [text for text in at_home(*steps, *examples) if text.startswith("FAILED")]


@pytest.mark.thorough
def test_a_class_is_given_a_short_sequence_of_calls_and_its_line(graded, at_home):
    graded.grade("--explain", "--jobs", "1")
    cell = graded.cells("forgetful")["test-Rack"]
    assert re.fullmatch(r"rack = Rack\(\d+\)(; rack\.park\(\d+\)){2}", cell["example"])
    assert "rack.park(0); rack.park(9)" not in cell["message"]
    assert cell["where"]["text"] == "taken = min(n, self.places)"
    theirs, ours = (at_home(1, answer, cell["example"])[-1] for answer in (FORGETFUL, 6))
    assert f"The result is {theirs.strip()}, but should be {ours.strip()}." in cell["message"]


def test_a_crash_is_stated_once_on_its_card(graded):
    graded.run("feedback", "ps1", "--student", "crash")
    page = (graded.root / "feedback" / "crash" / "ps1" / "bikes.html").read_text()
    assert page.count("KeyError") == 1 and "ipython-input" not in page


def test_a_student_with_other_major_versions_is_told_of_them(at_home):
    path = at_home.folder / "selfcheck.json"
    stored = json.loads(path.read_text())
    stored["judged"][0]["key"]["versions"]["pandas"] = "99.1"
    path.write_text(json.dumps(stored))
    failed, _, passed = at_home(1, NOT_LOWER, 4, 3, 4)[2:]
    assert "expects what pandas 99.1 gives" in failed and "numpy" not in failed and "99.1" not in passed


def test_an_answer_that_also_calls_a_broken_one_is_told_of_its_own_fault(tmp_path):
    room = course(
        tmp_path,
        [
            SETUP,
            solved("half", "def half(x):\n    return x / 2"),
            judged("half-test", 1, "same_as_solution(half(8))"),
            solved("quarter", "def quarter(x):\n    return half(half(x))"),
            judged("quarter-test", 1, "same_as_solution(quarter(8))"),
        ],
    )
    room.run("release", "hw")
    half, quarter = "def half(x):\n    return x / two", "def quarter(x):\n    return half(x) / four"
    grade_class(room, {"s": {"half": half, "quarter": quarter}})
    cell = room.cells("s")["quarter-test"]
    assert cell["score"] == 0 and "two" not in cell["message"]
    assert cell["where"]["text"].strip() == "return half(x) / four"


def test_a_crash_that_leaves_a_variable_unset_is_stated_once(tmp_path):
    room = course(
        tmp_path, [SETUP, solved("total", "total = 3"), judged("t", 1, hidden="same_as_solution(total)")]
    )
    room.run("release", "hw")
    grade_class(room, {"s": {"total": "total = 3 / 0"}})
    assert room.cells("s")["t"]["message"].count("ZeroDivisionError") == 1
