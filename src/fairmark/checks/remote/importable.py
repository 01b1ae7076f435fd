"""What the student's process can import for itself, and so need not be sent."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any, NamedTuple

from ..observe.watch import is_installed

_OUR_PACKAGE = __name__.split(".")[0]


class LibraryName(NamedTuple):
    module: str
    name: str  # with dots for a method, and empty for the module itself


def library_name(value: Any) -> LibraryName | None:
    """The module and name under which the student's process can import the same thing."""
    if isinstance(value, ModuleType):
        module = value.__name__
        name = ""
    elif callable(value):
        owner = getattr(value, "__objclass__", value)  # `str.lower` has no module of its own
        module = getattr(owner, "__module__", None) or "numpy"  # and nor has a ufunc
        name = getattr(value, "__qualname__", None) or getattr(value, "__name__", "")
    else:
        return None
    if not _is_library(module):
        return None
    imported: Any = sys.modules[module]
    for part in name.split("."):
        if part:
            imported = getattr(imported, part, None)
    return LibraryName(module, name) if imported is value else None


def _is_library(module: str) -> bool:
    """Whether a module is imported here, and belongs to Python or to an installed library."""
    home = sys.modules.get(module)
    if home is None or module.split(".")[0] in (_OUR_PACKAGE, "__main__"):
        return False
    if module in sys.builtin_module_names:
        return True
    return is_installed(getattr(home, "__file__", None) or "")
