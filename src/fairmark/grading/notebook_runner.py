"""Running a submission's cells in the sandbox, and marking each judged test as it is reached."""

from __future__ import annotations

import errno
import re
import shutil
import threading
import traceback
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import remove_tree
from fairmark.checks.exercises.hints import AnswerCell
from fairmark.checks.observe.outcome import safe_text
from fairmark.checks.results import CellResult
from fairmark.checks.source import flow, magics
from fairmark.checks.variants import plain_id
from fairmark.grading import inert_selfcheck
from fairmark.grading.bundle import Bundle
from fairmark.grading.failed_assert import Asserts
from fairmark.grading.guarded_imports import try_guarded_imports
from fairmark.grading.job import Job, NotebookRun, Runs, Step
from fairmark.grading.judged.notebook import (
    JudgedCells,
    JudgedNotebook,
    Solutions,
    learn_solutions,
    learn_variants,
)
from fairmark.grading.judged.stage import follow
from fairmark.grading.saved_pictures import read_saved
from fairmark.grading.variants import LONGEST_VALUE, right_values
from fairmark.judge.charge_once.blame import result_of
from fairmark.judge.charge_once.exercises import Causes, decide
from fairmark.judge.graders import explain, load_graders
from fairmark.notebook.variants import calls_variant
from fairmark.runner.launcher import Launchers, new_scratch
from fairmark.runner.machine import lower_limits
from fairmark.runner.policy import MIB
from fairmark.runner.session import CellRun, Session
from fairmark.runner.workspace import Workspace

_MOST_JUDGES = 24
# How a program says that the system would not give it something. A student who fakes one gains no mark.
_NO_SPACE = re.compile(r"No space left on device|Disk quota exceeded")
_AT_A_LIMIT = re.compile(r"(?i)memory|alloc|map segment|start new thread|File too large")


@contextmanager
def start_runner(bundle: Bundle) -> Iterator[NotebookRunner]:
    """A runner in this process, with fork servers of its own."""
    with ExitStack() as resources:
        scratch = new_scratch()
        resources.callback(remove_tree, scratch)
        servers = resources.enter_context(bundle.start_fork_servers(scratch, share=False))
        yield resources.enter_context(closing(NotebookRunner(bundle, servers.ready())))


class NotebookRunner:
    """A worker's means of running jobs. Threads may share it."""

    def __init__(self, bundle: Bundle, launchers: Launchers, solutions: Solutions | None = None) -> None:
        self.bundle = bundle
        self._launchers = launchers
        self.lower_limits = lower_limits(bundle.policy)
        self.solutions = solutions or learn_solutions(bundle, launchers)
        self._judged: dict[tuple[str, int], JudgedNotebook] = {}
        self._learning = threading.Lock()
        self._recent = threading.local()
        self.asserts: dict[tuple[str, str], Asserts] = {}  # by notebook and classic test
        for blueprint in bundle.blueprints:
            for cell in blueprint.cells:
                if cell.role == "test" and not cell.exercise and not cell.judged:
                    self.asserts[blueprint.name, cell.name] = Asserts(blueprint, cell)
        self.graders = load_graders(bundle.root, bundle.seed) if bundle.exercises else None
        if self.graders:  # a grader's own fault should stop the batch, and not be taken for a submission's
            for name in bundle.exercises:
                self.graders.key(name)

    def close(self) -> None:
        for notebook in self._judged.values():
            notebook.close()

    def judged(self, name: str, variant: int = 0) -> JudgedNotebook:
        """For a notebook that has judged cells. A variant that was not expected is learnt now."""
        blueprint, key = self.bundle.blueprint(name), (name, variant)
        with self._learning:
            if key not in self.solutions:
                self.solutions |= learn_variants(self.bundle, self._launchers, blueprint, [variant])
            if key not in self._judged:
                own = blueprint.of_variant(variant)
                self._judged[key] = JudgedNotebook(self.bundle, self._launchers, own, self.solutions[key])
        # Each judge is a process, so a thread keeps only those that it has used lately.
        recent = [key, *(other for other in getattr(self._recent, "keys", []) if other != key)]
        self._recent.keys = recent[:_MOST_JUDGES]
        for other in recent[_MOST_JUDGES:]:
            self._judged[other].dismiss_judge()
        return self._judged[key]

    def run(self, job: Job) -> Runs:
        """Raises only if no submission could be run here."""
        try:
            return self._run(job)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            # If an empty job runs, the trouble came with this submission, and must not stop the batch.
            idle = {name: [Step(0, " ", "locked")] for name in job.notebooks}
            self._run(Job(job.student, "idle", {}, idle))
            failed = NotebookRun(faults=[repr(error)], failure="It could not be run.")
            failed.tracebacks.append(traceback.format_exc())
            return dict.fromkeys(job.notebooks, failed)

    def notebooks(self, job: Job) -> Generator[RunningNotebook, None, None]:
        """Each of the job's notebooks in turn, in a new process in which no cell has run yet."""
        bundle = self.bundle
        files = {**job.files, **bundle.given_files}
        with Workspace(self._launchers.scratch, job.place, files, bundle.links) as workspace:
            for number, (name, steps) in enumerate(job.notebooks.items()):
                if number:
                    workspace.carry()
                seed = f"{job.student}/{bundle.assignment}/{name}"
                with self._session(name, workspace, seed) as session, ExitStack() as resources:
                    notebook = RunningNotebook(self, name, steps, session)
                    if notebook.judged:
                        again = partial(self._another_run, name, workspace, seed)
                        marking = notebook.judged.marking(session, again, notebook.done)
                        notebook.marking = resources.enter_context(marking)
                    yield notebook
                    if job.pictures or number + 1 < len(job.notebooks):
                        session.restore_files()
                notebook.done.afresh = session.why_afresh
                notebook.done.saved_files = read_saved(workspace.root, workspace.folder, job.pictures)

    def _session(self, name: str, workspace: Workspace, seed: str) -> Session:
        launcher = self._launchers.by_kernel[self.bundle.kernels[name]]
        return Session(launcher, workspace, seed, self._launchers.openings.get(name))

    @contextmanager
    def _another_run(self, name: str, workspace: Workspace, seed: str) -> Iterator[Session]:
        with workspace.twin() as twin, self._session(name, twin, seed) as session:
            yield session

    def disk_is_full(self) -> bool:
        return shutil.disk_usage(self._launchers.scratch).free < MIB

    def _run(self, job: Job) -> Runs:
        done: Runs = {}
        with closing(self.notebooks(job)) as notebooks:
            for notebook in notebooks:
                for step in notebook.steps:
                    notebook.run(step)
                blueprint = notebook.blueprint
                if blueprint.variants:
                    solution = notebook.judged.solution if notebook.judged else None
                    notebook.done.right_values = right_values(
                        blueprint, notebook.variant, solution, self.graders
                    )
                notebook.done.caught_imports = try_guarded_imports(
                    notebook.session, blueprint, notebook.steps
                )
                done[notebook.name] = notebook.done
        return done


class RunningNotebook:
    """One notebook in a student's process. `done` gathers what its steps have given so far."""

    def __init__(self, runner: NotebookRunner, name: str, steps: list[Step], session: Session) -> None:
        self.runner = runner
        self.name = name
        self.steps = steps
        self.session = session
        self.done = NotebookRun()
        self._last_answer: list[str] = []
        self._answer_cell = AnswerCell()
        self._causes: Causes = {}
        self.blueprint = blueprint = runner.bundle.blueprint(name)
        self.variant = blueprint.variant_in(step.source for step in steps)
        self.judged = runner.judged(name, self.variant) if blueprint.solution else None
        self._solution = self.judged.solution if self.judged else None
        self._of_variant: set[str] = set()  # the names that given cells have made from it
        self.marking: JudgedCells | None = None  # without it, `%%judge` cells are run but not marked

    def run(self, step: Step) -> None:
        done, session = self.done, self.session
        if step.exercise:
            done.verdicts[step.position], run = self._judge(step.exercise)
        elif step.judged and self.marking:
            below = [later for later in self.steps if later.position > step.position]
            done.verdicts[step.position], run = self.marking.judge(step, below)
        elif step.judged:
            assert self._solution
            run = follow(session, step, self._solution)
        elif step.role == "plain" and session.overdue:
            # The instructor's cells are few. Only the student's own can be without number.
            done.skipped += 1
            return
        elif step.role == "test":
            run = self._run_classic_test(step)
        else:
            run = self._run_cell(step)
            if self.blueprint.variants and (step.role == "locked" or calls_variant(step.source)):
                self._note_given_values(step)
        done.runs[step.position] = run
        if self.marking and not step.judged:
            self.marking.after(step)
        done.failure = self._machines_fault(run, done.verdicts.get(step.position)) or done.failure

    def _machines_fault(self, run: CellRun, verdict: CellResult | None) -> str:
        """Why this step's failure may not be the student's."""
        if self._was_starved():
            return "The machine was too busy to give it its time."
        lost_marks = verdict is not None and verdict.score != verdict.max_score
        if run.completed and not lost_marks:
            return ""
        said = f"{run.raised} {run.text} {run.stopped} {verdict.message if verdict else ''}"
        if _NO_SPACE.search(said) or self.runner.disk_is_full():
            return "The grader's disk was full while it ran."
        is_an_assertion = run.raised == "AssertionError"  # its words are a person's, and not the system's
        if run.died or (_AT_A_LIMIT.search(said) and not is_an_assertion):
            return self.runner.lower_limits
        return ""

    def _run_classic_test(self, step: Step) -> CellRun:
        asserts = self.runner.asserts[self.name, step.name]
        source = step.source
        is_one_line = "\n" not in source.strip()
        if is_one_line and "(" in source and magics.parse_python(source):
            # IPython takes a lone line such as `recall(y)` for a magic, if the student left it undefined.
            source += "\n\n"
        run = self.session.run(source, secret=True, watch=asserts.watched)
        if not run.completed:
            self.done.failed_calls[step.position] = asserts.failed_call(run)
        run.seen = {}  # it may be of a hidden line
        return run

    def _run_cell(self, step: Step) -> CellRun:
        """One that is not a test."""
        is_recorded = self._solution and step.name in self._solution.recorded
        run = self.session.run(step.source, record=step.name if is_recorded else "")
        if step.role == "answer":
            self._last_answer = [step.source]
            self._answer_cell = AnswerCell(step.source, run.raised, run.text, run.where)
        return run

    def _note_given_values(self, step: Step) -> None:
        """For markers: what a read-only cell has made from the student's variant."""
        statements = flow.statements(step.source)
        known = self._of_variant | ({"variant", "selfcheck"} if calls_variant(step.source) else set())
        made = flow.made_from(statements, known) - known
        self._of_variant |= made
        if not made and not calls_variant(step.source):
            return
        report = self.session.ask({"op": "show", "names": sorted(made)}).report
        if calls_variant(step.source):
            self.done.ids_used.add(plain_id(str(report.get("id") or "")))
        shown = report.get("shown")
        if isinstance(shown, dict):
            self.done.given_values |= {
                name: safe_text(shown[name], LONGEST_VALUE) for name in sorted(made & shown.keys())
            }

    def _was_starved(self) -> bool:
        if self.session.starved:
            return True
        return bool(self.marking and self.marking.stage.starved)

    def _judge(self, name: str) -> tuple[CellResult, CellRun]:
        graders = self.runner.graders
        assert graders
        exercise, key = graders.find(name, self.variant), graders.key(name, self.variant)
        try:
            connect = partial(self.session.connect, self._last_answer)
            verdict, blame = decide(
                exercise, key, connect, cell=self._answer_cell, causes=self._causes, variant=self.variant
            )
        except (FairmarkError, OSError):
            raise
        except Exception as error:
            # A fault of the grader's is never a student's zero.
            self.done.tracebacks.append(traceback.format_exc())
            self.done.faults.append(f"The grader of {name} failed: {explain(error, graders.root)}")
            message = f"The check itself failed with {type(error).__name__}, so a person will mark this."
            return CellResult(None, exercise.points, message=message), CellRun()
        if verdict.fails_selfcheck:
            self.session.run(inert_selfcheck.skip_experiments(name))
        return result_of(verdict, blame), CellRun(unknown_name=verdict.unknown_name)
