"""Rescuing what a student wrote inside the instructor's cells, before those are put back."""

from __future__ import annotations

from difflib import SequenceMatcher

from fairmark.grading.restore.draft import INSTRUCTORS, Draft, DraftEntry, as_released
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import InstructorCell
from fairmark.notebook.notebook_file import SubmittedCell

_MOST_STATEMENTS = 2_000


def split_additions(draft: Draft) -> None:
    answers = {name for original in draft.originals for name in original.answer_names}
    entries = []
    for entry in draft.entries:
        if entry.original is None:
            # A test that the instructor has since removed.
            marking = entry.cell.marking
            if not (marking.get("grade") and not marking.get("solution") and as_released(entry.cell)):
                entries.append(entry)
        elif draft.originals[entry.original].role in INSTRUCTORS and not draft.untouched(entry):
            entries += _split(draft, entry, entry.original, answers)
        else:
            entries.append(entry)
    draft.entries = entries


def _split(draft: Draft, entry: DraftEntry, index: int, answers: set[str]) -> list[DraftEntry]:
    original = draft.originals[index]
    draft.repair("The text of {} differed from the current version, which was put back.", index)
    if original.cell_type != "code":
        released = set(code_text.plain(original.source).split("\n"))
        added = "\n".join(line for line in entry.cell.source.split("\n") if line.rstrip() not in released)
        note = SubmittedCell("markdown", added, attachments=entry.cell.attachments)
        return [entry, DraftEntry(note, follows=index)] if added.strip() else [entry]

    run, kept = _added_statements(entry.code, original, answers)
    rescued = []
    if run:
        draft.repair("Lines added to {} were moved to a cell of their own, and run.", index)
        rescued.append(
            DraftEntry(
                SubmittedCell("code", "\n".join(run)), follows=None if original.role == "test" else index
            )
        )
    if kept:
        draft.repair("Other changes to {} are kept beside it, and were not run.", index)
        rescued.append(DraftEntry(SubmittedCell("raw", "\n".join(kept)), follows=index))
    # What a test cell defined is needed before the test. What a read-only cell gained may build on it.
    return [*rescued, entry] if original.role == "test" else [entry, *rescued]


def _added_statements(
    source: str, original: InstructorCell, answers: set[str]
) -> tuple[list[str], list[str]]:
    """Those to run, and those only to keep because they would change what the instructor's code does."""
    released = code_text.statements(original.public)
    known = {
        text for version in (original.source, original.authored) for text in code_text.statements(version)
    }
    theirs = code_text.statements(source)
    if len(theirs) > _MOST_STATEMENTS:
        return [], [source]
    reserved = code_text.names_bound(original.source)
    run: list[str] = []
    kept: list[str] = []
    for change, _, _, start, end in SequenceMatcher(None, released, theirs, autojunk=False).get_opcodes():
        for statement in theirs[start:end]:
            if change == "equal" or statement in known:
                continue
            bound = code_text.names_bound(statement)
            if code_text.is_import(statement):
                harmless = True
            elif original.role == "test":
                harmless = (
                    bool(bound & answers or code_text.functions_defined(statement)) and not bound & reserved
                )
            else:
                harmless = not bound & reserved and (change == "insert" or bool(bound))
            (run if harmless else kept).append(statement)
    return run, kept
