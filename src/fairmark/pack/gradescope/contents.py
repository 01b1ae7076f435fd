"""What the zip holds for `run`, besides the files in its folders."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from fairmark.gradebook.decisions import Decision, GroupKey
from fairmark.grading.bundle import Bundle

# A pickle, as a cluster's workers are sent. It needs no version: the zip holds the fairmark that wrote it.
CONTENTS_FILE = "contents.pickle"

# The zip's folders.
COURSE = "course"  # graders/, reference/ and the allowed data
SUPPORT = "support"  # what lies beside a notebook when it is graded
SELFCHECK = "selfcheck"  # what students also have beside it
SOLUTION = "solution"  # a submission that must get full marks
PLUGINS = "plugins"  # the modules of the course's own preprocessors


@dataclass
class Contents:
    bundle: Bundle  # with no files in it
    config: dict[str, dict[str, Any]]  # the little of nbgrader's configuration that the bundle lacks
    dropped: list[tuple[str, str]]  # the cells that count for no one, by notebook and grade id
    decisions: dict[GroupKey, Decision]  # those that had been made when it was packed

    def points(self, automatic: bool) -> dict[tuple[str, str], float]:
        """The worth of each test cell, or else of each cell that a person marks, by notebook and grade id."""
        return {
            (blueprint.name, name): points
            for blueprint in self.bundle.blueprints
            for name, points in blueprint.points.items()
            if (blueprint.named[name].role == "test") == automatic
            and (blueprint.name, name) not in self.dropped
        }

    def title(self, notebook: str, cell: str) -> str:
        return f"{notebook}: {cell}" if len(self.bundle.blueprints) > 1 else cell
