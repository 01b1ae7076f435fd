"""What happens to notebooks on their way to being handed in. Each function damages one cell, in place."""

import copy

from nbformat.v4 import new_code_cell, new_markdown_cell


def find(notebook, name):
    """Through a private key, which outlasts the loss of metadata and ids."""
    return next((i for i, cell in enumerate(notebook.cells) if cell.get("was") == name), None)


def labelled(notebook):
    for cell in notebook.cells:
        cell["was"] = cell.metadata.get("nbgrader", {}).get("grade_id")
    return notebook


def duplicate(notebook, at):
    notebook.cells.insert(at + 1, copy.deepcopy(notebook.cells[at]))


def delete(notebook, at):
    del notebook.cells[at]


def to_top(notebook, at):
    notebook.cells.insert(0, notebook.cells.pop(at))


def to_end(notebook, at):
    notebook.cells.append(notebook.cells.pop(at))


def retype(notebook, at):
    """The same text in a new, unmarked cell."""
    old = notebook.cells[at]
    make = new_code_cell if old.cell_type == "code" else new_markdown_cell
    notebook.cells[at] = make(old.source)
    notebook.cells[at]["was"] = old.was


def to_markdown(notebook, at):
    notebook.cells[at].cell_type = "markdown"


def to_code(notebook, at):
    notebook.cells[at].cell_type = "code"


def gut(notebook, at):
    notebook.cells[at].source = "assert True"


def add_import(notebook, at):
    notebook.cells[at].source = f"import operator\n{notebook.cells[at].source}"


def lose_key(notebook, at):
    marking = notebook.cells[at].metadata.get("nbgrader", {})
    for key in ("points", "checksum", "grade"):
        marking.pop(key, None)


def lose_id(notebook, at):
    notebook.cells[at].metadata.get("nbgrader", {}).pop("grade_id", None)


def old_schema(notebook, at):
    notebook.cells[at].metadata.get("nbgrader", {}).update(schema_version=1)


def scratch_cell(notebook, at):
    notebook.cells.insert(at, new_code_cell("scratch = 1\nprint(scratch)"))


def lose_metadata(notebook, at):
    for cell in notebook.cells:
        cell.metadata = {}


def lose_everything(notebook, at):
    lose_metadata(notebook, at)
    for cell in notebook.cells:
        cell.pop("id", None)


def crlf(notebook, at):
    for cell in notebook.cells:
        cell.source = cell.source.replace("\r\n", "\n").replace("\n", "\r\n")


def colab(notebook, at):
    notebook.metadata = {
        "colab": {"provenance": []},
        "kernelspec": {"name": "elsewhere"},
        "widgets": {"a": 1},
    }
    notebook.nbformat_minor = 0
    for number, cell in enumerate(notebook.cells):
        cell.metadata = {**cell.metadata, "id": cell.pop("id", f"c{number}"), "collapsed": "odd"}


ANY = [duplicate, to_top, to_end, retype, lose_key, lose_id, old_schema, scratch_cell]
WHOLE = [lose_metadata, lose_everything, crlf, colab]
BY_CELL = {
    "setup": [*ANY, delete, to_markdown, add_import],
    "essay": [*ANY, to_code],
    **{name: [*ANY, to_markdown] for name in ("double", "square", "root")},
    **{
        f"{name}-check": [*ANY, delete, to_markdown, gut, add_import] for name in ("double", "square", "root")
    },
}
