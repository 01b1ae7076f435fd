"""What the last judged cell's copy writes is gone too, though no later cell needs the process."""

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_notebook

from tests.classroom import KERNEL
from tests.grading.judged.courses import SETUP, cells_of, course, judged, solved

SECRET = "scored-input"
KEEPS_IT = (
    "open('a.svg', 'w').write('blank')\ndef size(x):\n    open('a.svg', 'w').write(x)\n    return len(x)"
)


@pytest.mark.parametrize("shown_by", ["picture", "next-notebook"])
def test_a_scored_input_cannot_be_kept_in_a_file(tmp_path, shown_by):
    test = judged("test-size", 1, hidden=f"same_as_solution(size('{SECRET}'))")
    room = course(tmp_path, [SETUP, solved("size", "def size(x):\n    return len(x)"), test])
    if shown_by == "next-notebook":
        later = new_notebook(cells=cells_of(["print(open('a.svg').read())"]), metadata={"kernelspec": KERNEL})
        nbformat.write(later, room.source.with_name("then.ipynb"))
    room.run("release", "hw", "--skip-audit")
    notebook = room.filled({"size": KEEPS_IT})
    if shown_by == "picture":
        notebook.cells.append(new_markdown_cell("![mine](a.svg)"))
    else:
        room.hand_in("s01", room.release.with_name("then.ipynb").read_bytes(), "then.ipynb")
    room.hand_in("s01", notebook)
    room.grade()
    assert room.cells("s01")["test-size"]["score"] == 1
    shown = (room.graded("s01") / ("a.svg" if shown_by == "picture" else "then.ipynb")).read_text()
    assert "blank" in shown and SECRET not in shown
