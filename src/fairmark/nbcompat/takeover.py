"""Putting our own work in place of a converter's loop over notebooks.

nbgrader has no setting for that loop. But it builds the configured exporter just before entering the loop,
and the exporter can replace it. That relies on nbgrader's insides, so each way in which a later nbgrader
could break it ends in an error, and never in nbgrader running a student's code unconfined:

- The loop is renamed: the exporter finds nothing to replace, and says so.
- The loop is kept but no longer called: the exporter refuses every notebook that it is given.
- Our exporter is not used at all: `NoKernel`, which `configure` also sets, refuses to start a kernel.
"""

from __future__ import annotations

from typing import Any

import nbgrader
from jupyter_client.manager import AsyncKernelManager
from nbconvert.exporters import NotebookExporter
from nbgrader.converters.base import NbGraderException

_LOOP = "convert_notebooks"


class Takeover(NotebookExporter):
    """Name a subclass as a converter's `exporter_class`, and its `run` is called in place of the loop."""

    def __init__(self, parent: Any = None, **kwargs: Any) -> None:
        super().__init__(parent=parent, **kwargs)
        self.converter = parent
        if self.applies():
            if not callable(getattr(parent, _LOOP, None)):
                raise _refusal(self.log)
            setattr(parent, _LOOP, self.run)

    def applies(self) -> bool:
        """If not, nbgrader does its own work, with this as a plain exporter."""
        return True

    def run(self) -> None:
        raise NotImplementedError

    def from_notebook_node(self, *args: Any, **kwargs: Any) -> Any:
        if self.applies():
            raise _refusal(self.log)
        return super().from_notebook_node(*args, **kwargs)


class NoKernel(AsyncKernelManager):
    """The kernel manager of the Execute step of `nbgrader autograde`, which should never be reached."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        raise _refusal(self.log)


def _refusal(log: Any) -> NbGraderException:
    text = (
        f"fairmark cannot take this command over from nbgrader {nbgrader.__version__}, so nothing was run. "
        "Use fairmark's own command (`fairmark grade`, `release` or `feedback`), or upgrade fairmark."
    )
    log.error(text)
    return NbGraderException(text)
