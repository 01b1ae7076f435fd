"""The checks that a student already has, run as the student would run them.

This is a run of its own, with nothing secret in it. Were these results taken from the scored run, an answer
could remember the hidden inputs and print them here, where they would show before publication.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from nbformat import from_dict

from fairmark.basics.files import Files
from fairmark.checks.cells.options import is_judged
from fairmark.checks.results import CellResult
from fairmark.grading import inert_selfcheck
from fairmark.grading.bundle import Bundle
from fairmark.grading.classic_messages import Explainer
from fairmark.grading.job import Job, Step
from fairmark.grading.locate import locate
from fairmark.grading.notebook_runner import NotebookRunner, RunningNotebook
from fairmark.grading.scoring import classic_score
from fairmark.grading.submission import Grading, Preprocess, Work
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.runner.session import CellRun

_LONGEST_OUTPUT = 5_000
_MOST_ERRORS = 10

# The released module compiles its code from a zip in every process. This one finds the same code loaded.
_START = "fairmark.checks.selfcheck.start"
_SELFCHECK = f"""\
from pathlib import Path
from fairmark.checks.cells.tools import grader_file, plotted, printed, rerun, same_as_solution
from fairmark.checks.variants import variant
from {_START} import start
_checker = start(Path(__file__).with_name("{inert_selfcheck.DATA}").read_bytes())
check, ready, summary = _checker.check, _checker.ready, _checker.summary
""".encode()


class ReleasedCell(InstructorCell):
    """A cell as students have it. Nothing outside the notebook judges it."""

    @property
    def exercise(self) -> None:
        return None

    @property
    def judged(self) -> bool:
        return False


@dataclass
class PublicCheck:
    notebook: str
    cell: str
    passed: bool
    message: str  # plain text; `backticks` mark code


class TooSlow(Exception):
    """The run has used up its budget."""


def released_blueprint(blueprint: Blueprint) -> Blueprint:
    cells: list[InstructorCell] = [
        ReleasedCell(
            cell.role,
            cell.cell_type,
            cell.public,
            cell.public,
            cell.name,
            cell.points,
            cell.cell_id,
            cell.metadata,
        )
        for cell in blueprint.cells
    ]
    return Blueprint(blueprint.name, cells, blueprint.kernelspec)


def public_bundle(bundle: Bundle, files: Files) -> Bundle:
    """The assignment as students have it. `files` are those that they have beside their notebooks."""
    preload = list(bundle.preload)
    if inert_selfcheck.DATA in files:
        files = {name: content for name, content in files.items() if name != inert_selfcheck.CODE}
        files[inert_selfcheck.MODULE] = _SELFCHECK
        preload.append(_START)
    # With this set, the self-check reports a failure on stderr, as nbgrader's own tests do.
    environment = {**bundle.policy.environment, "NBGRADER_VALIDATING": "1"}
    return replace(
        bundle,
        blueprints=[released_blueprint(each) for each in bundle.blueprints],
        policy=replace(bundle.policy, environment=environment),
        support=files,
        preload=preload,
    )


def has_public_part(cell: InstructorCell) -> bool:
    """Whether it is a test with something that students can run."""
    code = cell.public.lstrip().partition("\n")[2] if is_judged(cell.public) else cell.public
    return cell.role == "test" and bool(code_text.statements(code))


class PublicRun:
    """One submission's run. `runner` is of a `public_bundle`."""

    def __init__(self, runner: NotebookRunner, work: Work, preprocess: Preprocess | None = None) -> None:
        self._runner = runner
        self._blueprints = {each.name: each for each in runner.bundle.blueprints}
        self._grading = Grading(runner.bundle, work, preprocess)
        self._job = self._grading.restore()
        self.restored = self._grading.finish()  # with its repairs and its blank answers
        # These are filled in as the checks run.
        self.errors: list[str] = []  # of the cells that are not tests
        self.failure = ""  # why the results may be the machine's fault
        self.seconds = 0.0

    def checks(self, budget: float | None = None) -> Iterator[PublicCheck]:
        """Raises TooSlow once the student's code has had `budget` seconds."""
        if self._job is None:
            return
        with closing(self._runner.notebooks(self._as_released(self._job))) as notebooks:
            for notebook in notebooks:
                blueprint = self._blueprints[notebook.name]
                for step in notebook.steps:
                    self._run(notebook, step, budget)
                    if step.role != "test":
                        self._note_error(notebook, step)
                    elif has_public_part(blueprint.named[step.name]):
                        yield self._verdict(notebook, step)

    def not_handed_in(self) -> Iterator[PublicCheck]:
        """The checks of the notebooks that the submission lacks."""
        for name, blueprint in self._blueprints.items():
            if name not in self._grading.notebooks:
                for cell in filter(has_public_part, blueprint.cells):
                    yield PublicCheck(name, cell.name, False, f"{name}.ipynb was not handed in.")

    def _as_released(self, job: Job) -> Job:
        """A course's preprocessor may have changed a test. What follows the last one is not needed."""
        notebooks = {}
        for name, steps in job.notebooks.items():
            named = self._blueprints[name].named
            notebooks[name] = [
                replace(step, source=named[step.name].source) if step.role == "test" else step
                for step in steps
            ]
        last = notebooks[name]
        while last and last[-1].role not in ("answer", "test"):
            last.pop()
        return replace(job, notebooks=notebooks, pictures=[])

    def _run(self, notebook: RunningNotebook, step: Step, budget: float | None) -> None:
        session = notebook.session
        before = session.seconds_used
        if budget is not None:
            session.hurry(budget - self.seconds)
        notebook.run(step)
        self.seconds += session.seconds_used - before
        self.failure = self.failure or notebook.done.failure
        run = notebook.done.runs.get(step.position, CellRun())
        if budget is not None and (run.stopped or self.seconds > budget):
            raise TooSlow

    def _explainer(self, notebook: RunningNotebook) -> Explainer:
        restored = self._grading.notebooks[notebook.name]
        done = notebook.done
        return Explainer(self._blueprints[notebook.name], restored, done.runs, done.failed_calls)

    def _note_error(self, notebook: RunningNotebook, step: Step) -> None:
        run = notebook.done.runs.get(step.position, CellRun())
        is_blank = step.name in self.restored.unanswered[notebook.name]
        if run.completed or is_blank or len(self.errors) >= _MOST_ERRORS:
            return
        cell = self._explainer(notebook).name(step.position)
        self.errors.append(f"The cell {cell} {run.how_it_ended}")

    def _verdict(self, notebook: RunningNotebook, step: Step) -> PublicCheck:
        blueprint, restored = self._blueprints[notebook.name], self._grading.notebooks[notebook.name]
        original, run = blueprint.named[step.name], notebook.done.runs[step.position]
        cell = restored.cells[step.position]
        cell.outputs = from_dict(run.outputs)
        complained = any(output.get("name") == "stderr" for output in run.outputs)
        # A test may end in a value that is its score.
        passed = run.completed and not complained and classic_score(cell) in (None, original.points)

        is_selfcheck = is_judged(step.source) or "selfcheck." in step.source
        if passed or (is_selfcheck and run.completed):
            return PublicCheck(notebook.name, step.name, passed, _printed(run))
        result = CellResult(0.0, original.points or 0.0)
        self._explainer(notebook).failure(step.position, original, result)
        if result.where and (where := locate(result.where, blueprint, restored, step.position)):
            result.message += f"\n{where.sentence()}"
        return PublicCheck(notebook.name, step.name, False, result.message)


def _printed(run: CellRun) -> str:
    printed = "".join(each["text"] for each in run.outputs if each["output_type"] == "stream")
    if len(printed) > _LONGEST_OUTPUT:  # the verdict comes last
        printed = f"[...]\n{printed[-_LONGEST_OUTPUT:]}"
    return printed.rstrip()
