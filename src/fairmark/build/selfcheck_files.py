"""The self-check that a release carries: our marking code, and public examples as data.

It is three files and no folder, as Colab uploads only files.
"""

from __future__ import annotations

import io
import json
import math
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairmark import checks
from fairmark.checks.cells.key import store, text_digest
from fairmark.checks.cells.options import cells_named
from fairmark.checks.exercises import key
from fairmark.grading.bundle import Bundle
from fairmark.grading.inert_selfcheck import CODE, DATA, MODULE
from fairmark.grading.judged.notebook import Solutions
from fairmark.judge.graders import Graders

_LONGEST_WAIT = 120  # seconds, for a course whose cells have no time limit
_CHECKS = Path(checks.__file__).parent

_RELEASED = f'''\
"""Checks your answers on public examples. Keep it, {CODE} and {DATA} beside the notebook."""

import sys
from pathlib import Path

_code, _data = (Path(__file__).resolve().with_name(name) for name in ("{CODE}", "{DATA}"))
if not (_code.exists() and _data.exists()):
    raise ImportError("Put {CODE} and {DATA} from the assignment beside this notebook.")
sys.path.append(str(_code))

from _selfcheck.cells.tools import grader_file, plotted, printed, rerun, same_as_solution
from _selfcheck.variants import variant
from _selfcheck.selfcheck.start import start

_checker = start(_data.read_bytes())
check, ready, summary = _checker.check, _checker.ready, _checker.summary
'''


def selfcheck_files(graders: Graders, exercises: list[str], cells: Sequence[Any] = ()) -> dict[str, bytes]:
    """`cells` is from `public_cells`."""
    count = math.lcm(*(len(graders.variants_of(name)) for name in exercises))
    by_variant = []
    for number in range(count):
        for name in exercises:
            graders.key(name, number)  # reports a broken grader in one line
        by_variant.append([graders.find(name, number)._public_key(graders.seed) for name in exercises])
    stored = key.store(by_variant[0])
    differing = [
        [
            new
            for new, old in zip(key.store(keys)["exercises"], stored["exercises"], strict=True)
            if new != old
        ]
        for keys in by_variant
    ]
    stored |= {"variants": differing} if any(differing) else {}
    stored |= {"judged": cells} if cells else {}
    return {MODULE: _RELEASED.encode(), CODE: _marking_code(), DATA: json.dumps(stored).encode()}


def public_cells(bundle: Bundle, solutions: Solutions) -> list[dict[str, Any]]:
    """What the self-check knows of each `%%judge` cell: its public part, with the solution's results."""
    cells = []
    for blueprint in bundle.blueprints:
        for cell in (cell for cell in blueprint.cells if cell.judged):
            each = [
                solutions[blueprint.name, number].cells[cell.name]
                for number in range(blueprint.variant_count)
            ]
            judged, keys = each[0], [store(one.public) for one in each]
            subjects = sorted(name for _, name in judged.plan.subjects if name in judged.key.students)
            recorded = [name for name in cells_named(cell.source) if name in blueprint.named]
            cells.append(
                {
                    "digest": text_digest(cell.public),
                    "notebook": blueprint.name,
                    "key": keys[0],
                    "variants": keys if any(other != keys[0] for other in keys) else [],
                    "subjects": subjects,
                    "stubs": [text_digest(blueprint.named[name].source) for name in judged.plan.tested_cells],
                    "recorded": {name: blueprint.named[name].cell_id for name in recorded},
                    "has_hidden": cell.public != cell.source,
                    "seconds": min(bundle.policy.cell_seconds, _LONGEST_WAIT),
                }
            )
    return cells


def _marking_code() -> bytes:
    """Undated and uncompressed, so that the same source always gives the same bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in sorted(_CHECKS.rglob("*.py")):
            name = f"_selfcheck/{path.relative_to(_CHECKS).as_posix()}"
            archive.writestr(zipfile.ZipInfo(name), path.read_bytes())
    return data.getvalue()
