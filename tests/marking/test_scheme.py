import pytest

from fairmark.marking.scheme import split_scheme, suggested_rubric


@pytest.mark.parametrize(
    ("scheme", "start", "items"),
    [
        ("- 1 point: a.\n- 0.5 points: b.\n\nCarry a slip forward.", "zero", [("a", 1), ("b", 0.5)]),
        ("1. (2 pts) the base case\n2. [1] the step", "zero", [("the base case", 2), ("the step", 1)]),
        (
            "* the base case (1 mark)\n* the step: 1,5 marks.",
            "zero",
            [("the base case", 1), ("the step", 1.5)],
        ),
        (
            "One point for citing it.\nHalf a point for the rest.",
            "zero",
            [("citing it", 1), ("the rest", 0.5)],
        ),
        ("- **2 points**: right\n- -1: no units", "zero", [("right", 2), ("no units", -1)]),
        ("-1 point for no units\nDeduct 0.5 for a slip", "full", [("no units", -1), ("a slip", -0.5)]),
        ("- no units (-1)\n- a slip, 1 point off", "full", [("no units", -1), ("a slip", -1)]),
        ("- 2 is prime\n- so is 3\n- and 5", "zero", [("2 is prime", 1), ("so is 3", 1), ("and 5", 1)]),
        ("- A point on the line\n- A slope [2]", "zero", [("A point on the line", 1), ("A slope", 2)]),
        ("- plots 10 points\n- labels", "zero", [("plots 10 points", 1.5), ("labels", 1.5)]),
        (
            "- 2 points: a long\n  line\n- the rest\n\nTotal: 3 points",
            "zero",
            [("a long line", 2), ("the rest", 1)],
        ),
        ("Use your judgement.", "zero", []),
    ],
)
def test_a_rubric_starts_from_the_list(scheme, start, items):
    rubric = suggested_rubric(scheme, 3)
    assert (rubric.start, [(item.text, item.points) for item in rubric.items]) == (start, items)


def test_a_scheme_in_code_loses_its_comment_signs():
    source = "x = 1\n### BEGIN MARK SCHEME\n# - 1 point: a loop\n### END MARK SCHEME\ny = 2"
    parts = split_scheme(source, "BEGIN MARK SCHEME", "END MARK SCHEME", code=True)
    assert parts == ("x = 1\ny = 2", "- 1 point: a loop")
