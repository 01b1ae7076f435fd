"""Runs the cells that the instructor wrote in this repository's notebooks, with the solutions as answers."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

from scripts.course_copy import REPOSITORY

# The names that choose the variant which the text has as its example.
FIRST_VARIANT = {"STUDENT": "", "variant": lambda *_, of: 0}


@contextmanager
def beside_the_notebook(assignment: str) -> Iterator[ModuleType]:
    """Lets the assignment's support modules be imported, and yields the one that shows its figures."""
    with (
        mock.patch.object(sys, "path", [str(REPOSITORY / "source" / assignment), *sys.path]),
        mock.patch.object(sys, "dont_write_bytecode", True),
    ):
        yield import_module("live")


def code_cells(assignment: str) -> Iterator[tuple[dict[str, Any], str]]:
    """The nbgrader metadata and the text of each marked code cell that is not a test."""
    (path,) = (REPOSITORY / "source" / assignment).glob("*.ipynb")
    for cell in json.loads(path.read_bytes())["cells"]:
        marking = cell["metadata"].get("nbgrader")
        if cell["cell_type"] == "code" and marking and not marking["grade"]:
            yield marking, "".join(cell["source"])


def run(source: str, names: dict[str, Any]) -> None:
    """Run a cell as if every exercise had passed its check."""
    names["selfcheck"] = SimpleNamespace(ready=lambda *_: True, summary=lambda: None)
    names.update(FIRST_VARIANT)
    exec(source.replace("from fairmark import selfcheck", ""), names)
