"""Sharing the opening cells is a shortcut, so it must prove itself before any student is graded with it.

The instructor's solution is run with the shared cells and without. A notebook keeps them only if both runs
give the same marks and outputs.
"""

from __future__ import annotations

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from fairmark.basics.errors import FairmarkError
from fairmark.grading.bundle import Bundle
from fairmark.grading.job import NotebookRun, Runs
from fairmark.grading.judged.notebook import Solutions, learn_solutions
from fairmark.grading.notebook_runner import NotebookRunner
from fairmark.runner.launcher import Launchers
from fairmark.runner.opening import Opening

_ADDRESS = re.compile(r"0x[0-9a-f]+")


def proved(bundle: Bundle, launchers: Launchers) -> tuple[Launchers, Solutions]:
    """The launchers without the openings that fail the proof, and the solutions as learnt with them."""
    shared = {name for name, opening in launchers.openings.items() if opening.cells}
    try:
        solutions = learn_solutions(bundle, launchers)
        failed = _differing(bundle, launchers, solutions, shared) if shared else set()
    except FairmarkError:
        if not shared:
            raise
        failed = shared  # if sharing was not the cause, the solution will fail again below
    if not failed:
        return launchers, solutions
    openings = {
        name: _unshared(each) if name in failed else each for name, each in launchers.openings.items()
    }
    launchers = replace(launchers, openings=openings)
    return launchers, learn_solutions(bundle, launchers)


def _differing(bundle: Bundle, launchers: Launchers, solutions: Solutions, shared: set[str]) -> set[str]:
    if (job := bundle.solution) is None:
        return shared

    def run(with_these: Launchers) -> Runs:
        with closing(NotebookRunner(bundle, with_these, solutions)) as runner:
            return runner.run(job)

    unshared = replace(launchers, openings={})
    with ThreadPoolExecutor(1) as beside:
        pending = beside.submit(run, unshared)
        with_sharing = run(launchers)
        without = pending.result()
    differences = {name: _differences(with_sharing[name], without[name]) for name in shared}
    if any(differences.values()):
        again = run(unshared)  # what differs in every run, such as a timing, says nothing against sharing
        differences = {
            name: each - _differences(again[name], without[name]) for name, each in differences.items()
        }
    return {name for name, each in differences.items() if each}


def _differences(one: NotebookRun, other: NotebookRun) -> set[tuple[int, str]]:
    ours, theirs = _observed(one), _observed(other)
    return {key for key in ours.keys() | theirs.keys() if ours.get(key) != theirs.get(key)}


def _observed(done: NotebookRun) -> dict[tuple[int, str], object]:
    """By a cell's position, and what of it."""
    observed: dict[tuple[int, str], object] = {(-1, "failure"): done.failure}
    for position, run in done.runs.items():
        verdict = done.verdicts.get(position)
        observed[position, "mark"] = run.raised, run.stopped, verdict and verdict.score
        observed[position, "outputs"] = _ADDRESS.sub("", json.dumps(run.outputs))
    return observed


def _unshared(opening: Opening) -> Opening:
    seconds = opening.unshared_seconds + sum(cell.seconds for cell in opening.cells)
    obstacle = "the solution was not seen to give the same results when they are shared"
    return Opening(opening.depth, opening.given, obstacle=obstacle, unshared_seconds=seconds)
