"""Rescuing what a student wrote inside the instructor's cells, before those are put back."""

from __future__ import annotations

from difflib import SequenceMatcher

from fairmark.grading.restore.draft import INSTRUCTORS, Draft, Piece, as_released
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Slot
from fairmark.notebook.notebook_file import Cell

_MOST_STATEMENTS = 2_000


def split_additions(draft: Draft) -> None:
    answers = {name for slot in draft.slots for name in slot.answer_names}
    pieces = []
    for piece in draft.pieces:
        if piece.slot is None:
            # A test that the instructor has since removed.
            marking = piece.cell.marking
            if not (marking.get("grade") and not marking.get("solution") and as_released(piece.cell)):
                pieces.append(piece)
        elif draft.slots[piece.slot].role in INSTRUCTORS and not draft.untouched(piece):
            pieces += _split(draft, piece, piece.slot, answers)
        else:
            pieces.append(piece)
    draft.pieces = pieces


def _split(draft: Draft, piece: Piece, index: int, answers: set[str]) -> list[Piece]:
    slot = draft.slots[index]
    draft.repair("The text of {} differed from the current version, which was put back.", index)
    if slot.cell_type != "code":
        original = set(code_text.plain(slot.source).split("\n"))
        added = "\n".join(line for line in piece.cell.source.split("\n") if line.rstrip() not in original)
        note = Cell("markdown", added, attachments=piece.cell.attachments)
        return [piece, Piece(note, follows=index)] if added.strip() else [piece]

    run, kept = _added_statements(piece.code, slot, answers)
    rescued = []
    if run:
        draft.repair("Lines added to {} were moved to a cell of their own, and run.", index)
        rescued.append(Piece(Cell("code", "\n".join(run)), follows=None if slot.role == "test" else index))
    if kept:
        draft.repair("Other changes to {} are kept beside it, and were not run.", index)
        rescued.append(Piece(Cell("raw", "\n".join(kept)), follows=index))
    # What a test cell defined is needed before the test. What a read-only cell gained may build on it.
    return [*rescued, piece] if slot.role == "test" else [piece, *rescued]


def _added_statements(source: str, slot: Slot, answers: set[str]) -> tuple[list[str], list[str]]:
    """Those to run, and those only to keep because they would change what the instructor's code does."""
    original = code_text.statements(slot.public)
    known = {text for version in (slot.source, slot.authored) for text in code_text.statements(version)}
    theirs = code_text.statements(source)
    if len(theirs) > _MOST_STATEMENTS:
        return [], [source]
    reserved = code_text.names_bound(slot.source)
    run: list[str] = []
    kept: list[str] = []
    for change, _, _, start, end in SequenceMatcher(None, original, theirs, autojunk=False).get_opcodes():
        for statement in theirs[start:end]:
            if change == "equal" or statement in known:
                continue
            bound = code_text.names_bound(statement)
            if code_text.is_import(statement):
                harmless = True
            elif slot.role == "test":
                harmless = (
                    bool(bound & answers or code_text.functions_defined(statement)) and not bound & reserved
                )
            else:
                harmless = not bound & reserved and (change == "insert" or bool(bound))
            (run if harmless else kept).append(statement)
    return run, kept
