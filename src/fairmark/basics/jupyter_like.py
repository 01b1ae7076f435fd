"""For an IPython shell that stands in for a Jupyter kernel."""

from __future__ import annotations

import sys


class KernelToPandas:
    """pandas looks for a shell's `kernel` as it loads. Without one, it cuts printed tables to 80 columns.

    Other libraries are not shown it, since they would go on to use it.
    """

    @property
    def kernel(self) -> None:
        if not sys._getframe(1).f_globals.get("__name__", "").startswith("pandas."):
            raise AttributeError("this shell has no kernel")
