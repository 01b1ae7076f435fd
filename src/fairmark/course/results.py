"""A submission's automatic result, and its stored form, result.json."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from pathlib import Path

from fairmark.basics.errors import FairmarkError
from fairmark.checks.results import CellResult, Check, Reproach, Undecided, Where

FORMAT = 3  # 2: a cell has its `reproach`. 3: a cell may be `undecided`
RESULT_FILE = "result.json"
# From least to most in need of a person.
STATUSES = ("graded", "repaired", "needs_review", "unreadable")
NEEDS_A_LOOK = "has no score, and a person must look at it."  # in a note, after the test's name
_CELL_FIELDS = {each.name for each in fields(CellResult)}
_LEFT_OUT_IF_EMPTY = ("example", "where", "reproach", "undecided", "variant", "variants")
_FOR_STAFF_ONLY = ("side_by_side",)  # stock nbgrader copies result.json into a student's feedback
_REPROACH_IN_FORMAT_1 = re.compile(
    r"This answer depends on your (.+?), which lets it down\. .*?in place of yours\."
)


@dataclass
class Variant:
    """The one that a notebook was graded on."""

    id: str  # as it was typed
    number: int
    is_own: bool  # whether that is the id of the student, or of a team-mate
    given: dict[str, str] = field(default_factory=dict)  # the values that follow from it, as text


@dataclass
class Result:
    status: str = "graded"
    notes: list[str] = field(default_factory=list)
    notebooks: dict[str, dict[str, CellResult]] = field(default_factory=dict)
    fingerprint: str = ""  # of all that the scores depend on
    variants: dict[str, Variant] = field(default_factory=dict)  # by notebook

    def note(self, text: str, status: str = "graded") -> None:
        """Add a note, and raise the status to at least `status`."""
        if text not in self.notes:
            self.notes.append(text)
        self.status = max(self.status, status, key=STATUSES.index)

    def undecided(self) -> Iterator[tuple[str, str, Undecided]]:
        """Each answer in another form, with its notebook and its grade id."""
        for notebook, cells in self.notebooks.items():
            for name, cell in cells.items():
                if cell.undecided:
                    yield notebook, name, cell.undecided

    def to_json(self) -> str:
        # With `indent`, or through `asdict`, this would cost as much as all the rest of storing a submission.
        return json.dumps({"format": FORMAT, **_as_dict(self)}, default=_as_dict) + "\n"


def _as_dict(part: object) -> dict[str, object]:
    public = (each for each in vars(part).items() if each[0] not in _FOR_STAFF_ONLY)
    return {key: value for key, value in public if value or key not in _LEFT_OUT_IF_EMPTY}


def read_result(folder: Path) -> Result | None:
    """The result stored in a graded folder. None if there is none, as after stock nbgrader."""
    path = folder / RESULT_FILE
    try:
        stored = json.loads(path.read_bytes())
        # Stock nbgrader copies a student's own result.json here.
        if stored["status"] not in STATUSES or not all(isinstance(note, str) for note in stored["notes"]):
            return None
        if stored["format"] > FORMAT:
            raise FairmarkError(f"{path} was written by a newer fairmark. Upgrade fairmark to read it.")
        notebooks = {
            notebook: {name: _cell_result(cell, stored["format"]) for name, cell in cells.items()}
            for notebook, cells in stored["notebooks"].items()
        }
        variants = {notebook: Variant(**each) for notebook, each in stored.get("variants", {}).items()}
        return Result(stored["status"], stored["notes"], notebooks, stored.get("fingerprint", ""), variants)
    except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _cell_result(stored: dict, version: int) -> CellResult:
    cell = CellResult(**{key: value for key, value in stored.items() if key in _CELL_FIELDS})
    cell.checks = [Check(c["title"], c["score"], c["max_score"]) for c in stored.get("checks", [])]
    cell.where = Where(**stored["where"]) if stored.get("where") else None
    cell.reproach = Reproach(**stored["reproach"]) if stored.get("reproach") else None
    cell.undecided = Undecided(**stored["undecided"]) if stored.get("undecided") else None
    if version == 1 and (said := _REPROACH_IN_FORMAT_1.search(cell.message)):
        cell.reproach = Reproach(re.findall("`(.+?)`", said[1]), said[0])
    return cell
