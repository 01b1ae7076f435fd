"""The restore step from end to end: a student's cells in, a valid notebook and its repairs out."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import nbformat
from nbformat import NotebookNode

from fairmark.basics.text import first_few
from fairmark.grading.restore.additions import split_additions
from fairmark.grading.restore.align import align
from fairmark.grading.restore.answers import settle_answers
from fairmark.grading.restore.arrange import arrange
from fairmark.grading.restore.draft import Draft, DraftEntry
from fairmark.grading.restore.otter_work import as_if_ours
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.notebook_file import StudentNotebook, SubmittedCell

_VALID_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_REQUIRED_KEYS = {"schema_version", "grade_id", "grade", "solution", "locked"}
_SCHEMA_VERSION = 3
_NAMES_SHOWN = 6
_FROM_OTTER = "This was done in Otter's release. Its checks were replaced by the current tests."


@dataclass
class Repair:
    text: str
    guess: bool = False


def restore(blueprint: Blueprint, submitted: StudentNotebook) -> tuple[NotebookNode, list[Repair]]:
    from_otter = as_if_ours(blueprint, submitted.cells)
    draft = align(blueprint, from_otter or submitted.cells)
    for entry in draft.entries:
        if entry.original is not None and _marking_damaged(draft.originals[entry.original], entry.cell):
            draft.repair("Missing or outdated grading metadata was restored on {}.", entry.original)
    split_additions(draft)
    settle_answers(draft)
    cells = [_node(_restored_cell(draft, entry)) for entry in arrange(draft)]
    _give_ids(cells)
    metadata = {**submitted.metadata, "language_info": {"name": blueprint.language}}
    if blueprint.kernelspec:
        metadata["kernelspec"] = blueprint.kernelspec
    notebook = nbformat.from_dict({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
    repairs = [
        Repair(wording.format(first_few(names, _NAMES_SHOWN)), guess)
        for (wording, guess), names in draft.repairs.items()
    ]
    if from_otter:  # it lacks all our metadata, so only a guess is worth telling
        repairs = [Repair(_FROM_OTTER), *(repair for repair in repairs if repair.guess)]
    return notebook, repairs


def _marking_damaged(original: InstructorCell, cell: SubmittedCell) -> bool:
    if not original.name:
        return False
    if original.points is not None and "points" not in cell.marking:
        return True
    return not _REQUIRED_KEYS.issubset(cell.marking) or cell.marking["schema_version"] != _SCHEMA_VERSION


def _restored_cell(draft: Draft, entry: DraftEntry) -> SubmittedCell:
    """The student's cell, with what the instructor has the say over put back."""
    cell = entry.cell
    if entry.original is None:
        return cell
    original = draft.originals[entry.original]
    if not original.name:
        return cell
    if original.role == "answer":
        source = original.source if draft.untouched(entry) else cell.source
        metadata = {**original.metadata, **cell.metadata}
        return replace(cell, cell_type=original.cell_type, source=source, metadata=metadata)
    return replace(
        cell,
        cell_type=original.cell_type,
        source=original.source,
        metadata=original.metadata,
        attachments=original.attachments,
    )


def _node(cell: SubmittedCell) -> dict[str, Any]:
    node: dict[str, Any] = {
        "cell_type": cell.cell_type,
        "id": cell.id,
        "metadata": cell.metadata,
        "source": cell.source,
    }
    if cell.cell_type == "code":
        node |= {"execution_count": None, "outputs": []}
    elif cell.attachments:
        node["attachments"] = cell.attachments
    return node


def _give_ids(cells: list[dict[str, Any]]) -> None:
    seen = set()
    for position, cell in enumerate(cells):
        attempt = 0
        while cell["id"] in seen or not _VALID_ID.fullmatch(cell["id"]):
            cell["id"] = f"restored-{position}-{attempt}"
            attempt += 1
        seen.add(cell["id"])
