"""Otter's test cases as judged cells."""

from __future__ import annotations

import ast
import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from nbformat import NotebookNode

from fairmark.basics.errors import FairmarkError
from fairmark.notebook import code_text
from fairmark.notebook.otter_markers import as_id
from fairmark.otter.master import Question, read_settings

_CONFIG = re.compile(
    r"\A[^\n]*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)^[^\n]*#\s*END\s*TEST\s*CONFIG[^\n]*\n?",
    re.I | re.S | re.M,
)
_HIDDEN = re.compile(r"\A\s*#.*\bhidden\b.*\n?", re.IGNORECASE)
_WITH_PRINTS = """\
results = []
def show():
    results.append({})
    print("done")  # so that there is text to compare, even if that line prints none

same_as_solution(printed(show))
same_as_solution(results[0])"""


@dataclass
class Case:
    code: str
    settings: dict[str, Any]

    @property
    def is_hidden(self) -> bool:
        return bool(self.settings.get("hidden"))


@dataclass
class Names:
    """What the cells so far have defined."""

    answers: set[str] = field(default_factory=set)
    classes: set[str] = field(default_factory=set)
    objects: set[str] = field(default_factory=set)  # of those classes

    def learn(self, source: str, *, is_answer: bool) -> None:
        if is_answer:
            self.answers |= code_text.names_bound(source)
        self.classes.update(re.findall(r"(?m)^class (\w+)", source))
        made = re.findall(r"(?m)^(\w+) *= *(\w+)\(", source)
        self.objects.update(name for name, maker in made if maker in self.classes)

    def as_data(self, value: ast.expr, showing: str, shown: str = "") -> str:
        """Of an object of the notebook's own, all that can be compared is how it shows itself."""
        code = ast.unparse(value)
        is_made = isinstance(value, ast.Call) and ast.unparse(value.func) in self.classes
        is_object = is_made or code in self.objects or shown.lstrip("[<").partition("(")[0] in self.classes
        return f"{showing}({code})" if is_object else code


def read_cases(question: Question, names: Names, *, are_functions: bool) -> list[Case]:
    cases: list[Case] = []
    for cell in question.cells_in("tests", "code"):
        where = f"Test {len(cases) + 1} of {question.name}"
        code, settings = cell.source, {}
        if config := _CONFIG.match(code):
            code, settings = code[config.end() :], read_settings(config[1], where)
        elif hidden := _HIDDEN.match(code):
            code, settings = code[hidden.end() :], {"hidden": True}
        try:
            statements = ast.parse(code).body
        except SyntaxError as error:
            raise FairmarkError(f"{where} is not valid Python ({error}). Correct it.") from error
        # As in Otter, students see no comment of a test.
        lines = [ast.unparse(statement) for statement in statements] or ["pass"]
        if statements and are_functions and isinstance(statements[0], ast.FunctionDef):
            lines = [lines[0], "", _call_of(statements[0])]
        elif statements:
            names.learn(code, is_answer=False)
            lines = [_as_check(each, cell, names, is_last=each is statements[-1]) for each in statements]
        cases.append(Case("\n".join(lines), settings))
    return cases


def _call_of(function: ast.FunctionDef) -> str:
    """Otter gives each parameter the notebook's name of that spelling, and `env` all of them."""
    arguments = ["globals()" if each.arg == "env" else each.arg for each in function.args.args]
    return f"{function.name}({', '.join(arguments)})"


def _as_check(statement: ast.stmt, cell: NotebookNode, names: Names, *, is_last: bool) -> str:
    """Otter wants a case to show what it showed in the master. We ask for the same values."""
    printed, result = _saved_output(cell)
    shown = (printed + result).strip()
    code = ast.unparse(statement)
    if not isinstance(statement, ast.Expr):
        if is_last and shown:
            return f"def show():\n{textwrap.indent(code, '    ')}\n\nsame_as_solution(printed(show))"
        return code
    value = statement.value
    if argument := _what_it_prints(value):
        has_call = any(isinstance(node, ast.Call) for node in ast.walk(argument))
        # Of several lines, some may have come from a call.
        return _comparison(names.as_data(argument, "str"), with_prints=has_call and "\n" in shown)
    if not is_last:
        return code if isinstance(value, ast.Call | ast.Await | ast.Constant) else _comparison(code)
    if printed and result:
        return _comparison(code, with_prints=True)
    if isinstance(value, ast.Call) and not shown and cell.get("execution_count"):
        return f"assert {code} is None"
    if shown in ("True", "np.True_") and _is_a_condition(value, names.answers):
        return f"assert {code}"
    return _comparison(names.as_data(value, "repr", shown))


def _saved_output(cell: NotebookNode) -> tuple[str, str]:
    """What it printed or displayed, and the text of its result."""
    printed = result = ""
    for output in cell.outputs:
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
        if output.output_type == "execute_result":
            result += text
        elif output.get("name") != "stderr":
            printed += text
    return printed, result


def _what_it_prints(call: ast.expr) -> ast.expr | None:
    """None unless it is a call of `print`."""
    if not isinstance(call, ast.Call) or ast.unparse(call.func) != "print" or not call.args:
        return None
    first, *others = call.args
    return ast.Tuple(call.args) if others or isinstance(first, ast.Starred) else first


def _comparison(code: str, *, with_prints: bool = False) -> str:
    return _WITH_PRINTS.format(code) if with_prints else f"same_as_solution({code})"


def _is_a_condition(value: ast.expr, answers: Collection[str]) -> bool:
    """As against a student's own value, which might be true without being True."""
    if isinstance(value, ast.BoolOp):
        return all(_is_a_condition(each, answers) for each in value.values)
    if isinstance(value, ast.Call):
        function = ast.unparse(value.func)
        return function.partition(".")[0] not in answers or function.endswith((".all", ".any", ".equals"))
    return isinstance(value, ast.Compare | ast.UnaryOp)


def points_of(question: Question, cases: list[Case]) -> list[float]:
    """Cases with no points of their own share what is left of the question's, which is 1 if nothing says."""
    total = question.settings.get("points")
    stated = [case.settings.get("points") for case in cases]
    if isinstance(total, list):
        stated, total = total, None
    elif isinstance(total, dict):
        worth = total.get("each")
        total = (1 if worth is None else worth) * len(cases)
    numbers = [points for points in (*stated, total) if points is not None]
    are_valid = all(map(_is_points, numbers))
    if len(stated) != len(cases) or not are_valid:
        raise FairmarkError(
            f"The points of {question.name} must be a number, or one for each test. Correct them."
        )
    given = sum(filter(None, stated))
    if total is None:
        total = given or 1
    left = total - given
    if left < -1e-9:
        raise FairmarkError(f"The tests of {question.name} have more points than it has. Correct them.")
    sharing = [position for position, points in enumerate(stated) if points is None]
    for count, position in enumerate(sharing):
        # Thirds are rounded so that they still add up.
        before, after = (round(max(left, 0) * each / len(sharing), 4) for each in (count, count + 1))
        stated[position] = round(after - before, 4)
    return [points or 0 for points in stated]


def _is_points(value: Any) -> bool:
    return isinstance(value, int | float) and value >= 0


def judged_cells(question: Question, cases: list[Case]) -> list[str]:
    points = points_of(question, cases)
    name = f"{as_id(question.name)}-test"
    if question.settings.get("all_or_nothing") or len(cases) == 1:
        return [_judged_cell(name, sum(points), cases)]
    numbered = enumerate(zip(cases, points, strict=True), start=1)
    return [_judged_cell(f"{name}-{number}", worth, [case]) for number, (case, worth) in numbered]


def _judged_cell(name: str, points: float, cases: list[Case]) -> str:
    has_advice = any(case.settings.get("failure_message") for case in cases)
    public = [_with_messages(case, has_advice) for case in cases if not case.is_hidden]
    hidden = [_with_messages(case, has_advice) for case in cases if case.is_hidden]
    if hidden:
        hidden = ["### BEGIN HIDDEN TESTS", *hidden, "### END HIDDEN TESTS"]
    return "\n".join([f"%%judge --points {points:g} --id {name}", *public, *hidden])


def _with_messages(case: Case, has_advice: bool) -> str:
    """An empty `IF WRONG` keeps a case from having that of the one above."""
    right, wrong = (str(case.settings.get(f"{key}_message") or "").split() for key in ("success", "failure"))
    lines = [" ".join(["### IF RIGHT:", *right])] if right else []
    lines += [" ".join(["### IF WRONG:", *wrong])] if has_advice else []
    return "\n".join([*lines, case.code])
