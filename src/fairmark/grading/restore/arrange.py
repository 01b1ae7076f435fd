"""Putting the instructor's cells back around the student's, in an order that runs."""

from __future__ import annotations

from bisect import bisect
from dataclasses import replace

from fairmark.grading.restore.draft import INSTRUCTORS, Draft, DraftEntry
from fairmark.notebook import code_text
from fairmark.notebook.notebook_file import SubmittedCell

SKIP_TAG = "skip-execution"


def arrange(draft: Draft) -> list[DraftEntry]:
    """Each of the instructor's named cells gets one entry. Cells that are in order stay where they are."""
    _choose_copies(draft)
    copies = draft.copies()
    here = {entry: float(position) for position, entry in enumerate(draft.entries)}
    anchors = {entry.original: here[entry] for entry in draft.in_order() if entry.original is not None}
    anchored = sorted(anchors)
    # A place is a position among the submitted cells, then the original's number, to break ties.
    places = {entry: (position, -1) for entry, position in here.items()}
    settled = -1.0  # where the last instructor's cell went
    needed = settled  # where the last answer so far is

    def beside_anchors(index: int, late: bool) -> float:
        after = bisect(anchored, index)
        if late:
            return anchors[anchored[after]] - 0.25 if after < len(anchored) else len(here)
        return anchors[anchored[after - 1]] + 0.25 if after else -0.75

    for index, original in enumerate(draft.originals):
        entries = copies[index]
        if original.role == "plain":
            if entries:
                _fix_plain(draft, index, entries[0])
            elif _is_needed(draft, index):
                draft.repair("The instructor's {} was missing and is needed, so it was put in.", index)
                settled = max(settled, beside_anchors(index, late=False))
                places[DraftEntry(SubmittedCell("code", original.source), index)] = (settled, index)
            continue
        if original.role == "answer":
            target = max(settled, beside_anchors(index, late=True))
            if not entries:
                places[_stub(draft, index)] = (target, index)
                needed = max(needed, *(here[p] + 0.25 for p in _defining(draft, index)), target)
            elif here[entries[-1]] == anchors.get(index) or _must_stay(draft, index, entries, target, here):
                needed = max(needed, here[entries[-1]] + 0.25)
            else:
                draft.repair("The answer to {} was moved back to its place.", index)
                places.update(dict.fromkeys(entries, (target, index)))
                needed = max(needed, target)
            for earlier in entries[:-1]:
                earlier.original = None
            continue
        place = anchors[index] if index in anchors else beside_anchors(index, late=original.role == "test")
        settled = max(place, settled, needed if original.role == "test" else place)
        if not entries:
            entries = [DraftEntry(SubmittedCell(original.cell_type, original.source), index)]
            if not original.added_later:
                draft.repair("The notebook lacked {}, which was put in.", index)
        elif settled != here[entries[0]]:
            draft.repair("The instructor's {} was moved back to its place.", index)
        places[entries[0]] = (settled, index)
    for entry in draft.entries:
        if entry.follows is not None:
            places[entry] = places[copies[entry.follows][0]]
    return sorted(places, key=lambda entry: (*places[entry], entry.follows is not None))


def _choose_copies(draft: Draft) -> None:
    ordered = set(draft.in_order())
    dropped: set[DraftEntry] = set()
    for index, entries in draft.copies().items():
        original = draft.originals[index]
        if original.role in INSTRUCTORS:
            if len(entries) > 1:
                draft.repair("There was more than one copy of {}. One is used.", index)
            chosen = next((entry for entry in entries if entry in ordered), entries[0])
            dropped.update(set(entries) - {chosen})
            if chosen.cell.cell_type != original.cell_type:
                draft.repair("The cell type of {} had been changed, and was put back.", index)
    draft.entries = [entry for entry in draft.entries if entry not in dropped]


def _fix_plain(draft: Draft, index: int, entry: DraftEntry) -> None:
    """An unmarked cell is the student's to edit or delete, but not to turn into text unawares."""
    changed = draft.originals[index].cell_type == "code" != entry.cell.cell_type
    if changed and code_text.names_bound(entry.code):
        draft.repair("The cell type of {} had been changed, and was put back.", index)
        entry.cell = replace(entry.cell, cell_type="code", source=entry.code)


def _is_needed(draft: Draft, index: int) -> bool:
    """Whether a missing unmarked cell defines something that is used and that nothing else defines."""
    original = draft.originals[index]
    if original.cell_type != "code" or not (names := set(code_text.names_bound(original.source))):
        return False
    sources = [entry.cell.source for entry in draft.entries if entry.cell.cell_type == "code"]
    sources += [
        other.source for other in draft.originals if other.role in INSTRUCTORS and other.cell_type == "code"
    ]
    mentioning = [source for source in sources if any(name in source for name in names)]
    names -= {name for source in mentioning for name in code_text.names_bound(source)}
    return any(names & code_text.words(source) for source in mentioning)


def _defining(draft: Draft, index: int) -> list[DraftEntry]:
    names = draft.originals[index].function_names
    code = (entry for entry in draft.entries if names and entry.cell.cell_type == "code")
    return [entry for entry in code if code_text.names_bound(entry.cell.source) & names]


def _stub(draft: Draft, index: int) -> DraftEntry:
    """It is not run, as it could undo a definition that the student made elsewhere."""
    original = draft.originals[index]
    if original.added_later:
        draft.repair("The exercise {} was added after this notebook was released.", index, guess=True)
    else:
        draft.repair("No cell for the answer to {} was found.", index, guess=True)
    return DraftEntry(
        SubmittedCell(original.cell_type, original.source, metadata={"tags": [SKIP_TAG]}), index
    )


def _must_stay(
    draft: Draft, index: int, entries: list[DraftEntry], target: float, here: dict[DraftEntry, float]
) -> bool:
    """An answer is not moved up past the student's cells that it builds on. The tests wait for it."""
    if draft.originals[index].cell_type != "code":
        return False
    used = {word for entry in entries for word in code_text.words(entry.cell.source)}
    for entry in draft.entries:
        own = entry.original is None and entry.follows is None and entry.cell.cell_type == "code"
        if own and target < here[entry] < here[entries[-1]] and code_text.names_bound(entry.code) & used:
            draft.repair(
                "The answer to {} is out of place, so later tests were moved below it.", index, guess=True
            )
            return True
    return False
