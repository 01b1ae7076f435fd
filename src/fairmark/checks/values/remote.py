"""Handles. They are not data, and nothing here may send a request to the student's process."""

from __future__ import annotations

from typing import Any

from ..compare import Tolerance, wrong_type
from ..handles import Handle, HandleClass
from .kind import Kind


class RemoteObject(Kind):
    def claims(self, cls: type) -> bool:
        return issubclass(cls, Handle | HandleClass)

    def differs(self, got: Any, expected: Any, tolerance: Tolerance, what: str) -> str:
        return "" if got is expected else wrong_type(got, expected, what)

    def noun(self, value: Any) -> str:
        return "an object"
