"""Handing submissions to workers, whether they are on this machine or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

from fairmark.basics.errors import FairmarkError
from fairmark.basics.log import save_traceback
from fairmark.batch.local import LocalWorkers, usable_cores
from fairmark.grading.bundle import Bundle
from fairmark.grading.notebook_runner import NotebookRunner
from fairmark.grading.plan import Plan
from fairmark.grading.submission import Graded, Grading, Work, grade_submission


class Workers(Protocol):
    description: str  # of the sandbox and the limits that are in force

    @property
    def capacity(self) -> int:
        """How many tasks can run at once."""

    def submit(self, student: str, task: Callable[[NotebookRunner, Any], Any], argument: Any) -> None:
        """`task` is a module's own function. `argument` is a dataclass whose `files` travel with it."""

    def finished(self) -> tuple[str, Any]:
        """Wait for any task, and return its student and its result."""

    def close(self) -> None: ...


def start_workers(plan: Plan, submissions: int, jobs: int | None, scheduler: str | None) -> Workers:
    if not scheduler:
        # Proving the shared cells runs them twice, which a single submission cannot repay.
        return LocalWorkers(plan.bundle, min(jobs or usable_cores(), submissions), share=submissions > 1)
    return cluster_workers(scheduler, plan.bundle, plan.course.settings.cluster_wait)


def cluster_workers(scheduler: str, bundle: Bundle, wait: float, purpose: str = "grade") -> Workers:
    """An assignment can have one set at a time for each `purpose`."""
    try:
        from fairmark.batch.cluster import ClusterWorkers
    except ImportError as error:
        raise FairmarkError("--scheduler needs Dask. Install fairmark with its extra: [dask].") from error
    return ClusterWorkers(scheduler, bundle, wait, purpose)


def grade_all(plan: Plan, workers: Workers, works: Iterable[Work]) -> Iterator[Graded]:
    """In the order in which they end. Only a few are in memory at once, however large the class."""
    saved: dict[str, str] = {}  # a fault that the whole class meets gets one file
    for graded in _grade_all(plan, workers, works):
        if text := "\n".join(dict.fromkeys(graded.tracebacks)):
            saved[text] = saved.get(text) or save_traceback(text)
            graded.faults.append(saved[text])
        yield graded


def _grade_all(plan: Plan, workers: Workers, works: Iterable[Work]) -> Iterator[Graded]:
    # A course's own preprocessors may need its folder and its gradebook, so they run here.
    preprocess = plan.preprocessors.around_the_run
    running: dict[str, Grading | None] = {}

    def next_graded() -> Graded:
        student, returned = workers.finished()
        if grading := running.pop(student):
            grading.score(returned)
            return grading.finish()
        return returned

    for work in works:
        if preprocess is None:
            running[work.student] = None
            workers.submit(work.student, _grade, work)
        elif job := (grading := Grading(plan.bundle, work, preprocess)).restore():
            running[work.student] = grading
            workers.submit(work.student, NotebookRunner.run, job)
        else:
            yield grading.finish()
        if len(running) >= 2 * workers.capacity:
            yield next_graded()
    while running:
        yield next_graded()


def _grade(runner: NotebookRunner, work: Work) -> Graded:
    return grade_submission(runner.bundle, work, runner)
