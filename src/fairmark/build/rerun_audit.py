"""Proving that the solution's values on the other data of `rerun` are those of a run from the top."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from fairmark.checks.values.show import quoted
from fairmark.grading.judged.confirming import TryAgain, from_the_top, with_values
from fairmark.grading.judged.marking import Marker
from fairmark.grading.judged.notebook import JudgedNotebook
from fairmark.grading.judged.solution import JudgedCell
from fairmark.grading.judged.stage import Stage


def misleading_reruns(notebook: JudgedNotebook) -> Iterator[str]:
    """A sentence on each. Right answers would lose marks there."""
    solution = notebook.solution
    start = notebook.sessions.start
    with start() as session, closing(Stage(session, start, solution)) as stage:
        marker = Marker(stage, notebook.judge, lambda: None)
        for count, step in enumerate(solution.steps):
            if not step.judged:
                continue
            try_again = partial(marker.try_elsewhere, "audit", solution.steps[:count], count, step, [])
            if problem := _problem(solution.cells[step.name], try_again, stage):
                yield f"{notebook.blueprint.place(step.name)}: {problem}"
    notebook.judge.release()


def _problem(cell: JudgedCell, try_again: TryAgain, stage: Stage) -> str:
    # The fault is in the lines that lead from a name, so one call with each set of names will show it.
    one_of_each = {tuple(rerun.names): rerun for rerun in reversed(cell.reruns)}
    for names, rerun in one_of_each.items():
        afresh = from_the_top(cell, rerun.number, try_again, stage)
        if afresh.rereads:
            return (
                f"The solution reads {quoted(afresh.rereads[:3])} by itself, where `rerun` cannot give it "
                f"other data. Have it use {quoted(names)}, or move that line to a read-only cell."
            )
        if afresh.values and try_again(with_values(cell, rerun.number, afresh.values)).attempt.failures:
            return (
                f"With other data for {quoted(names)}, `rerun` does not give what a run from the top does. "
                "The solution keeps something from its first run, such as a table or a cache, or changes a "
                "value in a way that cannot be read. Have it make each value anew, with `=`."
            )
    return ""
