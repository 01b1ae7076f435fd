"""How a judged cell is to be run, worked out from the notebook's text with no process."""

import pytest

from fairmark.checks.cells.options import AuthorError
from fairmark.checks.source import flow
from fairmark.judge.solution.cell_text import CellText
from fairmark.judge.solution.planner import Planner
from fairmark.judge.solution.solution_cell import SolutionCell


def given(source):
    return SolutionCell("given", "", source, source)


def answer(name, source):
    return SolutionCell("answer", name, source, source)


def judged(public="", hidden="", options=""):
    opening = f"%%judge {options}\n{public}"
    return SolutionCell("test", "test", f"{opening}\n{hidden}", opening, 1)


def plans(*cells):
    """In place of running the notebook, every name that is no function or module is taken for data."""
    planner, sorts, made = Planner(cells, puts_back=True), {}, []
    for position, cell in enumerate(cells):
        if cell.judged:
            text = CellText.of(cell.source, cell.public)
            data = [name for name, sort in sorts.items() if sort == "data"]
            made.append(planner.plan(position, text, sorts, data, replays=False))
            planner.after_judged(position, text, sorts)
            continue
        statements = flow.statements(cell.source)
        for statement in statements:
            sorts |= dict.fromkeys(statement.binds, "code" if statement.is_code else "data")
        if cell.role == "answer":
            planner.origins.after_answer(cell.name, position, cell.source, flow.names_bound(cell.source))
        else:
            planner.origins.after_given(position, statements, [], flow.names_bound(cell.source))
    return made


DOUBLE = answer("double", "def double(x):\n    return 2 * x")
TOTAL = answer("total", "total = double(4)")


def test_a_cell_is_split_at_its_first_hidden_line():
    (plan,) = plans(DOUBLE, judged("same_as_solution(double(1))", "same_as_solution(double(77))"))
    assert "77" not in plan.prefix.source
    assert (plan.hidden.start, plan.tail) == (1, None)
    assert plan.needs_copy and not plan.checks_by_itself


def test_a_comment_is_never_sent():
    (plan,) = plans(DOUBLE, judged(hidden="same_as_solution(double(7))  # fourteen"))
    assert "fourteen" not in plan.hidden.source


def test_reading_a_variable_needs_no_copy():
    (plan,) = plans(DOUBLE, TOTAL, judged(hidden="same_as_solution(total)"))
    assert not plan.needs_copy
    assert plan.compared_whole == {"total"}


def test_a_test_is_about_the_last_answer_that_it_looks_at():
    (plan,) = plans(DOUBLE, TOTAL, judged("assert total == double(4)"))
    assert plan.subjects == {("total", "total")}
    assert plan.outside.students == ["double", "total"]
    assert plan.checks_by_itself


def test_given_data_is_the_instructors_unless_an_answer_made_it():
    (plan,) = plans(
        given("raw = [1]"), DOUBLE, given("days = double(raw)"), judged("assert days == double(raw)")
    )
    assert plan.outside.students == ["days", "double"]
    assert "raw" in plan.inputs


def test_a_hidden_variable_that_a_later_cell_uses_is_noticed():
    first, second = plans(DOUBLE, judged(hidden="x = double(3)"), judged(hidden="same_as_solution(x)"))
    assert (first.needs_hidden_above, second.needs_hidden_above) == (False, True)


def test_held_out_data_stays_in_the_judge():
    (plan,) = plans(DOUBLE, judged(hidden="x = open(grader_file('x')).read()\nassert double(x)"))
    assert plan.is_held_out and not plan.needs_copy


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (judged(hidden="X, y = load(grader_file('x'))\nassert model.score(X, y) > 0.9"), "held-out labels"),
        (judged("assert model", options="--forbid sortd"), "`sortd`"),
        (judged("assert (model"), "not valid Python"),
    ],
)
def test_what_is_refused(cell, words):
    with pytest.raises(AuthorError, match=words):
        plans(answer("model", "model = fit()"), cell)
