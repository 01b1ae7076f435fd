"""A submission while it is being restored."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from fairmark.notebook import code_text
from fairmark.notebook.blueprint import InstructorCell
from fairmark.notebook.notebook_file import SubmittedCell

INSTRUCTORS = ("test", "locked", "task")
TYPE_PUT_BACK = "The cell type of {} had been changed, and was put back."
# What a cell adds to a chain of cells that are in order.
_ANSWER_WEIGHT = 3
_OTHER_WEIGHT = 2


@dataclass(eq=False)
class DraftEntry:
    """One of the submission's cells."""

    cell: SubmittedCell
    original: int | None = None  # the instructor's cell that it stands for; None for the student's own
    follows: int | None = None  # the read-only cell that these lines were added to

    @property
    def code(self) -> str:
        return self.cell.source if self.cell.cell_type == "code" else code_text.unfenced(self.cell.source)

    @property
    def is_free(self) -> bool:
        """Whether it is the student's own, and not blank."""
        return self.original is None and bool(self.cell.source.strip())


class Gap(NamedTuple):
    """The stretch between two anchors."""

    indexes: range  # of the originals that belong there
    entries: list[DraftEntry]  # the student's own cells that are there


@dataclass
class Draft:
    originals: list[InstructorCell]
    entries: list[DraftEntry]
    # By wording and whether it was a guess, the cells that a repair applies to.
    repairs: dict[tuple[str, bool], list[str]] = field(default_factory=dict)

    def repair(self, wording: str, original: int, *, guess: bool = False) -> None:
        """`wording` has {} where the cells' names go."""
        names = self.repairs.setdefault((wording, guess), [])
        name = self.originals[original].label
        if name not in names:
            names.append(name)

    def copies(self) -> dict[int, list[DraftEntry]]:
        """The entries that stand for each original. One that has none gives an empty list."""
        copies = defaultdict(list)
        for entry in self.entries:
            if entry.original is not None:
                copies[entry.original].append(entry)
        return copies

    def free(self) -> list[DraftEntry]:
        return [entry for entry in self.entries if entry.is_free]

    def drop(self, dropped: set[DraftEntry]) -> None:
        self.entries = [entry for entry in self.entries if entry not in dropped]

    def answer_names(self) -> set[str]:
        return {name for original in self.originals for name in original.answer_names}

    def untouched(self, entry: DraftEntry) -> bool:
        """Whether the cell is as the instructor wrote it, now or in the release that the student had."""
        if entry.original is not None:
            original = self.originals[entry.original]
            if code_text.plain(entry.cell.source) in original.texts:
                return True
        return as_released(entry.cell)

    def in_order(self) -> list[DraftEntry]:
        """The largest set of matched cells that stand in the instructor's order. Answers weigh most.

        Each entry in turn extends the heaviest chain that ends on an earlier original. `previous` holds the
        position of the entry before it in that chain, so the heaviest of all can be read backwards.
        """
        chains = _HeaviestChains(len(self.originals))
        previous = {}
        for position, entry in enumerate(self.entries):
            if entry.original is None:
                continue
            chain = chains.ending_before(entry.original)
            previous[position] = chain.last
            is_answer = self.originals[entry.original].role == "answer"
            weight = _ANSWER_WEIGHT if is_answer else _OTHER_WEIGHT
            chains.add(entry.original, _Chain(chain.weight + weight, position))

        ordered = []
        position = chains.ending_before(len(self.originals)).last
        while position >= 0:
            ordered.append(self.entries[position])
            position = previous[position]
        return ordered[::-1]

    def gaps(self, anchors: list[DraftEntry]) -> list[Gap]:
        """The stretches before, between and after the anchors."""
        fixed = set(anchors)
        gaps = []
        start = 0
        free: list[DraftEntry] = []
        for entry in self.entries:
            if entry in fixed and entry.original is not None:
                gaps.append(Gap(range(start, entry.original), free))
                start = entry.original + 1
                free = []
            elif entry.is_free:
                free.append(entry)
        gaps.append(Gap(range(start, len(self.originals)), free))
        return gaps


class _Chain(NamedTuple):
    """Entries that stand in the instructor's order."""

    weight: int
    last: int  # the position of its last entry


_EMPTY_CHAIN = _Chain(weight=0, last=-1)


class _HeaviestChains:
    """A Fenwick tree over the originals, of the heaviest chain so far."""

    def __init__(self, originals: int) -> None:
        self._nodes = [_EMPTY_CHAIN] * (originals + 1)

    def add(self, original: int, chain: _Chain) -> None:
        """Record a chain that ends on this original."""
        node = original + 1
        while node < len(self._nodes):
            self._nodes[node] = max(self._nodes[node], chain)
            node += node & -node

    def ending_before(self, original: int) -> _Chain:
        heaviest = _EMPTY_CHAIN
        node = original
        while node:
            heaviest = max(heaviest, self._nodes[node])
            node &= node - 1
        return heaviest


def as_released(cell: SubmittedCell) -> bool:
    """Whether a cell still matches the checksum that its own release gave it."""
    if not cell.tag or "checksum" not in cell.marking:
        return False
    kind = cell.marking.get("cell_type", cell.cell_type)
    node = NotebookNode(source=cell.source, cell_type=kind, metadata=NotebookNode(nbgrader=cell.marking))
    try:
        return compute_checksum(node) == cell.marking["checksum"]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return False
