"""Settling on the cell that holds each answer, wherever the student wrote it."""

from __future__ import annotations

import ast
from dataclasses import replace

from fairmark.grading.restore.draft import Draft, DraftEntry
from fairmark.notebook import code_text


def settle_answers(draft: Draft) -> None:
    """Afterwards each answer's cells are of the right type, and the last of them is the one that counts."""
    _release_borrowed_copies(draft)
    _adopt_by_name(draft)
    _drop_stubs(draft)
    _adopt_by_place(draft)
    _drop_stubs(draft)
    for index, entries in draft.copies().items():
        if draft.originals[index].role == "answer":
            _merge(draft, index, entries)


def _written(draft: Draft, entries: list[DraftEntry]) -> list[DraftEntry]:
    return [entry for entry in entries if entry.cell.source.strip() and not draft.untouched(entry)]


def _open_answers(draft: Draft) -> list[int]:
    copies = draft.copies()
    return [i for i, s in enumerate(draft.originals) if s.role == "answer" and not _written(draft, copies[i])]


def _release_borrowed_copies(draft: Draft) -> None:
    """A copy of an answer cell that was then used for something else is the student's own cell."""
    for index, entries in draft.copies().items():
        names = draft.originals[index].answer_names
        others = [entry for entry in entries if not code_text.names_bound(entry.code) & names]
        if len(others) < len(entries):
            for entry in others:
                entry.original = None
                draft.repair(
                    "There was more than one copy of {}. All that was written in them is kept.", index
                )


def _adopt_by_name(draft: Draft) -> None:
    copies = draft.copies()
    wanted = [index for index in _open_answers(draft) if draft.originals[index].answer_names]
    if not wanted:
        return
    defined = {entry: code_text.names_bound(entry.code) for entry in draft.free()}
    for index in wanted:
        original = draft.originals[index]
        # With the stub still there, only a name that it leaves blank is surely meant as the answer.
        names = original.blank_names if copies[index] else original.answer_names
        found = [entry for entry, bound in defined.items() if entry.original is None and bound & names]
        code = [entry for entry in found if entry.cell.cell_type == "code"]
        prose = [
            entry for entry in found if entry.cell.cell_type == "markdown" and code_text.parse(entry.code)
        ]
        if not original.function_names:
            # Variables are set again for many reasons, so the nearest cell to the answer's place is taken.
            code = _nearest(draft, index, code)
        for entry in code or prose[-1:]:
            entry.original, entry.follows = index, None
            draft.repair("The answer to {} was found in an unmarked cell, by what it defines.", index)
            if not code and copies[index]:
                draft.repair("A text cell was taken to be the code for {}.", index, guess=True)


def _nearest(draft: Draft, index: int, entries: list[DraftEntry]) -> list[DraftEntry]:
    if len(entries) > 1:
        anchors = [entry for entry in draft.in_order() if entry.original != index]
        near = next((found for indexes, found in draft.gaps(anchors) if index in indexes), [])
        entries = [entry for entry in entries if entry in near] or entries
    names = draft.originals[index].answer_names
    return sorted(entries, key=lambda entry: -len(code_text.names_bound(entry.code) & names))[:1]


def _drop_stubs(draft: Draft) -> None:
    dropped: set[DraftEntry] = set()
    for index, entries in draft.copies().items():
        if draft.originals[index].role == "answer" and len(entries) > 1:
            dropped.update(set(entries) - set(_written(draft, entries) or entries[:1]))
            if not dropped.isdisjoint(entries):
                draft.repair("An untouched copy of {} was left out.", index)
    draft.entries = [entry for entry in draft.entries if entry not in dropped]


def _adopt_by_place(draft: Draft) -> None:
    copies = draft.copies()
    # Code beside its stub runs in any case. Text beside its stub would be marked as no answer.
    wanted = {i for i in _open_answers(draft) if not copies[i] or draft.originals[i].cell_type != "code"}
    if not wanted:
        return
    for indexes, entries in draft.gaps([entry for entry in draft.in_order() if entry.original not in wanted]):
        others_missing = any(i not in wanted and not copies[i] for i in indexes)
        for kind in ("code", "markdown"):
            originals = [i for i in indexes if i in wanted and draft.originals[i].cell_type == kind]
            free = [entry for entry in entries if entry.original is None and entry.cell.cell_type != "raw"]
            fitting = [entry for entry in free if entry.cell.cell_type == kind]
            found = fitting or [entry for entry in free if _looks_like_code(entry.code) == (kind == "code")]
            if not originals or not found:
                continue
            if kind == "code" and len(originals) == 1:
                found = found[-1:]  # the cells before it run just the same
            sure = bool(fitting) and len(found) == len(originals) and not others_missing
            for position, entry in enumerate(found):
                entry.original = index = originals[min(position, len(originals) - 1)]
                entry.follows = None
                guess = not sure or bool(copies[index] or draft.originals[index].answer_names)
                draft.repair(
                    "The answer to {} was taken from the unmarked cell in its place.", index, guess=guess
                )


def _looks_like_code(text: str) -> bool:
    tree = code_text.parse(text)
    return bool(tree and any(not isinstance(node, ast.Expr | ast.AnnAssign) for node in tree.body))


def _merge(draft: Draft, index: int, entries: list[DraftEntry]) -> None:
    kind = draft.originals[index].cell_type
    for entry in entries:
        if entry.cell.cell_type != kind:
            draft.repair("The cell type of {} had been changed, and was put back.", index)
            source = entry.code if kind == "code" else entry.cell.source
            entry.cell = replace(entry.cell, cell_type=kind, source=source)
    if len(entries) == 1:
        return
    versions = {code_text.plain(entry.cell.source): entry.cell for entry in entries}
    draft.repair("There was more than one copy of {}. All that was written in them is kept.", index)
    if kind == "code":
        if len(versions) > 1:
            draft.repair("The copies of {} differ. All were run, so the last one counts.", index, guess=True)
        return
    # The marker reads one cell, so it gets every version.
    attachments = {name: data for cell in versions.values() for name, data in cell.attachments.items()}
    text = "\n\n".join(cell.source for cell in versions.values())
    entries[0].cell = replace(entries[0].cell, source=text, attachments=attachments)
    merged = set(entries[1:])
    draft.entries = [entry for entry in draft.entries if entry not in merged]
