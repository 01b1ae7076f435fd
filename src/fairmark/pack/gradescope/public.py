"""The checks that a student already has, run as the student would run them.

This is a run of its own, with nothing secret in it. Were these results taken from the scored run, an answer
could remember the hidden inputs and print them here, where they would show before publication.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from fairmark.basics.files import Files
from fairmark.grading.bundle import Bundle
from fairmark.grading.job import Job, Step
from fairmark.grading.notebook_runner import start_runner
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.runner.session import CellRun

_LONGEST_OUTPUT = 5_000


@dataclass
class PublicResult:
    notebook: str
    cell: str
    passed: bool
    output: str


def _has_hidden_part(cell: InstructorCell) -> bool:
    return bool(cell.secret_lines or cell.exercise)


def public_results(bundle: Bundle, selfcheck: Files, job: Job) -> Iterator[PublicResult]:
    """One for each test cell that has both a public part and a hidden one above or in it."""
    cells = {blueprint.name: blueprint.named for blueprint in bundle.blueprints}
    wanted = {
        (notebook, name)
        for notebook, name in after_hidden(bundle)
        if code_text.statements(cells[notebook][name].public)
    }
    if not wanted:
        return
    # With this set, the self-check reports a failure on stderr.
    policy = replace(bundle.policy, environment={**bundle.policy.environment, "NBGRADER_VALIDATING": "1"})
    no_tests = [Blueprint(each.name, [], each.kernelspec) for each in bundle.blueprints]
    students = replace(bundle, blueprints=no_tests, policy=policy, support={**bundle.support, **selfcheck})
    steps = {
        notebook: [_as_released(step, cells[notebook]) for step in steps]
        for notebook, steps in job.notebooks.items()
    }
    with (
        start_runner(students) as runner,
        closing(runner.notebooks(replace(job, notebooks=steps))) as running,
    ):
        for notebook in running:
            for step in notebook.steps:
                notebook.run(step)
                if (notebook.name, step.name) in wanted:
                    wanted.remove((notebook.name, step.name))
                    run, cell = notebook.done.runs[step.position], cells[notebook.name][step.name]
                    yield PublicResult(notebook.name, step.name, _passed(run, cell), _text(run))
                if not wanted:
                    return


def after_hidden(bundle: Bundle) -> list[tuple[str, str]]:
    """The test cells from the first hidden test on. Only the ones before it can be shown at once."""
    tests = [(each.name, cell) for each in bundle.blueprints for cell in each.cells if cell.role == "test"]
    first = next((place for place, (_, cell) in enumerate(tests) if _has_hidden_part(cell)), len(tests))
    return [(notebook, cell.name) for notebook, cell in tests[first:]]


def _as_released(step: Step, cells: dict[str, InstructorCell]) -> Step:
    return Step(step.position, cells[step.name].public, "locked", step.name) if step.role == "test" else step


def _passed(run: CellRun, cell: InstructorCell) -> bool:
    complained = any(each.get("name") == "stderr" for each in run.outputs)
    return run.completed and not (complained and (cell.exercise or cell.judged))


def _text(run: CellRun) -> str:
    printed = "".join(each["text"] for each in run.outputs if each["output_type"] == "stream")
    if len(printed) > _LONGEST_OUTPUT:  # the verdict comes last
        printed = f"[...]\n{printed[-_LONGEST_OUTPUT:]}"
    if run.stopped:
        return f"This cell was stopped: {run.stopped}"
    return printed + (f"{run.raised}: {run.text}".removesuffix(": ") if run.raised else "")
