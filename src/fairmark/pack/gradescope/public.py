"""Which tests can be shown at once, and the public checks that stand in for the others."""

from __future__ import annotations

from collections.abc import Iterator

from fairmark.basics.files import Files
from fairmark.grading.bundle import Bundle
from fairmark.grading.notebook_runner import start_runner
from fairmark.grading.public import PublicCheck, PublicRun, has_public_part, public_bundle
from fairmark.grading.submission import Preprocess, Work
from fairmark.notebook.blueprint import InstructorCell


def public_results(
    bundle: Bundle, selfcheck: Files, work: Work, preprocess: Preprocess | None
) -> Iterator[PublicCheck]:
    """One for each test cell that has both a public part and a hidden one above or in it."""
    wanted = after_hidden(bundle)
    cells = {blueprint.name: blueprint.named for blueprint in bundle.blueprints}
    if not any(has_public_part(cells[notebook][name]) for notebook, name in wanted):
        return
    with start_runner(public_bundle(bundle, {**bundle.support, **selfcheck})) as runner:
        for check in PublicRun(runner, work, preprocess).checks():
            if (check.notebook, check.cell) in wanted:
                yield check


def after_hidden(bundle: Bundle) -> list[tuple[str, str]]:
    """The test cells from the first hidden test on. Only the ones before it can be shown at once."""
    tests = [(each.name, cell) for each in bundle.blueprints for cell in each.cells if cell.role == "test"]
    first = next((place for place, (_, cell) in enumerate(tests) if _has_hidden_part(cell)), len(tests))
    return [(notebook, cell.name) for notebook, cell in tests[first:]]


def _has_hidden_part(cell: InstructorCell) -> bool:
    return bool(cell.secret_lines or cell.exercise)
