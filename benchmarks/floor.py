"""The least that grading a class could cost: a bare fork and `exec` of each student's cells.

There is no sandbox, shell, score or saved notebook. It prints the CPU seconds of all the forks together.
"""

from __future__ import annotations

import gc
import io
import json
import os
import resource
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any


def code_cells(path: Path) -> list[tuple[str, bool]]:
    """Each one's text, and whether it is an answer."""
    cells = [cell for cell in json.loads(path.read_text())["cells"] if cell["cell_type"] == "code"]
    return [("".join(c["source"]), c["metadata"].get("nbgrader", {}).get("solution", False)) for c in cells]


def show() -> None:
    """Draws the picture that a notebook would hold."""
    pyplot = sys.modules["matplotlib.pyplot"]
    pyplot.savefig(io.BytesIO(), format="png", bbox_inches="tight")
    pyplot.close("all")


def main(root: Path) -> None:
    given = code_cells(root / "source" / "hw" / "sheet.ipynb")
    first_answer = [is_answer for _, is_answer in given].index(True)
    names: dict[str, Any] = {}
    for source, _ in given[:first_answer]:
        exec(source, names)
        if "plt" in names:
            names["plt"].show = show
    classes = []
    for path in sorted(root.glob("submitted/*/hw/sheet.ipynb")):
        pairs = zip(given, code_cells(path), strict=True)
        classes.append(
            [own if is_answer else source for (source, is_answer), (own, _) in pairs][first_answer:]
        )
    run(classes[0], dict(names))  # loads what the libraries load on first use
    gc.freeze()
    before = cpu()
    for sources in classes:
        if os.fork() == 0:
            run(sources, names)
            os._exit(0)
        os.wait()
    print(cpu() - before)


def run(sources: list[str], names: dict[str, Any]) -> None:
    for source in sources:
        with suppress(Exception):
            exec(source, names)


def cpu() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


if __name__ == "__main__":
    course = Path(sys.argv[1]).resolve()
    os.environ.update(MPLBACKEND="agg", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(course)
