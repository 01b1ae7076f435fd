"""Finding a comparison whose right value is an accident of how Python happens to order a set."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from fairmark.basics.errors import FairmarkError
from fairmark.checks.cells.key import CellKey, Comparison
from fairmark.checks.source import flow
from fairmark.checks.values.compare import judge
from fairmark.checks.values.fault import Fault
from fairmark.grading.bundle import Bundle
from fairmark.grading.judged.notebook import Solutions
from fairmark.grading.judged.solution import Solution
from fairmark.grading.notebook_runner import start_runner

# Grading uses 0. A tie between two items is missed only if it falls the same way under all of these.
_OTHER_SEEDS = range(1, 6)
_ADVICE = (
    "The solution's value changes from one Python to the next, as it depends on the order of a set, so other "
    "right answers would get 0. If any order is right, pass `order=False`. Otherwise sort it, or break the "
    "tie, and say how in the question. Or `assert` what every right answer has."
)


def chance_values(bundle: Bundle, solutions: Solutions) -> Iterator[str]:
    """What the author must settle. The solution is run again, in Pythons that hash text in other ways."""
    if not any(map(_may_use_a_set, solutions.values())):
        return
    blueprints = {blueprint.name: blueprint for blueprint in bundle.blueprints}
    found: set[tuple[str, str]] = set()
    for seed in _OTHER_SEEDS:
        for (notebook, variant), other in _learnt_with(bundle, seed).items():
            for name, cell in solutions[notebook, variant].cells.items():
                changed = _first_changed(cell.key, other.cells[name].key)
                if changed and (notebook, name) not in found:
                    found.add((notebook, name))
                    yield f"{blueprints[notebook].place(name, changed.line)}: {_ADVICE}"
        if found:
            return


def _may_use_a_set(solution: Solution) -> bool:
    """Each further run costs a new Python, which most notebooks can be spared."""
    for step in solution.steps:
        source = solution.cells[step.name].plan.text.source if step.judged else step.source
        for node in flow.nodes(flow.statements(source)):
            if isinstance(node, ast.Set | ast.SetComp):
                return True
            if isinstance(node, ast.Name) and node.id in ("set", "frozenset"):
                return True
            if isinstance(node, ast.BinOp) and ".keys()" in ast.unparse(node):
                return True
    return False


def _learnt_with(bundle: Bundle, seed: int) -> Solutions:
    policy = replace(bundle.policy, environment={**bundle.policy.environment, "PYTHONHASHSEED": str(seed)})
    try:
        with start_runner(replace(bundle, policy=policy)) as runner:
            return runner.solutions
    except FairmarkError as error:
        raise FairmarkError(
            f"{error}\nThat happens only when Python orders its sets in another way, as it will for "
            "students. Sort what the notebook takes from a set."
        ) from error


def _first_changed(key: CellKey, other: CellKey) -> Comparison | None:
    for comparison, again in zip(key.comparisons, other.comparisons, strict=False):
        if comparison.tree == again.tree:
            continue
        if isinstance(judge(again.value, comparison.value, comparison.tolerance), Fault):
            return comparison
    return None
