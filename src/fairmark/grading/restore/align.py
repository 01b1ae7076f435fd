"""Which of the instructor's cells each submitted cell stands for: by tag, text, id, and then likeness.

Each pass sets `original` on entries that the passes before it left unmatched, so the surest sign wins.
"""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher

from rapidfuzz import fuzz, process

from fairmark.grading.restore.draft import Draft, DraftEntry
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.notebook_file import SubmittedCell

# Likeness is a percentage, taken over the opening characters of two cells.
_ALIKE = 75
_ALIKE_WITH_SAME_ID = 50
_COMPARED = 500
_CLOSEST_TRIED = 3


def align(blueprint: Blueprint, cells: list[SubmittedCell]) -> Draft:
    draft = Draft(blueprint.cells, [DraftEntry(cell) for cell in cells])
    _by_tag(draft)
    _by_text(draft)
    _by_id(draft)
    _by_likeness(draft)
    return draft


def _by_tag(draft: Draft) -> None:
    by_name = {original.name: index for index, original in enumerate(draft.originals) if original.name}
    for entry in draft.entries:
        entry.original = by_name.get(entry.cell.tag)


def _by_text(draft: Draft) -> None:
    """An original's key is its public text. An entry has the key of the original whose wording it has."""
    keys = [code_text.plain(original.public) for original in draft.originals]
    entry_keys = _entry_keys(draft, keys)
    tagged = set(draft.copies())
    _by_surrounding_text(draft, keys, entry_keys, tagged)
    _by_unique_text(draft, keys, entry_keys, tagged)


def _entry_keys(draft: Draft, keys: list[str]) -> dict[DraftEntry, str]:
    """In the entries' order. Those with neither a tag nor a wording of the instructor's are left out."""
    key_of_text = {}
    for original, key in zip(draft.originals, keys, strict=True):
        for text in original.texts:
            key_of_text[text] = key
    entry_keys = {}
    for entry in draft.entries:
        if entry.original is not None:
            entry_keys[entry] = keys[entry.original]
        elif (text := code_text.plain(entry.cell.source)) in key_of_text:
            entry_keys[entry] = key_of_text[text]
    return entry_keys


def _by_surrounding_text(
    draft: Draft, keys: list[str], entry_keys: dict[DraftEntry, str], tagged: set[int]
) -> None:
    """Text that several cells share, such as a stub or a rule, is placed by what surrounds it."""
    entries = list(entry_keys)
    matcher = SequenceMatcher(None, list(entry_keys.values()), keys, autojunk=False)
    for first_entry, first_original, size in matcher.get_matching_blocks():
        for offset in range(size):
            entry = entries[first_entry + offset]
            index = first_original + offset
            if entry.original is not None or index in tagged:
                continue
            if keys[index] or draft.originals[index].name:
                entry.original = index


def _by_unique_text(
    draft: Draft, keys: list[str], entry_keys: dict[DraftEntry, str], tagged: set[int]
) -> None:
    """Text that only one of the instructor's cells has is matched wherever it stands."""
    counts = Counter(keys)
    matched = set(draft.copies())
    for entry, key in entry_keys.items():
        if entry.original is not None or not key or counts[key] != 1:
            continue
        index = keys.index(key)
        original = draft.originals[index]
        taken = matched if original.role == "plain" else tagged
        # A student may copy a tagged test to try it out. But a copied stub would undo the answer.
        if index not in taken or original.answer_names:
            entry.original = index
            matched.add(index)


def _by_id(draft: Draft) -> None:
    taken = {index for index, entries in draft.copies().items() if _settles(draft, index, entries)}
    by_id = {}
    for index, original in enumerate(draft.originals):
        if original.cell_id and index not in taken:
            by_id[original.cell_id] = index
    answers = draft.answer_names()
    for entry in draft.entries:
        if entry.original is None and entry.cell.id in by_id:
            index = by_id[entry.cell.id]
            # Some tools number the cells afresh, so an id needs the text's agreement.
            if _text_agrees(entry, draft.originals[index], answers):
                entry.original = index


def _settles(draft: Draft, index: int, entries: list[DraftEntry]) -> bool:
    """A stub that was matched by its text does not rule out the answer that has the cell's id."""
    if draft.originals[index].role != "answer":
        return True
    return any(entry.cell.tag for entry in entries)


def _text_agrees(entry: DraftEntry, original: InstructorCell, answers: set[str]) -> bool:
    if original.role == "answer":
        defined = code_text.names_bound(entry.code)
        return bool(defined & original.answer_names) or defined.isdisjoint(answers)
    if _contains(entry, original):
        return True
    return fuzz.ratio(entry.cell.source[:_COMPARED], original.public[:_COMPARED]) >= _ALIKE_WITH_SAME_ID


def _by_likeness(draft: Draft) -> None:
    """An original other than an answer may match an edited cell in the gap where it belongs."""
    taken = set(draft.copies())
    answers = draft.answer_names()
    for gap in draft.gaps(draft.in_order()):
        unmatched = list(gap.entries)
        for index in gap.indexes:
            original = draft.originals[index]
            if index in taken or original.role == "answer" or not original.public.strip():
                continue
            entry = _edited_copy(original, unmatched, answers)
            if entry is not None:
                entry.original = index
                unmatched.remove(entry)


def _edited_copy(original: InstructorCell, entries: list[DraftEntry], answers: set[str]) -> DraftEntry | None:
    openings = [entry.cell.source[:_COMPARED] for entry in entries]
    closest = process.extract(original.public[:_COMPARED], openings, scorer=fuzz.ratio, limit=_CLOSEST_TRIED)
    for _, likeness, position in closest:
        entry = entries[position]
        if _contains(entry, original):
            return entry
        alike = likeness >= _ALIKE and entry.cell.cell_type == original.cell_type
        if alike and code_text.names_bound(entry.code).isdisjoint(answers):
            return entry
    return None


def _contains(entry: DraftEntry, original: InstructorCell) -> bool:
    """Whether the cell has every line that the original was released with."""
    if not original.public.strip():
        return False
    lines = set(code_text.plain(entry.cell.source).split("\n"))
    return lines.issuperset(code_text.plain(original.public).split("\n"))
