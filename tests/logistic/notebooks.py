"""Read the instructor's notebooks, and run their experiments on the reference."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import matplotlib.pyplot as plt

import reference

ROOT = Path(__file__).parents[2]
NOTEBOOKS = {
    "ps1": ROOT / "source/ps1/fitting_a_line.ipynb",
    "ps2": ROOT / "source/ps2/images_as_vectors.ipynb",
}


def cells(assignment):
    """Each cell's source, kind and nbgrader metadata, by id."""
    return {
        cell["id"]: SimpleNamespace(
            source="".join(cell["source"]), kind=cell["cell_type"], **cell["metadata"]["nbgrader"]
        )
        for cell in json.loads(NOTEBOOKS[assignment].read_text(encoding="utf-8"))["cells"]
    }


def run_experiments(assignment):
    """The names left by the instructor's cells, with the reference in place of the answers."""
    names = {name: getattr(reference, name) for name in reference.__all__}
    names["selfcheck"] = SimpleNamespace(ready=lambda *_: True, summary=lambda: None)
    plt.switch_backend("agg")
    with (
        mock.patch.object(sys, "path", [str(NOTEBOOKS[assignment].parent), *sys.path]),
        mock.patch.object(sys, "dont_write_bytecode", True),
        mock.patch.object(plt, "show", lambda: plt.close("all")),
    ):
        for cell in cells(assignment).values():
            if cell.kind == "code" and cell.locked and not cell.grade:
                exec(cell.source.replace("from fairmark import selfcheck", ""), names)
    return SimpleNamespace(**names)
