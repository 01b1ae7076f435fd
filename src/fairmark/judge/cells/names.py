"""Whose each name is, at each point in the instructor's notebook, and so what a judged cell must be given."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Number

from ...checks.cells import flow
from ...checks.cells.flow import Statement
from ...checks.cells.key import CellKey
from . import shared_globals
from .aliasing import needs_shared_data
from .figure_use import needs_shared_figures
from .looked_at import is_assertion, looked_at, named_in_text, passed_on
from .notebook import Notebook
from .origin import Answer, Origin
from .patches import patched_globals
from .replay import Earlier, outdated, to_replay


@dataclass
class Plan:
    key: CellKey
    subjects: set[Answer]  # what the cell tests, as opposed to what it only builds on
    given: dict[str, Origin]  # the instructor's names that it reads
    unguarded: set[str]  # given data that a check seems to guard against changes, which it cannot see
    unsent: set[str]  # what the cell sets for its own use, though the solution reads a global of that name
    may_change: set[str]  # variables that it uses, and that the solution's functions might change
    outdated: tuple[Statement, str] | None  # a statement that cannot run again, and the name at fault


class Names:
    def __init__(self) -> None:
        self.origins: dict[str, Origin] = {}
        self._earlier: list[Earlier] = []
        self._positions: dict[str, int] = {}  # of the answer cells
        self._used_at: dict[str, int] = {}  # the last cell that used each name, other than a judged one
        self._read_by_answers: set[str] = set()
        self._changed_by_calls: set[str] = set()  # globals that the solution's functions may change
        self._changed_by_given: set[str] = set()  # the same for given functions, such as a count of calls

    def after_answer(self, cell: str, position: int, source: str, changed: set[str]) -> None:
        """`changed` has the names that running the cell was seen to set or alter."""
        self._positions[cell] = position
        statements = flow.statements(source)
        for name in changed | {name for statement in statements for name in statement.changes}:
            if not (name in self.origins and self.origins[name].is_code and name not in changed):
                self.origins[name] = Origin("answer", cell, position)
        for statement in statements:
            self._read_by_answers |= statement.reads
            self._changed_by_calls |= flow.changed_by_calls(statement)
            for name in statement.binds:
                kind = "import" if _imports(statement, name) else "answer"
                self.origins[name] = Origin(kind, cell, position, statement)
        self._note_use(statements, position)

    def after_given(
        self, cell: str, position: int, statements: Sequence[Statement], hidden_from: int
    ) -> None:
        self._note_use(statements, position)
        for statement in statements:
            rests_on = set() if statement.is_definition else self.answers_behind(statement.reads)
            self._changed_by_given |= flow.changed_by_calls(statement)
            hidden = _is_hidden(statement, hidden_from) and not statement.is_import
            for name in statement.binds:
                self.origins[name] = Origin("given", cell, position, statement, rests_on, hidden)
            for name in statement.writes - statement.binds:
                origin = self.origins.get(name)
                if origin and origin.kind == "given" and not origin.is_code:
                    origin.rests_on, origin.hidden = origin.rests_on | rests_on, origin.hidden or hidden

    def after_judged(self, position: int, statements: Iterable[Statement], hidden_from: int) -> None:
        self._earlier += [Earlier(each, position, _is_hidden(each, hidden_from)) for each in statements]

    def after_recording(self, changed: Iterable[str]) -> None:
        """`changed` has the globals that the solution's functions were seen to change."""
        self._changed_by_calls.update(changed)

    def answers_behind(self, names: Iterable[str]) -> set[Answer]:
        found: set[Answer] = set()
        for name, origin in self._reach(names).items():
            found |= {(origin.cell, name)} if origin.kind == "answer" else origin.rests_on
        return found

    def given_variables(self) -> list[str]:
        """Those that students can see, and that owe nothing to an answer."""
        return sorted(
            name
            for name, origin in self.origins.items()
            if origin.kind == "given" and not (origin.is_code or origin.hidden or origin.rests_on)
            if name not in self._changed_by_calls | self._changed_by_given
        )

    def last_of(self, answers: set[Answer]) -> set[Answer]:
        """Those of the last answer cell among them. A check tests these, and only builds on the others."""
        last = max((self._positions[cell] for cell, _ in answers), default=0)
        return {answer for answer in answers if self._positions[answer[0]] == last}

    def plans(self, key: CellKey, public: bool, notebook: Notebook) -> Iterator[Plan]:
        """Ways of running the cell, each of which shares more with the student's process than the last."""
        earlier = [each for each in self._earlier if not (public and each.hidden)]
        needed, tried = flow.needed(flow.statements(key.source)), []
        for reach, share in ((0, False), (0, True), (1, False), (2, False), (3, False)):
            replayed = to_replay(earlier, needed | self._reach(needed).keys(), self.origins, wide=reach > 1)
            plan = self._plan(key, replayed, notebook, reach, share)
            if plan.key not in tried:
                tried.append(replace(plan.key))
                yield plan

    def _plan(
        self, key: CellKey, replayed: list[Earlier], notebook: Notebook, reach: int, share: bool
    ) -> Plan:
        own = flow.statements(key.source)
        sequence = [*(each.statement for each in replayed), *own]
        reached = self._reach(flow.needed(sequence) | named_in_text(own) | patched_globals(own))
        students, subjects, counters, only_given = self._whose(reached, sequence, len(replayed))
        if reach:
            wanted_there = reached.keys() & (self._read_by_answers | passed_on(sequence, students))
            students |= {name for name in wanted_there - students if not notebook.can_cross(name)}

        in_calls = self._read_in_calls(students)
        used = shared_globals.used_by_test(sequence, students)
        rebound = shared_globals.rebound(own)
        altered = self._altered(own, sequence, in_calls - rebound, used)
        for_answer = (rebound & in_calls - used) | set(filter(notebook.looks_like_data, altered))
        # An object cannot be kept alike in two processes, so the test changes the student's.
        students |= {name for name in altered - for_answer if name in reached}
        students |= {name for name in reached.keys() - used if self._sets_any(name, in_calls)}

        given = {name: origin for name, origin in reached.items() if name not in students}
        helpers, definitions = self._helpers(given, students)
        written = {name for statement in sequence for name in statement.writes}
        # Deleting a name tells no secret, and is how a test finds out that an answer does without it.
        pushed = for_answer | (shared_globals.deleted(own) & reached.keys()) | (written & counters)
        pushed |= (written | rebound) & self._read_by_answers if reach > 2 else set()
        pulled = counters | (students & self._changed_by_calls)
        inputs = passed_on(sequence, students)
        variables = {name for name, origin in reached.items() if not origin.is_code} - pulled - inputs
        variables -= rebound | altered
        guardable = {n for n in variables if n in in_calls or n in given if notebook.is_small_data(n)}
        live = {name for name in students if not notebook.looks_like_data(name)}
        key = replace(
            key,
            students=sorted(students),
            withheld=sorted(students | {name for name, o in self.origins.items() if o.kind == "answer"}),
            prelude=[each.source for each in (*definitions, *sequence[: len(replayed)])],
            hidden_prelude=any(each.hidden and not each.statement.is_code for each in replayed),
            pulled=sorted(pulled),
            pushed=sorted(pushed - self._imported()),
            guards=shared_globals.guards(sequence, len(replayed), guardable, {*live, *helpers}),
            shares_data=needs_shared_data(sequence, students, needed=share),
            shares_figures=needs_shared_figures([*definitions, *sequence], students),
            may_use_forbidden=self._given_code() if key.forbid else [],
        )
        return Plan(
            key,
            subjects or self.last_of(self.answers_behind(students)),
            given,
            unguarded=only_given & self._read_by_answers - students - inputs - key.guarded,
            unsent=rebound & in_calls - pushed - self._imported(),
            may_change=(variables & in_calls - live) | key.guarded,
            outdated=next(outdated(replayed, self._changed_at(notebook), self._with_calls), None),
        )

    def _altered(
        self, own: Sequence[Statement], sequence: list[Statement], in_calls: set[str], used: set[str]
    ) -> set[str]:
        """What the test changes in place is the very value that the answer reads, unless it may be labels."""
        names = shared_globals.changed_in_place(own) & in_calls
        held_out = any("grader_file" in statement.reads for statement in sequence)
        return {name for name in names if not (self.origins[name].is_code or (held_out and name in used))}

    def _helpers(self, given: dict[str, Origin], students: set[str]) -> tuple[set[str], list[Statement]]:
        """The given functions and classes that use an answer, and their definitions in order.

        In the notebook they would find the solution's, so they are defined again where it is the student's.
        """
        found = {n: o for n, o in given.items() if o.is_definition and self._reach([n]).keys() & students}
        in_order = sorted(found.values(), key=lambda o: (o.position, o.statement and o.statement.node.lineno))
        return set(found), [origin.statement for origin in in_order if origin.statement]

    def _whose(
        self, reached: dict[str, Origin], sequence: list[Statement], start: int
    ) -> tuple[set[str], set[Answer], set[str], set[str]]:
        """For the checks from the statement `start` on: the student's names, the answers under test, the
        counts that calls add to, and the given data that a check looks at with nothing of the student's.
        """
        students = {name for name, origin in reached.items() if origin.kind == "answer"}
        students |= {name for name in reached.keys() & self._changed_by_calls if not reached[name].is_code}
        # A class can be made only where its bases are.
        students |= {name for name, o in reached.items() if self._reach(o.bases).keys() & students}
        subjects: set[Answer] = set()
        only_given: set[str] = set()
        # The test sets a count back, for the student's code to add to.
        counters = shared_globals.reset(sequence[start:]) & (self._changed_by_calls | self._changed_by_given)
        for _, check in looked_at(sequence, start):
            names = self._reach(check)
            if not any(origin.kind == "answer" for origin in names.values()):
                # It looks only at what given cells made of the answers, and the solution's could never fail.
                counters |= {n for n in check & self._changed_by_given & names.keys() if not names[n].is_code}
                students |= counters | {name for name, origin in names.items() if origin.rests_on}
                only_given |= set() if names.keys() & students else {n for n in names if not names[n].is_code}
            subjects |= self.last_of(self.answers_behind(names.keys() & students))
        students = students or {
            n for n, origin in reached.items() if origin.rests_on or origin.kind == "import"
        }
        return students, subjects, counters, only_given

    def _read_in_calls(self, names: Iterable[str]) -> set[str]:
        """The globals that the solution may read while the code behind these names is being called."""
        pending, seen, found = list(names), set(), set()
        while pending:
            origin = self.origins.get(name := pending.pop())
            if name not in seen and origin and origin.statement:
                seen.add(name)
                pending += origin.statement.reads
                found |= origin.statement.reads if origin.is_definition else set()
        return found & self.origins.keys()

    def _sets_any(self, function: str, names: set[str]) -> bool:
        statement = self.origins[function].statement
        return bool(statement and flow.changed_by_calls(statement) & names)

    def _with_calls(self, names: set[str]) -> set[str]:
        """These names, and the globals that the functions and objects among them read."""
        return names | self._read_in_calls(names)

    def _note_use(self, statements: Iterable[Statement], position: int) -> None:
        for statement in statements:
            if not (statement.is_code or is_assertion(statement.node)):
                self._used_at.update(dict.fromkeys(self._with_calls(statement.reads), position))

    def _changed_at(self, notebook: Notebook) -> dict[str, int]:
        """The last cell that set each name, or that used a value of the student's which can be altered."""
        imported = self._imported()
        found = {name: origin.position for name, origin in self.origins.items() if name not in imported}
        for name, position in self._used_at.items():
            origin = self.origins.get(name)
            is_theirs = origin and origin.kind == "answer" and not origin.is_code
            if is_theirs and not isinstance(notebook.names.get(name), Number | str | bytes):
                found[name] = max(found.get(name, position), position)
        return found

    def _reach(self, names: Iterable[str]) -> dict[str, Origin]:
        """These names, and all that the given functions and classes among them read."""
        pending, found = sorted(names), {}
        while pending:
            name = pending.pop()
            if name not in found and (origin := self.origins.get(name)):
                found[name] = origin
                if origin.kind == "given" and origin.statement and origin.is_definition:
                    pending += origin.statement.reads
        return found

    def _imported(self) -> set[str]:
        return {name for name, o in self.origins.items() if o.statement and o.statement.is_import}

    def _given_code(self) -> list[str]:
        return sorted(
            n for n, o in self.origins.items() if o.kind == "given" and o.is_definition and not o.hidden
        )


def _is_hidden(statement: Statement, hidden_from: int) -> bool:
    return 0 < hidden_from <= (statement.node.end_lineno or 0)


def _imports(statement: Statement, name: str) -> bool:
    aliases = (node for node in ast.walk(statement.node) if isinstance(node, ast.alias))
    return not statement.is_definition and any((a.asname or a.name.split(".")[0]) == name for a in aliases)
