"""How closely an answer must agree with the expected value."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Tolerance:
    """How closely an answer must agree."""

    rtol: float = 1e-6
    atol: float = 1e-9
    order: bool = True  # whether a table's rows, or the outermost list's items, must be in the same order
    exact_type: bool = False
