"""Settling on the cell that holds each answer, wherever the student wrote it."""

from __future__ import annotations

import ast
from dataclasses import replace

from fairmark.grading.restore.draft import Draft, Piece
from fairmark.notebook import code_text


def settle_answers(draft: Draft) -> None:
    """Afterwards each answer's cells are of the right type, and the last of them is the one that counts."""
    _release_borrowed_copies(draft)
    _adopt_by_name(draft)
    _drop_stubs(draft)
    _adopt_by_place(draft)
    _drop_stubs(draft)
    for index, pieces in draft.copies().items():
        if draft.slots[index].role == "answer":
            _merge(draft, index, pieces)


def _written(draft: Draft, pieces: list[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.cell.source.strip() and not draft.untouched(piece)]


def _open_answers(draft: Draft) -> list[int]:
    copies = draft.copies()
    return [i for i, s in enumerate(draft.slots) if s.role == "answer" and not _written(draft, copies[i])]


def _release_borrowed_copies(draft: Draft) -> None:
    """A copy of an answer cell that was then used for something else is the student's own cell."""
    for index, pieces in draft.copies().items():
        names = draft.slots[index].answer_names
        others = [piece for piece in pieces if not code_text.names_bound(piece.code) & names]
        if len(others) < len(pieces):
            for piece in others:
                piece.slot = None
                draft.repair(
                    "There was more than one copy of {}. All that was written in them is kept.", index
                )


def _adopt_by_name(draft: Draft) -> None:
    copies = draft.copies()
    wanted = [index for index in _open_answers(draft) if draft.slots[index].answer_names]
    if not wanted:
        return
    defined = {piece: code_text.names_bound(piece.code) for piece in draft.free()}
    for index in wanted:
        slot = draft.slots[index]
        # With the stub still there, only a name that it leaves blank is surely meant as the answer.
        names = slot.blank_names if copies[index] else slot.answer_names
        found = [piece for piece, bound in defined.items() if piece.slot is None and bound & names]
        code = [piece for piece in found if piece.cell.cell_type == "code"]
        prose = [
            piece for piece in found if piece.cell.cell_type == "markdown" and code_text.parse(piece.code)
        ]
        if not slot.function_names:
            # Variables are set again for many reasons, so the nearest cell to the answer's place is taken.
            code = _nearest(draft, index, code)
        for piece in code or prose[-1:]:
            piece.slot, piece.follows = index, None
            draft.repair("The answer to {} was found in an unmarked cell, by what it defines.", index)
            if not code and copies[index]:
                draft.repair("A text cell was taken to be the code for {}.", index, guess=True)


def _nearest(draft: Draft, index: int, pieces: list[Piece]) -> list[Piece]:
    if len(pieces) > 1:
        anchors = [piece for piece in draft.in_order() if piece.slot != index]
        near = next((found for indexes, found in draft.gaps(anchors) if index in indexes), [])
        pieces = [piece for piece in pieces if piece in near] or pieces
    names = draft.slots[index].answer_names
    return sorted(pieces, key=lambda piece: -len(code_text.names_bound(piece.code) & names))[:1]


def _drop_stubs(draft: Draft) -> None:
    dropped: set[Piece] = set()
    for index, pieces in draft.copies().items():
        if draft.slots[index].role == "answer" and len(pieces) > 1:
            dropped.update(set(pieces) - set(_written(draft, pieces) or pieces[:1]))
            if not dropped.isdisjoint(pieces):
                draft.repair("An untouched copy of {} was left out.", index)
    draft.pieces = [piece for piece in draft.pieces if piece not in dropped]


def _adopt_by_place(draft: Draft) -> None:
    copies = draft.copies()
    # Code beside its stub runs in any case. Text beside its stub would be marked as no answer.
    wanted = {i for i in _open_answers(draft) if not copies[i] or draft.slots[i].cell_type != "code"}
    if not wanted:
        return
    for indexes, pieces in draft.gaps([piece for piece in draft.in_order() if piece.slot not in wanted]):
        others_missing = any(i not in wanted and not copies[i] for i in indexes)
        for kind in ("code", "markdown"):
            slots = [i for i in indexes if i in wanted and draft.slots[i].cell_type == kind]
            free = [piece for piece in pieces if piece.slot is None and piece.cell.cell_type != "raw"]
            fitting = [piece for piece in free if piece.cell.cell_type == kind]
            found = fitting or [piece for piece in free if _looks_like_code(piece.code) == (kind == "code")]
            if not slots or not found:
                continue
            if kind == "code" and len(slots) == 1:
                found = found[-1:]  # the cells before it run just the same
            sure = bool(fitting) and len(found) == len(slots) and not others_missing
            for position, piece in enumerate(found):
                piece.slot = index = slots[min(position, len(slots) - 1)]
                piece.follows = None
                guess = not sure or bool(copies[index] or draft.slots[index].answer_names)
                draft.repair(
                    "The answer to {} was taken from the unmarked cell in its place.", index, guess=guess
                )


def _looks_like_code(text: str) -> bool:
    tree = code_text.parse(text)
    return bool(tree and any(not isinstance(node, ast.Expr | ast.AnnAssign) for node in tree.body))


def _merge(draft: Draft, index: int, pieces: list[Piece]) -> None:
    kind = draft.slots[index].cell_type
    for piece in pieces:
        if piece.cell.cell_type != kind:
            draft.repair("The cell type of {} had been changed, and was put back.", index)
            source = piece.code if kind == "code" else piece.cell.source
            piece.cell = replace(piece.cell, cell_type=kind, source=source)
    if len(pieces) == 1:
        return
    versions = {code_text.plain(piece.cell.source): piece.cell for piece in pieces}
    draft.repair("There was more than one copy of {}. All that was written in them is kept.", index)
    if kind == "code":
        if len(versions) > 1:
            draft.repair("The copies of {} differ. All were run, so the last one counts.", index, guess=True)
        return
    # The marker reads one cell, so it gets every version.
    attachments = {name: data for cell in versions.values() for name, data in cell.attachments.items()}
    text = "\n\n".join(cell.source for cell in versions.values())
    pieces[0].cell = replace(pieces[0].cell, source=text, attachments=attachments)
    merged = set(pieces[1:])
    draft.pieces = [piece for piece in draft.pieces if piece not in merged]
