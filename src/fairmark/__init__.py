"""Fair grading of notebook assignments, built on nbgrader.

The public names load on first use, so that a student's process and `--help` import nothing they do not need.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairmark.authoring.exercise import Call, Exercise
    from fairmark.authoring.graded import for_each_variant
    from fairmark.authoring.question import Question, as_array
    from fairmark.checks.observe.outcome import Wrong
    from fairmark.plugin import configure

__version__ = "0.5.0"
__all__ = ["Call", "Exercise", "Question", "Wrong", "as_array", "configure", "for_each_variant"]

_HOMES = {
    "Call": "authoring.exercise",
    "Exercise": "authoring.exercise",
    "Question": "authoring.question",
    "Wrong": "checks.observe.outcome",
    "as_array": "authoring.question",
    "configure": "plugin",
    "for_each_variant": "authoring.graded",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairmark' has no attribute {name!r}")
    return getattr(import_module(f"fairmark.{_HOMES[name]}"), name)
