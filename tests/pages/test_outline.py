from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.pages.graded import GradedCell
from fairmark.pages.outline import Outline


def text(words):
    return InstructorCell("plain", "markdown", words, words)


def answer(name):
    return InstructorCell("answer", "code", "", "", name)


def check(name):
    return InstructorCell("test", "code", "", "", name, 1)


def exercises(*originals):
    found = Outline(Blueprint("n", list(originals), {})).exercises
    return [
        (s.title, [original.public for original in s.question], [original.name for original in s.graded])
        for s in found
    ]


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
        GradedCell("code", "assert secret", {"grade": True, "grade_id": "gone"}, [], {}),
        GradedCell("code", "helper = 1", {}, [], {}),
    ]
    [placed] = Outline(Blueprint("n", [answer("a")], {})).place(cells).values()
    assert placed == [(cells[1], None)]
