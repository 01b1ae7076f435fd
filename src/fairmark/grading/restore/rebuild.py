"""The restore step from end to end: a student's cells in, a valid notebook and its repairs out."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import nbformat
from nbformat import NotebookNode

from fairmark.basics.text import first_few
from fairmark.grading.restore.additions import split_additions
from fairmark.grading.restore.align import align
from fairmark.grading.restore.answers import settle_answers
from fairmark.grading.restore.arrange import arrange
from fairmark.grading.restore.draft import Draft, DraftEntry
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.notebook_file import StudentNotebook, SubmittedCell

_VALID_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_REQUIRED_KEYS = {"schema_version", "grade_id", "grade", "solution", "locked"}
_NAMES_SHOWN = 6


@dataclass
class Repair:
    text: str
    guess: bool = False


def restore(blueprint: Blueprint, submitted: StudentNotebook) -> tuple[NotebookNode, list[Repair]]:
    draft = align(blueprint, submitted.cells)
    for entry in draft.entries:
        if entry.original is not None and _marking_damaged(draft.originals[entry.original], entry.cell):
            draft.repair("Missing or outdated grading metadata was restored on {}.", entry.original)
    split_additions(draft)
    settle_answers(draft)
    cells = [_node(draft, entry) for entry in arrange(draft)]
    _give_ids(cells)
    metadata = {**submitted.metadata, "language_info": {"name": blueprint.language}}
    if blueprint.kernelspec:
        metadata["kernelspec"] = blueprint.kernelspec
    notebook = nbformat.from_dict({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})
    return notebook, [
        Repair(text.format(first_few(names, _NAMES_SHOWN)), guess)
        for (text, guess), names in draft.repairs.items()
    ]


def _marking_damaged(original: InstructorCell, cell: SubmittedCell) -> bool:
    required = _REQUIRED_KEYS | ({"points"} if original.points is not None else set())
    return bool(original.name) and (
        not cell.marking.keys() >= required or cell.marking["schema_version"] != 3
    )


def _node(draft: Draft, entry: DraftEntry) -> dict[str, Any]:
    cell = entry.cell
    kind, source, metadata, attachments = cell.cell_type, cell.source, cell.metadata, cell.attachments
    if entry.original is not None and (original := draft.originals[entry.original]).name:
        kind = original.cell_type
        if original.role == "answer":
            metadata = {**original.metadata, **metadata}
            source = original.source if draft.untouched(entry) else source
        else:
            source, metadata, attachments = original.source, original.metadata, original.attachments
    node: dict[str, Any] = {"cell_type": kind, "id": cell.id, "metadata": metadata, "source": source}
    if kind == "code":
        node |= {"execution_count": None, "outputs": []}
    elif attachments:
        node["attachments"] = attachments
    return node


def _give_ids(cells: list[dict[str, Any]]) -> None:
    seen = set()
    for position, cell in enumerate(cells):
        attempt = 0
        while cell["id"] in seen or not _VALID_ID.fullmatch(cell["id"]):
            cell["id"] = f"restored-{position}-{attempt}"
            attempt += 1
        seen.add(cell["id"])
