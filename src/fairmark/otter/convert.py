"""From a master's questions to the cells of a source notebook, and what the teacher should know of that."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from fairmark.basics.errors import FairmarkError
from fairmark.notebook import otter_markers
from fairmark.otter import seeds
from fairmark.otter.answers import code_answer, written_answer
from fairmark.otter.cases import Case, Names, judged_cells, read_cases
from fairmark.otter.master import Master, Question, section

_PLUGIN = re.compile(r"^.*# BEGIN PLUGIN(?s:.*?)# END PLUGIN[ \t]*$\n?", re.MULTILINE)


@dataclass
class Report:
    dropped: list[str] = field(default_factory=list)
    to_decide: list[str] = field(default_factory=list)


class Conversion:
    """`held_out` gives the path in graders/ of each file that only tests may read."""

    def __init__(self, master: Master, held_out: dict[str, str], report: Report) -> None:
        self._master, self._held_out, self._report = master, held_out, report
        self._cells = [new_code_cell("### READ ONLY\nfrom fairmark import selfcheck")]
        self._names = Names()
        self._unpaid: list[str] = []  # the questions that a person marks, for no points
        in_questions = [cell for question in master.questions for _, cell in question.cells]
        between = [part for part in master.parts if not isinstance(part, Question)]
        self._grader = otter_markers.grader_name([cell.source for cell in between + in_questions]) or "grader"

    def cells(self) -> list[NotebookNode]:
        if seeding := seeds.seeding_cell(self._master.settings):
            self._cells.append(new_code_cell(seeding))
        for part in self._master.parts:
            if isinstance(part, Question):
                self._add_question(part)
            elif part.cell_type == "code":
                self._add_code(part, f"answer-{len(self._cells)}")
            else:
                self._cells.append(part)
        if self._unpaid:
            self._report.to_decide.append(f"A person marks {', '.join(self._unpaid)}, for 0 points.")
        return self._cells

    def _add_question(self, question: Question) -> None:
        name = otter_markers.as_id(question.name)
        has_tests = bool(question.cells_in("tests", "code"))
        is_manual = bool(question.settings.get("manual"))
        points = 0 if has_tests else _points_by_hand(question)
        written = self._written_cells(question) if is_manual else []
        code_answers: list[NotebookNode] = []
        # Otter has students write in the prompt, or else above all of the solution.
        solution = [cell for block, cell in question.cells if block == "solution"]
        place = written and (question.cells_in("prompt", "markdown")[-1:] or solution)[0]
        for block, cell in question.cells:
            if cell is place:
                self._add_written(question, written, f" --id {name} --points {points}")
            if block == "tests" or any(cell is each for each in written):
                continue
            if cell.cell_type == "code":
                taken = len(code_answers) + bool(written)
                if self._add_code(cell, f"{name}-{taken + 1}" if taken else name):
                    code_answers.append(cell)
            elif block == "solution" and not _is_for_students(cell):
                self._report.dropped.append(f"the written solution of {question.name}, which nobody marks")
            else:
                self._cells.append(cell)
        if is_manual and not written:
            self._give_points(code_answers, name, points)
        if has_tests:
            self._add_tests(question)
        if question.cells_in("solution", "code") and not code_answers:
            self._report.to_decide.append(
                f"{question.name} marks no line as its solution, so students get all."
            )
        if is_manual and not points:
            self._unpaid.append(question.name)
        elif not is_manual and not has_tests:
            self._report.to_decide.append(
                f"{question.name} has no test and is not manual, so it has no marks."
            )

    def _written_cells(self, question: Question) -> list[NotebookNode]:
        """The prompt and the solution in prose, which become one answer."""
        cells = question.cells_in("prompt", "markdown")[-1:] + question.cells_in("solution", "markdown")
        return [cell for cell in cells if not _is_for_students(cell)]

    def _add_written(self, question: Question, written: list[NotebookNode], options: str) -> None:
        prompts = [cell.source for cell in question.cells_in("prompt", "markdown")[-1:]]
        first = written[0]
        attachments = {name: data for cell in written for name, data in cell.get("attachments", {}).items()}
        first.source = written_answer([cell.source for cell in written[len(prompts) :]], prompts, options)
        if attachments:
            first["attachments"] = attachments
        self._cells.append(first)

    def _give_points(self, answers: list[NotebookNode], name: str, points: float) -> None:
        if answers:
            answers[-1].source = answers[-1].source.replace(" --id ", f" --points {points} --id ", 1)
        else:
            self._cells.append(
                new_markdown_cell(f"<!-- TASK --id {name} --points {points} -->\nA person marks this.")
            )

    def _add_code(self, cell: NotebookNode, name: str) -> bool:
        """Returns whether it is an answer."""
        source = otter_markers.without_otter(_PLUGIN.sub("", cell.source), self._grader)
        if source != cell.source:
            self._report.dropped.append("the lines that run Otter or its plugins")
            if not source.strip():
                return False
        source = seeds.as_students_get(source, self._master.settings)
        answer = code_answer(source, f" --id {name}", f"The answer {name}")
        self._names.learn(source, is_answer=bool(answer))
        cell.source = answer or source
        cell.outputs, cell.execution_count = [], None
        self._cells.append(cell)
        return bool(answer)

    def _add_tests(self, question: Question) -> None:
        are_functions = section(self._master.settings, "tests").get("ok_format") is False
        cases = read_cases(question, self._names, are_functions=are_functions)
        for case in cases:
            self._point_to_held_out(case)
        self._cells += map(new_code_cell, judged_cells(question, cases))

    def _point_to_held_out(self, case: Case) -> None:
        for name, path in self._held_out.items() if case.is_hidden else ():
            quoted = re.compile(rf"""(["'])(?:\./)?{re.escape(name)}\1""")
            case.code = quoted.sub(f'grader_file("{path}")', case.code)


def _points_by_hand(question: Question) -> float:
    points = question.settings.get("points") or 0
    if not isinstance(points, int | float):
        raise FairmarkError(
            f"The points of {question.name} must be one number, as it has no tests. Correct them."
        )
    return points


def _is_for_students(cell: NotebookNode) -> bool:
    return "otter_include" in cell.metadata.get("tags", [])
