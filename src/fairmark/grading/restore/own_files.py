"""Laying out a student's other files as their notebook saw them."""

from __future__ import annotations

from pathlib import PurePosixPath

from fairmark.grading.restore.find import Found


def own_files(names: list[str], found: dict[str, Found], reserved: set[str]) -> dict[str, str]:
    """From each file's name beside the notebook to its name as handed in. `reserved` names are left out.

    What lay beside a notebook in a subfolder moves up with it.
    """
    files = {name: name for name in names}
    folders = {str(PurePosixPath(notebook.file).parent) for notebook in found.values()}
    for folder in sorted(folders - {"."}):
        inside = {name: name.removeprefix(f"{folder}/") for name in names if name.startswith(f"{folder}/")}
        lifted = {short_name: name for name, short_name in inside.items()}
        rest = {name: path for name, path in files.items() if name not in inside}
        files = {**_apart_from(lifted, set(rest)), **rest}
    notebooks = {f"{name}.ipynb" for name in found}
    files = _apart_from(files, reserved)
    return {name: path for name, path in files.items() if _parents(name).isdisjoint(notebooks)}


def _parents(name: str) -> set[str]:
    return set(map(str, PurePosixPath(name).parents))


def _apart_from(files: dict[str, str], taken: set[str]) -> dict[str, str]:
    """Those that can share a folder with the `taken` names."""
    folders = {parent for name in taken for parent in _parents(name)}
    used = taken | folders
    apart = {}
    for name, path in files.items():
        if name not in used and _parents(name).isdisjoint(taken):
            apart[name] = path
    return apart
