"""Reads a graded notebook. nbformat's reader would validate it, which costs more than the whole page."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairmark.notebook.packed_cell import without_packing


@dataclass
class GradedCell:
    cell_type: str
    source: str
    marking: dict[str, Any]  # nbgrader's metadata
    outputs: list[dict[str, Any]]
    attachments: dict[str, dict[str, str]]
    id: str = ""  # the notebook format's own

    @property
    def name(self) -> str:
        return str(self.marking.get("grade_id", ""))


def read_cells(folder: Path, notebook: str) -> list[GradedCell] | None:
    """None if the notebook is absent or damaged."""
    try:
        stored = json.loads((folder / f"{notebook}.ipynb").read_bytes())["cells"]
        # Stock nbgrader keeps the cell that `pack` added, which is no part of the student's work.
        sources = (without_packing(_text(cell["source"])) for cell in stored)
        return [_cell(cell, text) for cell, text in zip(stored, sources, strict=True) if text is not None]
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def _cell(stored: dict[str, Any], source: str) -> GradedCell:
    outputs = [
        {**output, "text": _text(output.get("text", "")), "data": _bundle(output.get("data", {}))}
        for output in stored.get("outputs", [])
    ]
    return GradedCell(
        stored["cell_type"],
        source,
        dict(stored["metadata"].get("nbgrader") or {}),
        outputs,
        {name: _bundle(bundle) for name, bundle in (stored.get("attachments") or {}).items()},
        str(stored.get("id", "")),
    )


def _bundle(stored: dict[str, Any]) -> dict[str, str]:
    return {kind: _text(data) for kind, data in stored.items() if kind.startswith(("text/", "image/"))}


def _text(stored: object) -> str:
    return "".join(map(str, stored)) if isinstance(stored, list) else str(stored)
