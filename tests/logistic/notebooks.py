"""Read the instructor's notebooks, and run their experiments on the reference."""

import contextlib
import io
import json
import os
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import reference
from scripts.course_figures import beside_the_notebook, code_cells, run

ROOT = Path(__file__).parents[2]
NOTEBOOKS = {
    "ps1": ROOT / "source/ps1/fitting_a_line.ipynb",
    "ps2": ROOT / "source/ps2/images_as_vectors.ipynb",
}
REFERENCE = {name: getattr(reference, name) for name in reference.__all__}


def cells(assignment):
    """Each marked cell's source, kind and nbgrader metadata, by id."""
    return {
        cell["id"]: SimpleNamespace(
            source="".join(cell["source"]), kind=cell["cell_type"], **cell["metadata"]["nbgrader"]
        )
        for cell in json.loads(NOTEBOOKS[assignment].read_text(encoding="utf-8"))["cells"]
        if "nbgrader" in cell["metadata"]
    }


def run_experiments(assignment):
    """What each of the instructor's cells printed, displayed and bound in grading, by id.

    Each runs alone, with the reference for answers, so none can lean on a cell above it.
    """
    ran = {}
    with beside_the_notebook(assignment) as live, mock.patch.dict(os.environ, NBGRADER_EXECUTION="autograde"):
        for marking, source in code_cells(assignment):
            if marking["locked"]:
                names = dict(REFERENCE)
                with (
                    mock.patch.object(live, "display") as display,
                    contextlib.redirect_stdout(io.StringIO()) as printed,
                ):
                    run(source, names)
                shown = [call.args[0] for call in display.call_args_list]
                ran[marking["grade_id"]] = SimpleNamespace(**names, printed=printed.getvalue(), shown=shown)
    return ran
