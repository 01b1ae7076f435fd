"""Reading a judged cell's key from a `selfcheck.json` of format 2."""

from __future__ import annotations

import random
from dataclasses import asdict
from typing import Any

from ..observe.chance import SEEDS
from ..source import flow
from ..values import wire
from .part import Part

_UNCHANGED = ("name", "points", "source", "students", "ends_in_score", "points_by_line")


def upgraded(old: dict[str, Any]) -> dict[str, Any]:
    part = Part(
        old["name"],
        old["source"],
        answers=old["students"],
        setup=old["prelude"],
        lasting=_bound_by(old["exports"]),
        forbid=old["forbid"],
        may_use_forbidden=old["may_use_forbidden"],
        chance=_seeded_by(old["name"]),
        goes_on=any(each["points"] is not None for each in old["comparisons"]),
        compares_prints=True,
    )
    return {
        **{name: old[name] for name in _UNCHANGED},
        "parts": [asdict(part)],
        "comparisons": [_with_tree(each) for each in old["comparisons"]],
        "calls": [_with_tree(each) for each in old["calls"]],
    }


def _with_tree(record: dict[str, Any]) -> dict[str, Any]:
    return {"tree" if name == "value" else name: value for name, value in record.items()}


def _bound_by(sources: list[str]) -> list[str]:
    return [name for source in sources for each in flow.statements(source) for name in each.binds]


def _seeded_by(cell: str) -> dict[str, Any]:
    """In that format, the generators were seeded by the cell's name."""
    import numpy as np

    source = random.Random(cell)
    python = random.Random(source.getrandbits(64))
    numpy = np.random.RandomState(source.getrandbits(32))
    states = {"random": python.getstate(), "numpy.random": numpy.get_state(legacy=False)}
    return {name: wire.encode(state) for name, state in {**states, SEEDS: source.getstate()}.items()}
