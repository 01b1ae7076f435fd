"""Sources that are kept as text, and blanks that keep their shape."""

import os

import jupytext
import nbformat
import pytest

from fairmark.notebook.blueprint import grade_id
from tests.grading.judged.courses import course, grade_class, judged, lost

CELLS = [
    "md:# Sums",
    "### READ ONLY\nimport helper\nxs = [1, 2, 3]",
    "total = sum(\n    helper.twice(x) for x in xs\n)  ### BLANK",
    judged("check", 2, "assert total > 0", "same_as_solution(total)"),
    "md:Why is it even?",
    "md:### BEGIN SOLUTION --points 1\nEvery one of its terms is even.\n### END SOLUTION",
]
HELPER = "# %%\ndef twice(x):\n    return 2 * x\n"
BARE = {"jupytext": {"notebook_metadata_filter": "-all"}}


def as_text(folder, form, metadata=None):
    room = course(folder, CELLS, support={"helper.py": HELPER, "notes.md": "```python\nprint(1)\n```\n"})
    notebook = nbformat.read(room.source, 4)
    notebook.metadata.update(metadata or {})
    path = room.source.with_suffix("." + form.partition(":")[0])
    jupytext.write(notebook, path, fmt=form)
    return room, path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def ids(room):
    return [grade_id(cell) for cell in nbformat.read(room.release, 4).cells if grade_id(cell)]


@pytest.mark.parametrize(
    ("form", "metadata"), [("py:percent", None), ("py:percent", BARE), ("md", BARE), ("md:myst", None)]
)
def test_it_is_a_source_like_any_other(tmp_path, form, metadata):
    room, path = as_text(tmp_path, form, metadata)
    room.source.unlink()
    room.run("release", "hw")
    released = {each.name for each in room.release.parent.iterdir() if "selfcheck" not in each.name}
    assert released == {"sheet.ipynb", "helper.py", "notes.md"}
    notebook = room.release.read_text()
    assert '"total = ..."' in notebook
    assert not any(word in notebook for word in ("twice", "terms", "jupytext", "fairmark_line"))
    grade_class(room, {"right": {}, "wrong": {"total": "total = 6"}})
    assert ("check" in lost(room, "right"), lost(room, "wrong")["check"]) == (False, 0)

    before = ids(room)
    edit(path, "Why is it even?", "Say why that is even.")
    room.run("release", "hw", "--force")
    assert ids(room) == before

    edit(path, "assert total > 0", "assert total < 0")
    line = path.read_text().split("\n").index("assert total < 0") + 1
    assert f"{path.name}, line {line}: " in room.refusal("release", "hw", "--force")
    edit(path, "--points 2", "--pints 2")
    assert f"{path.name}, line {line - 1}: --pints" in room.refusal("release", "hw", "--force")


def test_of_a_pair_the_later_counts_and_the_text_is_never_released(tmp_path):
    room, path = as_text(tmp_path, "py:percent", {"jupytext": {"formats": "ipynb,py:percent"}})
    room.run("release", "hw")
    before = ids(room)
    edit(path, "--points 2", "--points 5")
    os.utime(room.source, (0, 0))
    assert "worth 6 points" in room.run("release", "hw", "--force")
    assert ids(room) == before and not (room.release.parent / path.name).exists()
    os.utime(path, (0, 0))
    room.source.touch()
    assert "worth 3 points" in room.run("release", "hw", "--force")


def test_text_that_jupytext_cannot_read_is_named(tmp_path):
    room, path = as_text(tmp_path, "md:myst")
    room.source.unlink()
    edit(path, "kernelspec:", "kernelspec: [")
    assert "jupytext cannot read" in room.refusal("release", "hw")


@pytest.mark.parametrize(
    "source", ["if x:  ### BLANK\n    y = 1", "x = 1; y = 2  ### BLANK", "### BLANK\nx = 1"]
)
def test_a_blank_that_is_on_no_statement_of_its_own_is_refused(tmp_path, source):
    assert "line 1: `### BLANK` goes at the end" in course(tmp_path, [source]).refusal("release", "hw")


@pytest.mark.parametrize("marker", ["### BLANK  # noqa", "### BLANK: x = ...", "## BLANK", "### blank"])
def test_a_misspelt_blank_is_not_released(tmp_path, marker):
    assert "would be released with the marker" in course(tmp_path, [f"x = 1  {marker}"]).refusal(
        "release", "hw"
    )


def test_a_copy_of_the_text_is_not_released_and_notes_are_no_notebook(tmp_path):
    notes = "Run each `%%judge` cell, below BEGIN SOLUTION.\n\n```python\nx\n```\n"
    room = course(tmp_path, CELLS, support={"helper.py": HELPER, "sheet.md": notes})
    assert "worth 3 points" in room.run("release", "hw")
    room.source.with_name("sheet.py~").write_text("x = 1  ### BLANK\n")
    assert "sheet.py~ would be released" in room.refusal("release", "hw", "--force")
