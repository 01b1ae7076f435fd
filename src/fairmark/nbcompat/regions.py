"""Removing marked regions from a cell's text, exactly as nbgrader's preprocessors do."""

from __future__ import annotations

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme
from traitlets.config import Config


def public_text(config: Config, source: str) -> str:
    """A cell's text without its hidden tests and mark schemes."""
    cell = NotebookNode(source=source)
    ClearHiddenTests(config=config)._remove_hidden_test_region(cell)
    ClearMarkScheme(config=config, check_attachment_leakage=False)._remove_mark_scheme_region(cell)
    return cell.source
