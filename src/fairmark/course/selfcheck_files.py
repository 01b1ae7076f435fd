"""The self-check that a release carries: our marking code, and public examples as data.

It is three files and no folder, as Colab uploads only files.
"""

from __future__ import annotations

import io
import json
import re
import zipfile
from pathlib import Path

from fairmark.core import key
from fairmark.judge.graders import Graders

MODULE, CODE, DATA = FILES = ("selfcheck.py", "selfcheck.pyz", "selfcheck.json")
_PACKAGE = Path(__file__).parents[1]
_MODULES = {
    "core": "compare constants diagnosis errors key mark_function mark_question proxy results show "
    "verdict wire",
    "student": "answers selfcheck watch",
}
_AUTHORS_IMPORT = re.compile(r"^from fairmark import selfcheck\b", re.MULTILINE)

_RELEASED = f'''\
"""Checks your answers on public examples. Keep it, {CODE} and {DATA} beside the notebook."""

import json
import sys
from pathlib import Path

_code, _data = (Path(__file__).resolve().with_name(name) for name in ("{CODE}", "{DATA}"))
if not (_code.exists() and _data.exists()):
    raise ImportError("Put {CODE} and {DATA} from the assignment beside this notebook.")
sys.path.append(str(_code))

from _selfcheck.core.key import load
from _selfcheck.student.selfcheck import SelfCheck

_keys = {{public.key.name: public for public in load(json.loads(_data.read_bytes()))}}
_checker = SelfCheck(lambda: _keys)
check, ready, summary = _checker.check, _checker.ready, _checker.summary
'''

# What a notebook imports in grading, where the judge does the checking.
INERT = {
    MODULE: b"""\
stopped = set()
def check(name): pass
def ready(*exercises): return stopped.isdisjoint(exercises)
def summary(*exercises): pass
"""
}


def skip_experiments(exercise: str) -> str:
    """A cell that spares later ones from hanging or crashing on an answer that has already done so."""
    return f"__import__('selfcheck').stopped.add({exercise!r})"


def for_students(source: str) -> str:
    """A cell that imports the release's own self-check in place of the instructor's."""
    return _AUTHORS_IMPORT.sub("import selfcheck", source)


def selfcheck_files(graders: Graders, exercises: list[str]) -> dict[str, bytes]:
    for name in exercises:
        graders.key(name)  # reports a broken grader in one line
    stored = key.store([graders.find(name)._public_key(graders.seed) for name in exercises])
    return {MODULE: _RELEASED.encode(), CODE: _marking_code(), DATA: json.dumps(stored).encode()}


def _marking_code() -> bytes:
    """Undated and uncompressed, so that the same source always gives the same bytes."""
    names = [
        f"{package}/{module}.py"
        for package, modules in _MODULES.items()
        for module in ("__init__", *modules.split())
    ]
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(zipfile.ZipInfo("_selfcheck/__init__.py"), b"")
        for name in names:
            archive.writestr(zipfile.ZipInfo(f"_selfcheck/{name}"), (_PACKAGE / name).read_bytes())
    return data.getvalue()
