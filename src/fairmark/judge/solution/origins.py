"""Where each name in the instructor's notebook got its value, as the notebook is read from the top.

`Origins` is told of each cell in turn, and keeps the latest `Origin` of every name in three tables:
`notebook` for what ordinary cells can see, `_of_tests` for what judged cells have set, and `_of_public_tests`
for what their public lines have. A judged cell sees whichever origin is later. Each origin carries the
answers that it `rests_on`, which pass from what a statement reads to what it sets or alters.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from fairmark.checks.source import flow
from fairmark.checks.source.flow import Statement
from fairmark.judge.solution.cell_text import CellText
from fairmark.judge.solution.looked_at import imports_secrets, is_assertion

# A name as one answer cell left it: the cell's grade id, and the name. The name is empty for anything else
# that the cell did, such as print.
Answer = tuple[str, str]


@dataclass(frozen=True)
class Origin:
    kind: Literal["given", "answer", "judged"]
    position: int  # of the cell
    statement: Statement | None = None
    rests_on: frozenset[Answer] = frozenset()  # the answers from which its value was computed
    hidden: bool = False

    @property
    def is_definition(self) -> bool:
        return bool(self.statement and self.statement.is_definition)

    @property
    def is_import(self) -> bool:
        return bool(self.statement and self.statement.is_import)

    @property
    def is_class(self) -> bool:
        return bool(self.statement and isinstance(self.statement.node, ast.ClassDef))

    @property
    def is_code(self) -> bool:
        return self.is_definition or self.is_import


@dataclass
class Earlier:
    """A statement of a judged cell above."""

    statement: Statement
    position: int
    hidden: bool


class Origins:
    def __init__(self) -> None:
        self.notebook: dict[str, Origin] = {}  # as ordinary cells see them
        self.changed_by_calls: set[str] = set()  # globals that the notebook's functions may change
        self.last_answer = ""
        self._of_tests: dict[str, Origin] = {}
        self._of_public_tests: dict[str, Origin] = {}
        self._earlier: list[Earlier] = []
        self._positions: dict[str, int] = {}  # of the answer cells

    def after_answer(self, cell: str, position: int, source: str, changed: Iterable[str]) -> None:
        """`changed` has the names that running the cell was seen to set or alter."""
        self._positions[cell] = position
        self.last_answer = cell
        statements = flow.statements(source)
        altered = {name for statement in statements for name in statement.changes if not self.is_code(name)}
        for name in altered.union(changed):
            self.notebook[name] = Origin("answer", position, None, frozenset([(cell, name)]))
        for statement in statements:
            self.changed_by_calls |= flow.changed_by_calls(statement)
            for name in statement.binds:
                rests_on = frozenset([] if statement.is_import else [(cell, name)])
                self.notebook[name] = Origin("answer", position, statement, rests_on)

    def after_given(
        self,
        position: int,
        statements: Sequence[Statement],
        hidden: Sequence[Statement],
        changed: Iterable[str] = (),
    ) -> None:
        """`hidden` are those of the statements that students do not see."""
        unnamed = set(changed).difference(*(statement.writes for statement in statements))  # as by a call
        behind_all = self.answers_behind(flow.needed(statements))
        for name in unnamed:
            self.notebook.setdefault(name, Origin("given", position))
            self._alter_given(name, behind_all)

        for statement in statements:
            self.changed_by_calls |= flow.changed_by_calls(statement)
            is_hidden = statement in hidden and not statement.is_import
            origin = Origin("given", position, statement, self._behind(statement), is_hidden)
            for name in _altered(statement):
                self._alter_given(name, origin.rests_on)
            self.notebook.update(dict.fromkeys(statement.binds, origin))

    def _alter_given(self, name: str, rests_on: frozenset[Answer]) -> None:
        old = self.notebook.get(name)
        if old and old.kind == "given" and not old.is_code:
            self.notebook[name] = replace(old, rests_on=old.rests_on | rests_on)

    def after_judged(self, position: int, text: CellText) -> None:
        for statement in text.statements:
            is_hidden = statement in text.hidden
            self._earlier.append(Earlier(statement, position, is_hidden))
            self._after_test_statement(position, statement, is_hidden)
        for statement in text.tail:
            self._after_test_statement(position, statement, is_hidden=False)

    def _after_test_statement(self, position: int, statement: Statement, is_hidden: bool) -> None:
        if statement.is_import and not imports_secrets(statement):
            is_hidden = False  # a library's name is no secret
        origin = Origin("judged", position, statement, self._behind(statement), is_hidden)
        for name in _altered(statement):
            old = self.find(name)
            if old and old.kind == "judged" and not old.is_code:
                rests_on = old.rests_on | origin.rests_on
                self._of_tests[name] = replace(old, rests_on=rests_on, hidden=old.hidden or is_hidden)
        self._of_tests.update(dict.fromkeys(statement.binds, origin))
        if not is_hidden:
            self._of_public_tests.update(dict.fromkeys(statement.binds, origin))

    def find(self, name: str, public: bool = False) -> Origin | None:
        """As a judged cell sees it. A public part sees nothing that a hidden part has set."""
        of_tests = self._of_public_tests if public else self._of_tests
        origins = [table[name] for table in (of_tests, self.notebook) if name in table]
        return max(origins, key=lambda origin: origin.position, default=None)

    def reach(self, names: Iterable[str], public: bool = False) -> dict[str, Origin]:
        """These names, and all that the instructor's own functions and classes among them read."""
        pending = sorted(names)
        reached = {}
        while pending:
            name = pending.pop()
            origin = self.find(name, public)
            if origin is None or name in reached:
                continue
            reached[name] = origin
            if origin.kind != "answer" and origin.statement and origin.is_definition:
                pending += origin.statement.reads
        return reached

    def read_in_calls(self, names: Iterable[str]) -> set[str]:
        """The globals that the solution may read while the code behind these names is being called."""
        pending = list(names)
        seen = set()
        read = set()
        while pending:
            name = pending.pop()
            origin = self.notebook.get(name)
            if name not in seen and origin and origin.statement:
                seen.add(name)
                pending += origin.statement.reads
                if origin.is_definition:
                    read |= origin.statement.reads
        return read & self.notebook.keys()

    def answers_behind(self, names: Iterable[str]) -> frozenset[Answer]:
        return frozenset(answer for origin in self.reach(names).values() for answer in origin.rests_on)

    def last_of(self, answers: Iterable[Answer]) -> set[Answer]:
        """Those of the last answer cell among them. A check tests these, and only builds on the others."""
        answers = set(answers)
        last = max((self._positions[cell] for cell, _ in answers), default=0)
        return {(cell, name) for cell, name in answers if self._positions[cell] == last}

    def replay_for(self, names: Iterable[str]) -> list[Earlier]:
        """The statements of judged cells above that give these names their values, in order."""
        wanted = {name for name, origin in self.reach(names).items() if origin.kind == "judged"}
        if not wanted:
            return []
        kept = []
        for earlier in reversed(self._earlier):
            statement = earlier.statement
            altered = {name for name in _altered(statement) if not self.is_code(name)}
            written = statement.binds | altered
            if any(self._is_still_the_tests(name, earlier.position) for name in written & wanted):
                kept.append(earlier)
                wanted = (wanted - flow.certainly_bound(statement)) | statement.reads
        return kept[::-1]

    def _is_still_the_tests(self, name: str, position: int) -> bool:
        return name not in self.notebook or self.notebook[name].position < position

    def is_code(self, name: str) -> bool:
        origin = self.find(name)
        return bool(origin and origin.is_code)

    def _behind(self, statement: Statement) -> frozenset[Answer]:
        reads = flow.read_by_defining(statement) if statement.is_definition else statement.reads
        return self.answers_behind(reads)


def _altered(statement: Statement) -> set[str]:
    return set() if is_assertion(statement.node) else statement.writes - statement.binds
