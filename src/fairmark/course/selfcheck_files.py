"""The self-check that a release carries: copies of a few of our modules, and public examples as data."""

from __future__ import annotations

import json
import re
from pathlib import Path

from fairmark.core import key
from fairmark.judge.graders import Graders

FOLDER = "selfcheck"
DATA_FILE = f"{FOLDER}/examples.json"
_PACKAGE = Path(__file__).parents[1]
_MODULES = {
    "core": "compare diagnosis errors key mark_function mark_question proxy results show verdict wire",
    "student": "answers selfcheck watch",
}
_AUTHORS_IMPORT = re.compile(r"^from fairmark import selfcheck\b", re.MULTILINE)

_RELEASED = '''\
"""Checks your answers on public examples. Keep this folder beside the notebook, and do not edit it."""

import json
from functools import cache
from pathlib import Path

from .core.key import load
from .student.selfcheck import SelfCheck


@cache
def _keys():
    stored = json.loads(Path(__file__).with_name("examples.json").read_bytes())
    return {public.key.name: public for public in load(stored)}


_checker = SelfCheck(_keys)
check, ready, summary = _checker.check, _checker.ready, _checker.summary
'''

# What a notebook imports in grading, where the judge does the checking.
INERT = {
    f"{FOLDER}.py": b"""\
stopped = set()
def check(name): pass
def ready(*exercises): return stopped.isdisjoint(exercises)
def summary(*exercises): pass
"""
}


def skip_experiments(exercise: str) -> str:
    """A cell that spares later ones from hanging or crashing on an answer that has already done so."""
    return f"__import__({FOLDER!r}).stopped.add({exercise!r})"


def for_students(source: str) -> str:
    """A cell that imports the release's own self-check in place of the instructor's."""
    return _AUTHORS_IMPORT.sub("import selfcheck", source)


def selfcheck_files(graders: Graders, exercises: list[str]) -> dict[str, bytes]:
    for name in exercises:
        graders.key(name)  # reports a broken grader in one line
    stored = key.store([graders.find(name)._public_key(graders.seed) for name in exercises])
    files = {f"{FOLDER}/__init__.py": _RELEASED.encode(), DATA_FILE: json.dumps(stored).encode()}
    for package, modules in _MODULES.items():
        for module in ("__init__", *modules.split()):
            files[f"{FOLDER}/{package}/{module}.py"] = (_PACKAGE / package / f"{module}.py").read_bytes()
    return files
