"""The audit of `%%judge` cells: guesses that pass, and mutants that survive."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import closing

from nbgrader.preprocessors import ClearSolutions
from traitlets.config import Config

from fairmark.grading.bundle import Bundle
from fairmark.grading.judged_cells import start_solution
from fairmark.judge.audit import Finding
from fairmark.judge.cells.process import last_words
from fairmark.judge.cells.solutions import Solutions
from fairmark.notebook.blueprint import Blueprint


def audit_judged_cells(bundle: Bundle, solutions: Solutions, config: Config) -> Iterator[tuple[str, Finding]]:
    for blueprint in (each for each in bundle.blueprints if each.solution):
        prefix = f"{blueprint.name}: " if len(bundle.blueprints) > 1 else ""
        yield f"{prefix}guesses", _guesses(blueprint, solutions)
        for answer, finding in _mutants(bundle, blueprint, solutions, ClearSolutions(config=config)):
            yield f"{prefix}{answer}: mutants", finding


def weak_checks(blueprint: Blueprint, solutions: Solutions) -> dict[str, list[str]]:
    """For each judged cell, a sentence on each check that could pass a wrong answer or fail a right one."""
    name = blueprint.name
    return {
        test: [*solutions.about(name, test).warnings, *solutions.ask(name, test, "guesses")["guesses"]]
        for test in solutions.controls.get(name, ())
    }


def _guesses(blueprint: Blueprint, solutions: Solutions) -> Finding:
    tests = solutions.controls[blueprint.name]
    weak = weak_checks(blueprint, solutions)
    # Whatever is there beyond a cell's warnings is a guess.
    guessed = sum(weak[test] != solutions.about(blueprint.name, test).warnings for test in tests)
    remarks = [f"warning, in {test}: {text}" for test in tests for text in weak[test]]
    remarks += [
        f"in {test}: {text}" for test in tests for text in solutions.about(blueprint.name, test).remarks
    ]
    return Finding(f"a guess passes {guessed} of {len(tests)} judged cells", [], remarks)


def _mutants(
    bundle: Bundle, blueprint: Blueprint, solutions: Solutions, markers: ClearSolutions
) -> Iterator[tuple[str, Finding]]:
    name, tests = blueprint.name, solutions.controls[blueprint.name]
    mutate = {
        "stored": {test: solutions.ask(name, test, "key") for test in tests},
        "subjects": {test: [cell for cell, _ in solutions.about(name, test).subjects] for test in tests},
        "markers": [markers.begin_solution_delimeter, markers.end_solution_delimeter],
    }
    with closing(start_solution(bundle, blueprint, [""], mutate=mutate)) as process:
        with process.controls[""].makefile() as report:
            text = report.read()
        if not text:
            yield (
                "the solution",
                Finding("could not be tried", [f"Its process died: {last_words(process.log)}"]),
            )
            return
    for each in json.loads(text):
        alive, tried = each["survivors"], each["tried"]
        remarks = [f"survives: {mutant}" for mutant in alive]
        remarks += (
            ["Add a line that tells these from the solution, unless they are right too."] if alive else []
        )
        summary = (
            f"{tried - len(alive)} of {tried} caught" if tried else "none, as it has nothing that we change"
        )
        yield each["answer"], Finding(summary, [], remarks)
