"""Importing nbgrader without the slow imports that it brings along and grading never uses."""

from __future__ import annotations

import gc
import importlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

_ARCHIVES = "setuptools.archive_util"


def import_nbgrader() -> None:
    """Call it first, in a program of our own or a cluster's worker."""
    if "nbgrader" in sys.modules:
        return
    # jsonschema would spend two seconds on a grammar for IRIs, which no notebook schema uses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # All of setuptools would be loaded for three functions that only `nbgrader zip_collect` calls.
    stand_in = ModuleType(_ARCHIVES)
    for name in ("unpack_archive", "unpack_tarfile", "unpack_zipfile"):
        setattr(stand_in, name, partial(_call_real, name))
    sys.modules.setdefault(_ARCHIVES, stand_in)
    try:
        with lasting_imports():
            importlib.import_module("nbgrader")
    finally:
        if sys.modules[_ARCHIVES] is stand_in:
            del sys.modules[_ARCHIVES]


@contextmanager
def lasting_imports() -> Iterator[None]:
    """What imports create lives to the end, so looking for garbage in it, now or later, only takes time."""
    before = len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > before:
            gc.freeze()
        gc.enable()


def _call_real(name: str, *args: Any, **kwargs: Any) -> Any:
    return getattr(importlib.import_module(_ARCHIVES), name)(*args, **kwargs)
