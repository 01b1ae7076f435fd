"""The self-check that a release carries: our marking code, and public examples as data.

It is three files and no folder, as Colab uploads only files.
"""

from __future__ import annotations

import io
import json
import re
import zipfile
from pathlib import Path

from fairmark import checks
from fairmark.checks import key
from fairmark.grading.inert_selfcheck import CODE, DATA, MODULE
from fairmark.judge.graders import Graders

_CHECKS = Path(checks.__file__).parent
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

from _selfcheck.key import load
from _selfcheck.selfcheck import SelfCheck

_keys = {{public.key.name: public for public in load(json.loads(_data.read_bytes()))}}
_checker = SelfCheck(lambda: _keys)
check, ready, summary = _checker.check, _checker.ready, _checker.summary
'''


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
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path in sorted(_CHECKS.rglob("*.py")):
            name = f"_selfcheck/{path.relative_to(_CHECKS).as_posix()}"
            archive.writestr(zipfile.ZipInfo(name), path.read_bytes())
    return data.getvalue()
