"""`variant`: each student has their own numbers, from one release."""

import csv
import json
from collections import Counter

import nbformat
import numpy as np
import pytest

from fairmark.checks.variants import number_for
from fairmark.course.folder import Course
from fairmark.feedback.variant_tally import _harder
from fairmark.gradebook.marks import load_marks
from fairmark.marking.assignment import OpenAssignment
from fairmark.web.marking.server import open_site
from tests.classroom import Classroom, cell
from tests.grading.judged.courses import SETUP, course, judged, lost, right_answers, run_cells, solved
from tests.marking.marked_class import Marker

ID, SIDE = 'STUDENT = ""', "### READ ONLY\nside = 20 + variant(STUDENT, of=4)"
CELLS = [
    ID,
    f"{SETUP}xs = np.arange(10)",
    SIDE,
    solved("border", "def border(width):\n    return 4 * side * width"),
    judged("border-check", 1, "same_as_solution(border(1))", "same_as_solution(border(37))"),
    solved("pixels", "pixels = side * side * 3"),
    judged("pixels-check", 2, hidden="same_as_solution(pixels)"),
    solved("top", "top = side * xs.max()"),
    judged("top-check", 1, hidden="rerun(xs=xs[:5])\nassert top > 0\nsame_as_solution(top)"),
    "md:### BEGIN SOLUTION --id why --points 1\nBecause.\n### END SOLUTION",
]


def pixels(id):
    return f"pixels = {(20 + number_for(id, 4)) ** 2 * 3}"


def marks(room):
    return {each.id: each for each in load_marks(Course.open(room.root), "hw").students}


def test_ids_are_spread_evenly_and_the_rule_never_changes():
    assert [number_for(id, 12) for id in ("", "s01", " S 01 ", "ÅSA", "a\u030asa", "12345")] == [
        0,
        3,
        3,
        9,
        9,
        9,
    ]
    sizes = Counter(number_for(f"u{number:05}", 12) for number in range(6000))
    assert len(sizes) == 12 and min(sizes.values()) > 430


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = course(tmp_path_factory.mktemp("variants") / "course", CELLS)
    room.run("release", "hw")
    right = right_answers(room) | {"why": "It is 1200."}
    assert len({number_for(f"s{number}", 4) for number in range(12)}) == 4
    for id in (f"s{number}" for number in range(12)):
        room.hand_in(id, room.filled(right, pixels=pixels(id)), typed=f" {id.upper()} ")
    other = next(f"s{number}" for number in range(12) if pixels(f"s{number}") != pixels("copies"))
    room.hand_in("borrows", room.filled(right, pixels=pixels("s1")), typed="s1")
    room.hand_in("blank", room.filled(right), typed="")
    room.hand_in("by-mail", room.filled(right), typed="b.m@example.org")
    room.hand_in("pair-a", room.filled(right), typed="pair-b")
    room.hand_in("slips", room.filled(right, border="def border(width):\n    return 4 * side + width"))
    errs = room.filled(right)
    errs.cells[0].source = f"name = Ada\n{ID}"
    room.hand_in("errs", errs)
    bare = room.filled(right)
    for each in bare.cells:
        each.metadata = {}
    room.hand_in("bare", bare)
    swaps = room.filled(right, pixels=f"side = 20 + {number_for(other, 4)}\npixels = side * side * 3")
    room.hand_in("copies", swaps)
    with room.gradebook() as book:
        book.add_student("by-mail", email="B.M@example.org")
        book.add_student("pair-b")
    room.grade("--explain")
    return room


def test_each_student_is_marked_on_their_own_variant(room):
    for id in ("bare", "by-mail", *(f"s{number}" for number in range(12))):
        assert lost(room, id) == {"why": None}, id
        assert room.result(id)["status"] != "needs_review"
    assert room.result("s3")["variants"]["sheet"]["number"] == number_for("s3", 4)
    assert lost(room, "copies")["pixels-check"] == 0
    assert lost(room, "slips") == {"border-check": 0, "why": None}
    assert "A small change would make it pass" in room.cells("slips")["border-check"]["message"]


def test_a_blank_or_borrowed_id_is_held_until_it_is_a_team_mates(room):
    before = marks(room)
    assert "No id is typed" in before["blank"].why_not_final
    assert "'s1', is not your own" in before["borrows"].why_not_final
    assert before["pair-a"].has("needs_review") and before["borrows"].earned == 4
    (room.root / "teams.csv").write_text("student,team\npair-a,p\npair-b,p\n")
    room.run("publish", "hw", "--teams", room.root / "teams.csv")
    room.grade()
    assert not marks(room)["pair-b"].has("needs_review", "flagged", "missing")

    assert "did not run on the id" in marks(room)["errs"].why_not_final
    with room.gradebook() as book:
        book.update_or_create_student("by-mail", email="other@example.org")
    assert "team or details" in marks(room)["by-mail"].why_not_final

    room.run("similar", "hw", "--to", room.root / "pairs.csv")
    rows = list(csv.reader((room.root / "pairs.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert "borrows worked on the variant of s1" in str(rows[1]) and "variant" not in str(rows[2:])


def test_a_marker_sees_the_variant_and_its_right_values_and_no_student_does(room):
    side = 20 + number_for("s2", 4)
    with OpenAssignment(Course.open(room.root), "hw") as opened:
        marker = Marker(open_site(opened, "127.0.0.1", "ta1"), "ta1")
        html = marker.post("open", question="sheet/why", student=marker.handle("s2"))["html"]
        groups = marker.get("answers", question="sheet/why")["groups"]
    assert f"side = {side}" in html and f"<code>pixels</code> is <code>{side * side * 3}</code>" in html
    assert len(groups) == 4  # the same words, in each variant
    room.run("feedback", "hw")
    right = str((20 + number_for("copies", 4)) * 4 * 37)
    theirs = [*room.root.glob("feedback/copies/hw/*"), *room.graded("copies").glob("*.json")]
    assert right not in "".join(path.read_text() for path in theirs)
    room.run("report", "hw")
    assert "No variant was harder" in (room.root / "reports" / "hw.html").read_text()


def test_a_marker_with_names_hidden_is_not_shown_the_id_that_was_typed(tmp_path):
    room = course(tmp_path / "course", CELLS)
    room.run("release", "hw")
    room.hand_in("alice", room.filled(right_answers(room)), typed="alcie")
    room.grade()
    with OpenAssignment(Course.open(room.root), "hw") as opened:
        marker = Marker(open_site(opened, "127.0.0.1", "ta1"), "ta1")
        shown = str(marker.get("student", student=marker.handle("alice")))
    assert "'[name]', is not your own" in shown.replace("\\", "") and "alcie" not in shown


def test_the_selfcheck_is_right_for_each_variant_and_holds_no_hidden_value(room):
    stored = (room.release.parent / "selfcheck.json").read_text()
    hidden = [value for side in range(20, 24) for value in (4 * side * 37, 3 * side * side)]
    assert not {str(value) for value in hidden} & set(stored.replace(",", " ").replace("]", " ").split())
    notebook = nbformat.read(room.release, 4)
    _, setup, side = (each.source for each in notebook.cells[:3])
    test, answer = cell(notebook, "border-check").source, right_answers(room)["border"]
    ids = {number_for(f"s{number}", 4): f"s{number}" for number in range(12)}
    cells = [setup, *(each for id in ids.values() for each in (f"STUDENT = {id!r}", side, answer, test))]
    shown = run_cells(room.release.parent, [*cells, "side += 1", test, ID, side])
    assert sum("passed the public checks" in text for text in shown) == 4
    assert "not right yet" in shown[-3] and "Your id is blank" in shown[-1]


def test_a_harder_variant_is_found_and_chance_is_not_taken_for_one():
    rng = np.random.default_rng(1)
    numbers = np.arange(240) % 12
    classes = [(rng.random((240, 6)) < 0.8).astype(float) for _ in range(20)]
    assert sum(bool(_harder(scores, numbers)) for scores in classes) <= 3
    scores = classes[0]
    scores[numbers == 7, 2] = rng.random(20) < 0.3
    scores[::3, 4], scores[:, 5] = np.nan, 1
    assert _harder(scores, numbers) == [(7, 2)]


def test_the_audit_names_the_variant_on_which_the_solution_fails_or_a_guess_passes(tmp_path):
    cells = [
        ID,
        SETUP,
        SIDE,
        solved("gap", "gap = 7 * (side - 22)"),
        judged("t", 1, hidden="same_as_solution(gap)"),
    ]
    room = course(tmp_path / "course", cells)
    assert "That is in variant 2." in room.run("audit", "hw")
    with room.editing_source() as source:
        source.cells[3].source = solved("gap", "gap = 7 / (side - 23)")
    assert "That is in variant 3." in room.refusal("release", "hw")


def test_another_count_after_release_is_not_graded_by(tmp_path):
    room = course(tmp_path / "course", CELLS)
    room.run("release", "hw")
    assert number_for("s1", 4) != number_for("s1", 5)
    room.hand_in("s1", room.filled(right_answers(room), pixels=pixels("s1")))
    room.source.write_text(room.source.read_text().replace("of=4", "of=5"))
    assert "Put `of` back" in room.refusal("release", "hw", "--force")
    assert "Put `of` back" in room.grade()
    assert lost(room, "s1") == {"why": None}


def test_it_needs_no_judged_cell(tmp_path):
    test = "### TEST --points 1 --id t\nassert area == side**2"
    room = course(tmp_path / "course", [ID, SIDE, solved("area", "area = side**2"), test])
    room.run("release", "hw")
    room.hand_in("s1", room.filled({"area": f"area = {(20 + number_for('s1', 4)) ** 2}"}))
    room.hand_in("s2", room.filled(right_answers(room)), typed="")
    room.grade()
    assert (marks(room)["s1"].total, marks(room)["s1"].final, marks(room)["s2"].final) == (1, True, False)
    with room.editing_source() as source:
        source.cells[-1].source += " and side != 21"
    assert "That is in variant 1." in room.refusal("release", "hw", "--force")


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ([SIDE], "somewhere to type their id"),
        ([f"### READ ONLY\n{ID}", SIDE], "somewhere to type their id"),
        ([ID, "n = 4\nside = variant(STUDENT, of=n)"], "a plain number"),
        ([ID, "side = variant(STUDENT, of=11) + variant(STUDENT, of=10)"], "110 variants"),
        ([ID, solved("side", "side = variant(STUDENT, of=4)")], "in a read-only cell"),
        ([ID, "STUDENT = STUDENT.strip()", SIDE], "as students type it"),
        ([ID, f"{SIDE} + len(STUDENT)"], "The solution fails"),
        ([ID, SIDE, judged("h", 0, hidden="assert variant(STUDENT, of=3) < 3")], "read-only cell"),
    ],
)
def test_an_authors_slip_is_named(tmp_path, cells, said):
    room = course(
        tmp_path / "course", [*cells, solved("a", "a = side"), judged("t", 1, "same_as_solution(a)")]
    )
    assert said in room.refusal("release", "hw")


def test_a_question_of_the_graders_has_its_variants_too(tmp_path):
    grader = """from fairmark import Question, for_each_variant

@for_each_variant(of=4)
def slope(number):
    question = Question("slope")
    question.value("area", (20 + number) ** 2, points=1)
    question.formula("rate", lambda x: (20 + number) * x, at=lambda rng: {"x": rng.normal()}, points=1)
    question.mistake("doubled", "That is twice the side.", area=2 * (20 + number))
    return question
"""
    answer = "import sympy\narea = side**2\nrate = side * sympy.Symbol('x')"
    test = '### TEST --points 2 --id t\nselfcheck.check("slope")\n'
    test += '### BEGIN HIDDEN TESTS\nselfcheck.judge("slope")\n### END HIDDEN TESTS'
    room = course(
        tmp_path / "course",
        [ID, SETUP, SIDE, solved("a", answer), test],
        hidden_files={"__init__.py": "", "g.py": grader},
    )
    room.run("release", "hw")
    ids = list({number_for(f"s{number}", 4): f"s{number}" for number in range(12)}.values())
    for id in ids:
        room.hand_in(id, room.filled({"a": f"{answer}\narea = 2 * side" if id == ids[0] else answer}))
    room.grade()
    assert [room.cells(id)["t"]["mistakes"] for id in ids] == [["doubled"], [], [], []]
    assert [room.cells(id)["t"]["score"] for id in ids] == [1, 2, 2, 2]
    side = SIDE.partition("\n")[2]
    cells = [
        each for id in ids for each in (f"STUDENT = {id!r}\n{side}\n{answer}", "selfcheck.check('slope')")
    ]
    shown = run_cells(room.release.parent, ["import selfcheck", *cells])
    assert "not right" not in json.dumps(shown) and "right form" in shown[-1]


def test_the_starter_has_both(tmp_path):
    room = Classroom(tmp_path / "course", "ps3", "own")
    room.shell("fairmark", "init", room.root, cwd=tmp_path)
    assert "Warning" not in room.run("release", "ps3")
    room.grade()
    assert lost(room, "synthetic-right") == {}
    assert list(lost(room, "synthetic-slips").values()) == [0, 0]
    assert "depends on a typed-in value" in json.dumps(room.cells("synthetic-slips"))
