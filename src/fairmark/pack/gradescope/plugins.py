"""Taking a course's own preprocessors along, without the rest of its configuration."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import Any

from traitlets.utils.importstring import import_item

from fairmark.basics.errors import FairmarkError
from fairmark.basics.files import Files
from fairmark.course.folder import CONFIG_FILE
from fairmark.course.nbgrader_steps import preprocessor_classes
from fairmark.grading.plan import Plan


def preprocessors_of(plan: Plan) -> tuple[dict[str, dict[str, Any]], Files]:
    """The configuration that names them and sets them up, and the course's modules that they need."""
    if not plan.preprocessors.around_the_run:
        return {}, {}
    config: dict[str, dict[str, Any]] = {"Autograde": {}}
    for setting in ("sanitize_preprocessors", "autograde_preprocessors"):
        steps = preprocessor_classes(getattr(plan.preprocessors.converter, setting))
        config["Autograde"][setting] = list(map(_dotted_name, steps))
        sections = {base.__name__ for step in steps for base in getattr(step, "__mro__", ())}
        config |= {name: dict(plan.course.config[name]) for name in sections & plan.course.config.keys()}
    modules: Files = {}
    for name, module in list(sys.modules.items()):
        stem = name.replace(".", "/")
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            if (path := plan.course.root / file).is_file() and getattr(module, "__file__", "") == str(path):
                modules[file] = path
    return config, modules


def _dotted_name(step: Any) -> str:
    with suppress(AttributeError, ImportError):
        if import_item(name := f"{step.__module__}.{step.__qualname__}") is step:
            return name
    raise FairmarkError(
        f"The preprocessor {getattr(step, '__name__', type(step).__name__)} cannot be imported by name, so "
        f"it cannot be packed. Define it in a module beside {CONFIG_FILE}, and list it as 'module.Name'."
    )
