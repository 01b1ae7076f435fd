"""Small changes to each answer cell of the solution, each of which some judged cell should notice."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from itertools import islice
from time import process_time
from typing import Any

from ...checks.cells import key as keys
from ...checks.cells.attempt import Attempt
from ...checks.cells.chance import beside
from ...checks.cells.mark import verdict_of
from ...checks.proxy import Stopped
from ..mutants import mutated_cells
from .files import own_folder
from .forks import cpu_limit, limit_fork, result_of
from .prepare import Walkthrough

MOST_MUTANTS = 40  # of one cell


def survivors(
    walkthrough: Walkthrough, stored: dict[str, Any], subjects: dict[str, list[str]], markers: list[str]
) -> Iterator[dict[str, Any]]:
    """`stored` has each judged cell's key, and `subjects` the answer cells that it tests."""
    cells, notebook = walkthrough.brief.cells, walkthrough.notebook
    loaded = {name: keys.load(key) for name, key in stored.items()}

    def survives(start: int, mutant: ast.Module) -> bool:
        tests = [n for n, cell in enumerate(cells) if cells[start].name in subjects.get(cell.name, [])]
        seconds = max(2, 5 * sum(cost[start : max(tests) + 1]))
        limit_fork(seconds, walkthrough.brief.memory_mb)
        notebook.seconds = seconds
        with own_folder(walkthrough.scratch, None):
            if not notebook.run(ast.unparse(mutant), cells[start].name):
                return False
            for position in range(start + 1, max(tests) + 1):
                if position in tests and not result_of(partial(passes, cells[position].name, seconds)):
                    return False
                walkthrough.run_plainly(cells[position])
        return True

    def passes(name: str, seconds: float) -> bool:
        key = loaded[name]
        with beside(notebook.names) as connect:
            graders = walkthrough.brief.graders
            attempt = Attempt(key, key.program(), connect(), notebook.names, graders)
            try:
                with cpu_limit(seconds):
                    attempt.run()
            except Stopped:
                return False
        return verdict_of(attempt).passed

    def costs() -> list[float]:
        times = []
        with own_folder(walkthrough.scratch, None):
            for cell in cells:
                began = process_time()
                if cell.judged:
                    passes(cell.name, walkthrough.brief.seconds)
                walkthrough.run_plainly(cell)
                times.append(process_time() - began)
        return times

    cost = result_of(costs) or [walkthrough.brief.seconds] * len(cells)
    for position, cell in enumerate(cells):
        if cell.role == "answer" and any(cell.name in answers for answers in subjects.values()):
            mutants = list(islice(mutated_cells(cell.source, _solution_lines(cell.source, *markers)), 1000))
            mutants = mutants[:: -(-len(mutants) // MOST_MUTANTS) or 1]  # spread over the whole cell
            alive = [text for text, tree in mutants if result_of(partial(survives, position, tree))]
            yield {"answer": cell.name, "tried": len(mutants), "survivors": alive}
        walkthrough.run_plainly(cell)


def _solution_lines(source: str, begin: str, end: str) -> set[int]:
    """Students are given the rest, so they will not get that wrong."""
    inside, lines = begin not in source, set()
    for number, line in enumerate(source.split("\n"), start=1):
        inside = (inside or begin in line) and end not in line
        lines |= {number} if inside else set()
    return lines
