"""Settling on the cell that holds each answer, wherever the student wrote it.

An answer is open while none of its copies has any of the student's writing. An open answer adopts the
student's own cells: first those that define its names, and failing that those that stand in its place.
"""

from __future__ import annotations

import ast
from dataclasses import replace

from fairmark.checks.source import magics
from fairmark.grading.restore.draft import TYPE_PUT_BACK, Draft, DraftEntry, Gap
from fairmark.notebook import code_text

_ALL_COPIES_KEPT = "There was more than one copy of {}. All that was written in them is kept."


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


def _is_written(draft: Draft, entry: DraftEntry) -> bool:
    return bool(entry.cell.source.strip()) and not draft.untouched(entry)


def _open_answers(draft: Draft) -> list[int]:
    copies = draft.copies()
    indexes = []
    for index, original in enumerate(draft.originals):
        if original.role != "answer":
            continue
        if not any(_is_written(draft, entry) for entry in copies[index]):
            indexes.append(index)
    return indexes


def _adopt(entry: DraftEntry, index: int) -> None:
    entry.original = index
    entry.follows = None


def _of_type(cell_type: str, entries: list[DraftEntry]) -> list[DraftEntry]:
    return [entry for entry in entries if entry.cell.cell_type == cell_type]


def _release_borrowed_copies(draft: Draft) -> None:
    """A copy of an answer cell that was then used for something else is the student's own cell."""
    for index, entries in draft.copies().items():
        names = draft.originals[index].answer_names
        borrowed = [entry for entry in entries if not code_text.names_bound(entry.code) & names]
        if len(borrowed) < len(entries):
            for entry in borrowed:
                entry.original = None
                draft.repair(_ALL_COPIES_KEPT, index)


def _adopt_by_name(draft: Draft) -> None:
    copies = draft.copies()
    wanted = [index for index in _open_answers(draft) if draft.originals[index].answer_names]
    if not wanted:
        return
    defined = {entry: code_text.names_bound(entry.code) for entry in draft.free()}
    for index in wanted:
        original = draft.originals[index]
        has_stub = bool(copies[index])
        # With the stub still there, only a name that it leaves blank is surely meant as the answer.
        names = original.blank_names if has_stub else original.answer_names
        unmatched = [entry for entry in defined if entry.original is None]
        defining = [entry for entry in unmatched if defined[entry] & names]
        for entry in _choose_defining(draft, index, defining):
            _adopt(entry, index)
            draft.repair("The answer to {} was found in an unmarked cell, by what it defines.", index)
            if has_stub and entry.cell.cell_type != "code":
                draft.repair("A text cell was taken to be the code for {}.", index, guess=True)


def _choose_defining(draft: Draft, index: int, defining: list[DraftEntry]) -> list[DraftEntry]:
    """Of the cells that define an answer's names: the code, or else the last text cell that parses."""
    code = _of_type("code", defining)
    if not code:
        prose = [entry for entry in _of_type("markdown", defining) if magics.parse(entry.code)]
        return prose[-1:]
    if draft.originals[index].function_names:
        return code
    # Variables are set again for many reasons, so the nearest cell to the answer's place is taken.
    return [_nearest(draft, index, code)]


def _nearest(draft: Draft, index: int, entries: list[DraftEntry]) -> DraftEntry:
    """The first that sets most of the answer's names, from those in its place if there are any."""
    if len(entries) > 1:
        beside = _cells_in_place_of(draft, index)
        near = [entry for entry in entries if entry in beside]
        entries = near or entries
    names = draft.originals[index].answer_names
    return max(entries, key=lambda entry: len(code_text.names_bound(entry.code) & names))


def _cells_in_place_of(draft: Draft, index: int) -> list[DraftEntry]:
    anchors = [entry for entry in draft.in_order() if entry.original != index]
    for gap in draft.gaps(anchors):
        if index in gap.indexes:
            return gap.entries
    return []


def _drop_stubs(draft: Draft) -> None:
    """Of an answer's copies, keep those that were written in, or else the first."""
    dropped: set[DraftEntry] = set()
    for index, entries in draft.copies().items():
        if draft.originals[index].role != "answer" or len(entries) == 1:
            continue
        stubs = [entry for entry in entries if not _is_written(draft, entry)]
        if len(stubs) == len(entries):
            del stubs[0]
        if stubs:
            dropped.update(stubs)
            draft.repair("An untouched copy of {} was left out.", index)
    draft.drop(dropped)


def _adopt_by_place(draft: Draft) -> None:
    copies = draft.copies()
    wanted = set()
    for index in _open_answers(draft):
        # Code beside its stub runs in any case. Text beside its stub would be marked as no answer.
        if not copies[index] or draft.originals[index].cell_type != "code":
            wanted.add(index)
    if not wanted:
        return
    anchors = [entry for entry in draft.in_order() if entry.original not in wanted]
    for gap in draft.gaps(anchors):
        _adopt_in_gap(draft, gap, wanted, copies)


def _adopt_in_gap(draft: Draft, gap: Gap, wanted: set[int], copies: dict[int, list[DraftEntry]]) -> None:
    """Deal the gap's cells out to its wanted answers, in order. The last answer gets any that are over."""
    wanted_here = [index for index in gap.indexes if index in wanted]
    others_missing = any(not copies[index] for index in gap.indexes if index not in wanted)
    for kind in ("code", "markdown"):
        indexes = [index for index in wanted_here if draft.originals[index].cell_type == kind]
        entries = _candidates(gap, kind)
        if not indexes or not entries:
            continue
        if kind == "code" and len(indexes) == 1:
            entries = entries[-1:]  # the cells before it run just the same
        of_right_type = entries[0].cell.cell_type == kind
        sure = of_right_type and len(entries) == len(indexes) and not others_missing
        for position, entry in enumerate(entries):
            index = indexes[min(position, len(indexes) - 1)]
            _adopt(entry, index)
            guess = not sure or bool(copies[index]) or bool(draft.originals[index].answer_names)
            draft.repair(
                "The answer to {} was taken from the unmarked cell in its place.", index, guess=guess
            )


def _candidates(gap: Gap, kind: str) -> list[DraftEntry]:
    """The gap's unmatched cells of this type, or else those that read as if they were."""
    unmatched = [entry for entry in gap.entries if entry.original is None]
    if fitting := _of_type(kind, unmatched):
        return fitting
    others = [entry for entry in unmatched if entry.cell.cell_type != "raw"]
    return [entry for entry in others if _looks_like_code(entry.code) == (kind == "code")]


def _looks_like_code(text: str) -> bool:
    tree = magics.parse(text)
    if tree is None:
        return False
    return any(not isinstance(node, ast.Expr | ast.AnnAssign) for node in tree.body)


def _merge(draft: Draft, index: int, entries: list[DraftEntry]) -> None:
    kind = draft.originals[index].cell_type
    for entry in entries:
        if entry.cell.cell_type != kind:
            draft.repair(TYPE_PUT_BACK, index)
            source = entry.code if kind == "code" else entry.cell.source
            entry.cell = replace(entry.cell, cell_type=kind, source=source)
    if len(entries) == 1:
        return
    versions = {code_text.plain(entry.cell.source): entry.cell for entry in entries}
    draft.repair(_ALL_COPIES_KEPT, index)
    if kind == "code":
        if len(versions) > 1:
            draft.repair("The copies of {} differ. All were run, so the last one counts.", index, guess=True)
        return
    # The marker reads one cell, so it gets every version.
    first, *merged = entries
    attachments = {name: data for cell in versions.values() for name, data in cell.attachments.items()}
    text = "\n\n".join(cell.source for cell in versions.values())
    first.cell = replace(first.cell, source=text, attachments=attachments)
    draft.drop(set(merged))
