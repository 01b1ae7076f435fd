"""The share of an nbgrader course's test cells that work with `%%judge` above them, and why the rest do not.

Give it source notebooks, with their solutions. They are copied and RUN, in the sandbox if there is one.
A cell counts only if it is a working test as it stands: the solution passes it, and a blank fails it.
"""

from __future__ import annotations

import argparse
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from fairmark.basics.errors import FairmarkError
from fairmark.nbcompat.quick_import import import_nbgrader

_NAMED = re.compile(r"cell `([\w-]+)`|the cell ([\w-]+) of")
_KERNEL = {"name": "python3", "language": "python", "display_name": "Python 3"}
_LARGEST_SUPPORT = 5 * 2**20


def faults(root: Path, notebook: NotebookNode, judged: set[str]) -> dict[str, str]:
    """What the audit says of each cell, with these ones judged."""
    from fairmark.build.audit import Audit
    from fairmark.build.compile import compile_assignment
    from fairmark.course.folder import Course

    changed = nbformat.from_dict(notebook)
    for cell in changed.cells:
        if cell.metadata.get("nbgrader", {}).get("grade_id") in judged:
            cell.source = f"%%judge\n{cell.source}"
    (root / "source" / "hw" / "sheet.ipynb").write_text(nbformat.v4.writes(changed))
    course = Course.open(root)
    try:
        findings = Audit(course, "hw", compile_assignment(course, "hw")).full()
        problems = [text for _ in range(3) for text in next(findings)[1].problems]
    except FairmarkError as error:
        problems = str(error).split("\n")
        if not _NAMED.search(problems[0]):
            raise
    named = ((_NAMED.search(text), text) for text in problems)
    return {match[1] or match[2]: text for match, text in named if match}


def move_over(path: Path, root: Path) -> dict[str, str]:
    """For each working test, why it cannot be judged. That is empty if it can."""
    notebook = nbformat.read(path, 4)
    notebook.metadata.kernelspec = _KERNEL
    tests = set()
    for cell in notebook.cells:
        if marking := cell.metadata.get("nbgrader"):
            marking.update(schema_version=3, task=marking.get("task", False))
            if cell.cell_type == "code" and marking.get("grade") and not marking.get("solution"):
                tests.add(marking["grade_id"])
    for file in path.parent.rglob("*"):
        if file.is_file() and file.suffix != ".ipynb" and file.stat().st_size < _LARGEST_SUPPORT:
            (copy := root / "source" / "hw" / file.relative_to(path.parent)).parent.mkdir(
                parents=True, exist_ok=True
            )
            shutil.copyfile(file, copy)
    (root / "source" / "hw").mkdir(parents=True, exist_ok=True)
    (root / "nbgrader_config.py").write_text("c = get_config()\nc.Execute.timeout = 15\n")
    working = tests - faults(root, notebook, set()).keys() if tests else set()
    reasons: dict[str, str] = {}
    while left := working - reasons.keys():
        found = {name: text for name, text in faults(root, notebook, left).items() if name in left}
        if not found:
            break
        reasons |= found
    return {name: reasons.get(name, "") for name in sorted(working)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    import_nbgrader()
    counts: Counter[bool] = Counter()
    for source in parser.parse_args().notebooks:
        with tempfile.TemporaryDirectory() as folder:
            try:
                outcome = move_over(source, Path(folder))
            except FairmarkError as refusal:
                print(f"{source}: left out. {refusal}", flush=True)
                continue
        counts.update(not reason for reason in outcome.values())
        print(f"{source}: {list(outcome.values()).count('')} of {len(outcome)}", flush=True)
        print(*(f"    {reason}\n" for reason in outcome.values() if reason), sep="", end="", flush=True)
    print(f"{counts[True]} of {counts.total()} working test cells can be judged")
