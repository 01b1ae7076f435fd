"""Putting the instructor's cells back around the student's, in an order that runs."""

from __future__ import annotations

from bisect import bisect
from dataclasses import replace

from fairmark.grading.restore.draft import INSTRUCTORS, Draft, Piece
from fairmark.notebook import code_text
from fairmark.notebook.notebook_file import Cell

SKIP_TAG = "skip-execution"


def arrange(draft: Draft) -> list[Piece]:
    """Every named slot gets exactly one piece. Cells that are in order stay where they are."""
    _choose_copies(draft)
    copies = draft.copies()
    here = {piece: float(position) for position, piece in enumerate(draft.pieces)}
    anchors = {piece.slot: here[piece] for piece in draft.in_order() if piece.slot is not None}
    anchored = sorted(anchors)
    # A place is a position among the submitted cells, and then the slot, which orders those that share one.
    places = {piece: (position, -1) for piece, position in here.items()}
    settled = -1.0  # where the last instructor's cell went
    needed = settled  # where the last answer so far is

    def beside_anchors(index: int, late: bool) -> float:
        after = bisect(anchored, index)
        if late:
            return anchors[anchored[after]] - 0.25 if after < len(anchored) else len(here)
        return anchors[anchored[after - 1]] + 0.25 if after else -0.75

    for index, slot in enumerate(draft.slots):
        pieces = copies[index]
        if slot.role == "plain":
            if pieces:
                _fix_plain(draft, index, pieces[0])
            elif _is_needed(draft, index):
                draft.repair("The instructor's {} was missing and is needed, so it was put in.", index)
                settled = max(settled, beside_anchors(index, late=False))
                places[Piece(Cell("code", slot.source), index)] = (settled, index)
            continue
        if slot.role == "answer":
            target = max(settled, beside_anchors(index, late=True))
            if not pieces:
                places[_stub(draft, index)] = (target, index)
                needed = max(needed, *(here[p] + 0.25 for p in _defining(draft, index)), target)
            elif here[pieces[-1]] == anchors.get(index) or _must_stay(draft, index, pieces, target, here):
                needed = max(needed, here[pieces[-1]] + 0.25)
            else:
                draft.repair("The answer to {} was moved back to its place.", index)
                places.update(dict.fromkeys(pieces, (target, index)))
                needed = max(needed, target)
            for earlier in pieces[:-1]:
                earlier.slot = None
            continue
        place = anchors[index] if index in anchors else beside_anchors(index, late=slot.role == "test")
        settled = max(place, settled, needed if slot.role == "test" else place)
        if not pieces:
            pieces = [Piece(Cell(slot.cell_type, slot.source), index)]
            if not slot.added_later:
                draft.repair("The notebook lacked {}, which was put in.", index)
        elif settled != here[pieces[0]]:
            draft.repair("The instructor's {} was moved back to its place.", index)
        places[pieces[0]] = (settled, index)
    for piece in draft.pieces:
        if piece.follows is not None:
            places[piece] = places[copies[piece.follows][0]]
    return sorted(places, key=lambda piece: (*places[piece], piece.follows is not None))


def _choose_copies(draft: Draft) -> None:
    ordered = set(draft.in_order())
    dropped: set[Piece] = set()
    for index, pieces in draft.copies().items():
        slot = draft.slots[index]
        if slot.role in INSTRUCTORS:
            if len(pieces) > 1:
                draft.repair("There was more than one copy of {}. One is used.", index)
            chosen = next((piece for piece in pieces if piece in ordered), pieces[0])
            dropped.update(set(pieces) - {chosen})
            if chosen.cell.cell_type != slot.cell_type:
                draft.repair("The cell type of {} had been changed, and was put back.", index)
    draft.pieces = [piece for piece in draft.pieces if piece not in dropped]


def _fix_plain(draft: Draft, index: int, piece: Piece) -> None:
    """An unmarked cell is the student's to edit or delete, but not to turn into text unawares."""
    changed = draft.slots[index].cell_type == "code" != piece.cell.cell_type
    if changed and code_text.names_bound(piece.code):
        draft.repair("The cell type of {} had been changed, and was put back.", index)
        piece.cell = replace(piece.cell, cell_type="code", source=piece.code)


def _is_needed(draft: Draft, index: int) -> bool:
    """Whether a missing unmarked cell defines something that is used and that nothing else defines."""
    slot = draft.slots[index]
    if slot.cell_type != "code" or not (names := set(code_text.names_bound(slot.source))):
        return False
    sources = [piece.cell.source for piece in draft.pieces if piece.cell.cell_type == "code"]
    sources += [
        other.source for other in draft.slots if other.role in INSTRUCTORS and other.cell_type == "code"
    ]
    mentioning = [source for source in sources if any(name in source for name in names)]
    names -= {name for source in mentioning for name in code_text.names_bound(source)}
    return any(names & code_text.words(source) for source in mentioning)


def _defining(draft: Draft, index: int) -> list[Piece]:
    names = draft.slots[index].function_names
    code = (piece for piece in draft.pieces if names and piece.cell.cell_type == "code")
    return [piece for piece in code if code_text.names_bound(piece.cell.source) & names]


def _stub(draft: Draft, index: int) -> Piece:
    """It is not run, as it could undo a definition that the student made elsewhere."""
    slot = draft.slots[index]
    if slot.added_later:
        draft.repair("The exercise {} was added after this notebook was released.", index, guess=True)
    else:
        draft.repair("No cell for the answer to {} was found.", index, guess=True)
    return Piece(Cell(slot.cell_type, slot.source, metadata={"tags": [SKIP_TAG]}), index)


def _must_stay(
    draft: Draft, index: int, pieces: list[Piece], target: float, here: dict[Piece, float]
) -> bool:
    """An answer is not moved up past the student's cells that it builds on. The tests wait for it."""
    if draft.slots[index].cell_type != "code":
        return False
    used = {word for piece in pieces for word in code_text.words(piece.cell.source)}
    for piece in draft.pieces:
        own = piece.slot is None and piece.follows is None and piece.cell.cell_type == "code"
        if own and target < here[piece] < here[pieces[-1]] and code_text.names_bound(piece.code) & used:
            draft.repair(
                "The answer to {} is out of place, so later tests were moved below it.", index, guess=True
            )
            return True
    return False
