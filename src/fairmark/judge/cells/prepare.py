"""Going through the instructor's notebook once, and making each judged cell ready as it is reached."""

from __future__ import annotations

import ast
import copy
import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ...checks import wire
from ...checks.cells import flow
from ...checks.cells import key as keys
from ...checks.cells.chance import beside
from ...checks.cells.key import CellKey
from ...checks.cells.options import AuthorError, split_cell
from ...checks.cells.rewrite import prepare
from ...checks.cells.tools import TOOLS
from ...checks.objects import is_more_than_data
from ...checks.proxy import Stopped
from ...checks.shared_data import is_larger_than
from .aliasing import gains_by_shared_data, too_large
from .blind_spots import blind_spots
from .chance_order import order_warnings
from .change_watch import ChangeWatch
from .exports import exported_lines
from .file_use import FileUse, FileWatch, changed_since, stamps
from .files import own_folder
from .forks import cpu_limit, limit_fork, result_of
from .names import Names, Plan
from .notebook import Brief, Notebook
from .origin import Answer
from .plain_run import can_be_compared, lines_that_differ
from .record import Recording, share_points
from .refusals import cannot_replay, python_of, require_exportable, require_possible
from .right_answers import RightAnswers
from .side_effects import RandomState
from .solution_cell import SolutionCell

_LARGEST_INPUT = 300_000  # characters of a given value that the self-check carries
_MOST_REQUESTS_TO_SHARE = 50  # shared values are looked over at each, which would slow a long test
_CLOCKS = re.compile(r"\b(?:time|timeit|perf_counter|monotonic|now|today|signal|urandom|secrets|uuid\d?)\b")


@dataclass
class Prepared:
    """One judged cell. Of one that the instructor must correct, there is only `error`."""

    cell: SolutionCell
    error: AuthorError | None = None
    stored: dict[str, Any] = field(default_factory=dict)  # its key
    public: dict[str, Any] = field(default_factory=dict)  # the key of its public part
    files: FileUse = field(default_factory=FileUse)
    modules: list[str] = field(default_factory=list)  # that running it imports
    generated: list[str] = field(default_factory=list)  # digests of the code that it runs from text
    about: dict[str, Any] = field(default_factory=dict)


class Walkthrough:
    def __init__(self, brief: Brief, scratch: Path, with_public: bool) -> None:
        self.brief, self.scratch, self._with_public = brief, scratch, with_public
        self.notebook = Notebook(brief)
        self.random_states: dict[str, RandomState] = {}  # just above each answer cell that draws
        self._names = Names()
        self.right = RightAnswers(brief.cells, self.notebook, self._names)
        self._exported = exported_lines(brief.cells)
        self._settled: set[Answer] = set()
        # The files that answers have changed, each with the last answer cell that had a part in that.
        self._answers_files: dict[str, str] = {}

    def judged_cells(self) -> Iterator[Prepared]:
        """While each is yielded, the notebook is as it stands just above that cell."""
        cells, names = self.brief.cells, self._names
        last = max(position for position, cell in enumerate(cells) if cell.judged)
        for position, cell in enumerate(cells[: last + 1]):
            if cell.judged:
                yield from self._judged(cell, position)
                continue
            statements, before = flow.statements(cell.source), stamps()
            behind = names.answers_behind(flow.needed(statements))
            if cell.role == "answer":
                seeded = any(".seed(" in above.source for above in cells[:position])
                state = RandomState.of(self.notebook.names, seeded)
                names.after_answer(cell.name, position, cell.source, self.notebook.run_answer(cell))
                if state.has_moved(RandomState.of(self.notebook.names, seeded)):
                    self.random_states[cell.name] = state
            else:
                self.notebook.run(cell.source, cell.name)
                names.after_given(cell.name, position, statements, cell.hidden_from)
            if cell.role == "test":
                asked_for = set(re.findall(r"""selfcheck\.judge\(\s*["'](\w+)""", cell.source))
                self.right.keep(cell, names.last_of(behind | names.answers_behind(asked_for)), None)
            if writers := [cell.name] if cell.role == "answer" else [a for a, _ in names.last_of(behind)]:
                self._answers_files |= dict.fromkeys(changed_since(before), writers[0])

    def run_plainly(self, cell: SolutionCell) -> None:
        """Do to the notebook what this cell does to a student's, and no more."""
        for source in [each.source for each in self._exports(cell)] if cell.judged else [cell.source]:
            self.notebook.run(source, cell.name)

    def _exports(self, cell: SolutionCell) -> list[flow.Statement]:
        statements = flow.statements(split_cell(cell.source)[1])
        return [statements[number] for number in sorted(self._exported[cell.name])]

    def _judged(self, cell: SolutionCell, position: int) -> Iterator[Prepared]:
        try:
            prepared = self._prepare(cell)
        except AuthorError as error:
            errors = self.notebook.errors[-1:] if " raised " in str(error) else []
            earlier = "".join(f" Before it, {text.rstrip('.')}." for text in errors)
            prepared = Prepared(cell, AuthorError(f"{error}{earlier}", error.line))
            prepared.about["missing_package"] = self.notebook.missing_package
        yield prepared
        self.run_plainly(cell)
        exports, statements = self._exports(cell), flow.statements(split_cell(cell.source)[1])
        self._names.after_given(cell.name, position, exports, cell.hidden_from)
        rest = [each for number, each in enumerate(statements) if number not in self._exported[cell.name]]
        self._names.after_judged(position + 1, rest, cell.hidden_from)

    def _prepare(self, cell: SolutionCell) -> Prepared:
        options, body = split_cell(cell.source)
        transform = self.notebook.shell.transform_cell
        for statement in self._exports(cell):
            require_exportable(statement)
        blank = CellKey(cell.name, cell.points, python_of(body, transform), cell.hidden_from, options.forbid)
        plan, recorded = self._first_that_works(blank, cell, public=False)
        key, files = plan.key, FileUse(**recorded["files"])
        named = {(name, "") for name in cell.cells_named}
        writers = {(self._answers_files[path], "") for path in files.fetched if path in self._answers_files}
        named |= writers & self._names.last_of(plan.subjects | writers)
        self.right.keep(cell, plan.subjects | named, set(recorded["returning_data"]))
        given_code = [origin.statement.source for origin in plan.given.values() if origin.statement]
        local = [name for name in plan.given if self.notebook.is_local(name)]
        about = {
            "students": key.students,
            "subjects": self.right.subjects,
            "steps": self.right.steps,
            "needs": self.right.needs(),
            "recorded": cell.cells_named,
            "exports": [statement.source for statement in self._exports(cell)],
            "settled": sorted(self._settled),
            "draws": list(self.random_states),
            "files": self._answers_files,
            "given_data": [
                name for name in self._names.given_variables() if self.notebook.looks_like_data(name)
            ],
            "forbids": bool(key.forbid),
            "functions": [name for name in key.students if callable(self.notebook.names.get(name))],
            # Whether equal replies from two students must give equal verdicts.
            "repeatable": not (local or _CLOCKS.search(" ".join([key.source, *key.prelude, *given_code]))),
            "warnings": self._warnings(plan, files, recorded),
            "remarks": [
                f"`{name}` is computed from an answer by a given cell, so here it has the solution's value."
                for name, origin in plan.given.items()
                if origin.rests_on
            ],
        }
        whole = {ast.unparse(node) for node in prepare(key.source, ()).sites.values()}
        self._settled |= {answer for answer in plan.subjects if answer[1] in whole}
        public = self._public(cell, blank) if self._with_public else {}
        modules, generated = recorded["modules"], recorded["generated"]
        return Prepared(cell, None, recorded["key"], public, files, modules, generated, copy.deepcopy(about))

    def _warnings(self, plan: Plan, files: FileUse, recorded: dict[str, Any]) -> list[str]:
        """Only a release, or an audit, pays for those that need the solution's values."""
        differing: list[int] = []
        orders: list[str] = []
        if self._with_public:
            key, tested = keys.load(recorded["key"]), {cell for cell, _ in plan.subjects}
            if can_be_compared(key):
                differing = result_of(lambda: self._run_plainly_and_compare(key)) or []
            orders = list(
                order_warnings(key, [cell.source for cell in self.brief.cells if cell.name in tested])
            )
        return [
            *blind_spots(plan, self.notebook, files.looks_at_theirs, recorded["too_large"], differing),
            *orders,
        ]

    def _run_plainly_and_compare(self, key: CellKey) -> list[int]:
        limit_fork(self.brief.seconds, self.brief.memory_mb)
        with own_folder(self.scratch, None), suppress(Stopped), cpu_limit(self.brief.seconds):
            return lines_that_differ(key, self.notebook.names, self.brief.graders)
        return []

    def _public(self, cell: SolutionCell, blank: CellKey) -> dict[str, Any]:
        source = python_of(split_cell(cell.public)[1], self.notebook.shell.transform_cell)
        try:
            plan, recorded = self._first_that_works(
                replace(blank, source=source, hidden_from=0), cell, public=True
            )
            for name in (name for name, origin in plan.given.items() if origin.hidden):
                raise AuthorError(f"It uses `{name}`, which a hidden test sets. Set it in a read-only cell.")
        except AuthorError as error:
            raise AuthorError(
                f"The public part must work by itself, as the self-check. {error}", error.line
            ) from None
        inputs = {}
        for name, origin in plan.given.items():
            # The judge uses the instructor's value even if the student has changed theirs, and so must this.
            with suppress(wire.WireError, KeyError):
                value = self.notebook.names[name]
                if not (
                    origin.is_code
                    or origin.rests_on
                    or callable(value)
                    or is_larger_than(value, _LARGEST_INPUT)
                ):
                    tree = wire.encode(value, keep=is_more_than_data)
                    inputs.update({name: tree} if len(json.dumps(tree)) <= _LARGEST_INPUT else {})
        exports = [
            each.source for each in self._exports(cell) if not blank.is_hidden(each.node.end_lineno or 0)
        ]
        read = {"__name__", *plan.key.pushed, *(n for each in plan.key.statements() for n in each.reads)}
        given = sorted(read & self.notebook.names.keys() - {*plan.key.withheld, *TOOLS})
        return {**recorded["key"], "withheld": [], "given": given, "inputs": inputs, "exports": exports}

    def _first_that_works(
        self, blank: CellKey, cell: SolutionCell, public: bool
    ) -> tuple[Plan, dict[str, Any]]:
        errors = []
        for plan in self._names.plans(blank, public, self.notebook):
            if plan.outdated:
                errors.append(cannot_replay(plan.key, *plan.outdated))
                continue
            recorded = result_of(lambda: self._record(plan.key, cell, public, plan.may_change))  # noqa: B023
            if changed := (recorded or {}).get("changed"):  # perhaps by the test itself
                recorded = result_of(lambda: self._record(plan.key, cell, public, changed, closely=True))  # noqa: B023
            if recorded and "changed" in recorded:
                self._names.after_recording(recorded["changed"])
                return self._first_that_works(blank, cell, public)
            if recorded and "key" in recorded:
                return plan, self._sharing_if_better(plan.key, cell, public, recorded)
            errors.append(AuthorError(*(recorded or {}).get("error", [_DIED])))
        # The one that got furthest.
        raise max(reversed(errors), key=lambda error: error.line)

    def _sharing_if_better(
        self, key: CellKey, cell: SolutionCell, public: bool, on_copies: dict[str, Any]
    ) -> dict[str, Any]:
        is_short = on_copies["requests"] <= _MOST_REQUESTS_TO_SHARE
        if key.shares_data or not (is_short and gains_by_shared_data(key.statements(), key.students)):
            return on_copies
        shared = result_of(lambda: self._record(replace(key, shares_data=True), cell, public))
        if not (shared and "key" in shared):
            return on_copies
        # The test changes nothing between the calls, so each still makes a true example by itself.
        return {**shared, "key": {**shared["key"], "calls": on_copies["key"]["calls"]}}

    def _record(
        self,
        key: CellKey,
        cell: SolutionCell,
        public: bool,
        may_change: Iterable[str] = (),
        closely: bool = False,
    ) -> dict[str, Any]:
        """If the solution changes any of `may_change`, there is only `changed`: the plan was wrong."""
        brief, modules = self.brief, set(sys.modules)
        limit_fork(brief.seconds, brief.memory_mb)
        changes = ChangeWatch(self.notebook, may_change)
        with own_folder(self.scratch, None), beside(self.notebook.names) as connect:
            watch = FileWatch()
            link, graders = watch.watching(connect()), None if public else brief.graders
            link = changes.watching(link) if closely else link
            try:
                recording = Recording(key, link, self.notebook.names, graders)
                looks_elsewhere = public or bool(cell.cells_named or self._answers_files)
                require_possible(key, looks_elsewhere, self._names.origins)
                try:
                    with watch.switched_on(), cpu_limit(brief.seconds):
                        recording.run()
                except Stopped as stopped:
                    recording.link.stopped = stopped
                if changed := sorted(changes.by_solution if closely else changes.since_last_look()):
                    return {"changed": changed}
                files = watch.use(set(self._answers_files), key.source)
                recording.finish(shares_files=files.any)
                if not public:
                    require_possible(key, bool(cell.cells_named or files.fetched), self._names.origins)
                    share_points(key)
            except AuthorError as error:
                return {"error": [str(error), error.line]}
        return {
            "key": keys.store(key),
            "files": asdict(files),
            "modules": [name for name in sys.modules if name not in modules],
            "requests": watch.requests,
            "generated": sorted(self.notebook.generated.digests),
            "too_large": too_large(key.statements(), key.students, recording.names)
            if key.shares_data
            else [],
            "returning_data": sorted(recording.returning_data),
        }


_DIED = "Running it against the solution crashed Python, or took too much time or memory. Make it smaller."
