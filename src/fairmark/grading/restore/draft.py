"""A submission while it is being restored."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from fairmark.notebook import code_text
from fairmark.notebook.blueprint import InstructorCell
from fairmark.notebook.notebook_file import SubmittedCell

INSTRUCTORS = ("test", "locked", "task")


@dataclass(eq=False)
class DraftEntry:
    """One of the submission's cells."""

    cell: SubmittedCell
    original: int | None = None  # the instructor's cell that it stands for; None for the student's own
    follows: int | None = None  # the read-only cell that these lines were added to

    @property
    def code(self) -> str:
        return self.cell.source if self.cell.cell_type == "code" else code_text.unfenced(self.cell.source)


@dataclass
class Draft:
    originals: list[InstructorCell]
    entries: list[DraftEntry]
    # By wording and whether it was a guess, the cells that a repair applies to.
    repairs: dict[tuple[str, bool], list[str]] = field(default_factory=dict)

    def repair(self, wording: str, original: int, *, guess: bool = False) -> None:
        """`wording` has {} where the cells' names go."""
        names = self.repairs.setdefault((wording, guess), [])
        if (name := self.originals[original].label) not in names:
            names.append(name)

    def copies(self) -> dict[int, list[DraftEntry]]:
        found = defaultdict(list)
        for entry in self.entries:
            if entry.original is not None:
                found[entry.original].append(entry)
        return found

    def free(self) -> list[DraftEntry]:
        return [entry for entry in self.entries if entry.original is None and entry.cell.source.strip()]

    def untouched(self, entry: DraftEntry) -> bool:
        """Whether the cell is as the instructor wrote it, now or in the release that the student had."""
        if (
            entry.original is not None
            and code_text.plain(entry.cell.source) in self.originals[entry.original].texts
        ):
            return True
        return as_released(entry.cell)

    def in_order(self) -> list[DraftEntry]:
        """The largest set of matched cells that stand in the instructor's order. Answers weigh most."""
        # A Fenwick tree over the originals, of the heaviest chain so far: its weight and its last position.
        heaviest = [(0, -1)] * (len(self.originals) + 1)

        def ending_before(original: int) -> tuple[int, int]:
            best = (0, -1)
            while original:
                best, original = max(best, heaviest[original]), original & (original - 1)
            return best

        before = {}
        for position, entry in enumerate(self.entries):
            if entry.original is not None:
                weight, before[position] = ending_before(entry.original)
                weight += 3 if self.originals[entry.original].role == "answer" else 2
                node = entry.original + 1
                while node < len(heaviest):
                    heaviest[node] = max(heaviest[node], (weight, position))
                    node += node & -node
        ordered = []
        _, last = ending_before(len(self.originals))
        while last >= 0:
            ordered.append(self.entries[last])
            last = before[last]
        return ordered[::-1]

    def gaps(self, anchors: list[DraftEntry]) -> list[tuple[range, list[DraftEntry]]]:
        """Between each two anchors: the originals that belong there, and the student's own cells there."""
        gaps, start = [], 0
        found: list[DraftEntry] = []
        fixed = set(anchors)
        for entry in self.entries:
            if entry in fixed and entry.original is not None:
                gaps.append((range(start, entry.original), found))
                start, found = entry.original + 1, []
            elif entry.original is None and entry.cell.source.strip():
                found.append(entry)
        return [*gaps, (range(start, len(self.originals)), found)]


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
