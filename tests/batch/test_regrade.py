"""A regrade shows its work, and an edit to the key must be proved first."""

import pytest

from fairmark.gradebook.history import OUTSIDE
from tests.classroom import cell, classic_cells
from tests.gradebook.graded_class import GradedClass


def test_a_dry_run_shows_what_a_real_one_then_does_and_changes_nothing(marked):
    marked.ease_the_root_test()
    marked.by_hand("s01", "root-check", 3)
    marked.hand_in("s03", marked.filled(double="double = abs"))
    marked.hand_in("s04")
    marked.configure("c.Autograde.post_convert_hook = lambda **_: open('hooked', 'w').close()")
    before = marked.files()
    rehearsed = marked.grade("--dry-run")
    assert marked.files() == before
    assert "s01  root-check: 3" in rehearsed and "nothing was written" in rehearsed

    def changes(output):
        return [line.strip() for line in output.splitlines() if " -> " in line]

    assert (
        changes(rehearsed)
        == changes(marked.grade())
        == [
            "s02  root-check: 0 -> 4  (a change to the tests)",
            "s03  double-check: 1 -> 0  (a new attempt and a change to the tests)",
            "s03  late penalty: -1 -> -0.9  (it follows the marks, the due date and the late policy)",
        ]
    )
    assert (marked.root / "hooked").exists()


def test_a_dry_run_of_a_new_course_makes_no_gradebook(classic):
    classic.hand_in("s01")
    (classic.root / "gradebook.db").unlink()
    before = sorted(classic.root.rglob("*"))
    assert "Ran 1" in classic.grade("--dry-run")
    assert sorted(classic.root.rglob("*")) == before


def test_the_history_has_runs_and_people_in_order(marked):
    def story():
        lines = [each for each in marked.history("s02") if each.cell in ("root-check", "essay")]
        return [(each.cell, each.old, each.new, each.who == OUTSIDE, each.cause[:21]) for each in lines]

    first = [
        ("root-check", None, 0, False, "graded for the first "),
        ("essay", None, 3, True, "Changed in the formgr"),
    ]
    assert story() == first
    marked.ease_the_root_test()
    marked.grade()
    marked.by_hand("s02", "essay", 2)
    assert story() == [
        *first,
        ("root-check", 0, 4, False, "a change to the tests"),
        ("essay", 3, 2, True, "Changed in the formgr"),
    ]


def edit_key(room, old, new, file="graders/spread.py"):
    path = room.root / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_an_edit_to_the_key_counts_only_if_the_solution_passes_it(stored_course):
    room = stored_course
    original = room.exported()
    assert original["s01"]

    # The first edit meets marks from 0.1, which do not say which graders made them.
    edit_key(room, '"outlier", "b"', '"outlier", "c"')
    assert "The solution fails the cell outlier-check" in room.refusal("grade", "ps1")
    assert room.exported() == original
    edit_key(room, '"outlier", "c"', '"outlier", "b"')
    assert " -> " not in room.grade()

    (room.root / "graders/next_week.py").write_text("import numpy")
    room.source.with_name(".DS_Store").write_text("")
    assert room.exported() == original

    edit_key(room, "(len(x) - 1)", "len(x)", "reference/__init__.py")
    assert set(room.exported().values()) == {""}
    before = room.stored("s01"), room.result("s01")
    assert "The edit to reference/ is refused, and no mark has changed." in room.refusal("grade", "ps1")
    assert (room.stored("s01"), room.result("s01")) == before
    assert room.exported() == original
    assert "An edit to reference/ was refused" in room.run("feedback", "ps1")
    edit_key(room, "** 2) / len(x)", "** 2) / (len(x) - 1)", "reference/__init__.py")

    edit_key(room, '"outlier", "b"', '"outlier", "c"')
    with room.editing_source() as source:
        cell(source, "outlier").source = cell(source, "outlier").source.replace('"b"', '"c"')
    assert "s01  outlier-check: 1 -> 0  (a change to graders/)" in room.grade()


@pytest.mark.parametrize("how", ["release", "--student"])
def test_older_marks_are_held_back_once_they_are_known_to_be_outdated(stored_course, how):
    room = stored_course
    if how == "release":
        with room.editing_source() as source:
            cell(source, "mean-check").source += "\n# corrected"
        room.run("release", "ps1", "--force", "--skip-audit")
    else:
        edit_key(room, '"outlier", "b"', '"outlier", "c"')
        with room.editing_source() as source:
            cell(source, "outlier").source = cell(source, "outlier").source.replace('"b"', '"c"')
        assert "Held back until they are graded again: s02, s03" in room.grade("--student", "s01")
    assert room.states()["s02"] == "stale"


def test_a_judged_cells_mark_is_made_from_the_solution_too(tmp_path):
    judged = "%%judge\n### BEGIN HIDDEN TESTS\nsame_as_solution(square(-3))\n### END HIDDEN TESTS"
    cells = classic_cells()
    next(each for each in cells if each.id == "id-square-check").source = judged
    room = GradedClass.classic(tmp_path / "course", cells=cells)
    room.hand_in("s01")
    room.grade()
    room.by_hand("s01", "essay", 3)
    assert room.states() == {"s01": 10}
    with room.editing_source() as source:
        cell(source, "square").source = cell(source, "square").source.replace("x * x", "x * abs(x)")
    assert room.states() == {"s01": "stale"}
    before = room.files()
    assert "s01  square-check: 2 -> 0  (a change to the solution)" in room.grade("--dry-run")
    assert room.files() == before
