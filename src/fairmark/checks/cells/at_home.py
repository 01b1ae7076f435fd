"""`%%judge` in a student's own notebook: the public part of each cell, marked as the judge marks it."""

from __future__ import annotations

import copy
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .. import live_notebook, recording, wire
from ..hints import add_hints
from ..proxy import Stopped
from ..running_shell import running_shell
from ..selfcheck import quoted_prints, report
from ..time_limit import time_limit
from ..verdict import Verdict
from . import flow
from . import key as keys
from .attempt import LATEST_CELL, Attempt
from .chance import beside
from .key import CellKey, text_digest
from .mark import add_example, finish, verdict_of
from .options import MAGIC
from .tools import TOOLS

# The line that tells an answer cell from the others, where the editor does not say which cell is running.
ANSWER_LINE = '# Keep this line: it tells the checks that this cell is the answer "{}".'
_ANSWER_LINE = re.compile(r'this cell is the answer "([\w-]+)"|SOLUTION.*--id[ =]([\w-]+)')


def install(magic: Any, answer_ids: dict[str, str] | None) -> None:
    """`answer_ids` gives the grade id of each cell to record, by the cell's own id. None records nothing."""
    if not (running := running_shell()):
        return
    running.register_magic_function(magic, "cell", "judge")
    for name, tool in TOOLS.items():
        running.user_ns.setdefault(name, tool)

    def name_of(cell: Any) -> str | None:
        if cell.raw_cell.lstrip().startswith(MAGIC):
            return None
        marked = _ANSWER_LINE.search(cell.raw_cell)
        by_id = (answer_ids or {}).get(getattr(cell, "cell_id", None) or "")
        return by_id or (marked and (marked[1] or marked[2])) or LATEST_CELL

    if answer_ids is not None:
        recording.watch_cells(running, name_of)


class CellChecks:
    """`stored` is what the release knows of each judged cell, in order."""

    def __init__(self, stored: list[dict[str, Any]]) -> None:
        self._cells = stored
        self._failing: dict[str, list[str]] = {}  # by test, the names that it tests
        self._other_forms: dict[
            str, list[str]
        ] = {}  # by test, the variables that it accepted in another form

    def install(self) -> None:
        ids = {cell_id: name for cell in self._cells for name, cell_id in cell["recorded"].items()}
        if self._cells:
            install(self.judge, ids or None)

    def judge(self, line: str, cell: str) -> None:
        """Try your answer on this cell's public checks, and say what passed and what did not."""
        digest = text_digest(f"{MAGIC} {line}\n{cell}")
        stored = next((each for each in self._cells if each["digest"] == digest), None)
        if stored is None:
            print(_CHANGED)
            return
        names = running_shell().user_ns
        passed, headline, lines = self._check(stored, names, explain=True)
        # `nbgrader validate` counts a cell that writes to stderr as failed.
        failed = os.environ.get("NBGRADER_VALIDATING") and not passed
        print(
            f"{stored['key']['name']}: {headline}",
            *lines,
            sep="\n  ",
            file=sys.stderr if failed else sys.stdout,
        )
        for statement in stored["key"]["exports"]:
            with suppress(Exception), time_limit(stored["seconds"], names):
                exec(statement, names)

    def headlines(self, names: dict[str, Any]) -> dict[str, str]:
        """How each cell's public part stands now, for a summary."""
        return {cell["key"]["name"]: self._check(cell, names, explain=False)[1] for cell in self._cells}

    def _check(
        self, stored: dict[str, Any], names: dict[str, Any], explain: bool
    ) -> tuple[bool, str, list[str]]:
        key = keys.load(stored["key"])
        more = " Hidden checks will also run when it is graded." if stored["has_hidden"] else ""
        if all(statement.is_code for statement in flow.statements(key.source)):
            return True, "its checks are hidden, and will run when your work is graded.", []
        verdict, printed = _mark(key, names, stored["seconds"], explain)
        self._failing[key.name] = [] if verdict.passed else stored["subjects"]
        self._other_forms[key.name] = verdict.other_forms
        if verdict.passed:
            return True, f"passed the public checks.{more}", quoted_prints("Your code printed:", printed)
        answer = live_notebook.answer_cell(stored["subjects"], names)
        add_hints(verdict, answer)
        used = {*key.students, *re.findall(r"\w+", answer.source)} - set(stored["subjects"])
        earlier = [cell["key"]["name"] for cell in self._cells[: self._cells.index(stored)]]
        waits_for = [name for test in earlier for name in self._failing.get(test, []) if name in used]
        lines = [
            f"It builds on `{name}`, which does not pass yet. Look at that first: a mistake is "
            "charged only once."
            for name in dict.fromkeys(waits_for)
        ]
        reformed = [name for test in earlier for name in self._other_forms.get(test, []) if name in used]
        if verdict.unknown_name in stored["subjects"] and not answer.raised:
            return False, "not yet attempted, or its cell has not been run.", verdict.lines
        if not verdict.attempted:
            return False, "cannot be checked yet." if lines else "not yet attempted.", lines
        verdict.printed = verdict.printed or printed
        lines += [_OTHER_FORM.format(name) for name in dict.fromkeys(reformed)]
        return False, "not right yet.", [*report(key.name, verdict, names), *lines]


_OTHER_FORM = (
    "It builds on `{0}`, which was accepted, though it differs from the solution's in order, index, type or "
    "rounding. If that is the only cause, it will cost nothing: grading then uses the solution's `{0}`."
)
_CHANGED = (
    "This check is not as it was handed out, so its right results are not known here. Undo your change, or "
    "fetch the assignment again. To try inputs of your own, call your code in a new cell, without %%judge."
)


def _mark(key: CellKey, names: dict[str, Any], seconds: float, explain: bool) -> tuple[Verdict, str]:
    """The verdict, and what the student's code printed."""
    with _on_copies(key, names) as copies, beside(names) as connect:
        # Only these: a student's own `list` or `sum` does not reach the test in grading either.
        given = {name: copies.get(name, names[name]) for name in key.given if name in names}
        given |= {name: wire.decode(tree) for name, tree in key.inputs.items()}
        attempt = Attempt(key, key.program(), connect(), given)
        attempt.guessing = True
        try:
            with time_limit(seconds, names):
                attempt.run()
        except Stopped as stopped:
            attempt.link.stopped = stopped
        with suppress(Stopped), time_limit(seconds, names):
            attempt.watch_again([] if attempt.link.stopped else _cells_of_variables(key, names))
        verdict = verdict_of(attempt)
        finish(attempt)
        if explain and not attempt.link.stopped:
            with suppress(Stopped), time_limit(seconds, names):
                add_example(verdict, attempt, connect, lambda _: None)
    if attempt.may_be_slowed and "interrupted" not in str(attempt.link.stopped):
        return _mark(replace(key, forbid=[]), names, seconds, explain)
    compared = any(comparison.prints for comparison in key.comparisons)
    return verdict, "" if compared else "".join(attempt.output)


def _cells_of_variables(key: CellKey, names: dict[str, Any]) -> list[str]:
    """A variable was computed before --forbid could watch, so its cell must run again."""
    variables = [name for name in key.students if key.forbid and not callable(names.get(name))]
    return list(filter(None, [live_notebook.answer_cell(variables[-1:], names).source] if variables else []))


@contextmanager
def _on_copies(key: CellKey, names: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """As in grading, what the cell does to the notebook's objects is gone when it ends. Gives the copies."""
    code = [key.source, *key.prelude, *_cells_of_variables(key, names)]
    mentioned = {name for source in code for statement in flow.statements(source) for name in statement.reads}
    originals = {
        name: names[name] for name in sorted({*mentioned, *key.students, *key.pushed}) if name in names
    }
    copied: dict[int, Any] = {}
    copies = {}
    # A copy of an array is no longer a view of another. Changes to shared data are taken back anyway.
    arrays = {name for name in key.students if key.shares_data and isinstance(names.get(name), np.ndarray)}
    for name, value in ((name, value) for name, value in originals.items() if name not in arrays):
        with suppress(Exception):  # a module or an open file, say
            copies[name] = copy.deepcopy(value, copied)
    # What the test changes in place is sent to the original, which a function may have kept.
    names.update({n: value for n, value in copies.items() if n in key.students or n not in key.pushed})
    try:
        yield copies
    finally:
        names.update(originals)
