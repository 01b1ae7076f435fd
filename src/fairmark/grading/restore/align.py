"""Which of the instructor's cells each submitted cell stands for: by tag, text, id, and then likeness."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher

from rapidfuzz import fuzz, process

from fairmark.grading.restore.draft import Draft, DraftEntry
from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Blueprint, InstructorCell
from fairmark.notebook.notebook_file import SubmittedCell

_ALIKE = 75
_COMPARED = 500


def align(blueprint: Blueprint, cells: list[SubmittedCell]) -> Draft:
    draft = Draft(blueprint.cells, [DraftEntry(cell) for cell in cells])
    by_name = {original.name: index for index, original in enumerate(draft.originals) if original.name}
    for entry in draft.entries:
        entry.original = by_name.get(entry.cell.tag)
    _by_text(draft)
    _by_id(draft)
    _by_likeness(draft)
    return draft


def _by_text(draft: Draft) -> None:
    keys = [code_text.plain(original.public) for original in draft.originals]
    known = {
        text: key for original, key in zip(draft.originals, keys, strict=True) for text in original.texts
    }
    found = [
        known.get(code_text.plain(entry.cell.source)) if entry.original is None else keys[entry.original]
        for entry in draft.entries
    ]
    taken = set(draft.copies())
    counts = Counter(keys)
    unique = {key: index for index, key in enumerate(keys) if key and counts[key] == 1}
    # Text that several cells share, such as a stub or a rule, is placed by what surrounds it.
    candidates = [position for position, key in enumerate(found) if key is not None]
    matcher = SequenceMatcher(None, [found[position] for position in candidates], keys, autojunk=False)
    for start, first_original, size in matcher.get_matching_blocks():
        for offset in range(size):
            entry, index = draft.entries[candidates[start + offset]], first_original + offset
            if entry.original is None and index not in taken and (keys[index] or draft.originals[index].name):
                entry.original = index
    matched = set(draft.copies())
    for entry, key in zip(draft.entries, found, strict=True):
        if entry.original is None and key in unique:
            original = draft.originals[index := unique[key]]
            # A student may copy a tagged test to try it out. But a copied stub would undo the answer.
            if index not in (matched if original.role == "plain" else taken) or original.answer_names:
                entry.original = index
                matched.add(index)


def _by_id(draft: Draft) -> None:
    taken = {index for index, entries in draft.copies().items() if _settles(draft, index, entries)}
    by_id = {
        original.cell_id: i
        for i, original in enumerate(draft.originals)
        if original.cell_id and i not in taken
    }
    answers = _answer_names(draft)
    for entry in draft.entries:
        if entry.original is None and (index := by_id.get(entry.cell.id)) is not None:
            original = draft.originals[index]
            # Some tools number the cells afresh, so an id needs the text's agreement.
            if original.role == "answer":
                defined = code_text.names_bound(entry.code)
                agrees = bool(defined & original.answer_names or not defined & answers)
            else:
                agrees = _contains(entry, original) or fuzz.ratio(*_openings(entry, original)) >= 50
            entry.original = index if agrees else None


def _settles(draft: Draft, index: int, entries: list[DraftEntry]) -> bool:
    """A stub that was matched by its text does not rule out the answer that has the cell's id."""
    return draft.originals[index].role != "answer" or any(entry.cell.tag for entry in entries)


def _by_likeness(draft: Draft) -> None:
    taken = set(draft.copies())
    answers = _answer_names(draft)
    for indexes, entries in draft.gaps(draft.in_order()):
        wanted = [i for i in indexes if i not in taken and draft.originals[i].role != "answer"]
        if not wanted or not entries:
            continue
        texts = {n: entry.cell.source[:_COMPARED] for n, entry in enumerate(entries)}
        for index in wanted:
            original = draft.originals[index]
            if not original.public.strip():
                continue
            for _, likeness, n in process.extract(
                original.public[:_COMPARED], texts, scorer=fuzz.ratio, limit=3
            ):
                entry = entries[n]
                alike = likeness >= _ALIKE and entry.cell.cell_type == original.cell_type
                if _contains(entry, original) or (alike and not code_text.names_bound(entry.code) & answers):
                    entry.original = index
                    del texts[n]
                    break


def _answer_names(draft: Draft) -> set[str]:
    return {name for original in draft.originals for name in original.answer_names}


def _openings(entry: DraftEntry, original: InstructorCell) -> tuple[str, str]:
    return entry.cell.source[:_COMPARED], original.public[:_COMPARED]


def _contains(entry: DraftEntry, original: InstructorCell) -> bool:
    lines = set(code_text.plain(entry.cell.source).split("\n"))
    return bool(original.public.strip()) and lines.issuperset(code_text.plain(original.public).split("\n"))
