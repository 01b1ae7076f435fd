"""The right values of each variant, which grading keeps for markers. Students never see them."""

from __future__ import annotations

import json

from fairmark.basics.writing import replacing_file
from fairmark.course.folder import Course

FORMAT = 1
FILE = "variants.json"  # in Course.state()

RightValues = dict[str, list[tuple[str, str]]]  # by test: what is compared, and its value, as text
ByVariant = dict[str, RightValues]  # under `variant_key`


def variant_key(notebook: str, number: int) -> str:
    return f"{notebook}/{number}"


def read_right_values(course: Course, assignment: str) -> ByVariant:
    """Without the file, markers see none until the next regrade."""
    try:
        stored = json.loads((course.state(assignment) / FILE).read_bytes())
        return stored["variants"] if stored["format"] == FORMAT else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def add_right_values(course: Course, assignment: str, values: ByVariant) -> None:
    stored = {"format": FORMAT, "variants": read_right_values(course, assignment) | values}
    with replacing_file(course.state(assignment) / FILE) as file:
        file.write(json.dumps(stored).encode())
