"""Running one submission: a function from values to a value, the same here and on a cluster."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fairmark.core.errors import FairmarkError
from fairmark.core.results import CellResult
from fairmark.judge.decide import decide
from fairmark.judge.graders import Graders, load_graders
from fairmark.runner.interpreter import find_interpreter
from fairmark.runner.launcher import Launchers, Templates
from fairmark.runner.policy import MIB, Policy
from fairmark.runner.session import CellRun, Session
from fairmark.runner.workspace import Files, Workspace


@dataclass
class Setup:
    """What all of an assignment's submissions share."""

    root: Path  # holds graders/ and reference/
    judged: bool
    seed: int
    policy: Policy
    kernels: list[str]
    runner: str
    kernel_arguments: list[str]
    preload: list[str]
    support: Files
    data: list[str]  # allowed paths inside the course, relative to it

    def start_templates(self, scratch: Path) -> Templates:
        interpreters = {
            name: find_interpreter(name, self.runner, self.kernel_arguments) for name in self.kernels
        }
        return Templates(scratch, interpreters, self.policy, self.preload)


@dataclass
class Step:
    position: int  # in the restored notebook
    source: str
    role: str  # as a Slot's; plain for the student's own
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
    disk_was_full: bool = False


class Bench:
    """A worker's means of running jobs. Threads may share it."""

    def __init__(self, setup: Setup, launchers: Launchers) -> None:
        self._setup, self._launchers = setup, launchers
        self._graders = load_graders(setup.root, setup.seed) if setup.judged else None

    def run(self, job: Job) -> dict[str, NotebookRun]:
        setup = self._setup
        links = {name: str(setup.root / name) for name in setup.data}
        done: dict[str, NotebookRun] = {}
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
                done.verdicts[step.position], run = _judge(self._graders, step.exercise, session, answer)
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
                done.disk_was_full = True
        return done


def _judge(graders: Graders, name: str, session: Session, answer: list[str]) -> tuple[CellResult, CellRun]:
    exercise, key = graders.find(name), graders.key(name)
    try:
        verdict, remark = decide(exercise, key, partial(session.connect, answer))
    except (FairmarkError, OSError):
        raise
    except Exception as error:
        # A fault of the grader's is never a student's zero.
        message = f"The check itself failed with {type(error).__name__}, so a person will mark this."
        return CellResult(None, exercise.points, message=message), CellRun()
    return verdict.result(remark), CellRun(unknown_name=verdict.unknown_name)
