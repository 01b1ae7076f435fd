from fairmark.feedback.outline import Outline
from fairmark.notebook.blueprint import Blueprint, Slot
from fairmark.pages.graded import Cell


def text(words):
    return Slot("plain", "markdown", words, words)


def answer(name):
    return Slot("answer", "code", "", "", name)


def check(name):
    return Slot("test", "code", "", "", name, 1)


def exercises(*slots):
    found = Outline(Blueprint("n", list(slots), {})).exercises
    return [(s.title, [slot.public for slot in s.question], [slot.name for slot in s.graded]) for s in found]


def test_an_exercise_is_named_by_its_heading_and_not_by_a_hint():
    heading, hint = "### Exercise: the mean (2 points)", "#### Hint\n```\n# a comment\n```"
    found = exercises(text("# Title"), text(heading), text(hint), answer("a"), check("t"))
    assert found == [("The mean", [heading, hint], ["t"])]


def test_with_no_headings_each_answer_takes_the_text_above_it():
    found = exercises(text("one"), answer("a"), check("t"), text("two"), answer("b"), check("u"))
    assert found == [("`a`", ["one"], ["t"]), ("`b`", ["two"], ["u"])]


def test_a_test_counts_for_its_answer_even_under_another_heading():
    assert exercises(check("first"), answer("a"), text("## Tests"), check("t"), check("u")) == [
        ("`first`", [], ["first"]),
        ("`a`", [], ["t", "u"]),
    ]


def test_a_test_removed_since_grading_is_not_taken_for_the_students_cell():
    cells = [
        Cell("code", "assert secret", {"grade": True, "grade_id": "gone"}, [], {}),
        Cell("code", "helper = 1", {}, [], {}),
    ]
    [placed] = Outline(Blueprint("n", [answer("a")], {})).place(cells).values()
    assert placed == [(cells[1], None)]
