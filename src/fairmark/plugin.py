"""Makes nbgrader's own commands, and the formgrader's buttons, use fairmark."""

from typing import Any

# Whole lists of dotted names: nbgrader loads its configuration several times, so an append would repeat.
_FEEDBACK = [
    "nbgrader.preprocessors.GetGrades",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]


def configure(c: Any) -> None:
    """Call this in nbgrader_config.py, with its `c`."""
    c.GenerateAssignment.exporter_class = "fairmark.bridge.commands.Release"
    c.Autograde.exporter_class = "fairmark.bridge.commands.Grade"
    c.ExportApp.plugin_class = "fairmark.bridge.commands.CsvExport"
    c.GenerateFeedback.preprocessors = list(_FEEDBACK)
    # A mark scheme may then sit in the read-only cell that asks the question.
    c.ClearMarkScheme.enforce_metadata = False
