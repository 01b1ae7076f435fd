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
        lasting=[name for source in old["exports"] for name in flow.names_bound(source)],
        forbid=old["forbid"],
        may_use_forbidden=old["may_use_forbidden"],
        chance=_seeded_by(old["name"]),
        goes_on=any(comparison["points"] is not None for comparison in old["comparisons"]),
        compares_prints=True,
    )
    new = {name: old[name] for name in _UNCHANGED}
    new["parts"] = [asdict(part)]
    new["comparisons"] = [_with_tree(comparison) for comparison in old["comparisons"]]
    new["calls"] = [_with_tree(call) for call in old["calls"]]
    return new


def _with_tree(record: dict[str, Any]) -> dict[str, Any]:
    """In that format, the field `tree` was named `value`."""
    renamed = dict(record)
    if "value" in renamed:
        renamed["tree"] = renamed.pop("value")
    return renamed


def _seeded_by(cell: str) -> dict[str, Any]:
    """In that format, the generators were seeded by the cell's name."""
    import numpy as np

    source = random.Random(cell)
    python = random.Random(source.getrandbits(64))
    numpy = np.random.RandomState(source.getrandbits(32))
    return {
        "random": wire.encode(python.getstate()),
        "numpy.random": wire.encode(numpy.get_state(legacy=False)),
        SEEDS: wire.encode(source.getstate()),
    }
