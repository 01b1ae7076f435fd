"""Makes nbgrader's own commands, and the formgrader's buttons, use fairmark."""

from typing import Any

# These matter only to a course that goes back to nbgrader's own feedback exporter. It is a whole list
# because nbgrader loads its configuration several times, so an append would repeat.
_FEEDBACK = [
    "nbgrader.preprocessors.GetGrades",
    "nbgrader.preprocessors.ClearHiddenTests",
    "nbgrader.preprocessors.ClearMarkScheme",
    "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
]


def configure(c: Any) -> None:
    """Have nbgrader's `generate_assignment`, `autograde`, `generate_feedback` and `export` use fairmark.

    The formgrader's buttons then do too. fairmark's own commands work without this call.

    Parameters
    ----------
    c : traitlets.config.Config
        The `c` of nbgrader_config.py.

    Examples
    --------
    In nbgrader_config.py::

        import fairmark

        c = get_config()
        fairmark.configure(c)
    """
    c.GenerateAssignment.exporter_class = "fairmark.bridge.commands.Release"
    c.Autograde.exporter_class = "fairmark.bridge.commands.Grade"
    # Should nbgrader ever reach its own Execute step in `autograde`, it gets no kernel to run code in.
    c.Autograde.Exporter.Execute.kernel_manager_class = "fairmark.nbcompat.takeover.NoKernel"
    c.GenerateFeedback.exporter_class = "fairmark.bridge.commands.Feedback"
    c.GenerateFeedback.preprocessors = list(_FEEDBACK)
    c.ExportApp.plugin_class = "fairmark.bridge.commands.CsvExport"
    # A mark scheme may then sit in the read-only cell that asks the question.
    c.ClearMarkScheme.enforce_metadata = False
