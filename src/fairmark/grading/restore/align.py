"""Which of the instructor's cells each submitted cell stands for: by tag, text, id, and then likeness."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher

from rapidfuzz import fuzz, process

from fairmark.grading.restore.draft import Draft, Piece
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, Slot
from fairmark.notebook.notebook_file import Cell

_ALIKE = 75
_COMPARED = 500


def align(blueprint: Blueprint, cells: list[Cell]) -> Draft:
    draft = Draft(blueprint.slots, [Piece(cell) for cell in cells])
    by_name = {slot.name: index for index, slot in enumerate(draft.slots) if slot.name}
    for piece in draft.pieces:
        piece.slot = by_name.get(piece.cell.tag)
    _by_text(draft)
    _by_id(draft)
    _by_likeness(draft)
    return draft


def _by_text(draft: Draft) -> None:
    keys = [code_text.plain(slot.public) for slot in draft.slots]
    known = {text: key for slot, key in zip(draft.slots, keys, strict=True) for text in slot.texts}
    found = [
        known.get(code_text.plain(piece.cell.source)) if piece.slot is None else keys[piece.slot]
        for piece in draft.pieces
    ]
    taken = set(draft.copies())
    counts = Counter(keys)
    unique = {key: index for index, key in enumerate(keys) if key and counts[key] == 1}
    # Text that several cells share, such as a stub or a rule, is placed by what surrounds it.
    candidates = [position for position, key in enumerate(found) if key is not None]
    matcher = SequenceMatcher(None, [found[position] for position in candidates], keys, autojunk=False)
    for start, first_slot, size in matcher.get_matching_blocks():
        for offset in range(size):
            piece, index = draft.pieces[candidates[start + offset]], first_slot + offset
            if piece.slot is None and index not in taken and (keys[index] or draft.slots[index].name):
                piece.slot = index
    matched = set(draft.copies())
    for piece, key in zip(draft.pieces, found, strict=True):
        if piece.slot is None and key in unique:
            slot = draft.slots[index := unique[key]]
            # A student may copy a tagged test to try it out. But a copied stub would undo the answer.
            if index not in (matched if slot.role == "plain" else taken) or slot.answer_names:
                piece.slot = index
                matched.add(index)


def _by_id(draft: Draft) -> None:
    taken = {index for index, pieces in draft.copies().items() if _settles(draft, index, pieces)}
    by_id = {slot.cell_id: i for i, slot in enumerate(draft.slots) if slot.cell_id and i not in taken}
    answers = _answer_names(draft)
    for piece in draft.pieces:
        if piece.slot is None and (index := by_id.get(piece.cell.id)) is not None:
            slot = draft.slots[index]
            # Some tools number the cells afresh, so an id needs the text's agreement.
            if slot.role == "answer":
                defined = code_text.names_bound(piece.code)
                agrees = bool(defined & slot.answer_names or not defined & answers)
            else:
                agrees = _contains(piece, slot) or fuzz.ratio(*_openings(piece, slot)) >= 50
            piece.slot = index if agrees else None


def _settles(draft: Draft, index: int, pieces: list[Piece]) -> bool:
    """A stub that was matched by its text does not rule out the answer that has the cell's id."""
    return draft.slots[index].role != "answer" or any(piece.cell.tag for piece in pieces)


def _by_likeness(draft: Draft) -> None:
    taken = set(draft.copies())
    answers = _answer_names(draft)
    for indexes, pieces in draft.gaps(draft.in_order()):
        wanted = [i for i in indexes if i not in taken and draft.slots[i].role != "answer"]
        if not wanted or not pieces:
            continue
        texts = {n: piece.cell.source[:_COMPARED] for n, piece in enumerate(pieces)}
        for index in wanted:
            slot = draft.slots[index]
            if not slot.public.strip():
                continue
            for _, likeness, n in process.extract(slot.public[:_COMPARED], texts, scorer=fuzz.ratio, limit=3):
                piece = pieces[n]
                alike = likeness >= _ALIKE and piece.cell.cell_type == slot.cell_type
                if _contains(piece, slot) or (alike and not code_text.names_bound(piece.code) & answers):
                    piece.slot = index
                    del texts[n]
                    break


def _answer_names(draft: Draft) -> set[str]:
    return {name for slot in draft.slots for name in slot.answer_names}


def _openings(piece: Piece, slot: Slot) -> tuple[str, str]:
    return piece.cell.source[:_COMPARED], slot.public[:_COMPARED]


def _contains(piece: Piece, slot: Slot) -> bool:
    lines = set(code_text.plain(piece.cell.source).split("\n"))
    return bool(slot.public.strip()) and lines.issuperset(code_text.plain(slot.public).split("\n"))
