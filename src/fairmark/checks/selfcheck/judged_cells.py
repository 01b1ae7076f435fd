"""`%%judge` in a student's own notebook: the public part of each cell, run and marked as in grading."""

from __future__ import annotations

import os
import re
import sys
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from .. import variants
from ..cells import key as keys
from ..cells.attempt import CellAttempt
from ..cells.bench import Bench
from ..cells.example import add_example
from ..cells.key import CellKey, text_digest
from ..cells.mark import verdict_of
from ..cells.options import MAGIC
from ..cells.remarks import add_remarks
from ..cells.run import LATEST_CELL
from ..cells.tools import TOOLS
from ..cells.watch_again import watch_again
from ..exercises.hints import AnswerCell, add_hints, note_unfinished
from ..exercises.verdict import Verdict
from ..observe import recording
from ..observe.outcome import Stopped
from ..observe.running_shell import running_shell
from ..observe.time_limit import time_limit
from ..observe.versions import other_versions
from ..remote.responder import in_process
from ..source import flow
from . import live_notebook
from .checker import CELL_FAILED, OTHER_FORM, SAFEST_TO_MATCH, cell_failure, quoted_prints, report

# The line that tells an answer cell from the others, where the editor does not say which cell is running.
ANSWER_LINE = '# Keep this line: it tells the checks that this cell is the answer "{}".'
_ANSWER_LINE = re.compile(r'this cell is the answer "([\w-]+)"|SOLUTION.*--id[ =]([\w-]+)')

_BUILDS_ON = "It builds on `{}`, which does not pass yet. Look at that first: a mistake is charged only once."
_NEEDS = "It needs `{}`, whose cell did not run to its end. Finish that cell, and run it again."
_BORROWS = "It needs `{}`, which a check above sets. Run that check, and see that it passes."
_BUILDS_ON_FORM = (
    "It builds on `{0}`, which has the right values, but differs from the solution's in order, layout, type "
    "or rounding. If that is the only cause, it will cost nothing here: grading uses the solution's `{0}`."
)
_CHANGED = (
    "This check is not as it was handed out, so its right results are not known here. Undo your change, or "
    "fetch the assignment again. To try inputs of your own, call your code in a new cell, without %%judge."
)


def install(magic: Any, answer_ids: dict[str, str] | None) -> None:
    """`answer_ids` gives the grade id of each cell to record, by the cell's own id. None records nothing."""
    shell = running_shell()
    if not shell:
        return
    live_notebook.follow_cells(shell)
    shell.user_ns.setdefault("variant", variants.variant)
    if magic:
        shell.register_magic_function(magic, "cell", "judge")
        for name, tool in TOOLS.items():
            shell.user_ns.setdefault(name, tool)
    if answer_ids is not None:
        recording.watch_cells(shell, partial(_recorded_name, answer_ids))


def _recorded_name(answer_ids: dict[str, str], cell: Any) -> str | None:
    """The name under which to record a cell that is about to run, if any."""
    if cell.raw_cell.lstrip().startswith(MAGIC):
        return None
    cell_id = getattr(cell, "cell_id", None) or ""
    if answer_ids.get(cell_id):
        return answer_ids[cell_id]
    return id_typed_in(cell.raw_cell) or LATEST_CELL


def id_typed_in(source: str) -> str:
    marked = _ANSWER_LINE.search(source)
    return marked[1] or marked[2] if marked else ""


class _Told(NamedTuple):
    """What the student is told of a cell."""

    headline: str
    lines: list[str]
    passed: bool = False


@dataclass
class _Checked:
    """How a cell stood when it was last run."""

    headline: str
    passed: bool
    answers: list[Any]  # what the names that it tests held, and the student's id
    failing: list[str]  # those names, unless it passed
    other_forms: list[str]  # the variables that it accepted in another form
    cell: AnswerCell  # the answer's

    def is_of(self, answers: list[Any], cell: AnswerCell) -> bool:
        return cell == self.cell and all(old is new for old, new in zip(self.answers, answers, strict=True))


class CellChecks:
    """`stored` is what the release knows of each judged cell, in order."""

    def __init__(self, stored: list[dict[str, Any]]) -> None:
        self._cells = stored
        self._checked: dict[str, _Checked] = {}
        self._bench = Bench({})

    def install(self) -> None:
        ids = {cell_id: name for cell in self._cells for name, cell_id in cell["recorded"].items()}
        install(self.judge if self._cells else None, ids or None)

    def judge(self, line: str, cell: str) -> None:
        """Try your answer on this cell's public checks, and say what passed and what did not."""
        text = f"{MAGIC} {line}\n{cell}"
        digest = text_digest(text)
        stored = next((known for known in self._cells if known["digest"] == digest), None)
        if stored is None:
            print(_CHANGED)
            return
        told = self._check(stored, running_shell().user_ns, explain=True, text=text)
        # `nbgrader validate` counts a cell that writes to stderr as failed.
        failed = os.environ.get("NBGRADER_VALIDATING") and not told.passed
        stream = sys.stderr if failed else sys.stdout
        print(f"{stored['key']['name']}: {told.headline}", *told.lines, sep="\n  ", file=stream)

    def headlines(self, names: dict[str, Any]) -> dict[str, str]:
        """How each cell's public part stands now, for a summary.

        What a test does to the notebook's objects stays done, so one that has passed runs again only if its
        answer is new.
        """
        headlines = {}
        for stored in self._cells:
            last = self._still_true(stored, names)
            told = last if last and last.passed else self._check(stored, names, explain=False)
            headlines[stored["key"]["name"]] = told.headline.partition(".")[0].capitalize()
        return headlines

    def _still_true(self, stored: dict[str, Any], names: dict[str, Any]) -> _Checked | None:
        """How a cell stood when it was last run, unless its answer has changed since."""
        last = self._checked.get(stored["key"]["name"])
        answers = _answers(stored, names)
        if last and last.is_of(answers, live_notebook.answer_cell(stored["subjects"], names)):
            return last
        return None

    def _check(self, stored: dict[str, Any], names: dict[str, Any], explain: bool, text: str = "") -> _Told:
        by_variant = stored.get("variants") or [stored["key"]]  # formats 2 to 4 have none
        key = keys.load(by_variant[variants.own_number(len(by_variant))])
        subjects = stored["subjects"]
        if self._bench.names is not names:
            self._bench = Bench(names, is_live=True)
        verdict, printed = _mark(key, self._bench, stored["seconds"], explain)
        add_remarks(verdict, text)
        if all(statement.is_code for statement in flow.statements(key.source)):
            return _Told("its checks are hidden, and will run when your work is graded.", [], passed=True)

        answer = live_notebook.answer_cell(subjects, names)
        if text_digest(answer.source) in stored.get("stubs", ()):  # formats 2 and 3 have none
            told = _Told("not yet attempted.", [])
        elif verdict.is_right and answer.raised:
            told = _Told(CELL_FAILED, cell_failure(answer))
        elif verdict.passed:
            headline = "passed the public checks."
            if stored["has_hidden"]:
                headline += " Hidden checks will also run when it is graded."
            lines = [*verdict.praise, *quoted_prints("Your code printed:", printed)]
            told = _Told(headline, lines, passed=True)
        elif verdict.is_right:
            lines = [*verdict.lines, SAFEST_TO_MATCH, *self._inherited_forms(stored, key, names)]
            told = _Told(OTHER_FORM, lines, passed=True)
        else:
            verdict.printed = verdict.printed or printed
            told = self._why_not(stored, key, verdict, names)
        failing = [] if told.passed else subjects
        answers = _answers(stored, names)
        other_forms = subjects if verdict.other_form else verdict.inexact
        self._checked[key.name] = _Checked(told.headline, told.passed, answers, failing, other_forms, answer)
        return told

    def _why_not(
        self, stored: dict[str, Any], key: CellKey, verdict: Verdict, names: dict[str, Any]
    ) -> _Told:
        answer = live_notebook.answer_cell(stored["subjects"], names)
        add_hints(verdict, answer)
        note_unfinished(verdict, answer.source)
        if verdict.unknown_name in stored["subjects"] and not answer.raised:
            return _Told("not yet attempted, or its cell has not been run.", verdict.lines)

        used = _used_by(stored, key, names)
        failing = [name for checked in self._checked_above(stored, used, names) for name in checked.failing]
        lines = [_BUILDS_ON.format(name) for name in dict.fromkeys(failing) if name in used]
        if not verdict.attempted:
            return _Told("cannot be checked yet." if lines else "not yet attempted.", lines)
        unknown = verdict.unknown_name
        if (
            unknown
            and live_notebook.answer_cell([unknown], names).raised
            and unknown not in stored["subjects"]
        ):
            return _Told("cannot be checked yet.", [_NEEDS.format(unknown)])
        if lacking := self._bench.lacking(key.parts):
            return _Told("cannot be checked yet.", [_BORROWS.format(lacking[0])])
        lines += self._inherited_forms(stored, key, names)
        lines += other_versions(key.versions)
        return _Told("not right yet.", [*report(key.name, verdict, names), *lines])

    def _inherited_forms(self, stored: dict[str, Any], key: CellKey, names: dict[str, Any]) -> list[str]:
        used = _used_by(stored, key, names)
        above = self._checked_above(stored, used, names)
        other_forms = [name for checked in above for name in checked.other_forms]
        return [_BUILDS_ON_FORM.format(name) for name in dict.fromkeys(other_forms) if name in used]

    def _checked_above(self, stored: dict[str, Any], used: set[str], names: dict[str, Any]) -> list[_Checked]:
        """How the checks of the `used` names stand now. One whose answer has changed is run again."""
        found = []
        for cell in self._cells[: self._cells.index(stored)]:
            name = cell["key"]["name"]
            if name not in self._checked or used.isdisjoint(cell["subjects"]):
                continue
            if not self._still_true(cell, names):
                self._check(cell, names, explain=False)
            found.append(self._checked[name])
        return found


def _answers(stored: dict[str, Any], names: dict[str, Any]) -> list[Any]:
    return [*map(names.get, stored["subjects"]), variants.last_id]


def _used_by(stored: dict[str, Any], key: CellKey, names: dict[str, Any]) -> set[str]:
    """The earlier names that a test and its answer may read."""
    answer = live_notebook.answer_cell(stored["subjects"], names)
    return {*key.students, *re.findall(r"\w+", answer.source)} - set(stored["subjects"])


def _mark(key: CellKey, bench: Bench, seconds: float, explain: bool) -> tuple[Verdict, str]:
    """The verdict, and what the student's code printed."""
    attempt = CellAttempt(key)
    names = bench.names
    printed = ""
    with closing(bench):
        for part in key.parts:
            run = stopped = None
            try:
                with time_limit(seconds, names), bench.running(part) as run:
                    run.execute()
            except Stopped as error:
                stopped = error
            # There is no run if the time went on setting it up.
            attempt.take(run.report if run else {}, hidden=False, stopped=stopped)
            printed += run.output if run else ""
            if attempt.is_over:
                break

    if not attempt.stopped:
        _watch_variable(attempt, names, seconds)
    verdict = verdict_of(attempt)
    if explain and not attempt.stopped:
        with suppress(Stopped), time_limit(seconds, names):
            add_example(verdict, attempt, lambda: in_process(names), lambda _: None)
    if any(comparison.prints for comparison in key.comparisons):
        printed = ""
    return verdict, printed


def _watch_variable(attempt: CellAttempt, names: dict[str, Any], seconds: float) -> None:
    """A variable was computed before --forbid could watch, so its cell must run again."""
    key = attempt.key
    if not any(part.forbid for part in key.parts):
        return
    variables = [name for name in key.students if not callable(names.get(name))]
    if not variables:
        return
    source = live_notebook.answer_cell([variables[-1]], names).source
    if not source:
        return
    first = key.parts[0]
    with suppress(Stopped), time_limit(seconds, names):
        attempt.take_findings(watch_again([source], names, first.forbid, first.may_use_forbidden))
