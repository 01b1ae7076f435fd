"""Which files of graders/ and reference/ one assignment's marks depend on.

Those folders serve the whole course, and writing next week's graders must not hold back last week's marks.
Importing them would tell exactly, but reading marks runs no code. So this goes by the words in the files,
and takes too many files where it cannot be sure.
"""

from __future__ import annotations

import re
from pathlib import Path

from fairmark.course.folder import CONFIG_FILE, Course
from fairmark.notebook.blueprint import InstructorCell

_FOLDERS = ("graders", "reference")
_WORD = re.compile(r"\w+")
_NAMED_FILE = re.compile(r"""grader_file\(\s*["']([^"'{}]+)["']\s*\)""")
# Signs that code finds files or modules by names that it works out as it runs.
_READS_DATA = {"__file__", "__path__", "grader_file", "resources", "pkgutil", "open", "Path"}
_IMPORTS_BY_NAME = {"import_module", "__import__", "runpy", "exec"}


def grader_files(course: Course, tests: list[InstructorCell]) -> dict[str, list[tuple[str, Path]]]:
    """For each of the two folders, its files that these judged tests may use, each with its name."""
    files = [file for folder in _FOLDERS for file in files_in(course, folder)]
    # A grader may also import a module that lies beside the two folders.
    files += [(path.name, path) for path in sorted(course.root.glob("*.py")) if path.name != CONFIG_FILE]
    code = {name: path.read_text(errors="replace") for name, path in files if name.endswith(".py")}
    words_in = {name: set(_WORD.findall(text)) for name, text in code.items()}
    text = "\n".join(test.source for test in tests)
    words = set(_WORD.findall(_NAMED_FILE.sub("", text)))
    graders = [name for name in code if name.startswith("graders/")]
    used: set[str] = set()
    for exercise in filter(None, (test.exercise for test in tests)):
        used.update([name for name in graders if exercise in code[name]] or graders)
        words.add("graders")
    while True:
        words = words.union(*(words_in[name] for name in used))
        # Importing any part of a package runs its __init__.py.
        words.update(part for name in used for part in name.split("/")[:-1])
        more = {name for name in code if _module(name) in words or words & _IMPORTS_BY_NAME}
        if more <= used:
            break
        used |= more
    # Any code may read data, as np.load does, once it can tell where the folder is.
    all_data = words & _READS_DATA or any(
        "graders/" in code[name] or "reference/" in code[name] for name in used
    )
    named = [Path("graders", name) for name in _NAMED_FILE.findall(text)]
    chosen = [
        (name, path)
        for name, path in files
        if name in used or (all_data and name not in code) or any(map(Path(name).is_relative_to, named))
    ]
    in_reference = [file for file in chosen if file[0].startswith("reference/")]
    return {"graders": [file for file in chosen if file not in in_reference], "reference": in_reference}


def files_in(course: Course, name: str) -> list[tuple[str, Path]]:
    """The files of a folder of the course, by their names from its top. None if it lies elsewhere."""
    top = course.root / name
    if name.startswith("~") or ".." in top.parts or course.root not in top.parents:
        return []
    paths = sorted(path for path in (top, *top.rglob("*")) if path.is_file())
    return without_litter({path.relative_to(top.parent).as_posix(): path for path in paths})


def without_litter(files: dict[str, Path]) -> list[tuple[str, Path]]:
    """Less what Python, editors and file browsers leave in a folder."""
    return [(name, path) for name, path in files.items() if not re.search(r"/\.|^\.|~$|__pycache__", name)]


def _module(name: str) -> str:
    """The word that an import of this file must have in it."""
    return Path(name.removesuffix("/__init__.py")).stem
