"""Grading one submission: restore its notebooks, run them, and score what happened.

It needs no course folder and no gradebook, so the audit, the batch and a cluster's workers all share it.
"""

from __future__ import annotations

import json
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4.nbjson import BytesEncoder

from fairmark.basics.errors import FairmarkError, NotScored
from fairmark.basics.files import Files, write_files
from fairmark.checks.results import CellResult
from fairmark.checks.variants import plain_id
from fairmark.course.results import RESULT_FILE, Result
from fairmark.course.right_values import ByVariant, variant_key
from fairmark.grading import inert_selfcheck, scoring
from fairmark.grading.bundle import Bundle
from fairmark.grading.excuses import OtherFiles
from fairmark.grading.job import Job, NotebookRun, Runs, Step, steps_of
from fairmark.grading.notebook_runner import NotebookRunner, start_runner
from fairmark.grading.preprocessors import AFTER_RUN, BEFORE_RUN
from fairmark.grading.restore.find import Found, find_notebooks
from fairmark.grading.restore.own_files import own_files
from fairmark.grading.restore.rebuild import restore
from fairmark.grading.saved_pictures import embedded_in
from fairmark.grading.variants import RAN_ON_ANOTHER, variant_of, why_held
from fairmark.notebook.blueprint import Blueprint

# Applies a course's own preprocessors: from a stage, a notebook, the student and its name to a notebook.
Preprocess = Callable[[int, NotebookNode, str, str], NotebookNode]

_FILES_SHOWN = 5


@dataclass
class Work:
    """What one student handed in."""

    student: str
    files: Files
    place: str = "work"  # the folder in which it runs, relative to the course
    skipped: list[str] = field(default_factory=list)  # links that lead elsewhere, and special files
    problem: str = ""  # why it cannot be read at all
    own_ids: list[str] | None = None  # those that may choose its variant. None: any may


@dataclass
class Graded:
    """What came of grading it."""

    student: str
    result: Result = field(default_factory=Result)
    notebooks: dict[str, bytes] = field(default_factory=dict)  # by name, with their outputs
    unanswered: dict[str, set[str]] = field(default_factory=dict)  # each notebook's untouched answer cells
    files: dict[str, str] = field(default_factory=dict)  # from a name beside the notebook to one in `Work`
    afresh: list[str] = field(default_factory=list)  # why slow opening cells could not be shared
    faults: list[str] = field(default_factory=list)  # of the course's own code, for the instructor
    tracebacks: list[str] = field(default_factory=list)  # of those faults
    saved_files: dict[str, bytes] = field(default_factory=dict)  # pictures that a text cell embeds
    excuses: set[str] = field(default_factory=set)  # why marks were held that would otherwise have been lost
    right_values: ByVariant = field(default_factory=dict)  # of its variants, for the staff alone
    retry: bool = False  # the fault was not the submission's, so the next batch should try again


def grade_submission(
    bundle: Bundle, work: Work, runner: NotebookRunner | None = None, preprocess: Preprocess | None = None
) -> Graded:
    """Pass a `runner` of the same bundle to grade many, as starting one takes a second or so."""
    with ExitStack() as resources:
        grading = Grading(bundle, work, preprocess)
        if job := grading.restore():
            if runner is None:
                runner = resources.enter_context(start_runner(bundle))
            grading.score(runner.run(job))
        return grading.finish()


class Grading:
    """The stages of `grade_submission`, for a caller that has the job run somewhere else."""

    def __init__(self, bundle: Bundle, work: Work, preprocess: Preprocess | None = None) -> None:
        self._bundle = bundle
        self._work = work
        self._preprocess = preprocess
        self._graded = Graded(work.student)
        self._others = OtherFiles(work.files, bundle.support)
        self.notebooks: dict[str, NotebookNode] = {}  # once restored, by name

    def restore(self) -> Job | None:
        """None if there is nothing to run."""
        bundle, work, graded = self._bundle, self._work, self._graded
        if work.problem:
            graded.result.note(work.problem, "unreadable")
            return None
        if work.skipped:
            names = ", ".join(work.skipped[:_FILES_SHOWN])
            graded.result.note(f"Left out, as links to elsewhere or not ordinary files: {names}.", "repaired")
        reserved = {RESULT_FILE, *bundle.support}
        if bundle.has_selfcheck:
            reserved.update(inert_selfcheck.FILES)
        with self._contained(), _on_disk(work.files) as paths:
            found = find_notebooks(bundle.blueprints, paths)
            graded.files = own_files(list(paths), found, reserved)
            for blueprint in bundle.blueprints:
                self._restore_notebook(blueprint, found[blueprint.name])
        return self._job() if self.notebooks else None

    def score(self, runs: Runs) -> None:
        self._graded.afresh = [done.afresh for done in runs.values() if done.afresh]
        self._graded.faults += dict.fromkeys(fault for done in runs.values() for fault in done.faults)
        for done in runs.values():
            self._graded.tracebacks += done.tracebacks
            self._graded.saved_files |= done.saved_files
        with self._contained():
            for blueprint in self._bundle.blueprints:
                if blueprint.name in runs:
                    self._score_notebook(blueprint, runs[blueprint.name])

    def finish(self) -> Graded:
        blueprints = {blueprint.name: blueprint for blueprint in self._bundle.blueprints}
        for name, notebook in self.notebooks.items():
            named = blueprints[name].named
            untouched = scoring.unanswered(blueprints[name], notebook)
            elsewhere = {
                cell for cell in untouched if cell in named and self._others.could_answer(named[cell])
            }
            self._graded.unanswered[name] = untouched - elsewhere
            # Not indented, as nbformat would write it: that takes ten times as long.
            self._graded.notebooks[name] = json.dumps(notebook, cls=BytesEncoder, ensure_ascii=False).encode()
        return self._graded

    def _job(self) -> Job:
        bundle, work = self._bundle, self._work
        steps = {
            blueprint.name: steps_of(blueprint, self.notebooks[blueprint.name], bundle.skip_tag)
            for blueprint in bundle.blueprints
            if blueprint.name in self.notebooks
        }
        for name in steps:
            self._note_variant(bundle.blueprint(name), steps[name])
        files = {name: work.files[submitted] for name, submitted in self._graded.files.items()}
        embedded = [name for notebook in self.notebooks.values() for name in embedded_in(notebook)]
        pictures = [name for name in embedded if name not in bundle.support]
        return Job(work.student, work.place, files, steps, pictures)

    def _note_variant(self, blueprint: Blueprint, steps: list[Step]) -> None:
        """Work with another's id is still graded on the variant that it has, for a person to accept."""
        if not blueprint.variants:
            return
        result = self._graded.result
        variant = result.variants[blueprint.name] = variant_of(blueprint.variants, steps, self._work.own_ids)
        if not variant.is_own:
            result.note(why_held(blueprint.variants, variant), "needs_review")

    def _restore_notebook(self, blueprint: Blueprint, found: Found) -> None:
        result = self._graded.result
        name = blueprint.name
        several = len(self._bundle.blueprints) > 1
        if found.notebook is None and not blueprint.points and several:
            return  # reading matter, which nobody need hand in
        if found.problem:
            result.note(found.problem, "unreadable")
        elif found.notebook is None:
            result.note(f"{name}.ipynb was not handed in, and scores 0.", "needs_review")
            result.notebooks[name] = {
                cell: CellResult(0.0, points, message="Not handed in.")
                for cell, points in blueprint.points.items()
            }
        else:
            notebook, repairs = restore(blueprint, found.notebook)
            for repair in [*found.repairs, *repairs]:
                text = f"{name}: {repair.text}" if several else repair.text
                result.note(text, "needs_review" if repair.guess else "repaired")
            self.notebooks[name] = self._processed(BEFORE_RUN, notebook, name)

    def _score_notebook(self, blueprint: Blueprint, done: NotebookRun) -> None:
        if done.failure:
            raise NotScored(done.failure)
        bundle = self._bundle
        name = blueprint.name
        result = self._graded.result
        notebook = self.notebooks[name]
        if variant := result.variants.get(name):
            variant.given = done.given_values
            if variant.is_own and done.ids_used - {plain_id(variant.id)}:
                result.note(RAN_ON_ANOTHER, "needs_review")
            self._graded.right_values[variant_key(name, variant.number)] = done.right_values
        scoring.attach_outputs(notebook, done.runs)
        if bundle.limit_output:
            bundle.limit_output.preprocess(notebook, {})
        processed = self._processed(AFTER_RUN, notebook, name)
        self.notebooks[name] = processed
        excuses = scoring.score_notebook(blueprint, notebook, processed, done, result, bundle, self._others)
        self._graded.excuses.update(excuses)
        if done.skipped:
            limit = bundle.policy.notebook_seconds
            result.note(
                f"{name} ran past {limit:g} s, so {done.skipped} unmarked cells were not run.", "needs_review"
            )

    def _processed(self, stage: int, notebook: NotebookNode, name: str) -> NotebookNode:
        return self._preprocess(stage, notebook, self._work.student, name) if self._preprocess else notebook

    @contextmanager
    def _contained(self) -> Iterator[None]:
        """A failure on one submission leaves it without a score, and lets the batch go on."""
        try:
            yield
        except (FairmarkError, OSError):
            raise
        except Exception as error:
            graded = self._graded
            graded.tracebacks.append(traceback.format_exc())
            if isinstance(error, NotScored):
                cause = str(error)
                fault = error.__cause__
            else:
                cause = f"The grader failed on it with {type(error).__name__}."
                fault = error
            if fault:
                graded.faults.append(repr(fault))
            self.notebooks = {}
            graded.retry = True
            graded.excuses = {cause}
            graded.result = Result()
            graded.result.note(f"This submission has no score yet. {cause}", "needs_review")


@contextmanager
def _on_disk(files: Files) -> Iterator[dict[str, Path]]:
    paths = {name: content for name, content in files.items() if isinstance(content, Path)}
    if len(paths) == len(files):
        yield paths
        return
    with tempfile.TemporaryDirectory(prefix="fairmark-") as folder:
        write_files(Path(folder), {name: content for name, content in files.items() if name not in paths})
        yield {name: paths.get(name, Path(folder, name)) for name in files}
