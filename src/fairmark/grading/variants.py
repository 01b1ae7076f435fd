"""A submission's variant: whether its id is the student's own, and what is right in it."""

from __future__ import annotations

import ast
from collections.abc import Collection
from dataclasses import replace

from fairmark.checks.cells.key import CellKey, Comparison
from fairmark.checks.cells.rewrite import compared_at
from fairmark.checks.exercises.key import QuestionKey
from fairmark.checks.values.show import shorten, show
from fairmark.checks.variants import is_own, number_for, plain_id
from fairmark.course.results import Variant
from fairmark.course.right_values import RightValues
from fairmark.grading.job import Job, Step
from fairmark.grading.judged.solution import Solution
from fairmark.judge.graders import Graders
from fairmark.notebook.blueprint import Blueprint
from fairmark.notebook.variants import Variants

LONGEST_VALUE = 200
RAN_ON_ANOTHER = "The notebook did not run on the id that is typed in it. Look for an error in that cell."
_MOST_VALUES = 8  # of one test


def variant_of(variants: Variants, steps: list[Step], own_ids: Collection[str] | None) -> Variant:
    """`own_ids` is None where it is not known whose the work is."""
    id = variants.typed_in(step.source for step in steps)
    return Variant(id, number_for(id, variants.count), is_own(id, own_ids))


def why_held(variants: Variants, variant: Variant) -> str:
    if plain_id(variant.id):
        return f"The id in `{variants.name}`, {variant.id!r}, is not your own or a team-mate's."
    return f"No id is typed between the quotes of `{variants.name}`, so this is not your own variant."


def on_variants_of(job: Job, solution: Job, blueprints: list[Blueprint]) -> Job:
    """The solution's notebooks, each on the variant that the job has."""
    notebooks = dict(solution.notebooks)
    for blueprint in blueprints:
        name, variants = blueprint.name, blueprint.variants
        if variants and name in notebooks:
            id = variants.id_for(blueprint.variant_in(step.source for step in job.notebooks.get(name, [])))
            notebooks[name] = [
                replace(step, source=variants.filled_in(step.source, id)) for step in notebooks[name]
            ]
    return replace(solution, notebooks=notebooks)


def right_values(
    blueprint: Blueprint, number: int, solution: Solution | None, graders: Graders | None
) -> RightValues:
    values = {}
    for cell in blueprint.cells:
        if cell.judged and solution:
            values[cell.name] = _of_judged_cell(solution.cells[cell.name].key)
        elif cell.exercise and graders and isinstance(key := graders.key(cell.exercise, number), QuestionKey):
            parts = [part for part in key.parts if part.kind in ("value", "choice")]
            values[cell.name] = [(part.names[0], _shown(part.expected)) for part in parts]
    return {name: found[:_MOST_VALUES] for name, found in values.items() if found}


def _of_judged_cell(key: CellKey) -> list[tuple[str, str]]:
    """The first that each expression gave. A later one may be of other data."""
    nodes = compared_at(key.source)
    values: dict[str, Comparison] = {}
    for comparison in key.comparisons[: 10 * _MOST_VALUES]:
        if comparison.site in nodes and not comparison.raises:
            values.setdefault(ast.unparse(nodes[comparison.site]), comparison)
    return [(code, _shown(comparison.value)) for code, comparison in list(values.items())[:_MOST_VALUES]]


def _shown(value: object) -> str:
    return shorten(show(value), LONGEST_VALUE)
