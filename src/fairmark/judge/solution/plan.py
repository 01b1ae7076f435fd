"""How each judged cell is to be run, worked out from the instructor's notebook as it is read from the top."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fairmark.checks.cells.options import AuthorError, cells_named
from fairmark.checks.cells.part import Part
from fairmark.checks.cells.rewrite import compared_at
from fairmark.checks.cells.tools import TOOLS
from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.solution import looked_at, refusals
from fairmark.judge.solution.cell_text import CellText, NeedsHidden
from fairmark.judge.solution.origins import Answer, Origin, Origins
from fairmark.judge.solution.solution_cell import SolutionCell
from fairmark.judge.solution.uses_below import UsesBelow

# For each name that the solution's notebook has now: code, generator, data or object.
Sorts = Mapping[str, str]


@dataclass
class OutsidePlan:
    """How the judge runs the cell in its own process."""

    students: list[str]  # the names that it takes from the student
    withheld: list[str]  # the solution's answers, which the test must not find
    pushed: list[str]  # globals that the test sets for the answer to read
    pulled: list[str]  # globals that a call to the answer may change
    prelude: list[str]  # the statements of earlier judged cells that this one builds on


@dataclass
class Plan:
    name: str
    points: float
    text: CellText
    # As cell_text.py describes them. One with no statement is None.
    prefix: Part | None
    hidden: Part | None
    tail: Part | None
    outside: OutsidePlan
    subjects: set[Answer]  # what the cell tests, as opposed to what it only builds on
    is_held_out: bool  # its hidden part reads what no student's process may, and so runs in the judge alone
    only_reads: bool = False  # its hidden part has no input, and so needs no copy
    checks_by_itself: bool = False  # in a part that runs beside the answer
    watches_again: bool = False  # it forbids something, and tests what was worked out before it could watch
    needs_hidden_above: bool = False  # it looks at what an earlier hidden part has left behind
    given_data: list[str] = field(default_factory=list)  # the variables that it takes from given cells
    inputs: set[str] = field(default_factory=set)  # those that it checks the answer on, and the given imports
    exports: list[str] = field(default_factory=list)  # its hidden statements that a classic test below needs
    warnings: list[str] = field(default_factory=list)

    @property
    def parts(self) -> list[Part]:
        return [part for part in (self.prefix, self.hidden, self.tail) if part]

    @property
    def graded_parts(self) -> list[Part]:
        return [part for part in (self.prefix, self.hidden) if part]

    @property
    def tested_cells(self) -> set[str]:
        return {cell for cell, _ in self.subjects}

    @property
    def needs_copy(self) -> bool:
        return bool(self.hidden) and not (self.only_reads or self.is_held_out)

    def needs_second_run(self, together: bool) -> bool:
        return together and bool(self.hidden) and not self.is_held_out

    @property
    def compared_whole(self) -> set[str]:
        """The variables that passing this cell proves right."""
        return {node.id for node in compared_at(self.text.source).values() if isinstance(node, ast.Name)}


class Planner:
    def __init__(self, cells: Sequence[SolutionCell], puts_back: bool) -> None:
        self.origins = Origins()
        self._cells, self._puts_back = cells, puts_back
        self._below = UsesBelow(cells)
        self._passed_in_hidden: set[str] = set()  # variables that a wrong answer may have changed there
        self.changed_in_hidden: set[str] = set()  # those that the solution was seen to change there

    def names_of(self, text: CellText) -> list[str]:
        """All that the cell may use, for `plan` to be told the sorts of."""
        used = {name for each in (*text.statements, *text.tail) for name in each.reads | each.binds}
        reached = self.origins.reach(used | looked_at.named_in_text(text.statements))
        return sorted(used | reached.keys() | self.origins.read_in_calls(reached))

    def subjects(self, statements: Sequence[Statement], recorded: Collection[str] = ()) -> set[Answer]:
        """What a test of any kind tests. `recorded` are the cells whose output it asks for."""
        origins, found = self.origins, {(cell, "") for cell in recorded}
        for names in looked_at.looked_at(statements):
            found |= origins.last_of(origins.answers_behind(names))
        used = flow.needed(statements) | looked_at.named_in_text(statements)
        found = found or origins.last_of(origins.answers_behind(used))
        return found or ({(origins.last_answer, "")} if origins.last_answer else set())

    def plan(
        self, position: int, text: CellText, sorts: Sorts, copyable: Collection[str], replays: bool
    ) -> Plan:
        """With `replays`, what an earlier hidden part set is made again, and not taken from a second run."""
        cell, origins = self._cells[position], self.origins
        refusals.require_known(text.options.forbid)
        needed = flow.needed(text.statements) | looked_at.named_in_text(text.statements)
        prelude = origins.replay_for(needed)
        sequence = [*(each.statement for each in prelude), *text.statements]
        reached = origins.reach(flow.needed(sequence) | needed)
        students = self._students(reached, sequence, sorts, copyable)

        is_held_out = bool(text.hidden) and _reads_secrets(sequence, reached)
        if is_held_out:
            refusals.require_labels_kept(sequence, students)
        helpers = {name for name in reached if origins.answers_behind([name])} - students
        borrowed = [origin for origin in origins.reach(needed).values() if origin.kind == "judged"]
        borrows_hidden = any(origin.hidden and not origin.is_code for origin in borrowed)

        prefix, hidden, tail = self._parts(position, text, sorts, students)
        outside = self._outside(sequence, len(prelude), reached, students, is_held_out)
        subjects = self.subjects(text.statements, cells_named(text.source))
        plan = Plan(cell.name, cell.points, text, prefix, hidden, tail, outside, subjects, is_held_out)
        plan.exports = self._exports(position, text)
        plan.warnings += refusals.labels_passed_on(sequence, students)
        if not is_held_out:
            plan.only_reads = not borrowed and all(map(looked_at.only_reads, text.hidden))
            plan.needs_hidden_above = borrows_hidden or self._sees_hidden_effect(text, students)
        if beside := text.prefix if is_held_out else text.statements:
            calls_helper = any(reached[name].is_definition for name in helpers)
            plan.checks_by_itself = calls_helper or looked_at.checks_by_itself(beside, students | helpers)
        if text.options.forbid and text.statements:
            plan.watches_again = not all(origins.is_code(name) for _, name in subjects)

        given = [name for name, origin in reached.items() if origin.kind == "given" and not origin.rests_on]
        plan.given_data = [name for name in given if sorts.get(name) == "data"]
        plan.inputs = {name for name in given if reached[name].is_import}
        for names in looked_at.looked_at(text.statements):
            if names & (students | helpers):
                plan.inputs |= names.intersection(plan.given_data)
        if replays and plan.hidden and borrows_hidden:
            plan.hidden.setup += [each.statement.source for each in prelude if each.hidden]
        return plan

    def after_judged(self, position: int, text: CellText, sorts: Sorts) -> None:
        origins = self.origins
        students = [name for name, origin in origins.reach(sorts).items() if origin.rests_on]
        exposed = looked_at.passed_on(text.hidden, students)
        exposed |= origins.read_in_calls(flow.needed(text.hidden))
        exposed |= {name for name in flow.needed(text.hidden) if sorts.get(name) == "object"} & set(students)
        self._passed_in_hidden |= {name for name in exposed if sorts.get(name) in ("data", "object")}

        origins.after_judged(position, text)
        lasting = self._below.lasting(position, text)
        public = [each for each in (*text.prefix, *text.tail) if each.binds & lasting]
        origins.after_given(position, public, hidden=())

    def _students(
        self, reached: dict[str, Origin], sequence: list[Statement], sorts: Sorts, copyable: Collection[str]
    ) -> set[str]:
        """A variable that an answer set, or that was computed from one, is the student's."""
        in_notebook = {
            name: self.origins.notebook[name] for name in reached.keys() & self.origins.notebook.keys()
        }
        students = {name for name, origin in in_notebook.items() if origin.rests_on}
        # An answer may be nothing but an import.
        students = students or {n for n, origin in in_notebook.items() if origin.kind == "answer"}

        in_calls = self.origins.read_in_calls(students)
        variables = {name for name in in_notebook if sorts.get(name) in ("data", "object")}
        students |= variables & in_calls & self.origins.changed_by_calls
        # What cannot be sent to the student's code is there already.
        handed_on = looked_at.passed_on(sequence, students).difference(copyable) | in_calls
        for _, function, arguments in looked_at.calls_in(sequence):
            if "grader_file" in arguments:  # unless that would take held-out data there
                handed_on -= function
        handed_on &= in_notebook.keys()
        is_class = {name for name in handed_on if _is_class(in_notebook[name])}
        return students | is_class | {name for name in handed_on if sorts.get(name) == "object"}

    def _outside(
        self,
        sequence: list[Statement],
        earlier: int,
        reached: dict[str, Origin],
        students: set[str],
        is_held_out: bool,
    ) -> OutsidePlan:
        origins = self.origins
        in_calls = origins.read_in_calls(students)
        changing = [each for each in sequence if not (each.is_import or looked_at.is_assertion(each.node))]
        pushed = {name for each in changing for name in each.binds} & in_calls
        altered = {name for each in changing for name in each.writes} & in_calls
        pushed |= {name for name in altered if not origins.notebook[name].is_code}
        if is_held_out:
            pushed -= flow.made_from(sequence, ["grader_file"])
        answers = [n for n, origin in origins.notebook.items() if origin.kind == "answer" and origin.rests_on]
        return OutsidePlan(
            students=sorted(students),
            withheld=answers,
            pushed=sorted(pushed),
            pulled=sorted(students & origins.changed_by_calls),
            prelude=[each.source for each in sequence[:earlier]],
        )

    def _parts(
        self, position: int, text: CellText, sorts: Sorts, students: set[str]
    ) -> tuple[Part | None, Part | None, Part | None]:
        common = Part(
            self._cells[position].name,
            text.public,
            puts_back=self._puts_back,
            forbid=text.options.forbid,
            may_use_forbidden=self._given_code() if text.options.forbid else [],
            is_steady="same_as_solution" in text.source,
        )
        lasting = self._below.lasting(position, text)
        public = self._with_names(common, (*text.prefix, *text.tail), sorts, students, lasting, public=True)
        hidden = self._with_names(common, text.statements, sorts, students, lasting, public=False)
        return (
            replace(public, stop=text.split) if text.prefix else None,
            replace(hidden, source=text.source, start=text.split) if text.hidden else None,
            replace(public, start=text.split) if text.tail else None,
        )

    def _with_names(
        self,
        part: Part,
        statements: Sequence[Statement],
        sorts: Sorts,
        students: set[str],
        lasting: set[str],
        public: bool,
    ) -> Part:
        needed = flow.needed(statements)
        reached = self.origins.reach(needed | looked_at.named_in_text(statements), public)
        for name in (name for name, origin in reached.items() if public and origin.hidden):
            raise NeedsHidden(f"It uses `{name}`, which a hidden test sets.")
        borrowed = {name: origin for name, origin in reached.items() if origin.kind == "judged"}
        # The student need not have imported what the solution's cell did.
        imported = {
            n: o for n, o in reached.items() if o.kind == "answer" and o.is_import and n not in students
        }
        remade = [origin for origin in (*borrowed.values(), *imported.values()) if origin.is_code]
        remade.sort(key=lambda origin: (origin.position, origin.statement and origin.statement.node.lineno))
        setup = [origin.statement for origin in remade if origin.statement]

        bound = {name for each in statements for name in each.binds}
        variables = {name for name in (bound - needed) | borrowed.keys() if self._is_the_tests_own(name)}
        variables -= looked_at.spelt_out(statements)  # so they cannot go by another name
        usual = {name for name in needed - bound if name in TOOLS or _is_unchanged_built_in(name, sorts)}
        own = (variables | usual | imported.keys()) - lasting - _dotted_imports([*setup, *statements])
        return replace(
            part,
            answers=sorted(students & reached.keys()),
            borrowed=sorted(borrowed),
            setup=list(dict.fromkeys(each.source for each in setup)),
            own=sorted(own),
            lasting=sorted(lasting & bound),
        )

    def _is_the_tests_own(self, name: str) -> bool:
        """Unless setting it may be meant for the answer, as `RATE = 3` and `sorted = None` are."""
        origin = self.origins.notebook.get(name)
        is_known = origin and (origin.kind == "given" or origin.is_code)
        return not (is_known or hasattr(builtins, name) or name in self._below.read_in_functions)

    def _sees_hidden_effect(self, text: CellText, students: set[str]) -> bool:
        origins = self.origins
        by_answers = self.changed_in_hidden & self._passed_in_hidden
        if by_answers & origins.reach(flow.needed(text.hidden)).keys():
            return True
        # A check of given data alone can only be asking whether a call has left that unchanged.
        checks = (names for names in looked_at.looked_at(text.hidden) if not origins.answers_behind(names))
        exposed_here = looked_at.passed_on(text.statements, students)
        return any(names & self._passed_in_hidden - exposed_here for names in checks)

    def _exports(self, position: int, text: CellText) -> list[str]:
        wanted = self._below.for_ordinary_tests(position) & {n for each in text.hidden for n in each.binds}
        others = [each for each in text.statements if not looked_at.is_assertion(each.node)]
        exported = flow.leading_to(wanted, others) if wanted else []
        for statement in (each for each in exported if each.reads & TOOLS.keys()):
            raise AuthorError(
                f"An ordinary cell below uses `{min(wanted)}`, but this statement works only in a judged "
                "cell. Rename the variable, or put `%%judge` above that cell too.",
                statement.node.lineno,
            )
        return [each.source for each in exported]

    def _given_code(self) -> list[str]:
        given = self.origins.notebook.items()
        return sorted(n for n, o in given if o.kind == "given" and o.is_definition and not o.hidden)


def _reads_secrets(sequence: Sequence[Statement], reached: dict[str, Origin]) -> bool:
    helpers = [origin.statement for origin in reached.values() if origin.statement and origin.is_definition]
    if any("grader_file" in each.reads for each in (*sequence, *helpers)):
        return True
    by_attribute = any(getattr(node, "attr", "") == "grader_file" for node in flow.nodes(sequence))
    return by_attribute or any(map(looked_at.imports_secrets, sequence))


def _is_class(origin: Origin) -> bool:
    return bool(origin.statement and isinstance(origin.statement.node, ast.ClassDef))


def _is_unchanged_built_in(name: str, sorts: Sorts) -> bool:
    return hasattr(builtins, name) and name not in sorts and not name.startswith("_")


def _dotted_imports(statements: Sequence[Statement]) -> set[str]:
    """`import os.path` cannot be made to bind another name."""
    aliases = (node for node in flow.nodes(statements) if isinstance(node, ast.alias))
    return {alias.name.split(".")[0] for alias in aliases if "." in alias.name and not alias.asname}
