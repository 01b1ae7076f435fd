"""Working out how each judged cell is to be run, as the instructor's notebook is read from the top.

The caller tells `Planner.origins` of each ordinary cell. At a judged cell it asks for a `plan`, and then
calls `after_judged`. A plan starts from the cell's `_Scope`: the statements of earlier judged cells that it
builds on, the names that all those reach, and which of the names are the student's. The rest follows from
that: the parts that run beside the answer, the run from outside, and whether a hidden part can do with a
copy of the process or needs an earlier hidden part to have run.
"""

from __future__ import annotations

import ast
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from fairmark.checks.cells.options import AuthorError, cells_named
from fairmark.checks.cells.tools import TOOLS
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.solution import looked_at, refusals
from fairmark.judge.solution.cell_text import CellText
from fairmark.judge.solution.origins import Answer, Earlier, Origin, Origins
from fairmark.judge.solution.parts import PartMaker
from fairmark.judge.solution.plan import VARIABLE_SORTS, OutsidePlan, Plan, Sorts
from fairmark.judge.solution.reruns import plan_reruns
from fairmark.judge.solution.solution_cell import SolutionCell
from fairmark.judge.solution.uses_below import UsesBelow


@dataclass
class _Scope:
    """What one judged cell takes from the notebook above it."""

    prelude: list[Earlier]  # the statements of earlier judged cells that it builds on
    sequence: list[Statement]  # those, and then its own
    reached: dict[str, Origin]  # every name that the sequence may use
    students: set[str]  # those that are taken from the student
    helpers: set[str]  # the others that have an answer behind them
    borrowed: list[Origin]  # what the cell itself uses of earlier judged cells

    @property
    def borrows_hidden(self) -> bool:
        """Whether it uses a variable that an earlier hidden part set."""
        variables = [origin for origin in self.borrowed if not origin.is_code]
        return any(origin.hidden for origin in variables)


class Planner:
    def __init__(self, cells: Sequence[SolutionCell], puts_back: bool) -> None:
        self.origins = Origins()
        self._cells = cells
        self._puts_back = puts_back
        self._below = UsesBelow(cells)
        self._passed_in_hidden: set[str] = set()  # variables that a wrong answer may have changed there
        self.changed_in_hidden: set[str] = set()  # those that the solution was seen to change there

    def names_of(self, text: CellText) -> list[str]:
        """All that the cell may use, for `plan` to be told the sorts of."""
        used = set()
        for statement in (*text.statements, *text.tail):
            used |= statement.reads | statement.binds
        reached = self.origins.reach(used | looked_at.named_in_text(text.statements))
        return sorted(used | reached.keys() | self.origins.read_in_calls(reached))

    def subjects(self, statements: Sequence[Statement], recorded: Collection[str] = ()) -> set[Answer]:
        """What a test of any kind tests. `recorded` are the cells whose output it asks for.

        That is what its checks look at, or failing that what it uses, or failing that the last answer cell.
        """
        origins = self.origins
        subjects = {(cell, "") for cell in recorded}
        for names in looked_at.looked_at(statements):
            subjects |= origins.last_of(origins.answers_behind(names))
        if not subjects:
            subjects = origins.last_of(origins.answers_behind(looked_at.names_used(statements)))
        if not subjects and origins.last_answer:
            subjects = {(origins.last_answer, "")}
        return subjects

    def plan(
        self, position: int, text: CellText, sorts: Sorts, copyable: Collection[str], replays: bool
    ) -> Plan:
        """With `replays`, what an earlier hidden part set is made again, and not taken from a second run."""
        cell = self._cells[position]
        refusals.require_known(text.options.forbid)
        scope = self._scope(text, sorts, copyable)
        is_held_out = bool(text.hidden) and _reads_secrets(scope)
        if is_held_out:
            refusals.require_labels_kept(scope.sequence, scope.students)

        lasting = self._below.lasting(position, text)
        maker = PartMaker(self.origins, sorts, scope.students, lasting, self._below.read_in_functions)
        parts = maker.parts(cell.name, text, self._puts_back)
        if replays and parts.hidden and scope.borrows_hidden:
            parts.hidden.setup += [earlier.statement.source for earlier in scope.prelude if earlier.hidden]

        reruns = self._reruns(position, text, scope)
        if parts.hidden:
            parts.hidden.rerun = reruns

        plan = Plan(
            cell.name,
            cell.points,
            text,
            parts.prefix,
            parts.hidden,
            parts.tail,
            outside=self._outside(scope, is_held_out),
            subjects=self.subjects(text.statements, cells_named(text.source)),
            is_held_out=is_held_out,
            exports=self._exports(position, text),
            warnings=refusals.labels_passed_on(scope.sequence, scope.students),
        )
        self._note_needs(plan, scope)
        _note_given(plan, scope, sorts)
        return plan

    def _reruns(self, position: int, text: CellText, scope: _Scope) -> dict[str, Any]:
        not_given = {name for name, origin in scope.reached.items() if origin.kind == "judged"}
        reruns = plan_reruns(text, self._cells[:position], not_given)
        if reruns:  # what the test uses may be a function of an earlier test's
            reruns["wanted"] = sorted({*reruns["wanted"], *self.origins.reach(reruns["wanted"])})
        return reruns

    def after_judged(self, position: int, text: CellText, sorts: Sorts) -> None:
        self._passed_in_hidden |= self._exposed_in_hidden(text, sorts)
        self.origins.after_judged(position, text)
        # Ordinary cells below see what the public lines leave behind, as if a given cell had set it.
        lasting = self._below.lasting(position, text)
        public = [statement for statement in (*text.prefix, *text.tail) if statement.binds & lasting]
        self.origins.after_given(position, public, hidden=())

    def _exposed_in_hidden(self, text: CellText, sorts: Sorts) -> set[str]:
        """The variables that the student's code can get at while the hidden part runs."""
        students = {name for name, origin in self.origins.reach(sorts).items() if origin.rests_on}
        needed = flow.needed(text.hidden)
        exposed = looked_at.passed_on(text.hidden, students)
        exposed |= self.origins.read_in_calls(needed)
        exposed |= {name for name in needed & students if sorts.get(name) == "object"}
        return {name for name in exposed if sorts.get(name) in VARIABLE_SORTS}

    def _scope(self, text: CellText, sorts: Sorts, copyable: Collection[str]) -> _Scope:
        origins = self.origins
        used = looked_at.names_used(text.statements)
        prelude = origins.replay_for(used)
        sequence = [earlier.statement for earlier in prelude]
        sequence += text.statements
        reached = origins.reach(flow.needed(sequence) | used)
        students = self._students(reached, sequence, sorts, copyable)
        helpers = {name for name in reached if origins.answers_behind([name])} - students
        borrowed = [origin for origin in origins.reach(used).values() if origin.kind == "judged"]
        return _Scope(prelude, sequence, reached, students, helpers, borrowed)

    def _students(
        self, reached: dict[str, Origin], sequence: list[Statement], sorts: Sorts, copyable: Collection[str]
    ) -> set[str]:
        """The names whose values the judge must take from the student's process, and not from its own.

        Those are each answer, such as `tidy`, and all that was computed from one, such as a given
        `days = tidy(raw)`. So is a given `log = []` that an answer appends to when it is called, and a given
        connection or class that the test passes to an answer, as no copy of that can be sent.
        """
        in_notebook = {name: origin for name, origin in self.origins.notebook.items() if name in reached}
        students = {name for name, origin in in_notebook.items() if origin.rests_on}
        if not students:  # an answer may be nothing but an import
            students = {name for name, origin in in_notebook.items() if origin.kind == "answer"}

        in_calls = self.origins.read_in_calls(students)
        variables = {name for name in in_notebook if sorts.get(name) in VARIABLE_SORTS}
        students |= variables & in_calls & self.origins.changed_by_calls
        # What cannot be sent to the student's code is there already.
        handed_on = looked_at.passed_on(sequence, students).difference(copyable) | in_calls
        for call in looked_at.calls_in(sequence):
            if "grader_file" in call.arguments:  # unless that would take held-out data there
                handed_on -= call.function
        for name in handed_on & in_notebook.keys():
            if in_notebook[name].is_class or sorts.get(name) == "object":
                students.add(name)
        return students

    def _outside(self, scope: _Scope, is_held_out: bool) -> OutsidePlan:
        pushed = self._set_for_the_answer(scope)
        if is_held_out:
            pushed -= flow.made_from(scope.sequence, ["grader_file"])
        withheld = []
        for name, origin in self.origins.notebook.items():
            if origin.kind == "answer" and origin.rests_on:
                withheld.append(name)
        prelude = [earlier.statement.source for earlier in scope.prelude]
        return OutsidePlan(
            students=sorted(scope.students),
            withheld=withheld,
            pushed=sorted(pushed),
            pulled=sorted(scope.students & self.origins.changed_by_calls),
            prelude=prelude,
        )

    def _set_for_the_answer(self, scope: _Scope) -> set[str]:
        """The globals that the test sets or alters, and that the solution may read when it is called."""
        in_calls = self.origins.read_in_calls(scope.students)
        names = set()
        for statement in scope.sequence:
            if statement.is_import or looked_at.is_assertion(statement.node):
                continue
            names |= statement.binds & in_calls
            names |= {name for name in statement.writes & in_calls if not self.origins.notebook[name].is_code}
        return names

    def _exports(self, position: int, text: CellText) -> list[str]:
        wanted = self._below.for_ordinary_tests(position) & flow.bound_by(text.hidden)
        if not wanted:
            return []
        others = [statement for statement in text.statements if not looked_at.is_assertion(statement.node)]
        exported = flow.leading_to(wanted, others)
        for statement in exported:
            if statement.reads & TOOLS.keys():
                raise AuthorError(
                    f"An ordinary cell below uses `{min(wanted)}`, but this statement works only in a judged "
                    "cell. Rename the variable, or put `%%judge` above that cell too.",
                    statement.node.lineno,
                )
        return [statement.source for statement in exported]

    def _note_needs(self, plan: Plan, scope: _Scope) -> None:
        """Fill in what decides where the cell runs, and how often."""
        text = plan.text
        if plan.is_held_out:
            beside_answer = text.prefix
        else:
            beside_answer = text.statements
            plan.only_reads = not scope.borrowed and all(map(looked_at.only_reads, text.hidden))
            plan.needs_hidden_above = scope.borrows_hidden or self._sees_hidden_effect(text, scope.students)
        if beside_answer:
            calls_helper = any(scope.reached[name].is_definition for name in scope.helpers)
            theirs = scope.students | scope.helpers
            plan.checks_by_itself = calls_helper or looked_at.checks_by_itself(beside_answer, theirs)
        if text.options.forbid and text.statements:
            plan.watches_again = not all(self.origins.is_code(name) for _, name in plan.subjects)

    def _sees_hidden_effect(self, text: CellText, students: set[str]) -> bool:
        """Whether the hidden part looks at what an answer may have changed in an earlier one.

        One hidden part calls `tidy(raw)`, say, and a later one asserts that `raw` still has all its rows.
        """
        origins = self.origins
        changed_by_answers = self.changed_in_hidden & self._passed_in_hidden
        if changed_by_answers & origins.reach(flow.needed(text.hidden)).keys():
            return True
        passed_only_above = self._passed_in_hidden - looked_at.passed_on(text.statements, students)
        for names in looked_at.looked_at(text.hidden):
            # A check of given data alone can only be asking whether a call has left that unchanged.
            if not origins.answers_behind(names) and names & passed_only_above:
                return True
        return False


def _note_given(plan: Plan, scope: _Scope, sorts: Sorts) -> None:
    """Fill in what the cell takes from given cells."""
    for name, origin in scope.reached.items():
        if origin.kind != "given" or origin.rests_on:
            continue
        if sorts.get(name) == "data":
            plan.given_data.append(name)
        if origin.is_import:
            plan.inputs.add(name)
    for names in looked_at.looked_at(plan.text.statements):
        if names & (scope.students | scope.helpers):
            plan.inputs |= names.intersection(plan.given_data)


def _reads_secrets(scope: _Scope) -> bool:
    """Whether the cell uses `grader_file`, itself or through a function, or imports the graders' code."""
    statements = list(scope.sequence)
    for origin in scope.reached.values():
        if origin.statement and origin.is_definition:
            statements.append(origin.statement)
    if any("grader_file" in statement.reads for statement in statements):
        return True
    for node in flow.nodes(scope.sequence):
        if isinstance(node, ast.Attribute) and node.attr == "grader_file":
            return True
    return any(map(looked_at.imports_secrets, scope.sequence))
