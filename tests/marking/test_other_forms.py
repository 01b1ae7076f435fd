"""Right values in another form wait in groups, and one decision serves each."""

import json
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from fairmark.course.folder import Course
from fairmark.course.results import read_result
from fairmark.gradebook.decisions import Decision
from fairmark.gradebook.history import read_history
from fairmark.gradebook.marks import load_marks
from fairmark.marking import forms
from fairmark.marking.assignment import OpenAssignment
from fairmark.marking.attention import Action, settle, student_marks, student_version
from fairmark.marking.undo import undo
from fairmark.pack.gradescope.contents import Contents
from fairmark.pack.gradescope.results import results_json
from tests.classroom import Classroom
from tests.grading.judged.courses import SETUP, course, grade_class, judged, run_cells, solved
from tests.web.served import Served

GIVEN = """import pandas as pd, sympy as sp
sales = pd.DataFrame({"town": ["Oslo", "Lima", "Pune", "Lima"], "n": [5, 31337, 4, 1], "note": "x"})
x = sp.Symbol("x", positive=True)
"""
TOTALS = "totals = sales.groupby('town')[['n']].sum()"
BACKWARDS = {"totals": f"{TOTALS}[::-1]"}
SOURCES = [
    SETUP + GIVEN,
    "md:## Totals\nAdd up the sales of each town.",
    solved("totals", TOTALS),
    judged(
        "totals-test", 3, hidden="same_as_solution(len(totals), points=1)\nsame_as_solution(totals, points=2)"
    ),
    solved("doubled", "doubled = totals * 2"),
    judged("doubled-test", 1, hidden="same_as_solution(doubled)"),
    solved("report", "print('Towns:', sales.town.nunique())"),
    judged("report-test", 1, "same_as_solution(printed('report'))"),
    solved("choice", "choice = 'b'\nslope = sp.diff(x**3, x)"),
    judged("choice-test", 1, hidden="same_as_solution(choice, options='abcd')\nsame_as_solution(slope)"),
    solved("tidy", "sales.drop(columns='note', inplace=True)"),
    judged("tidy-test", 1, hidden="same_as_solution(sales)"),
]
CLASS = {
    "right": {
        "report": "%%time\nprint('Towns:', sales.town.nunique())",
        "choice": "choice = '(B)'\nslope = sp.sympify('3*x*x')",
    },
    "back1": BACKWARDS,
    "back2": {"totals": "totals = sales.groupby('town', sort=False)[['n']].sum()"},
    "spare": {"totals": f"{TOTALS}.assign(helper=1)", "report": "display(sales)\nprint('Towns:', 3)"},
    "wrong": {
        "totals": f"{TOTALS}[::-1] + 1",
        "choice": "choice = 'b'\nslope = 3 * x",
        "tidy": "# YOUR CODE HERE\nraise NotImplementedError()",
    },
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    room = course(tmp_path_factory.mktemp("forms") / "course", SOURCES)
    room.run("release", "hw")
    room.said = grade_class(room, CLASS)
    return room


@pytest.fixture
def room(graded, tmp_path):
    return Classroom(shutil.copytree(graded.root, tmp_path / "course"))


def totals(room):
    students = load_marks(Course.open(room.root), "hw").students
    return {student.id: student.total if student.final else None for student in students}


def test_only_other_forms_wait_and_grade_lists_their_groups(graded):
    assert totals(graded) == {"right": 7, "back1": None, "back2": None, "spare": None, "wrong": 3}
    assert "totals-test:row-order: 2 students have the same rows in another order" in graded.said
    assert "totals-test:spare-columns: 1 student has spare columns" in graded.said
    assert "report-test:mostly-spare+spare-lines" in graded.said
    assert "Needs a person's attention" not in graded.said


def test_a_form_is_not_charged_again_in_the_answers_built_on_it(graded):
    assert [graded.cells(student)["doubled-test"]["score"] for student in ("back1", "spare")] == [1, 1]


def test_an_untouched_answer_is_not_another_form(graded):
    assert graded.cells("wrong")["tidy-test"]["mistakes"] == ["not-attempted"]


def test_the_solutions_value_is_kept_from_the_student(graded):
    for path in (graded.root / "autograded" / "back1").rglob("*.*"):
        assert "31338" not in path.read_text()
    stored = json.loads((graded.root / "autograded/back1/hw/result.json").read_text())
    assert stored["notebooks"]["sheet"]["totals-test"]["undecided"].keys() == {"forms", "accepted", "refused"}


def test_a_decision_holds_for_late_work_and_regrades_until_it_is_undone(room):
    shown = room.run("decide", "hw", "totals-test:row-order")
    assert "The solution" in shown and "back1" in shown and shown.count("31338") == 2
    room.run("decide", "hw", "totals-test:row-order", "2.5")
    assert totals(room)["back1"] == totals(room)["back2"] == 6.5

    assert "Graded 1 " in grade_class(room, {"late": BACKWARDS})
    assert totals(room)["late"] == 6.5
    room.run("decide", "hw", "totals-test:row-order", "refuse")
    room.grade("--force", "--student", "back1")
    assert [totals(room)[student] for student in ("back1", "back2", "late", "spare")] == [5, 5, 5, None]
    room.run("feedback", "hw", "--student", "back1")
    (page,) = (room.root / "feedback" / "back1").rglob("*.html")
    assert (
        "the same rows in another order" in page.read_text() and "this form costs marks" in page.read_text()
    )

    room.run("decide", "hw", "totals-test:row-order", "undo")
    assert totals(room)["back1"] is totals(room)["late"] is None


def test_names_that_were_accepted_do_not_vouch_for_other_names(tmp_path):
    summary = "summary = sales.groupby('town').n.agg({}='mean', {}='sum')".format
    test = judged("t", 1, hidden="same_as_solution(summary)")
    room = course(tmp_path, [SETUP + GIVEN, solved("summary", summary("mean", "sum")), test])
    room.run("release", "hw")
    right, swapped = ({"summary": summary(*names)} for names in (("average", "total"), ("total", "average")))
    wrong = {f"wrong{number}": {"summary": "summary = 1"} for number in range(5)}
    assert "Nobody earned" not in grade_class(room, {"right": right, **wrong})
    assert "whole group" in room.refusal("decide", "hw", "t:names", "accept", "--student", "right")
    room.run("decide", "hw", "t:names", "accept")

    grade_class(room, {"alike": right, "swapped": swapped})
    assert [totals(room)[student] for student in ("right", "alike", "swapped")] == [1, 1, None]
    assert "could be" in room.refusal("decide", "hw", "t:names", "refuse")
    (group,) = load_marks(Course.open(room.root), "hw").undecided
    room.run("decide", "hw", group.name, "refuse")
    room.grade("--force")
    assert [totals(room)[student] for student in ("right", "alike", "swapped")] == [1, 1, 0]


def test_a_decision_is_in_the_history_and_a_marker_can_undo_it(room):
    with OpenAssignment(Course.open(room.root), "hw") as opened:
        group = forms.find_group(opened, "totals-test:row-order")
        forms.decide(opened, group, forms.ACCEPT, "ta1")
        assert totals(room)["back1"] == 7
        last = read_history(opened.gradebook, "hw", "back1")[-1]
        assert (last.new, last.who, last.cause) == (3, "ta1", "Another form (row-order): accepted")
        with pytest.raises(Exception, match="Someone has just decided"):
            forms.decide(opened, group, forms.REFUSE, "ta2")
        assert undo(opened, "ta1").message == "Undid the decision."
    assert totals(room)["back1"] is None


def test_one_key_decides_a_group_in_the_browser(room, browser):
    with Served(room) as served:
        page = browser.new_page(viewport={"width": 1366, "height": 760})
        page.goto(served.addresses[0])
        expect(page.get_by_text("2 students have the same rows in another order")).to_be_visible(
            timeout=30_000
        )
        # Only the student whose values are wrong is listed as having lost marks on it.
        expect(page.locator("table.figures tr", has_text="Totals").first.locator("td").nth(1)).to_have_text(
            "1"
        )
        page.keyboard.press("Enter")
        expect(page.locator(".side-by-side pre")).to_have_count(2)
        expect(page.locator(".side-by-side pre").first).to_contain_text("31338")
        expect(page.locator(".side-by-side pre").first).to_be_in_viewport()
        for keys, outcome, total in [("a", "Accepted", 7), ("r", "Refused", 5), ("u", "Accepted", 7)]:
            page.keyboard.press(keys)
            expect(page.locator("h1 + .pill")).to_have_text(outcome)
            assert totals(room)["back2"] == total
        page.keyboard.type("s1,5\n")
        expect(page.locator("h1 + .pill")).to_have_text("Given 1.5 of 3")
        page.keyboard.press("Enter")
        expect(page.locator("h1")).to_have_text("1 student has spare columns")
        page.close()
    assert totals(room)["back1"] == 5.5


def test_gradescope_gives_an_undecided_form_its_marks_and_a_tag(room):
    result = read_result(room.root / "autograded" / "back1" / "hw")

    def shown(decisions):
        with OpenAssignment(Course.open(room.root), "hw") as opened:
            blueprint = opened.questions[0].outline.blueprint
        contents = Contents(SimpleNamespace(blueprints=[blueprint]), {}, [], decisions)
        results = results_json(contents, result, [], [])
        return results["score"], results["tests"][0]

    score, test = shown({})
    assert (score, test["tags"]) == (7, ["another-form:row-order"]) and "for now" in test["output"]
    assert shown({("sheet", "totals-test", "row-order"): Decision(0, "ta1", None)})[0] == 5


def test_gradescope_gives_no_marks_unasked_for_offering_several_answers(tmp_path):
    room = course(tmp_path, [SETUP, solved("k", "k = 3"), judged("t", 1, hidden="same_as_solution(k)")])
    room.run("release", "hw")
    grade_class(room, {"s": {"k": "k = (1, 2, 3, 4)"}})
    blueprints = load_marks(Course.open(room.root), "hw").blueprints
    contents = Contents(SimpleNamespace(blueprints=blueprints), {}, [], {})
    results = results_json(contents, read_result(room.graded("s")), [], [])
    assert results["score"] == 0
    assert results["tests"][0]["tags"][0].startswith("another-form:spare-values")


def test_a_mark_by_hand_outlasts_the_groups_decision(room, tmp_path):
    (tmp_path / "marks.csv").write_text("student,cell,score,comment\nback1,totals-test,2,\n")
    room.run("mark", "hw", "--from", str(tmp_path / "marks.csv"))
    room.run("decide", "hw", "totals-test:row-order", "accept")
    assert (totals(room)["back1"], totals(room)["back2"]) == (6, 7)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["totals-test", "accept"], "could be sheet/totals-test:row-order or"),
        (["nothing", "accept"], "Its groups are: totals-test:row-order"),
        (["report-test", "maybe"], "Give accept, refuse, undo or a score"),
        (["totals-test:row-order", "0.5"], "from 1, which refuses it, to 3"),
        (["totals-test:row-order", "nan"], "from 1, which refuses it, to 3"),
    ],
)
def test_a_slip_in_the_command_is_explained(graded, arguments, words):
    assert words in graded.refusal("decide", "hw", *arguments)


def test_the_groups_come_back_if_the_store_is_lost(room):
    shutil.rmtree(room.root / ".fairmark")
    assert "2 students have the same rows in another order" in room.grade("--without-records")


def test_the_self_check_says_what_differs_and_that_it_is_safest_to_match(graded, tmp_path):
    folder = shutil.copytree(graded.release.parent, tmp_path / "home")
    cells = graded.filled({"report": "print('here')\nprint('Towns:', 3)"}).cells
    wanted = [cell.source for cell in cells if "selfcheck" in cell.source or "'report'" in cell.source]
    answer = '# this cell is the answer "report"\nprint("Towns:", 3)\nprint("here")'
    said = run_cells(folder, [wanted[0], answer, wanted[-1]])[-1]
    assert "report-test: right values, in another form." in said
    assert "should end before line 2, which is 'here'" in said and "safest to match" in said


@pytest.mark.parametrize("value", ["[w for w in set(words)]", "max(set(words), key=words.count)"])
def test_a_value_that_depends_on_the_hash_seed_is_refused(tmp_path, value):
    def sources(options):
        given = SETUP + "words = 'to be or not to be'.split()"
        return [
            given,
            solved("a", f"found = {value}"),
            judged("t", 1, hidden=f"same_as_solution(found{options})"),
        ]

    assert "depends on the order of a set" in course(tmp_path / "a", sources("")).run("release", "hw", code=1)
    if value.startswith("["):
        course(tmp_path / "b", sources(", order=False")).run("release", "hw")


def test_a_settled_page_no_longer_says_that_its_marks_need_checking(room, tmp_path):
    def page():
        room.run("feedback", "hw", "--student", "wrong")
        return (room.root / "feedback/wrong/hw/sheet.html").read_text()

    (tmp_path / "marks.csv").write_text("student,cell,score\nwrong,totals-test,2\n")
    room.run("mark", "hw", "--from", tmp_path / "marks.csv")
    grade_class(room, {"wrong": {"totals": f"{TOTALS} + 2"}})
    assert "need checking" in page()
    with OpenAssignment(Course.open(room.root), "hw") as opened:
        settle(opened, Action("wrong", "ta", student_version(opened, student_marks(opened, "wrong"))))
    assert "need checking" not in page()


@pytest.fixture(scope="module")
def several(tmp_path_factory):
    """Cells that hold several answers, and answers that lean on a library."""
    line = "plt.plot([1, 2, 4]); plt.xlabel('t')"
    sources = [
        SETUP + GIVEN + "import matplotlib.pyplot as plt",
        solved("two", "big = sales[sales.n > 3]\nranked = sales.sort_values('n')\nrate = 0.25"),
        judged("two-test", 2, hidden="same_as_solution(big)\nsame_as_solution(ranked)"),
        solved("tax", "tax = 1000 * rate"),
        judged("tax-test", 1, hidden="same_as_solution(tax)"),
        *(
            cell
            for name in "abc"
            for cell in (
                solved(name, line),
                judged(f"{name}-test", 1, f"same_as_solution(plotted('{name}'))"),
            )
        ),
    ]
    room = course(tmp_path_factory.mktemp("several") / "course", sources)
    room.run("release", "hw")
    two = "big = sales[sales.n > 3]{}\nranked = sales{}\nrate = {}"
    students = {
        "big": {"two": two.format("[::-1]", ".sort_values('n')", 0.9)},
        "ranked": {"two": two.format("", "", 0.25)},
        "both": {"two": two.format("[::-1]", "", 0.25)},
        "slip": {"a": "plt.plot([1, 2, 4]); plt.xlabel = 't'"},
    }
    room.said = grade_class(room, students)
    return room


def test_each_answer_in_a_cell_has_its_own_decision(several):
    assert "two-test:row-order@big: 1 student has the same rows in another order in big" in several.said
    assert "two-test:row-order@ranked: 1 student" in several.said
    shown = several.run("decide", "hw", "two-test:row-order@big+row-order@ranked")
    assert "big: a table" in shown and "ranked: a table" in shown


def test_a_wrong_value_beside_another_form_is_not_forgiven(several):
    assert several.cells("big")["tax-test"]["score"] == 0


def test_a_library_that_an_answer_has_broken_costs_marks_once(several):
    cells = several.cells("slip")
    assert [cells[f"{name}-test"]["score"] for name in "abc"] == [None, 1, 1]
