"""The blocks of docs/tutorial.md, as a reader would use them."""

import re
from pathlib import Path

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

PAGE = Path(__file__).parents[2] / "docs" / "tutorial.md"
KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}


def blocks():
    """Each fenced block's label and text."""
    return re.findall(r"^```([\w ]+)\n(.*?)\n```$", PAGE.read_text(), re.MULTILINE | re.DOTALL)


def notebook():
    makers = {"markdown": new_markdown_cell, "python": new_code_cell}
    cells = [makers[label](text) for label, text in blocks() if label in makers]
    for number, cell in enumerate(cells, start=1):
        cell.id = f"cell-{number}"
    return new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
