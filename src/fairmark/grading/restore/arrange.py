"""Putting the instructor's cells back around the student's, in an order that runs."""

from __future__ import annotations

from bisect import bisect
from dataclasses import replace
from typing import NamedTuple

from fairmark.grading.restore.draft import INSTRUCTORS, TYPE_PUT_BACK, Draft, DraftEntry
from fairmark.notebook import code_text
from fairmark.notebook.notebook_file import SubmittedCell

SKIP_TAG = "skip-execution"
_BESIDE = 0.25  # just before or after a position, and short of halfway to the next


class _Place(NamedTuple):
    position: float  # among the submitted cells
    original: int = -1  # breaks ties, for a cell that was given its place


def arrange(draft: Draft) -> list[DraftEntry]:
    """Each of the instructor's named cells gets one entry. Cells that are in order stay where they are."""
    _choose_copies(draft)
    layout = _Layout(draft)
    for index, original in enumerate(draft.originals):
        if original.role == "plain":
            layout.place_plain(index)
        elif original.role == "answer":
            layout.place_answer(index)
        else:
            layout.place_instructors(index)
    return layout.ordered()


class _Layout:
    """Gives each entry a place, going through the originals from the top.

    Every entry starts at the position where it was `_submitted`. Those that are in the instructor's order
    are `_anchors`, and a cell that is missing or out of order goes beside the anchor next to it. Two marks
    move down the notebook meanwhile: `_settled`, where the last of the instructor's cells went, and
    `_answered`, by which all the answers so far have run. No test goes above either.
    """

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._copies = draft.copies()
        self._submitted = {entry: float(position) for position, entry in enumerate(draft.entries)}
        self._anchors = {
            entry.original: self._submitted[entry] for entry in draft.in_order() if entry.original is not None
        }
        self._anchored = sorted(self._anchors)
        self._places = {entry: _Place(position) for entry, position in self._submitted.items()}
        self._settled = -1.0
        self._answered = -1.0

    def place_plain(self, index: int) -> None:
        draft = self._draft
        if entries := self._copies[index]:
            _fix_plain(draft, index, entries[0])
        elif _is_needed(draft, index):
            draft.repair("The instructor's {} was missing and is needed, so it was put in.", index)
            self._settled = max(self._settled, self._after_previous_anchor(index))
            entry = DraftEntry(SubmittedCell("code", draft.originals[index].source), index)
            self._places[entry] = _Place(self._settled, index)

    def place_answer(self, index: int) -> None:
        draft = self._draft
        entries = self._copies[index]
        target = max(self._settled, self._before_next_anchor(index))
        if not entries:
            self._places[_stub(draft, index)] = _Place(target, index)
            self._answered = max(self._answered, target)
            for entry in _defining(draft, index):
                self._wait_for(entry)
            return

        *earlier, last = entries
        if self._submitted[last] == self._anchors.get(index):
            self._wait_for(last)
        elif self._must_stay(index, target):
            draft.repair(
                "The answer to {} is out of place, so later tests were moved below it.", index, guess=True
            )
            self._wait_for(last)
        else:
            draft.repair("The answer to {} was moved back to its place.", index)
            for entry in entries:
                self._places[entry] = _Place(target, index)
            self._answered = max(self._answered, target)
        for entry in earlier:
            entry.original = None

    def place_instructors(self, index: int) -> None:
        """A test, a read-only cell or a task."""
        draft = self._draft
        original = draft.originals[index]
        if index in self._anchors:
            position = self._anchors[index]
        elif original.role == "test":
            position = self._before_next_anchor(index)
        else:
            position = self._after_previous_anchor(index)
        if original.role == "test":
            position = max(position, self._answered)
        self._settled = max(self._settled, position)

        if entries := self._copies[index]:
            entry = entries[0]
            if self._settled != self._submitted[entry]:
                draft.repair("The instructor's {} was moved back to its place.", index)
        else:
            entry = DraftEntry(SubmittedCell(original.cell_type, original.source), index)
            if not original.added_later:
                draft.repair("The notebook lacked {}, which was put in.", index)
        self._places[entry] = _Place(self._settled, index)

    def ordered(self) -> list[DraftEntry]:
        """The entries by place. Lines rescued from a cell come straight after it."""
        places = self._places
        for entry in self._draft.entries:
            if entry.follows is not None:
                places[entry] = places[self._copies[entry.follows][0]]
        return sorted(places, key=lambda entry: (places[entry], entry.follows is not None))

    def _wait_for(self, entry: DraftEntry) -> None:
        """Keep later tests below this cell."""
        self._answered = max(self._answered, self._submitted[entry] + _BESIDE)

    def _before_next_anchor(self, index: int) -> float:
        above = bisect(self._anchored, index)
        if above == len(self._anchored):
            return len(self._submitted)
        return self._anchors[self._anchored[above]] - _BESIDE

    def _after_previous_anchor(self, index: int) -> float:
        above = bisect(self._anchored, index)
        if above == 0:
            return -1 + _BESIDE
        return self._anchors[self._anchored[above - 1]] + _BESIDE

    def _must_stay(self, index: int, target: float) -> bool:
        """An answer is not moved up past the student's cells that it builds on. The tests wait for it."""
        if self._draft.originals[index].cell_type != "code":
            return False
        entries = self._copies[index]
        used = {word for entry in entries for word in code_text.words(entry.cell.source)}
        for entry in self._draft.entries:
            is_own_code = entry.original is None and entry.follows is None and entry.cell.cell_type == "code"
            would_be_passed = target < self._submitted[entry] < self._submitted[entries[-1]]
            if is_own_code and would_be_passed and code_text.names_bound(entry.code) & used:
                return True
        return False


def _choose_copies(draft: Draft) -> None:
    """Keep one copy of each of the instructor's cells: the one that is in order, or else the first."""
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
                draft.repair(TYPE_PUT_BACK, index)
    draft.drop(dropped)


def _fix_plain(draft: Draft, index: int, entry: DraftEntry) -> None:
    """An unmarked cell is the student's to edit or delete, but not to turn into text unawares."""
    became_text = draft.originals[index].cell_type == "code" and entry.cell.cell_type != "code"
    if became_text and code_text.names_bound(entry.code):
        draft.repair(TYPE_PUT_BACK, index)
        entry.cell = replace(entry.cell, cell_type="code", source=entry.code)


def _is_needed(draft: Draft, index: int) -> bool:
    """Whether a missing unmarked cell defines something that is used and that nothing else defines."""
    original = draft.originals[index]
    if original.cell_type != "code":
        return False
    names = code_text.names_bound(original.source)
    if not names:
        return False
    defined: set[str] = set()
    used: set[str] = set()
    for source in _code_to_run(draft):
        if any(name in source for name in names):
            defined |= code_text.names_bound(source)
            used |= code_text.words_run(source)
    return not used.isdisjoint(names - defined)


def _code_to_run(draft: Draft) -> list[str]:
    """The submitted code, and that of the instructor's which is put back."""
    sources = [entry.cell.source for entry in draft.entries if entry.cell.cell_type == "code"]
    for original in draft.originals:
        if original.role in INSTRUCTORS and original.cell_type == "code":
            sources.append(original.source)
    return sources


def _defining(draft: Draft, index: int) -> list[DraftEntry]:
    """The code cells that define one of an answer's functions."""
    names = draft.originals[index].function_names
    if not names:
        return []
    code = [entry for entry in draft.entries if entry.cell.cell_type == "code"]
    return [entry for entry in code if code_text.names_bound(entry.cell.source) & names]


def _stub(draft: Draft, index: int) -> DraftEntry:
    """It is not run, as it could undo a definition that the student made elsewhere."""
    original = draft.originals[index]
    if original.added_later:
        draft.repair("The exercise {} was added after this notebook was released.", index, guess=True)
    else:
        draft.repair("No cell for the answer to {} was found.", index, guess=True)
    cell = SubmittedCell(original.cell_type, original.source, metadata={"tags": [SKIP_TAG]})
    return DraftEntry(cell, index)
