"""Rescuing what a student wrote inside the instructor's cells, before those are put back."""

from __future__ import annotations

from difflib import SequenceMatcher
from typing import NamedTuple

from fairmark.grading.restore.draft import INSTRUCTORS, Draft, DraftEntry, as_released
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import InstructorCell
from fairmark.notebook.notebook_file import SubmittedCell

_MOST_STATEMENTS = 2_000


class _Additions(NamedTuple):
    """The statements that a student added to one cell."""

    to_run: list[str]
    to_keep: list[str]  # but not to run, because they would change what the instructor's code does


def split_additions(draft: Draft) -> None:
    answers = draft.answer_names()
    entries = []
    for entry in draft.entries:
        if entry.original is None:
            if not _is_removed_test(entry.cell):
                entries.append(entry)
        elif draft.originals[entry.original].role in INSTRUCTORS and not draft.untouched(entry):
            entries += _split(draft, entry, entry.original, answers)
        else:
            entries.append(entry)
    draft.entries = entries


def _is_removed_test(cell: SubmittedCell) -> bool:
    """Whether an unmatched cell is a test that the instructor has since removed."""
    if not cell.marking.get("grade") or cell.marking.get("solution"):
        return False
    return as_released(cell)


def _split(draft: Draft, entry: DraftEntry, index: int, answers: set[str]) -> list[DraftEntry]:
    """The entry, with new entries beside it for what the student added."""
    original = draft.originals[index]
    draft.repair("The text of {} differed from the current version, which was put back.", index)
    if original.cell_type != "code":
        text = _added_text(entry.cell.source, original)
        if not text.strip():
            return [entry]
        note = SubmittedCell("markdown", text, attachments=entry.cell.attachments)
        return [entry, DraftEntry(note, follows=index)]

    added = _added_statements(entry.code, original, answers)
    is_test = original.role == "test"
    rescued = []
    if added.to_run:
        draft.repair("Lines added to {} were moved to a cell of their own, and run.", index)
        cell = SubmittedCell("code", "\n".join(added.to_run))
        rescued.append(DraftEntry(cell, follows=None if is_test else index))
    if added.to_keep:
        draft.repair("Other changes to {} are kept beside it, and were not run.", index)
        cell = SubmittedCell("raw", "\n".join(added.to_keep))
        rescued.append(DraftEntry(cell, follows=index))
    # What a test cell defined is needed before the test. What a read-only cell gained may build on it.
    return [*rescued, entry] if is_test else [entry, *rescued]


def _added_text(source: str, original: InstructorCell) -> str:
    released = set(code_text.plain(original.source).split("\n"))
    return "\n".join(line for line in source.split("\n") if line.rstrip() not in released)


def _added_statements(source: str, original: InstructorCell, answers: set[str]) -> _Additions:
    released = code_text.statements(original.public)
    known = {*code_text.statements(original.source), *code_text.statements(original.authored)}
    submitted = code_text.statements(source)
    if len(submitted) > _MOST_STATEMENTS:
        return _Additions(to_run=[], to_keep=[source])
    added = _Additions(to_run=[], to_keep=[])
    for change, _, _, start, end in SequenceMatcher(None, released, submitted, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        for statement in submitted[start:end]:
            if statement in known:
                continue
            if _is_harmless(statement, original, answers, inserted=change == "insert"):
                added.to_run.append(statement)
            else:
                added.to_keep.append(statement)
    return added


def _is_harmless(statement: str, original: InstructorCell, answers: set[str], *, inserted: bool) -> bool:
    """`inserted`: it stands between the instructor's statements, and not in place of one."""
    bound = code_text.names_bound(statement)
    if code_text.is_import(statement):
        return True
    if bound & code_text.names_bound(original.source):
        return False
    if original.role == "test":
        return bool(bound & answers or code_text.functions_defined(statement))
    return inserted or bool(bound)
