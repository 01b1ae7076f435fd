"""A submission while it is being restored."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from fairmark.notebook import code_text
from fairmark.notebook.blueprint import Slot
from fairmark.notebook.notebook_file import Cell

INSTRUCTORS = ("test", "locked", "task")


@dataclass(eq=False)
class Piece:
    """One of the submission's cells."""

    cell: Cell
    slot: int | None = None  # the instructor's cell that it stands for; None for the student's own
    follows: int | None = None  # the read-only cell that these lines were added to

    @property
    def code(self) -> str:
        return self.cell.source if self.cell.cell_type == "code" else code_text.unfenced(self.cell.source)


@dataclass
class Draft:
    slots: list[Slot]
    pieces: list[Piece]
    # By wording and whether it was a guess, the cells that a repair applies to.
    repairs: dict[tuple[str, bool], list[str]] = field(default_factory=dict)

    def repair(self, wording: str, slot: int, *, guess: bool = False) -> None:
        """`wording` has {} where the cells' names go."""
        names = self.repairs.setdefault((wording, guess), [])
        if (name := self.slots[slot].label) not in names:
            names.append(name)

    def copies(self) -> dict[int, list[Piece]]:
        found = defaultdict(list)
        for piece in self.pieces:
            if piece.slot is not None:
                found[piece.slot].append(piece)
        return found

    def free(self) -> list[Piece]:
        return [piece for piece in self.pieces if piece.slot is None and piece.cell.source.strip()]

    def untouched(self, piece: Piece) -> bool:
        """Whether the cell is as the instructor wrote it, now or in the release that the student had."""
        if piece.slot is not None and code_text.plain(piece.cell.source) in self.slots[piece.slot].texts:
            return True
        return as_released(piece.cell)

    def in_order(self) -> list[Piece]:
        """The largest set of matched cells that stand in the instructor's order. Answers weigh most."""
        # A Fenwick tree over slots, of the heaviest chain so far: its weight and its last position.
        heaviest = [(0, -1)] * (len(self.slots) + 1)

        def ending_before(slot: int) -> tuple[int, int]:
            best = (0, -1)
            while slot:
                best, slot = max(best, heaviest[slot]), slot & (slot - 1)
            return best

        before = {}
        for position, piece in enumerate(self.pieces):
            if piece.slot is not None:
                weight, before[position] = ending_before(piece.slot)
                weight += 3 if self.slots[piece.slot].role == "answer" else 2
                node = piece.slot + 1
                while node < len(heaviest):
                    heaviest[node] = max(heaviest[node], (weight, position))
                    node += node & -node
        ordered = []
        _, last = ending_before(len(self.slots))
        while last >= 0:
            ordered.append(self.pieces[last])
            last = before[last]
        return ordered[::-1]

    def gaps(self, anchors: list[Piece]) -> list[tuple[range, list[Piece]]]:
        """Between each two anchors: the slots that belong there, and the student's own cells found there."""
        gaps, start = [], 0
        found: list[Piece] = []
        fixed = set(anchors)
        for piece in self.pieces:
            if piece in fixed and piece.slot is not None:
                gaps.append((range(start, piece.slot), found))
                start, found = piece.slot + 1, []
            elif piece.slot is None and piece.cell.source.strip():
                found.append(piece)
        return [*gaps, (range(start, len(self.slots)), found)]


def as_released(cell: Cell) -> bool:
    """Whether a cell still matches the checksum that its own release gave it."""
    if not cell.tag or "checksum" not in cell.marking:
        return False
    kind = cell.marking.get("cell_type", cell.cell_type)
    node = NotebookNode(source=cell.source, cell_type=kind, metadata=NotebookNode(nbgrader=cell.marking))
    try:
        return compute_checksum(node) == cell.marking["checksum"]
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
        return False
