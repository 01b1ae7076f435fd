"""Running one submission: a function from values to a value, the same here and on a cluster."""

from __future__ import annotations

import errno
import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.checks.results import CellResult
from fairmark.judge.decide import decide
from fairmark.judge.graders import Graders, explain, load_graders
from fairmark.runner.interpreter import find_interpreter
from fairmark.runner.launcher import ForkServers, Launchers
from fairmark.runner.policy import MIB, Policy
from fairmark.runner.session import CellRun, Session
from fairmark.runner.workspace import Workspace


@dataclass
class Setup:
    """What all of an assignment's submissions share."""

    root: Path  # holds graders/ and reference/
    exercises: list[str]  # the judged ones
    seed: int
    policy: Policy
    kernels: list[str]
    runner: str
    kernel_arguments: list[str]
    preload: list[str]
    support: Files
    data: list[str]  # allowed paths inside the course, relative to it

    def start_fork_servers(self, scratch: Path) -> ForkServers:
        interpreters = {
            name: find_interpreter(name, self.runner, self.kernel_arguments, bool(self.exercises))
            for name in self.kernels
        }
        return ForkServers(scratch, interpreters, self.policy, self.preload)


@dataclass
class Step:
    position: int  # in the restored notebook
    source: str
    role: str  # as an InstructorCell's; plain for the student's own
    exercise: str | None = None
    if_stopped: str = ""  # a cell to run if the judge had to stop the answer


@dataclass
class Job:
    student: str
    place: str  # the working folder, relative to the course
    files: Files
    notebooks: dict[str, tuple[str, list[Step]]]  # each one's kernel and code cells


@dataclass
class NotebookRun:
    runs: dict[int, CellRun] = field(default_factory=dict)
    verdicts: dict[int, CellResult] = field(default_factory=dict)
    skipped: int = 0  # cells left out once the notebook was over its time
    failure: str = ""  # why these runs must not be scored
    faults: list[str] = field(default_factory=list)  # of the graders, for the instructor's eyes alone


Runs = dict[str, NotebookRun]


class NotebookRunner:
    """A worker's means of running jobs. Threads may share it."""

    def __init__(self, setup: Setup, launchers: Launchers) -> None:
        self._setup, self._launchers = setup, launchers
        self._graders = load_graders(setup.root, setup.seed) if setup.exercises else None
        if self._graders:  # a grader's own fault should stop the batch, and not be taken for a submission's
            for name in setup.exercises:
                self._graders.key(name)

    def run(self, job: Job) -> Runs:
        """Raises only if no submission could be run here."""
        try:
            return self._run(job)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            # If an empty job runs, the trouble came with this submission, and must not stop the batch.
            idle = {name: (kernel, [Step(0, " ", "locked")]) for name, (kernel, _) in job.notebooks.items()}
            self._run(Job(job.student, "idle", {}, idle))
            return {name: NotebookRun(faults=[repr(error)], failure="It could not be run.") for name in idle}

    def _run(self, job: Job) -> Runs:
        setup = self._setup
        links = {name: str(setup.root / name) for name in setup.data}
        done: Runs = {}
        with Workspace(
            self._launchers.scratch, job.place, {**job.files, **setup.support}, links
        ) as workspace:
            for name, (kernel, steps) in job.notebooks.items():
                if done:
                    workspace.carry()
                with Session(self._launchers.by_kernel[kernel], workspace) as session:
                    done[name] = self._run_notebook(session, steps)
        return done

    def _run_notebook(self, session: Session, steps: list[Step]) -> NotebookRun:
        done = NotebookRun()
        answer: list[str] = []
        for step in steps:
            if step.exercise and self._graders:
                losses = session.stopped_checks
                done.verdicts[step.position], run = _judge(
                    self._graders, step.exercise, session, answer, done.faults
                )
                if session.stopped_checks > losses:
                    session.run(step.if_stopped)
            elif step.role == "plain" and session.overdue:
                # The instructor's cells are few. Only the student's own can be without number.
                done.skipped += 1
                continue
            else:
                run = session.run(step.source, secret=step.role == "test")
                answer = [step.source] if step.role == "answer" else answer
            done.runs[step.position] = run
            if not run.completed and shutil.disk_usage(self._launchers.scratch).free < MIB:
                done.failure = "The grader's disk was full while it ran."
        return done


def _judge(
    graders: Graders, name: str, session: Session, answer: list[str], faults: list[str]
) -> tuple[CellResult, CellRun]:
    exercise, key = graders.find(name), graders.key(name)
    try:
        verdict, remark = decide(exercise, key, partial(session.connect, answer))
    except (FairmarkError, OSError):
        raise
    except Exception as error:
        # A fault of the grader's is never a student's zero.
        faults.append(f"The grader of {name} failed: {explain(error, graders.root)}")
        message = f"The check itself failed with {type(error).__name__}, so a person will mark this."
        return CellResult(None, exercise.points, message=message), CellRun()
    return verdict.result(remark), CellRun(unknown_name=verdict.unknown_name)
