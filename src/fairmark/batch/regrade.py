"""Comparing a submission that has just been graded with what its earlier marks were made from."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from fairmark.course.submission import Fingerprint
from fairmark.gradebook.basis import KEY_PARTS, changed_parts, from_text, in_words, uses_graders
from fairmark.notebook.blueprint import Blueprint
from fairmark.pages.graded import GradedCell, read_cells

Cells = dict[tuple[str, str], GradedCell]  # by notebook and grade id


@dataclass
class GradedCopy:
    """One time that a student's work was graded."""

    folder: Path
    fingerprint: Fingerprint  # empty if it is not known, as after stock nbgrader
    timestamp: datetime | None


@dataclass
class Regrade:
    blueprints: list[Blueprint]
    then: GradedCopy
    now: GradedCopy

    def resubmitted(self) -> bool:
        """Whether the work may not be the work that was graded before. If nothing tells, it may not."""
        if self.then.fingerprint.work:
            return self.then.fingerprint.work != self.now.fingerprint.work
        if self.then.timestamp and self.now.timestamp:
            return self.then.timestamp != self.now.timestamp
        old, new = (
            {key: cell.source.split() for key, cell in cells.items() if cell.marking.get("solution")}
            for cells in self._cells
        )
        return not self._cells[0] or any(old[key] != new.get(key, old[key]) for key in old)

    def test_changed(self, notebook: str, name: str) -> bool:
        changed = set(changed_setup(self.then.fingerprint, self.now.fingerprint))
        original = next(each.named[name] for each in self.blueprints if each.name == notebook)
        if original.role != "test":
            return False
        if uses_graders(original) and changed & {"solution", *KEY_PARTS}:
            return True
        old, new = (cells.get((notebook, name)) for cells in self._cells)
        if old is None or new is None:
            return "tests" in changed
        return (old.source, old.marking.get("points")) != (new.source, new.marking.get("points"))

    @cached_property
    def _cells(self) -> list[Cells]:
        return [
            {
                (each.name, cell.name): cell
                for each in self.blueprints
                for cell in read_cells(grading.folder, each.name) or []
                if cell.name
            }
            for grading in (self.then, self.now)
        ]


def changed_setup(then: Fingerprint, now: Fingerprint) -> list[str]:
    """Keys of basis.PARTS."""
    return changed_parts(from_text(then.setup), from_text(now.setup))


def cause_of(then: Fingerprint, now: Fingerprint) -> str:
    """Why marks may differ between two gradings. Empty if the fingerprints do not tell."""
    causes = ["a new attempt"] if then.work not in ("", now.work) else []
    if changed := changed_setup(then, now):
        # The last part covers some of the others, so it is named only when it stands alone.
        causes.append(f"a change to {in_words([name for name in changed if name != 'run'] or changed)}")
    return " and ".join(causes)
